package profile

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/wire"
	"pacstream/operators"
)

func orders(seed uint64, count int) []string {
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(of ...string) string { return of[random.IntN(len(of))] }
	documents := make([]string, count)
	for i := range documents {
		status := pick("new", "paid", "paid", "***")
		if i%200 == 0 {
			status = "rare-secret"
		}
		documents[i] = fmt.Sprintf(`{"serial":%d,"store_id":%d,"status":%q,"gift":%q,"size":%q,"weight":%.3f,"year":"%d",`+
			`"note":"words %d","day":"2024-05-0%d","coupon":%s,"same":1,"at":{"xy":[%d,0]},"by":{"user-%d":1}}`,
			100*i, random.IntN(3), status, pick("y", "n", "?"), pick("n", "t"), 100*random.Float64(), 1991+random.IntN(4),
			random.Uint64(), 1+random.IntN(3), pick("null", `"A"`), random.IntN(2), random.Uint64())
	}
	return documents
}

func batchOf(documents []string, first int) (*operators.Batch, operators.Span) {
	b := column.NewBatch(&column.Schema{Fields: []column.Field{{Kind: column.Document}}})
	for i, document := range documents {
		b.Columns[0].PutText(i, []byte(document))
		b.Accept(int64(first + i))
	}
	b.Seal()
	return &operators.Batch{Batch: b}, operators.Span{To: b.Len}
}

func sampleOf(documents []string, batch int) *Summary { return sample(documents, batch).Profile() }

func sample(documents []string, batch int) *Sample {
	var s Sample
	for from := 0; from < len(documents); from += batch {
		b, span := batchOf(documents[from:min(from+batch, len(documents))], from)
		s.add(b, &b.Columns[0], span)
	}
	return &s
}

func chooser(t testing.TB, most int, declared ...lang.Declaration) Chooser {
	types, err := lang.Check(declared, nil)
	if err != nil {
		t.Fatal(err)
	}
	return Chooser{Types: types, Most: most}
}

var (
	redacted = lang.Declaration{Name: lang.Source{Text: "status"}, Redacted: []string{"***"}}
	expected = []string{
		`status = "new"`, `status = "paid"`, "gift", "has(gift)", `size = "n"`, `size = "t"`,
		"weight > 10", "weight > 25", "weight > 50", "weight > 75", "weight > 90",
		"year > 1991", "year > 1992", "year > 1993", "has(coupon)", "at.xy[0]",
	}
)

func allAtoms(t *testing.T) func(*Summary) []string {
	return func(s *Summary) []string {
		atoms, _ := chooser(t, 100, redacted).Atoms(s)
		return atoms
	}
}

func expect(t *testing.T, atoms []string) {
	t.Helper()
	// The upper quartile is as near to 70 and 80 as to 75.
	for i, atom := range atoms {
		atoms[i] = strings.NewReplacer("> 70", "> 75", "> 80", "> 75", "> 20", "> 25", "> 30", "> 25").Replace(atom)
	}
	if !slices.Equal(slices.Sorted(slices.Values(atoms)), slices.Sorted(slices.Values(expected))) {
		t.Errorf("chose %q", atoms)
	}
}

func TestASampleGivesAtomsAndLeavesOutIdentifiersDatesAndFreeText(t *testing.T) {
	expect(t, allAtoms(t)(sampleOf(orders(1, 10000), 3000)))
}

func TestASampleDoesNotDependOnBatches(t *testing.T) {
	documents := orders(2, 12000)
	if lines := sample(documents, 700).Lines(); lines == "" || lines != sample(documents, 8000).Lines() {
		t.Error("the samples differ")
	}
}

func TestCopiesOfAFileGiveTheSampleOfOne(t *testing.T) {
	var once, often Sample
	b, span := batchOf(orders(6, 5000), 0)
	once.add(b, &b.Columns[0], span)
	for range 5 {
		often.add(b, &b.Columns[0], span)
	}
	if once.Lines() == "" || once.Lines() != often.Lines() {
		t.Error("the samples differ")
	}
}

