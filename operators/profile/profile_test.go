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
	var schema column.Schema
	NewCounter(&schema, Plan{})
	b := column.NewBatch(&schema)
	for i, document := range documents {
		b.Columns[0].PutText(i, []byte(document))
		b.Accept(int64(first + i))
	}
	b.Seal()
	return &operators.Batch{Batch: b}, operators.Span{To: b.Len}
}

func count(plan Plan, documents []string) *Tally {
	b, span := batchOf(documents, 0)
	return NewCounter(&column.Schema{}, plan).Count(b.Batch, span)
}

func sampleOf(documents []string, batch int) *Tally {
	var s Sample
	for from := 0; from < len(documents); from += batch {
		b, span := batchOf(documents[from:min(from+batch, len(documents))], from)
		s.add(b, &b.Columns[0], span)
	}
	return s.Profile()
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

func expect(t *testing.T, profile *Tally) {
	t.Helper()
	atoms, leftOut := chooser(t, 100, redacted).Atoms(profile)
	// The upper quartile is as near to 70 and 80 as to 75.
	for i, atom := range atoms {
		atoms[i] = strings.NewReplacer("> 70", "> 75", "> 80", "> 75", "> 20", "> 25", "> 30", "> 25").Replace(atom)
	}
	if !slices.Equal(slices.Sorted(slices.Values(atoms)), slices.Sorted(slices.Values(expected))) || leftOut != 0 {
		t.Errorf("chose %q, and left out %d", atoms, leftOut)
	}
}

func TestASampleGivesAtomsAndLeavesOutIdentifiersDatesAndFreeText(t *testing.T) {
	expect(t, sampleOf(orders(1, 10000), 3000))
}

func TestASampleDoesNotDependOnBatches(t *testing.T) {
	documents := orders(2, 12000)
	if !bytes.Equal(wire.Append(nil, sampleOf(documents, 700).Code), wire.Append(nil, sampleOf(documents, 8000).Code)) {
		t.Error("the profiles differ")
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

func TestASurveyNeverStoresARareValueOrName(t *testing.T) {
	var survey Survey
	var profile *Tally
	for batch := range slices.Chunk(orders(3, 2000), 100) {
		if profile != nil {
			t.Fatal("done too early")
		}
		sent, received := wire.Append(nil, count(survey.Plan, batch).Code), &Tally{}
		if err := wire.Read(sent, received.Code); err != nil {
			t.Fatal(err)
		}
		profile, _ = survey.Add(received)
		stored := wire.Append(nil, survey.Code)
		for _, secret := range []string{"rare-secret", "words", "user-"} {
			if bytes.Contains(slices.Concat(sent, stored), []byte(secret)) {
				t.Fatalf("%s is stored", secret)
			}
		}
		if err := wire.Read(stored, survey.Code); err != nil {
			t.Fatal(err)
		}
	}
	expect(t, profile)
}

func TestTalliesMergeInAnyOrder(t *testing.T) {
	documents := orders(4, 900)
	var sum Tally
	for _, from := range []int{600, 0, 300} {
		sum.Merge(count(Plan{}, documents[from:from+300]))
	}
	if !bytes.Equal(wire.Append(nil, sum.Code), wire.Append(nil, count(Plan{}, documents).Code)) {
		t.Error("the sum of the parts is not the whole")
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
