package live

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"pacstream/engine/must"
	"pacstream/operators"
	"pacstream/schemas"
)

// inbox is a webhook, or an Alertmanager, that can be switched off.
type inbox struct {
	*httptest.Server
	down     atomic.Bool
	refused  atomic.Int64
	mutex    sync.Mutex
	answer   func(*schemas.Verdict) int
	verdicts []schemas.Verdict // without repeats
	firing   map[string]bool   // by group, state and severity
	links    map[string]bool
}

func newInbox(t *testing.T) *inbox {
	in := &inbox{links: map[string]bool{}, firing: map[string]bool{}, answer: func(*schemas.Verdict) int { return http.StatusOK }}
	in.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if in.down.Load() {
			in.refused.Add(1)
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		in.mutex.Lock()
		defer in.mutex.Unlock()
		if r.URL.Path == "/api/v2/alerts" {
			var alerts []struct {
				Labels       map[string]string
				EndsAt       time.Time
				GeneratorURL string
			}
			_ = json.NewDecoder(r.Body).Decode(&alerts)
			for _, a := range alerts {
				in.firing[a.Labels["group_g"]+" "+a.Labels["state"]+a.Labels["severity"]] = a.EndsAt.After(time.Now())
				in.links["alertmanager "+a.GeneratorURL] = true
			}
			return
		}
		var body struct {
			schemas.Verdict
			URL string
		}
		err := json.NewDecoder(r.Body).Decode(&body)
		v := body.Verdict
		in.links["webhook "+body.URL] = true
		if status := in.answer(&v); status != http.StatusOK {
			w.WriteHeader(status)
		} else if err == nil && r.Header.Get("Idempotency-Key") == v.ID &&
			!slices.ContainsFunc(in.verdicts, func(seen schemas.Verdict) bool { return seen.ID == v.ID }) {
			in.verdicts = append(in.verdicts, v)
		}
	}))
	t.Cleanup(in.Close)
	return in
}

// wantVerdicts checks the order within each group.
func (in *inbox) wantVerdicts(c *cluster, want ...string) {
	c.t.Helper()
	var got []string
	c.await(fmt.Sprint("the webhook to get ", want), func() bool {
		in.mutex.Lock()
		defer in.mutex.Unlock()
		got = nil
		for _, v := range in.verdicts {
			got = append(got, strings.TrimSuffix(strings.TrimPrefix(string(v.Group), `{"g":"`), `"}`)+" "+string(v.State))
		}
		return len(got) >= len(want)
	})
	byGroup := func(a, b string) int { return strings.Compare(strings.Fields(a)[0], strings.Fields(b)[0]) }
	if !slices.Equal(slices.SortedStableFunc(slices.Values(got), byGroup), slices.SortedStableFunc(slices.Values(want), byGroup)) {
		c.t.Fatalf("the webhook got %q, want %q", got, want)
	}
}

func (in *inbox) wantAlerts(c *cluster, want map[string]bool) {
	c.t.Helper()
	c.await(fmt.Sprint("Alertmanager to have ", want), func() bool {
		in.mutex.Lock()
		defer in.mutex.Unlock()
		return fmt.Sprint(in.firing) == fmt.Sprint(want)
	})
}

const alertingRule = "rules: [{name: ok, expect: ok, by: g, validity: 100%, hold: 0s}]\n"

func inGroup(group string, ok bool) *kgo.Record {
	return &kgo.Record{Value: fmt.Appendf(nil, `{"g":%q,"ok":%v}`, group, ok)}
}

func (i *instance) awaitArmed() {
	i.cluster.await("alerts to be armed", func() bool {
		d := i.Health(i.cluster.t.Context()).Deciding
		return d != nil && d.Armed
	})
}

// step has one record weighed in a tick of its own.
func (i *instance) step(group string, ok bool) {
	before := must.Get(i.Status(i.cluster.t.Context())).Records
	i.cluster.send(inGroup(group, ok))
	i.awaitRecords(before + 1)
}

