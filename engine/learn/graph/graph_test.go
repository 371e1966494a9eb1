package graph

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"pacstream/engine/learn"
	"pacstream/engine/learn/learntest"
)

// ring is a cycle with chords of the given lengths, computed on demand. It counts the accesses to it.
type ring struct {
	size     Node
	steps    []Node
	accesses int
}

func (r *ring) Name(n Node) string { return strconv.Itoa(int(n)) }

func (r *ring) Labels(n Node) []string {
	r.accesses++
	if n%5 == 0 && len(r.steps) > 1 {
		return []string{"red"}
	}
	return nil
}

func (r *ring) Edges(n Node) (edges []Edge) {
	r.accesses++
	for _, step := range r.steps {
		edges = append(edges, Edge{To: (n + step) % r.size, Relation: "edge"}, Edge{To: (n + r.size - step) % r.size, Relation: "edge"})
	}
	return edges
}

func labelled(label bool, nodes ...Node) (examples []learn.Example[Tuple]) {
	for _, n := range nodes {
		examples = append(examples, learn.Example[Tuple]{Instance: Tuple{n}, Label: label})
	}
	return examples
}

func mustLearn(tb testing.TB, l Learner, examples []learn.Example[Tuple]) Rule {
	h, err := l.Learn(tb.Context(), examples)
	if err != nil {
		tb.Fatal(err)
	}
	return h.(Rule)
}

func TestPathHas14CandidatesAndParameter500(t *testing.T) {
	l := Learner{&ring{size: 1000, steps: []Node{1}}, Locality{1, 8}, 1}
	examples := append(labelled(true, 499, 501), labelled(false, 100, 498, 502)...)
	if s, _ := l.survey(t.Context(), examples); len(s.candidates) != 14 {
		t.Errorf("%d candidates", len(s.candidates))
	}
	if got := mustLearn(t, l, examples).String(); got != `edge(x, "500")` {
		t.Errorf("got %s", got)
	}
}

// nearMiddle labels 200 nodes about the middle of a ring, and 100 spread over all of it.
func nearMiddle(size Node) (Learner, *ring, []learn.Example[Tuple]) {
	g := &ring{size: size, steps: []Node{1, 7}}
	var examples []learn.Example[Tuple]
	for i := range Node(200) {
		offset := max(i-100, 100-i)
		near := slices.Contains([]Node{0, 1, 2, 6, 7, 8, 14}, offset)
		examples = append(examples, labelled(near && offset%5 != 0, size/2+i-100)...)
	}
	for i := range Node(100) {
		examples = append(examples, labelled(false, size/100*i+53)...)
	}
	return Learner{g, Locality{2, 8}, 1}, g, examples
}

func TestAccessesDoNotGrowWithTheGraph(t *testing.T) {
	var accesses []int
	for _, size := range []Node{10_000, 10_000_000} {
		l, g, examples := nearMiddle(size)
		rule := mustLearn(t, l, examples)
		accesses = append(accesses, g.accesses)
		if score := learn.Test(rule.Classify, examples); score.Wrong > 0 || !slices.Equal(rule.Parameters(), []Node{size / 2}) {
			t.Errorf("%d nodes: %s scores %+v", size, rule, score)
		}
	}
	t.Log("accesses:", accesses)
	if accesses[0] != accesses[1] {
		t.Errorf("accesses grew: %v", accesses)
	}
}

func BenchmarkLearn(b *testing.B) {
	for _, size := range []Node{10_000, 10_000_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			l, g, examples := nearMiddle(size)
			for b.Loop() {
				mustLearn(b, l, examples)
			}
			b.ReportMetric(float64(g.accesses/b.N), "accesses/op")
		})
	}
}

