package circuit

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"pacstream/engine/logic"
	"pacstream/engine/must"
	"pacstream/stream/sharedtest"
)

func compiled(t testing.TB, f Formula) (*Manager, Node) {
	t.Helper()
	m, nodes, err := Compile(1<<22, f)
	if err != nil {
		t.Fatal(err)
	}
	return m, nodes[0]
}

// published opens one of the field's benchmark files, which are not ours to ship.
func published(t testing.TB, name string) io.Reader {
	t.Helper()
	return strings.NewReader(sharedtest.Read(t, "data/circuits/"+name))
}

func TestPublishedFormulas(t *testing.T) {
	for name, want := range map[string]struct {
		models              string
		elements, decisions int
	}{
		"C17_mince": {"32", 92, 45}, "majority_mince": {"32", 132, 61}, "b1_mince": {"8", 169, 84},
		"cm152a_mince": {"2048", 127, 62}, "s208.1.scan": {"262144", 1942, 927},
	} {
		f := CNF(must.Get(logic.ReadDIMACS(published(t, "cnf/"+name+".cnf"))))
		if m, n := compiled(t, f); m.Count(n).String() != want.models {
			t.Errorf("%s: %v models, want %s", name, m.Count(n), want.models)
		}
		f.Vtree = must.Get(ReadVtree(published(t, "cnf/"+name+".min.vtree")))
		m, n := compiled(t, f)
		if decisions, elements := m.Size(n); decisions != want.decisions || elements != want.elements {
			t.Errorf("%s: %d decisions and %d elements, want %v", name, decisions, elements, want)
		}
	}
}

func TestPublishedSDDs(t *testing.T) {
	for _, c := range []struct {
		sdd, vtree, models string
		elements           int
	}{
		{"sdd/alarm.sdd", "sdd/alarm.vtree", "13721878589865984", 7314},
		{"sdd/opt-swap.sdd", "sdd/opt-swap.vtree", "120", 116},
		{"sdd/xor-32.sdd", "sdd/xor-32.vtree", "2147483648", 122},
		{"semantic-loss/4-grid-all-pairs-sd.sdd", "semantic-loss/4-grid-out.vtree.sd", "14248", 4985},
	} {
		for _, vtree := range []*Vtree{must.Get(ReadVtree(published(t, c.vtree))), nil} {
			m, n := compiled(t, must.Get(ReadSDD(published(t, c.sdd), vtree)))
			if _, elements := m.Size(n); m.Count(n).String() != c.models || elements != c.elements {
				t.Errorf("%s: %v models and %d elements, want %v", c.sdd, m.Count(n), elements, c)
			}
		}
	}
}

func TestFilesReadBackAsWritten(t *testing.T) {
	for seed := range uint64(20) {
		m, nodes, _ := randomFunctions(seed)
		var vtreeFile, again bytes.Buffer
		err := m.vtree.Write(&vtreeFile)
		vtree := must.Get(ReadVtree(strings.NewReader(vtreeFile.String())))
		if err := errors.Join(err, vtree.Write(&again)); err != nil || again.String() != vtreeFile.String() {
			t.Fatalf("wrote %s, then %s, %v", &vtreeFile, &again, err)
		}
		for _, n := range nodes {
			var file bytes.Buffer
			if err := m.WriteSDD(&file, n); err != nil || must.Get(ReadSDD(&file, vtree)).Build(m) != n {
				t.Fatalf("seed %d: node %d changed, %v", seed, n, err)
			}
		}
	}
}

func TestBrokenFilesNameTheFault(t *testing.T) {
	for text, want := range map[string]string{
		"vtree 3\nL 0 1\nL 2 1\n":          "line 3: variable 1 has two leaves",
		"vtree 3\nL 0 1\nL 2 7\n":          "line 3: expected a variable from 1 to 2",
		"vtree 3\nL 0 1\nL 2 2\n":          "line 3: the header declares 3 nodes, but the file has 2",
		"vtree 3\nL 0 1\nL 2 2\nI 1 0 0\n": "line 4: node 0 has two parents",
		"sdd 2\nT 0\n":                     "line 2: the header declares 2 nodes, but the file has 1",
		"sdd 2\nT 0\nF 0\n":                "line 3: node 0 is defined twice",
		"sdd 2\nT 0\nD 1 1 1 0 5\n":        "line 3: node 5 is not defined",
		"sdd 2\nT 0\nD 1 1 1 0 0 0 0\n":    "line 3: expected 6 words",
		"sdd 1\nL 0 0 0\n":                 "line 2: expected a literal, found 0",
		"p cnf 1 1\n":                      `line 1: expected the header "sdd NODES"`,
	} {
		_, err := ReadSDD(strings.NewReader(text), nil)
		if strings.HasPrefix(text, "vtree") {
			_, err = ReadVtree(strings.NewReader(text))
		}
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzReadVtree(f *testing.F) {
	f.Add("vtree 5\nL 0 2\nL 2 1\nI 1 0 2\nL 4 3\nI 3 1 4\n")
	f.Fuzz(func(t *testing.T, text string) {
		if vtree, err := ReadVtree(strings.NewReader(text)); err == nil && vtree.Covering(vtree.Vars()) != vtree {
			t.Error("a variable is missing")
		}
	})
}

func FuzzReadSDD(f *testing.F) {
	f.Add("sdd 5\nL 1 0 1\nL 2 0 -1\nL 3 2 2\nF 4\nD 0 1 2 1 3 2 4\n")
	f.Fuzz(func(t *testing.T, text string) {
		formula, err := ReadSDD(strings.NewReader(text), nil)
		if err != nil || formula.Vars > 1000 {
			return
		}
		if m, nodes, err := Compile(1000, formula); err == nil && (m.Count(nodes[0]).Sign() == 0) != (nodes[0] == False) {
			t.Error("the count disagrees with the node")
		}
	})
}
