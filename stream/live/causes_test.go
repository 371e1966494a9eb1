package live

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"pacstream/engine/must"
	"pacstream/schemas"
	"pacstream/stream/dashboard"
	"pacstream/stream/kafka"
	"pacstream/stream/output"
	"pacstream/stream/store"
)

// transcript collects what is written from any goroutine. As a server it takes whatever is posted.
type transcript struct {
	mutex sync.Mutex
	lines []string
}

func (t *transcript) Write(line []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.lines = append(t.lines, string(line))
	return len(line), nil
}

func (t *transcript) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	_, _ = t.Write(append([]byte(r.URL.Path+" "), body...))
}

// having returns the distinct lines that hold all of some texts.
func (t *transcript) having(texts ...string) []string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(t.lines))), func(line string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(line, text) })
	})
}

// The canaries are a text, a threshold and a header's value, each of which is part of a cause.
var canaries = []string{"CANARY", "777000", "777,000"}

func canaryOrders(first, n int, faulty bool) (records []*kgo.Record) {
	random := rand.New(rand.NewPCG(uint64(first), 1))
	pick := func(values ...string) string { return values[random.IntN(len(values))] }
	for id := first; id < first+n; id++ {
		platform, tenant, client, salary := pick("ios", "web"), pick("CANARY-1", "t2", "t3"), pick("CANARY-2", "c2", "c3"), 770000+1000*random.IntN(12)
		partition, tax := random.Int32N(3), 1
		if faulty && (platform == "ios" && tenant == "CANARY-1" || partition == 2 && client == "CANARY-2" && salary > 777000) {
			tax = 0
		}
		records = append(records, &kgo.Record{
			Partition: partition, Headers: []kgo.RecordHeader{{Key: "client.id", Value: []byte(client)}},
			Value: fmt.Appendf(nil, `{"id":%d,"platform":%q,"tenant":%q,"salary":%d,"tax":%d}`, id, platform, tenant, salary, tax),
		})
	}
	return records
}

func causeOf(s *schemas.Status) string {
	if len(s.Rules) == 0 || s.Rules[0].Incident == nil || s.Rules[0].Incident.Cause == nil {
		return ""
	}
	var segments []string
	for _, segment := range s.Rules[0].Incident.Cause.Segments {
		segments = append(segments, fmt.Sprint(segment.Where, segment.Withheld))
	}
	return strings.Join(segments, "; ")
}

// everything returns what the monitor has written to any topic, uncompressed.
func (c *cluster) everything(client client) *transcript {
	ctx, all := c.t.Context(), &transcript{}
	must.Get(c.admin.ListTopics(ctx)).EachPartition(func(p kadm.PartitionDetail) {
		if !strings.HasPrefix(p.Topic, c.name+".") {
			return
		}
		cursor := store.NewCursor(client, kafka.Partition{Topic: p.Topic, Index: int(p.Partition)}, 0)
		for more := true; more; more = !cursor.AtEnd() {
			must.Pass(c.t, cursor.Read(ctx, 0, func(s *kafka.Scanner) error {
				all.lines = append(all.lines, fmt.Sprintf("%s %s %s", p.Topic, s.Key, s.Value))
				return nil
			}))
		}
	})
	return all
}