func TestAReceiverThatWasDownGetsEveryAlertInOrderAndHoldsUpNobody(t *testing.T) {
	c, prompt, flaky, first, second := newCluster(t, 1), newInbox(t), newInbox(t), newInbox(t), newInbox(t)
	hung := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	t.Cleanup(hung.Close)
	rules := alertingRule + fmt.Sprintf(`output: {format: avro}
alerts:
  alertmanager: {urls: [%[1]q, %[2]q, %[3]q], timeout: 1h}
  webhooks: [{name: hung, url: %[1]q, timeout: 1h}, {name: flaky, url: %[4]q}, {name: prompt, url: %[5]q}]
`, hung.URL, first.URL, second.URL, flaky.URL, prompt.URL)
	old := c.start(rules)
	old.awaitArmed()
	old.step("a", true)
	old.step("a", false)
	flaky.wantVerdicts(c, "a violated")
	second.wantAlerts(c, map[string]bool{"a violated": true})
	flaky.down.Store(true)
	second.down.Store(true)
	old.step("b", false)
	old.step("a", true)
	first.wantAlerts(c, map[string]bool{"a violated": false, "b violated": true})
	c.await("a retry", func() bool { return flaky.refused.Load() >= 2 })

	successor := c.start(rules)
	old.stop()
	successor.step("b", true)
	successor.step("a", false)
	all := []string{"a violated", "b violated", "a holds", "b holds", "a violated"}
	prompt.wantVerdicts(c, all...)
	flaky.down.Store(false)
	second.down.Store(false)
	flaky.wantVerdicts(c, all...)
	second.wantAlerts(c, map[string]bool{"a violated": true, "b violated": false})
}

func TestAVerdictThatAWebhookWillNotTakeIsCountedAndHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	c, in := newCluster(t, 1), newInbox(t)
	const bad, denied = http.StatusBadRequest, http.StatusUnauthorized
	answers := map[schemas.Group][]int{`{"g":"never"}`: slices.Repeat([]int{bad}, 1000), `{"g":"hiccup"}`: {bad}, `{"g":"login"}`: {denied, denied, denied}}
	in.mutex.Lock()
	in.answer = func(v *schemas.Verdict) int {
		left := answers[v.Group]
		if len(left) == 0 {
			return http.StatusOK
		}
		answers[v.Group] = left[1:]
		return left[0]
	}
	in.mutex.Unlock()
	monitor := c.start(alertingRule + fmt.Sprintf("alerts: {webhooks: [{name: w, url: %q}]}", in.URL))
	monitor.awaitArmed()
	for _, group := range []string{"never", "hiccup", "login"} {
		monitor.step(group, false)
	}
	in.wantVerdicts(c, "hiccup violated", "login violated")
	if dropped := monitor.Health(t.Context()).Receivers[0].Dropped.Load(); dropped != 1 {
		t.Errorf("%d verdicts were dropped, want 1", dropped)
	}
}

// A server that speaks TLS answers 400 to plain HTTP, whatever the verdict.
func TestADroppedAlertThatStillFiresIsSentOnceTheAddressIsMended(t *testing.T) {
	t.Parallel()
	c, in, secure := newCluster(t, 1), newInbox(t), httptest.NewUnstartedServer(nil)
	secure.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	secure.StartTLS()
	t.Cleanup(secure.Close)
	start := func(url string) *instance {
		return c.start(alertingRule + fmt.Sprintf("alerts: {webhooks: [{name: w, url: %q}]}", url))
	}
	mistaken := start(strings.Replace(secure.URL, "https", "http", 1))
	mistaken.awaitArmed()
	mistaken.step("a", false)
	mistaken.step("b", false)
	c.await("both to be dropped", func() bool { return mistaken.Health(t.Context()).Receivers[0].Dropped.Load() == 2 })
	mistaken.step("c", true) // for a commit
	mistaken.stop()
	start(in.URL).step("d", false)
	in.wantVerdicts(c, "a violated", "b violated", "d violated")
}

