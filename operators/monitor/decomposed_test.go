package monitor_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/unicode/norm"

	"pacstream/engine/must"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/operators/operatortest"
	"pacstream/stream/rulesfile"
)

// The first release compared text as it was encoded, so both the rules and the groups of the fixture are in NFD.
func TestDecomposedRulesAndGroupsGoOnAfterTheUpgrade(t *testing.T) {
	var released struct {
		State map[string][]byte
		Tally []byte
	}
	if err := json.Unmarshal(must.Get(os.ReadFile("testdata/decomposed-1.json")), &released); err != nil {
		t.Fatal(err)
	}
	m := must.Get(monitor.New(must.Get(rulesfile.Load("testdata/decomposed.yaml"))))
	d := operatortest.New(t, m)
	d.Outputs, d.Stored = nil, map[string][]byte{}
	for key, value := range released.State {
		d.Stored[key] = wire.Join(wire.Original, value)
	}
	d.Restart(m)
	if len(d.Outputs) > 0 {
		t.Errorf("the upgrade published %+v", d.Outputs)
	}
	d.Weigh(must.Get(m.Decode(wire.Join(wire.Original, released.Tally))))
	for _, form := range []norm.Form{norm.NFC, norm.NFD} {
		d.Tick(operatortest.Record{"cité": form.String("Zürich"), "größe": "5", "état": form.String("zéro"), "côté": "1", "pôle": "0"})
		d.Restart(m)
	}
	var got []string
	status := d.Status(operators.Latest)
	for _, s := range status.Rules {
		got = append(got, norm.NFC.String(fmt.Sprint(s.Name, " ", s.Group, " ", s.Proved, " ", s.Refuted, " ", s.State)))
	}
	slices.Sort(got)
	want := []string{
		`coût {"cité":"Genève"} 1 0 pending`, `coût {"cité":"Zürich"} 4 0 pending`, "escaped {} 5 0 pending",
		`größe {"cité":"Genève"} 1 0 holds`, `größe {"cité":"Zürich"} 3 1 violated`, "prédit {} 0 0 pending",
		"à-Genève {} 5 0 pending", "à-Zürich {} 5 0 pending",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if firing := d.Firing(); len(firing) != 1 || firing[0].Group != "{\"cite\u0301\":\"Zu\u0308rich\"}" {
		t.Errorf("the incident should stay open under its old name: %+v", firing)
	}
	if learning := status.Learning[0].Summary; !strings.Contains(learning, "has seen 5 of") {
		t.Error(learning)
	}
	if settingsHash := released.State["clauses/state"][:8]; !bytes.Contains(d.Stored["clauses/state"], settingsHash) {
		t.Error("mining started afresh")
	}
}