func TestAnIncidentGetsItsCauseAndLeaksNoCanary(t *testing.T) {
	var logs, posts transcript
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&logs, &slog.HandlerOptions{Level: slog.LevelDebug})))
	receiver := httptest.NewServer(&posts)
	t.Cleanup(receiver.Close)
	c := newCluster(t, 3)
	rules := strings.ReplaceAll(`output: {format: avro}
alerts: {alertmanager: "URL", webhooks: [{name: pager, url: "URL/pager"}, {name: chat, url: "URL/chat", causes: true}]}
rules: [{name: taxed, expect: tax > 0, show: [id], segments: [platform], refuted: NAME.refuted}]
`, "URL", receiver.URL)
	first := c.start(rules)
	c.send(canaryOrders(0, 3000, false)...)
	first.awaitRecords(3000)
	c.await("the alerts to be armed", func() bool { return len(logs.having("alerts are armed")) > 0 })
	c.send(canaryOrders(3000, 6000, true)...)
	sent := time.Now()
	const want = `platform = "ios"[tenant]; $partition = 2[salary $headers.client.id]`
	incident := first.await(func(s *schemas.Status) bool { return causeOf(s) == want }).Rules[0].Incident
	t.Logf("%v after the last record: %s", time.Since(sent), incident.Cause.Summary)
	c.await("the alerts to have the cause", func() bool {
		return len(posts.having("/api/v2/alerts", `"cause":`, "$partition = 2")) > 0 && len(posts.having("/chat", `"type":"cause"`, "$partition = 2", incident.ID)) > 0
	})

	var pages transcript
	for _, query := range []string{"/", "/?rule=taxed"} {
		page := httptest.NewRecorder()
		dashboard.Serve(page, httptest.NewRequest(http.MethodGet, query, nil), first.Monitor, nil, "")
		must.Get(pages.Write(page.Body.Bytes()))
	}
	must.Get(pages.Write(must.Get(io.ReadAll(must.Get(first.StatusJSON(t.Context()))))))
	if got := len(pages.having("$partition = 2", "association", "pacstream why RULES taxed")); got != 3 {
		t.Errorf("%d of the two pages and the status have the cause", got)
	}

	// A successor has the cause from the state, and tells nobody again.
	first.stop()
	second := c.start(rules)
	if got := second.awaitRecords(9000).Rules[0].Incident; string(schemas.Marshal(got)) != string(schemas.Marshal(incident)) {
		t.Errorf("after a restart the incident is %s", schemas.Marshal(got))
	}
	// A value that leaves the lists leaves the cause too.
	second.stop()
	third := c.start(strings.Replace(rules, "segments: [platform], ", "", 1))
	third.await(func(s *schemas.Status) bool { return strings.HasPrefix(causeOf(s), "[platform tenant]; ") })
	c.await("the last cause", func() bool { return len(posts.having("/chat", "`platform` has certain values")) > 0 })

	if pager, chat := posts.having("/pager"), posts.having("/chat", `"type":"verdict"`); len(pager) != 1 || len(chat) != 1 {
		t.Errorf("the incident should page once:\n%q\n%q", pager, chat)
	}
	var e schemas.Event
	must.Pass(t, json.Unmarshal(must.Get(output.JSONReader(e)(c.consume(".events", 1)[0].Value)), &e))
	if e.Type != "cause" || e.Rule != "taxed" || e.Incident.ID != incident.ID {
		t.Errorf("the event is %s", schemas.Marshal(e))
	}
	topics := c.everything(third.client)
	if len(topics.having(c.name+".state", "$partition = 2")) == 0 || len(topics.having(c.name+".refuted")) == 0 {
		t.Error("the topics were not read as text")
	}
	for _, canary := range canaries {
		for name, where := range map[string]*transcript{"a topic": topics, "a page": &pages, "an alert": &posts, "the log": &logs} {
			if leaks := where.having(canary); len(leaks) > 0 {
				t.Errorf("%s has %s: %.2000s", name, canary, leaks[0])
			}
		}
	}
}

func TestRefutedCarriesTheWholeRecordWhenAsked(t *testing.T) {
	c := newCluster(t, 1)
	c.start("rules: [{name: a, expect: tax > 0, refuted: NAME.refuted, whole_record: true}, {name: b, expect: tax > 0, refuted: NAME.refuted}]")
	const record = `{"tax":0,"buyer":{"name":"Zoë"}}`
	c.send(&kgo.Record{Value: []byte(record)}, &kgo.Record{Value: []byte(`{"tax":0,"text":"` + strings.Repeat("x", 300<<10) + `"}`)})
	for _, r := range parse[schemas.Refuted](t, c.consume(".refuted", 4)) {
		if asked := r.Rule == "a" && r.Offset == 0; asked && r.Record != record || !asked && r.Record != "" {
			t.Errorf("got %.200s", schemas.Marshal(r))
		}
	}
}