func TestAVerdictThatFailsWaitsInTheStateWhileOthersGoOn(t *testing.T) {
	t.Parallel()
	c, in := newCluster(t, 1), newInbox(t)
	var mended atomic.Bool
	in.mutex.Lock()
	in.answer = func(v *schemas.Verdict) int {
		if v.Group == `{"g":"a"}` && v.Alert && !mended.Load() {
			return http.StatusInternalServerError
		}
		return http.StatusOK
	}
	in.mutex.Unlock()
	rules := alertingRule + fmt.Sprintf("alerts: {webhooks: [{name: w, url: %q}]}", in.URL)
	monitor := c.start(rules)
	monitor.awaitArmed()
	monitor.step("a", false)
	monitor.step("a", true)
	monitor.step("b", false)
	in.wantVerdicts(c, "b violated")
	c.await("a backlog of two", func() bool { return monitor.Health(t.Context()).Receivers[0].Backlog.Load() == 2 })
	monitor.step("c", true) // for a commit
	monitor.stop()
	c.deleteVerdicts()
	mended.Store(true)
	c.start(rules)
	in.wantVerdicts(c, "b violated", "a violated", "a holds")
}

func TestAVerdictsTopicThatWasMadeAgainIsDeliveredFromItsStart(t *testing.T) {
	t.Parallel()
	c, in := newCluster(t, 1), newInbox(t)
	rules := alertingRule + fmt.Sprintf("alerts: {webhooks: [{name: w, url: %q}]}", in.URL)
	monitor := c.start(rules)
	monitor.awaitArmed()
	monitor.step("a", false)
	in.wantVerdicts(c, "a violated")
	monitor.step("c", true) // for a commit
	monitor.stop()
	resolved, topic := in.verdicts[0], c.name+".verdicts"
	resolved.ID, resolved.State, resolved.Alert, resolved.Incident = "resolved", schemas.Holds, false, nil
	must.Get(c.admin.DeleteTopics(t.Context(), topic))
	c.await("the topic to go", func() bool { return !must.Get(c.admin.ListTopics(t.Context())).Has(topic) })
	c.create(topic, 1)
	c.client = c.newClient()
	c.send(&kgo.Record{Topic: topic, Key: resolved.Key(), Value: schemas.Marshal(resolved)})
	for range 20 { // to pass the stored offset
		c.send(&kgo.Record{Topic: topic, Value: []byte("{}")})
	}
	c.start(rules)
	in.wantVerdicts(c, "a violated", "a holds")
}

// deleteVerdicts does what retention would.
func (c *cluster) deleteVerdicts() {
	ends := must.Get(c.admin.ListEndOffsets(c.t.Context(), c.name+".verdicts"))
	must.Pass(c.t, must.Get(c.admin.DeleteRecords(c.t.Context(), ends.Offsets())).Error())
}

func TestANewReceiverIsToldOfAnIncidentWhoseVerdictHasLeftTheTopic(t *testing.T) {
	t.Parallel()
	c, in := newCluster(t, 1), newInbox(t)
	monitor := c.start(alertingRule)
	monitor.step("a", false)
	fired := c.wantVerdicts("ok violated")[0]
	monitor.stop()
	c.deleteVerdicts()
	monitor = c.start(alertingRule + fmt.Sprintf("alerts: {dashboard_url: 'https://example.com/m', alertmanager: %[1]q, webhooks: [{name: w, url: %[1]q}]}", in.URL))
	in.wantVerdicts(c, "a violated")
	in.wantAlerts(c, map[string]bool{"a violated": true})
	monitor.step("a", true)
	in.wantVerdicts(c, "a violated", "a holds")
	in.mutex.Lock()
	defer in.mutex.Unlock()
	const link = "https://example.com/m/?rule=ok"
	if got := in.verdicts[0]; got.ID != fired.ID || !got.Alert || len(in.links) != 2 || !in.links["webhook "+link] || !in.links["alertmanager "+link] {
		t.Errorf("got %+v with the links %v, want %+v", got, in.links, fired)
	}
}

