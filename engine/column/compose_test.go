package column

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

func textBatch() (*Batch, *Column) {
	var schema Schema
	schema.Add(Field{Path: Keys("a"), Kind: Text})
	b := NewBatch(&schema)
	return b, &b.Columns[0]
}

func TestSealComposesAsTheLibraryDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	rare := []string{"\u0301", "\u0323\u0302", "é", "\u212b", "\u1112\u1161", "\u304b\u3099", "\uf900", "я", "क\u094d", "\u05b8\u05b0", "é\u0316", "\u0316", "\xff"}
	b, c := textBatch()
	for range 300 {
		b.Reset()
		longest, gap := 1+random.IntN(30), 1+random.IntN(2000)
		var want []string
		for row := range 1 + random.IntN(200) {
			var text string
			for range random.IntN(longest) {
				text += "e"
				if random.IntN(gap) == 0 {
					text += rare[random.IntN(len(rare))]
				}
			}
			c.PutText(row, []byte(text))
			b.Accept(0)
			if utf8.ValidString(text) {
				text = norm.NFC.String(text)
			}
			want = append(want, text)
			if random.IntN(50) == 0 {
				b.Seal()
			}
		}
		b.Seal()
		for row, text := range want {
			if string(c.Bytes(row)) != text {
				t.Fatalf("row %d: got %+q, want %+q", row, c.Bytes(row), text)
			}
		}
	}
}

func TestEveryUnstableCharacterHasAListedLead(t *testing.T) {
	for r := range rune(utf8.MaxRune + 1) {
		if character := []byte(string(r)); stabilityOf(r) != everywhere && !unstableLeads.Meets(character) {
			t.Fatalf("%U starts with %#x", r, character[0])
		}
	}
}

func TestADerivedTextIsComposedToo(t *testing.T) {
	_, c := textBatch()
	c.Derived = true
	c.PutText(0, []byte(strings.ToLower("J\u030c")))
	c.Seal(1)
	if got := string(c.Bytes(0)); got != "\u01f0" {
		t.Errorf("got %+q", got)
	}
}

func BenchmarkCompose(b *testing.B) {
	for _, c := range []struct{ name, text string }{
		{"ascii", "Zurich"}, {"long ascii", "Saint-Etienne-du-Rouvray"}, {"latin", "Zürich"}, {"long latin", "Saint-Étienne-du-Rouvray"},
		{"cyrillic", "Москва"}, {"han", "北京市朝阳区"}, {"greek", "Αθήνα"}, {"hindi", "दिल्ली"}, {"decomposed", "Zu\u0308rich"},
	} {
		b.Run(c.name, func(b *testing.B) {
			batch, column := textBatch()
			text, changes := []byte(c.text), !norm.NFC.IsNormalString(c.text)
			for b.Loop() {
				for row := 0; row < MaxRows && (changes || batch.Len == 0); row++ {
					column.PutText(row, text)
				}
				batch.Len, batch.composed = MaxRows, 0
				batch.Compose()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*MaxRows), "ns/text")
		})
	}
}