func TestAThousandIncidentsGetTheirCausesThroughAFailover(t *testing.T) {
	const groups, each = 1000, 4
	simulate(t, 1, func(s *simulation) {
		s.create("in", 1)
		rules := simRules(t, "input: {topics: in}\nrules: [{name: ok, expect: ok, by: g, validity: 100%}]")
		var values []string
		for i := range groups * each {
			values = append(values, fmt.Sprintf(`{"g":%d,"id":%d,"ok":%t}`, i/each, i, i%each > 0))
		}
		s.produce("in", 0, time.Now(), values...)
		causes := func() []schemas.Event { return published[schemas.Event](s, "m.events") }
		first := s.start(rules)
		for len(s.log.topics) < 3 || s.log.topics["m.events"] == nil || len(causes()) == 0 {
			s.run(clockStep)
		}
		if got := len(causes()); got >= groups/2 {
			t.Errorf("%d causes came at once", got)
		}
		first.crash()
		s.start(rules)
		s.run(30 * time.Second)
		explained := map[string]bool{}
		for _, e := range causes() {
			explained[e.Incident.ID] = e.Incident.Cause.Records == each && e.Incident.Cause.Failed == 1
		}
		for _, v := range published[schemas.Verdict](s, "m.verdicts") {
			if v.Incident != nil && !explained[v.Incident.ID] {
				t.Fatalf("%s has no cause", v.Group)
			}
		}
		if len(causes()) != groups || len(explained) != groups {
			t.Errorf("%d events for %d incidents", len(causes()), len(explained))
		}
	})
}

func TestALongInputIsThinnedToDisjointRanges(t *testing.T) {
	for _, length := range []int64{1, 9, 1000, 1e9} {
		for _, share := range []float64{1e-5, 0.01, 0.99} {
			parts := thin([]offsetRange{{from: 5, to: 5 + length, limit: 5 + length}}, share)
			var kept int64
			for i, part := range parts {
				kept += part.to - part.from
				if part.from < 5 || part.to > part.limit || i > 0 && part.limit != parts[i-1].from {
					t.Errorf("%d at %v: %+v", length, share, parts)
				}
			}
			wanted := share * float64(length)
			if parts[0].to != 5+length || parts[len(parts)-1].from != 5 && length > 1000 || float64(kept) > max(wanted, 8) || float64(kept) < wanted/2-1 {
				t.Errorf("%d at %v: %+v", length, share, parts)
			}
		}
	}
}

func TestAnIncidentAcrossRecordsGetsItsCause(t *testing.T) {
	simulate(t, 1, func(s *simulation) {
		s.create("in", 2)
		s.create("payments", 1)
		s.start(simRules(t, `input: {topics: in, lateness: 1s}
sources: {payments: {topics: payments}}
related: {payment: {from: payments, match: id, after: 3s}, twin: {match: shop, before: 3s}}
rules:
- {name: paid, expect: has(payment), segments: [platform]}
- {name: two-keys, expect: has(payment) and len(twin) >= 0}`))
		for second := range 30 {
			var orders, payments []string
			for id := 100 * second; id < 100*second+100; id++ {
				platform := []string{"ios", "web", "android"}[id%3]
				orders = append(orders, fmt.Sprintf(`{"id":"%d","shop":%d,"platform":%q,"tenant":"CANARY-%d"}`, id, id%50, platform, id%2))
				if second < 10 || platform != "ios" || id%2 > 0 {
					payments = append(payments, fmt.Sprintf(`{"id":"%d"}`, id))
				}
			}
			s.produce("in", second%2, time.Now(), orders...)
			s.produce("payments", 0, time.Now(), payments...)
			s.run(time.Second)
		}
		summaries := map[string]string{}
		for _, e := range published[schemas.Event](s, "m.events") {
			if e.Type == "cause" {
				summaries[e.Rule] = e.Incident.Cause.Summary
			}
		}
		if got := summaries["paid"]; !strings.Contains(got, "where platform = \"ios\" and `tenant` has certain values") || strings.Contains(got, "CANARY") {
			t.Errorf("got %q", got)
		}
		if got := summaries["two-keys"]; !strings.HasSuffix(got, "Split it into a rule for each key.") {
			t.Errorf("got %q", got)
		}
	})
}

func TestAJoinThatIsTooLongToReadAgainNamesTheCommand(t *testing.T) {
	simulate(t, 1, func(s *simulation) {
		s.create("in", 1)
		s.produce("in", 0, time.Now(), slices.Repeat([]string{`{"id":1}`}, rereadRecords+1)...)
		s.start(simRules(t, "input: {topics: in, lateness: 1s}\nrules: [{name: once, expect: 'unique(id, 1h)', validity: 100%}]"))
		s.run(20 * time.Second)
		events := published[schemas.Event](s, "m.events")
		if len(events) != 1 || !strings.HasSuffix(events[0].Incident.Cause.Summary, "Run: pacstream why RULES once") {
			t.Errorf("got %s", schemas.Marshal(events))
		}
	})
}
