package decode

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"pacstream/engine/column"
	"pacstream/schemas/spec"
)

// sweptRow has a cell for each of sweptColumns. One in so many is odd, or else missing, and so are the rows.
func sweptRow(random *rand.Rand, separator string, quoted bool, rarity int) string {
	cells := []string{
		fmt.Sprint(someInteger(random)), pick(random, "JFK", "N14228", "None", "No", "Łódź", "a text of over fifteen bytes", column.Unavailable),
		pick(random, "unread", `"un`+separator+`read"`), fmt.Sprintf("%.*f", random.IntN(10), random.NormFloat64()*100), fmt.Sprint(1.7e12 + random.Int64N(1e9)),
		pick(random, "true", "false", "0", "yes"), pick(random, "2024-05-13", "2024-05-13T14:30:00Z", "13 May 2024"), pick(random, "x", "12", "NaN"),
	}
	for i, cell := range cells {
		switch {
		case random.IntN(10) == 0:
			cell = ""
		case random.IntN(rarity) == 0 && i != 6: // a small number as a time would stop the file
			cell = pick(random, "007", "-0", "1e3", "12x", "+5", "5.", "-", `""`, `"a""b"`, `5" disk`, "\"two\nlines\"", `"`+separator+`"`, `\`+separator, "?")
		case random.IntN(rarity) == 0 && i != 1:
			cell = " " + cell + " "
		case quoted && cell[0] != '"':
			cell = `"` + cell + `"`
		}
		cells[i] = cell
	}
	row := strings.Join(cells, separator)
	if random.IntN(rarity) == 0 {
		return pick(random, "", strings.Repeat(separator, 7), row+separator, row+separator+"1", cells[0], `"1"2`+separator, "\ufeff"+row, strings.ReplaceAll(sweptColumns, " ", separator))
	}
	return row
}

const sweptColumns = "n s unread d long b at p"

func TestSweptRowsEqualRowsReadAlone(t *testing.T) {
	const words = "n:number n:any s:string d:number long:number b:boolean at:timestamp p:any"
	for name, given := range map[string]struct {
		input          spec.Input
		separator, end string
		quoted         bool
		words          string
	}{
		"plain":     {spec.Input{}, ",", "\n", false, words},
		"quoted":    {spec.Input{}, ",", "\r\n", true, words},
		"sentinels": {spec.Input{Missing: []string{"-1", "JFK"}}, ";", "\n", false, words},
		"escapes":   {spec.Input{Escape: `\`, Quote: `"`}, "\t", "\n", false, words},
		"untrimmed": {spec.Input{Trim: new(false)}, ",", "\n", false, words},
		"swapped":   {spec.Input{}, ",", "\n", true, "n:string s:any p:number d:string at:string"},
	} {
		t.Run(name, func(t *testing.T) {
			given.input.Missing = append(given.input.Missing, "?", "None", "NaN")
			random, rows := rand.New(rand.NewPCG(1, 2)), []string{strings.ReplaceAll(sweptColumns, " ", given.separator)}
			for i := range 6000 {
				rows = append(rows, sweptRow(random, given.separator, given.quoted, []int{1e6, 200, 20}[i/1000%3]))
			}
			read := func(words string) (got []string) {
				err := eachBatch("t.csv", []byte(strings.Join(rows, given.end)), given.input, fields(words), func(b *column.Batch, skips []Skip) {
					for _, skip := range skips {
						got = append(got, fmt.Sprintf("%d: %s", skip.Offset, skip.Detail))
					}
					for row := range b.Len {
						cells := strings.Split(describe(b, row), "|")[:len(strings.Fields(given.words))]
						got = append(got, fmt.Sprintf("%d: %q", b.Offsets[row], cells))
					}
				})
				if err != nil || len(got) < len(rows)*9/10 {
					t.Fatalf("%d rows: %v", len(got), err)
				}
				return got
			}
			expectRows(t, read(given.words), read(given.words+" :document")...) // a document has every row read alone
		})
	}
}

func TestTroubleAmongSweptRowsIsPlaced(t *testing.T) {
	usual := strings.Repeat("2024-01-02,x\n", 1000)
	for row, want := range map[string]string{"01/02/2024,x": "give the field a layout", "2024-01-02,NA": "input.missing", "2024-01-02,\xff": "not UTF-8"} {
		got := readFile("t.csv", "day,s\n"+usual+row+"\n"+usual, spec.Input{}, fields("day:timestamp s:string"))
		if last := got[len(got)-1]; !strings.HasPrefix(last, "!t.csv:1002: ") || !strings.Contains(last, want) {
			t.Errorf("with %q the file ended with %q", row, last)
		}
	}
}
