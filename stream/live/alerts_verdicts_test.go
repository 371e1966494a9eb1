package live

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"pacstream/schemas"
)

func bothReceivers(in *inbox) string {
	return fmt.Sprintf("alerts: {alertmanager: %[1]q, webhooks: [{name: w, url: %[1]q}]}\n", in.URL)
}

func (in *inbox) verdict(i int) schemas.Verdict {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	return in.verdicts[i]
}

func TestAnEditInMidIncidentNeitherResolvesNorPagesAgain(t *testing.T) {
	t.Parallel()
	c, in := newCluster(t, 1), newInbox(t)
	rules := strings.Replace(alertingRule, "by: g", "by: g, owner: shop, runbook: '<r>', description: d", 1) + bothReceivers(in)
	monitor := c.start(rules)
	monitor.awaitArmed()
	monitor.step("a", false)
	in.wantVerdicts(c, "a violated")
	if v := in.verdict(0); v.Owner != "shop" || v.Runbook != "<r>" || v.Description != "d" || v.Incident.Since.IsZero() {
		t.Errorf("%+v", v)
	}
	monitor.step("c", true) // for a commit
	monitor.stop()

	monitor = c.start(strings.Replace(rules, "expect: ok", "expect: ok and has(g)", 1))
	monitor.step("b", false)
	in.wantAlerts(c, map[string]bool{"a violated": true, "b violated": true})
	monitor.step("a", false)
	monitor.step("a", true)
	in.wantVerdicts(c, "a violated", "b violated", "a holds")
	in.wantAlerts(c, map[string]bool{"a violated": false, "b violated": true})
}

func TestByDefaultARuleThatHeldAlertsWhenItCannotBeTold(t *testing.T) {
	t.Parallel()
	c, in := newCluster(t, 1), newInbox(t)
	monitor := c.start(alertingRule + bothReceivers(in))
	monitor.awaitArmed()
	monitor.step("held", true)
	c.send(kgo.StringRecord(`{"g":"new"}`), kgo.StringRecord(`{"g":"held"}`))
	in.wantVerdicts(c, "held cannot_tell")
	in.wantAlerts(c, map[string]bool{"held cannot_tell": true})
	monitor.step("held", true)
	in.wantVerdicts(c, "held cannot_tell", "held holds")
	in.wantAlerts(c, map[string]bool{"held cannot_tell": false})
}

func TestTheAlertOfAGroupThatIsGoneResolves(t *testing.T) {
	t.Parallel()
	c, in := newCluster(t, 1), newInbox(t)
	monitor := c.start(alertingRule + bothReceivers(in))
	monitor.awaitArmed()
	send := func(group string, ok bool, minute int) {
		for range 20 { // enough to move the partition's clock
			r := inGroup(group, ok)
			r.Timestamp = time.Now().Add(time.Duration(minute-120) * time.Minute)
			c.send(r)
		}
	}
	send("old", false, 0)
	in.wantVerdicts(c, "old violated")
	for minute := range 30 {
		send("new", true, minute+1)
	}
	in.wantVerdicts(c, "old violated", "old retired")
	in.wantAlerts(c, map[string]bool{"old violated": false})
	if v := in.verdict(1); v.Reason != schemas.GroupGone || v.Alert {
		t.Errorf("%+v", v)
	}
}

func TestBrokenKnowledgeHasAnAlertOfItsOwn(t *testing.T) {
	t.Parallel()
	c, in := newCluster(t, 1), newInbox(t)
	c.start("knowledge: [heavy -> weight > 30]\nrules: [{name: r, expect: weight > 0}]\n" + bothReceivers(in)).awaitArmed()
	c.send(repeat(200, 0, `{"heavy":true,"weight":1}`)...)
	in.wantVerdicts(c, `{"line":"heavy -> weight > 30 violated`)
	in.wantAlerts(c, map[string]bool{" violated": true})
	if v := in.verdict(0); v.Rule != schemas.KnowledgeRule {
		t.Errorf("%+v", v)
	}
}