func TestHistoryPagesNobodyButWhatStillFiresDoes(t *testing.T) {
	c, early, late := newCluster(t, 2), newInbox(t), newInbox(t)
	for i, r := range []*kgo.Record{inGroup("over", false), inGroup("open", false), inGroup("over", true), inGroup("over", false), inGroup("over", true)} {
		r.Timestamp = time.Now().Add(time.Duration(i-10) * time.Hour)
		for range 20 { // enough to move the partition's clock
			c.send(new(*r))
		}
	}
	receivers := func(name string, in *inbox) string {
		return fmt.Sprintf("alerts: {alertmanager: %[1]q, webhooks: [{name: %[2]s, url: %[1]q}]}\n", in.URL, name)
	}
	monitor := c.start(alertingRule + receivers("early", early))
	c.wantVerdicts("ok violated", "ok violated", "ok holds", "ok violated", "ok holds")
	early.wantVerdicts(c, "open violated")
	early.wantAlerts(c, map[string]bool{"open violated": true})
	monitor.stop()

	// Other receivers and other labels: the old alert is resolved, and the incident goes on.
	monitor = c.start(strings.Replace(alertingRule, "by: g", "by: g, labels: {severity: '!'}", 1) + receivers("late", late))
	late.wantVerdicts(c, "open violated")
	late.wantAlerts(c, map[string]bool{"open violated": false, "open violated!": true})
	monitor.stop()

	c.start(okRule + receivers("late", late))
	late.wantVerdicts(c, "open violated", "open retired")
	late.wantAlerts(c, map[string]bool{"open violated": false, "open violated!": false})
}

// No group of the overflow fails, or it would displace another, whose records only the totals keep.
func TestTheTotalsAgreesWithTheStatus(t *testing.T) {
	var records strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&records, `{"g":%d,"ok":%s}`+"\n", i%5, []string{"true", "false", "null", "true", "true"}[i%5])
	}
	files := inMemory("in.jsonl", records.String())
	files.Ticks = true
	decider := must.Get(files.Decide(t.Context(), compile(t, "rules: [{name: ok, expect: ok, validity: 90%, by: g, max_groups: 3}]")))
	want := schemas.RuleTotals{Name: "ok", Target: 0.9, Groups: map[schemas.State]int{}, OverflowRecords: 1200}
	for _, s := range decider.Report(operators.Latest).Rules {
		want.Proved, want.Refuted, want.Unknown = want.Proved+s.Proved, want.Refuted+s.Refuted, want.Unknown+s.Unknown
		want.Groups[s.State]++
		if s.Incident != nil {
			want.OpenIncidents++
		}
	}
	if got := decider.Totals().Rules[0]; fmt.Sprint(got) != fmt.Sprint(want) || len(decider.Firing()) != 1 {
		t.Errorf("got %v and %d firing, want %v", got, len(decider.Firing()), want)
	}
}

func TestTheTotalsHasTheRulesOfEveryOperator(t *testing.T) {
	decider := compile(t, `{rules: [{name: a, expect: x}], loss: [{name: b, constraint: x1 or x2, probabilities: p}],
  learn: [{name: c, target: y, with: dnf}]}`).NewDecider()
	decider.Resume(time.Now())
	sameName := func(a schemas.RuleTotals, b schemas.Standing) bool { return a.Name == b.Name }
	if rules := decider.Totals().Rules; len(rules) != 3 || !slices.EqualFunc(rules, decider.Report(operators.Latest).Rules, sameName) {
		t.Errorf("%+v", rules)
	}
}

func BenchmarkTotals(b *testing.B) {
	const groups = 100_000
	var records strings.Builder
	for i := range groups {
		fmt.Fprintf(&records, `{"g":%d,"ok":true}`+"\n", i)
	}
	decider := must.Get(inMemory("in.jsonl", records.String()).Decide(b.Context(), compile(b, "rules: [{name: ok, expect: ok, by: g, max_groups: 100000}]")))
	for b.Loop() {
		decider.Totals()
	}
}