// bruteForce tries every set of so many nodes of the whole graph, and compares types as texts.
func bruteForce(l Learner, nodes int, examples []learn.Example[Tuple], count int) (least int) {
	var facts [][]Fact
	for _, e := range examples {
		facts = append(facts, (&explorer{l.Graph, l.Locality, true, map[Node]bool{}}).facts(e.Instance))
	}
	least = len(examples)
	var try func(parameters []Node)
	try = func(parameters []Node) {
		if len(parameters) <= count {
			for n := parameters[len(parameters)-1] + 1; n < Node(nodes); n++ {
				try(append(parameters, n))
			}
			return
		}
		votes := map[string][2]int{}
		for i, e := range examples {
			var texts []string
			for _, fact := range facts[i] {
				if slices.Contains(parameters, fact.Parameter) && (fact.Parameter != noParameter || fact.Depth == 0) {
					texts = append(texts, fact.text(l.Graph))
				}
			}
			slices.Sort(texts)
			vote := votes[fmt.Sprint(texts)]
			vote[learn.Known(e.Label)-learn.No]++
			votes[fmt.Sprint(texts)] = vote
		}
		errors := 0
		for _, vote := range votes {
			errors += min(vote[0], vote[1])
		}
		least = min(least, errors)
	}
	try([]Node{noParameter})
	return least
}

func TestLocalSearchAgreesWithBruteForce(t *testing.T) {
	const nodes = 24
	for seed := range 30 {
		random := learntest.Seeded(seed)
		var g Stored
		for n := range nodes {
			g.Add(strconv.Itoa(n), []string{"red"}[:random.IntN(2)]...)
		}
		for range nodes {
			g.Join(Node(random.IntN(nodes)), Node(random.IntN(nodes)), "edge", seed%2 == 0)
		}
		examples := make([]learn.Example[Tuple], 18)
		for i := range examples {
			examples[i].Label = random.IntN(2) == 0
			for range 1 + seed%3/2 {
				examples[i].Instance = append(examples[i].Instance, Node(random.IntN(nodes)))
			}
		}
		l := Learner{&g, Locality{1, 16}, 2}
		s, _ := l.survey(t.Context(), examples)
		shallow := slices.DeleteFunc(slices.Clone(s.general), func(f int) bool { return s.facts[f].Depth > 0 })
		for count, fit := range s.typing(shallow).search(t.Context(), s.touches(), 2) {
			if want := bruteForce(l, nodes, examples, count); fit.errors != want {
				t.Errorf("seed %d, %d parameters: %d errors, but brute force has %d", seed, count, fit.errors, want)
			}
		}
	}
}

// services is a graph in which each of 300 services calls two others and depends on one of 40 databases.
func services() (g *Stored, all []Node) {
	g, random := &Stored{}, learntest.Seeded(1)
	for i := range 300 {
		all = append(all, g.Add(fmt.Sprint("service-", i)))
	}
	for _, n := range all {
		g.Join(n, all[random.IntN(300)], "calls", true)
		g.Join(n, all[random.IntN(300)], "calls", true)
		g.Join(n, g.Add(fmt.Sprint("db-", random.IntN(40))), "depends_on", true)
	}
	return g, all
}

func follow(g Graph, from Node, relation string) (to []Node) {
	for _, e := range g.Edges(from) {
		if e.Relation == relation && !e.Reversed {
			to = append(to, e.To)
		}
	}
	return to
}

func TestFindsTheDatabaseBehindTheAlerts(t *testing.T) {
	g, all := services()
	var examples []learn.Example[Tuple]
	for _, n := range all {
		examples = append(examples, labelled(slices.ContainsFunc(follow(g, n, "calls"), func(callee Node) bool {
			return g.Name(follow(g, callee, "depends_on")[0]) == "db-7"
		}), n)...)
	}
	got := mustLearn(t, Learner{g, Locality{2, 32}, 1}, examples[:200]).String()
	if want := `exists y (calls(x, y) and depends_on(y, "db-7"))`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRelatesTheNodesOfAPairAndNamesHubs(t *testing.T) {
	g, all := services()
	var examples []learn.Example[Tuple]
	for i, n := range all[:100] {
		g.Join(n, g.Add("login"), "asks", true)
		for _, other := range []Node{follow(g, n, "calls")[0], all[i+100]} {
			examples = append(examples, learn.Example[Tuple]{Instance: Tuple{other, n}, Label: slices.Contains(follow(g, n, "calls"), other)})
		}
	}
	rule := mustLearn(t, Learner{g, Locality{1, 32}, 0}, examples)
	if rule.String() != "calls(x2, x1)" || !slices.Equal(rule.Hubs, []string{"login"}) {
		t.Errorf("got %s with hubs %v", rule, rule.Hubs)
	}
}
