package alert

import (
	"encoding/json"
	"strings"
	"testing"

	"pacstream/engine/must"
	"pacstream/operators/monitor"
	"pacstream/operators/operatortest"
	"pacstream/stream/rulesfile"
)

func TestAValueCannotMirrorTheTextOfAnAlert(t *testing.T) {
	const value, rules = "a\u202eb", "rules: [{name: ok, expect: ok, by: g, show: [g], validity: 100%}]"
	d := operatortest.New(t, must.Get(monitor.New(must.Get(rulesfile.Parse("m.yaml", []byte(rules))))))
	d.Tick(operatortest.Record{"g": value, "ok": "false"})
	set := newAlertSet(links{})
	set.reconcile(d.Firing(), d.Now)
	if len(set.alerts) != 1 {
		t.Fatalf("%d alerts fire", len(set.alerts))
	}
	for id, a := range set.alerts {
		for name, text := range a.annotations {
			if named := name == "summary" || name == "samples"; strings.Contains(text, value) || named != strings.Contains(text, `a\u202eb`) {
				t.Errorf("%s is %+q", name, text)
			}
		}
		var labels map[string]string
		must.Pass(t, json.Unmarshal([]byte(id), &labels))
		if labels["group_g"] != value || a.annotations["summary"] == "" || a.annotations["samples"] == "" {
			t.Errorf("the labels are %+q, and the annotations %+q", labels, a.annotations)
		}
	}
}
