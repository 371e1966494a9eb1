package alert

import (
	"bytes"
	"encoding/json"
	"flag"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"pacstream/schemas"
	"pacstream/schemas/spec"
)

func TestUsersNamesAreMadeValidAndNeverReplaceOurs(t *testing.T) {
	v := &schemas.Verdict{Monitor: "m", Rule: "r", Group: `{"a b":null,"a.b":"1","state":"NY","e":""}`, Labels: map[string]string{
		"severity": "page", "state": "mine", "label_state": "typed", "group_e": "x", "on-call": "a", "on_call": "b",
		"9s": "n", "__name__": "u", "empty": "",
	}}
	want := map[string]string{
		"alertname": "r", "monitor": "m", "rule": "r", "state": "violated", "group": string(v.Group),
		"group_a_b_2": "1", "group_state": "NY", "severity": "page", "label_state": "typed", "label_state_2": "mine",
		"label_group_e": "x", "on_call": "b", "on_call_2": "a", "label_9s": "n", "label___name__": "u",
	}
	if diff := cmp.Diff(want, labelsOf(v, schemas.Violated)); diff != "" {
		t.Error(diff)
	}
}

func TestNoLabelIsLostOrInvalid(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	valid := regexp.MustCompile(`^[A-Za-z_]\w*$`)
	names := rapid.StringMatching(`(group|label|rule|state|_|2|é|-){0,3}`)
	rapid.Check(t, func(t *rapid.T) {
		fields := rapid.MapOfN(names, rapid.Just("field"), 1, 5).Draw(t, "fields")
		v := &schemas.Verdict{Monitor: "m", Rule: "r", Group: schemas.Group(schemas.Marshal(fields))}
		v.Labels = rapid.MapOf(names, rapid.Just("user")).Draw(t, "labels")
		labels := labelsOf(v, schemas.NoData)
		if len(labels) != 5+len(fields)+len(v.Labels) || labels["rule"] != "r" || labels["state"] != "no_data" {
			t.Fatal(labels)
		}
		for name := range labels {
			if !valid.MatchString(name) || strings.HasPrefix(name, "__") {
				t.Fatal(name)
			}
		}
	})
}

// story turns states into the verdicts that a rule with the given alert_on would publish.
func story(alertOn []schemas.State, states ...schemas.State) (verdicts []schemas.Verdict) {
	previous, open := schemas.Pending, false
	for _, state := range states {
		v := schemas.Verdict{Monitor: "m", Rule: "r", Group: schemas.NoGroup, State: state, Previous: previous, Alert: slices.Contains(alertOn, state)}
		open = open || state == schemas.Violated
		if open {
			open = state != schemas.Holds && state != schemas.Retired
			v.Incident = &schemas.Incident{ID: "i", Open: open}
		}
		verdicts, previous = append(verdicts, v), state
	}
	return verdicts
}

func firingStates(t *testing.T, b *alertSet) string {
	var states []string
	for id, a := range b.alerts {
		var labels map[string]string
		if err := json.Unmarshal([]byte(id), &labels); err != nil {
			t.Fatal(err)
		}
		if a.firing() {
			states = append(states, labels["state"]+labels["severity"])
		}
	}
	slices.Sort(states)
	return strings.Join(states, " ")
}

func TestOnlyHoldsAndRetiredCloseAnIncident(t *testing.T) {
	states := []schemas.State{"violated", "no_data", "cannot_tell", "pending", "violated", "holds", "cannot_tell", "violated", "retired"}
	for _, c := range []struct {
		alertOn []schemas.State
		want    []string
	}{
		{[]schemas.State{"violated"}, []string{"violated", "violated", "violated", "violated", "violated", "", "", "violated", ""}},
		{alertable, []string{"violated", "no_data violated", "cannot_tell violated", "violated", "violated", "", "cannot_tell", "violated", ""}},
		{[]schemas.State{"cannot_tell"}, []string{"", "", "cannot_tell", "", "", "", "cannot_tell", "", ""}},
	} {
		b, webhook := newAlertSet(links{}), groupState{}
		for i, v := range story(c.alertOn, states...) {
			b.apply(&v, time.Now())
			webhook.apply(&v)
			if got := firingStates(t, b); got != c.want[i] || (webhook.told != 0) != (got != "") {
				t.Errorf("alert_on %v, verdict %d: %q fires and the webhook has %b; want %q", c.alertOn, i, got, webhook.told, c.want[i])
			}
		}
	}
}