// stored returns the tallies that a survey sends for the documents, a hundred at a time.
func stored(t *testing.T, survey *Survey, stamp string, documents []string) (tallies [][]byte) {
	for from := 0; from < len(documents); from += 100 {
		counter := survey.NewCounter(&column.Schema{}, stamp, allAtoms(t))
		tallies = append(tallies, wire.Append(nil, counter.Count(batchOf(documents[from:from+100], from)).Code))
	}
	return tallies
}

func received(t *testing.T, tallies [][]byte) (atoms []string, done bool) {
	var sum Choice
	for _, tally := range tallies {
		var one Choice
		if err := wire.Read(tally, one.Code); err != nil {
			t.Fatal(err)
		}
		sum.Merge(&one)
	}
	return sum.Atoms()
}

func TestWhatASurveyStoresDoesNotDependOnRareValuesOrNames(t *testing.T) {
	documents, others := orders(3, surveyRecords), orders(3, surveyRecords)
	for i := range others {
		others[i] = strings.NewReplacer("rare-secret", "other-secret", "words", "letters", "user-", "member-").Replace(others[i])
	}
	others[7] = strings.Replace(others[7], `"serial":700`, `"serial":9900001`, 1)
	tallies := stored(t, &Survey{}, "", documents)
	if !slices.EqualFunc(tallies, stored(t, &Survey{}, "", others), bytes.Equal) {
		t.Error("the tallies tell the two streams apart")
	}
	atoms, _ := received(t, tallies)
	expect(t, atoms)
}

func TestASurveyCountsEachRecordOnceAndOnlyForItsOwnPlan(t *testing.T) {
	var survey Survey
	documents := orders(4, surveyRecords)
	unfinished := func(why, stamp string) {
		if _, done := received(t, stored(t, &survey, stamp, documents[:surveyRecords-100])); done {
			t.Errorf("done %s", why)
		}
	}
	finish := func(stamp string) {
		if _, done := received(t, stored(t, &survey, stamp, documents)); !done {
			t.Error("not done")
		}
	}
	unfinished("too early", "a")
	unfinished("by reading the same records again", "a")
	finish("a")
	unfinished("with the records of another plan", "b")
	finish("b")
	survey.Restart()
	unfinished("with the records of another run", "b")
}

func TestASurveyCountsTheRecordsThatShareALine(t *testing.T) {
	b, span := batchOf(orders(4, surveyRecords), 0)
	b.Source.Partition = operators.NoPartition
	clear(b.Offsets)
	if _, done := new(Survey).NewCounter(&column.Schema{}, "", allAtoms(t)).Count(b, span).Atoms(); !done {
		t.Error("not done")
	}
}

func TestChoicesMergeInAnyOrder(t *testing.T) {
	choices := []Choice{{}, {done: true}, {done: true, atoms: []string{"a", "b"}}, {done: true, atoms: []string{"a", "c"}}, {done: true, atoms: []string{"z"}}}
	for first := range choices {
		var sum Choice
		for i := range choices {
			sum.Merge(&choices[(first+i)%len(choices)])
		}
		if atoms, _ := sum.Atoms(); !slices.Equal(atoms, []string{"a", "c"}) {
			t.Errorf("kept %q", atoms)
		}
	}
}

func TestEveryFieldGetsAnAtomBeforeAnyGetsTwo(t *testing.T) {
	c := chooser(t, 5, lang.Declaration{Name: lang.Source{Text: "year"}, Type: "timestamp"})
	c.Ignore = []column.Path{column.Keys("at"), column.Keys("size")}
	atoms, leftOut := c.Atoms(sampleOf(orders(5, 2000), 2000))
	if len(atoms) != 5 || !slices.Equal(atoms[2:], []string{"gift", "weight > 50", "has(coupon)"}) || leftOut != 6 {
		t.Errorf("chose %q, and left out %d", atoms, leftOut)
	}
}

func FuzzEveryAtomParses(f *testing.F) {
	f.Add(`{"a b":"x\"","not":1e-7,"":[true]}`, `{"a b":"${y}","not":-12.5,"":[false]}`)
	f.Fuzz(func(t *testing.T, first, second string) {
		atoms, _ := chooser(t, 100).Atoms(sampleOf(slices.Repeat([]string{first, second}, 10), 20))
		for _, atom := range atoms {
			if _, err := lang.Parse(lang.Source{Text: atom}); err != nil {
				t.Errorf("%s: %v", atom, err)
			}
		}
	})
}
