package contract

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"testing"

	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/offline"
	"pacstream/stream/rulesfile"
)

func tryImport(contract string, options Options) (*Imported, error) {
	root, err := rulesfile.ParseDocument("contract.yaml", []byte(contract))
	if err != nil {
		return nil, err
	}
	return Import(root, options)
}

// judge holds an imported rules file, ready for records.
type judge struct {
	*Imported
	t       *testing.T
	monitor *monitor.Monitor
	sources map[string]string // the records of each
}

func imported(t *testing.T, contract string) judge { return importedWith(t, contract, Options{}) }

func importedWith(t *testing.T, contract string, options Options) judge {
	t.Helper()
	result, err := tryImport(contract, options)
	if err != nil {
		t.Fatalf("%v\n%s", err, contract)
	}
	rules, err := rulesfile.Parse("rules.yaml", []byte(result.File))
	if err != nil {
		t.Fatal(err)
	}
	m, err := monitor.New(rules)
	if err != nil {
		t.Fatal(err)
	}
	return judge{Imported: result, t: t, monitor: m}
}

// failing names the rules that some record refutes, and with a ? those that some record leaves unknown or that do not hold.
func (j judge) failing(records string) string {
	j.t.Helper()
	if j.Rules == 0 {
		return ""
	}
	files := offline.Files{
		Names: []string{"records.jsonl"}, AllowUnseen: true,
		Sources: map[string][]string{},
		Open: func(name string) (io.ReadCloser, error) {
			return io.NopCloser(strings.NewReader(cmp.Or(j.sources[strings.TrimSuffix(name, ".jsonl")], records))), nil
		},
	}
	for name := range j.sources {
		files.Sources[name] = []string{name + ".jsonl"}
	}
	decider, err := files.Decide(j.t.Context(), j.monitor)
	if err != nil {
		j.t.Fatalf("%v\n%s\n%s", err, j.File, records)
	}
	status := decider.Report(operators.Whole)
	if status.Rejected > 0 || status.Records == 0 {
		j.t.Fatalf("not read: %s", records)
	}
	var names []string
	for _, rule := range status.Rules {
		if rule.Refuted > 0 {
			names = append(names, rule.Name)
		} else if rule.Unknown > 0 || rule.Target == 1 && rule.InScope() > 0 && rule.State != schemas.Holds {
			names = append(names, rule.Name+"?")
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

// expect takes records, each followed by the rules that it fails.
func (j judge) expect(pairs ...string) {
	j.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got := j.failing(pair[0]); got != pair[1] {
			j.t.Errorf("%s fails %q, want %q", pair[0], got, pair[1])
		}
	}
	if j.t.Failed() {
		j.t.Log(j.File)
	}
}

// omits takes the start of each omission after the file's name, in order.
func (j judge) omits(want ...string) {
	j.t.Helper()
	matches := func(o Omission, start string) bool {
		return strings.HasPrefix(o.String(), "contract.yaml:"+start) && strings.Contains(j.File, "#   "+o.String()+"\n")
	}
	if !slices.EqualFunc(j.Omitted, want, matches) {
		j.t.Errorf("want the omissions %q in\n%s", want, j.File)
	}
}