func TestRestoredAlertsResolveOldLabelsAndForgetOnlyWhatEnded(t *testing.T) {
	v, now := story(alertable, schemas.Violated)[0], time.Now()
	v.Labels = map[string]string{"severity": "/ticket"}
	first, second := newAlertSet(links{}), newAlertSet(links{})
	first.apply(&v, now)
	first.changes(func(key string, value []byte) {
		if err := second.restore(key, value); err != nil {
			t.Fatal(err)
		}
	})
	v.Labels["severity"] = "/page"
	second.reconcile([]schemas.Verdict{v}, now)
	if got := firingStates(t, second); got != "violated/page" || len(second.alerts) != 2 {
		t.Errorf("%q of %d", got, len(second.alerts))
	}
	second.forget(now.Add(time.Hour))
	if got := firingStates(t, second); got != "violated/page" || len(second.alerts) != 1 {
		t.Errorf("%q of %d", got, len(second.alerts))
	}
}

func TestAnEditKeepsAnAlertFiringAndRenewsWhatTheRuleSays(t *testing.T) {
	start, set := time.Now(), newAlertSet(links{})
	v := story(alertable, schemas.Violated)[0]
	v.Summary, v.Owner, v.Description, v.Incident.Since = "s", "a", "d", time.Date(2024, 5, 1, 10, 15, 2, 0, time.UTC)
	set.apply(&v, start)
	retired := v
	retired.State, retired.Previous, retired.Alert = schemas.Retired, schemas.Violated, false
	set.apply(&retired, start.Add(time.Hour))
	v.Summary, v.Owner, v.Description, v.Runbook = "later", "<b>", "", "r"
	set.reconcile([]schemas.Verdict{v}, start.Add(time.Hour))
	a := set.alerts[identify(&v, schemas.Violated)]
	want := map[string]string{"summary": "s", "incident": "i", "since": "2024-05-01T10:15:02Z", "owner": "<b>", "runbook": "r"}
	if diff := cmp.Diff(want, a.annotations); diff != "" || len(set.alerts) != 1 || !a.firing() || !a.started.Equal(start) {
		t.Errorf("%+v\n%s", a, diff)
	}
}

func TestALinkKeepsItsPathAndHasNoLogin(t *testing.T) {
	got := newLinks(spec.NewSecret("https://me:hush@example.com/pacstream/orders")).to("knowledge: a & b > 1#")
	if want := "https://example.com/pacstream/orders/?rule=knowledge%3A+a+%26+b+%3E+1%23"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFailuresShowNoSecretAndRedirectsAreNotFollowed(t *testing.T) {
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	var strayed atomic.Bool
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/hush/moved":
			http.Redirect(w, r, "/hush/elsewhere", http.StatusTemporaryRedirect)
		case "/hush/elsewhere":
			strayed.Store(true)
		case "/hush/cut":
			panic(http.ErrAbortHandler)
		case "/hush/slow":
			<-r.Context().Done()
		default:
			http.Error(w, r.URL.String()+r.Header.Get("Authorization"), http.StatusForbidden)
		}
	})
	server, untrusted := httptest.NewServer(handler), httptest.NewTLSServer(handler)
	defer server.Close()
	for url, want := range map[string]string{
		server.URL + "/hush/moved": "redirects are not followed", server.URL + "/hush?key=hush": "HTTP 403",
		server.URL + "/hush/cut": "connection broke", server.URL + "/hush/slow": "timeout", untrusted.URL + "/hush": "certificate",
	} {
		timeout := time.Minute
		if want == "timeout" {
			timeout = 20 * time.Millisecond
		}
		r, err := newReceiver("webhook/w", spec.NewSecret(url), &spec.Auth{Token: spec.NewSecret("hush")}, nil, timeout, 1)
		if err != nil {
			t.Fatal(err)
		}
		if _, problem := r.request(t.Context(), nil, ""); !strings.Contains(problem, want) {
			t.Errorf("got %q, want %q", problem, want)
		}
		if _, taken := r.post(t.Context(), nil, ""); taken || !r.Failing.Load() || r.Failed.Load() != 1 {
			t.Errorf("%s passed for delivered", want)
		}
	}
	untrusted.Close() // It logs the handshakes that failed.
	if text := log.String(); strings.Contains(text, "hush") || !strings.Contains(text, "webhook/w") || strayed.Load() {
		t.Errorf("followed a redirect: %v; log:\n%s", strayed.Load(), text)
	}
}
