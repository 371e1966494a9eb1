package decode

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pacstream/engine/column"
	"pacstream/engine/must"
	"pacstream/schemas/spec"
)

func TestTableSettings(t *testing.T) {
	type in = spec.Input
	for _, c := range []struct {
		contents string
		input    in
		want     string // rows, between " / "
	}{
		{"a:b\nx,y:1\n", in{Delimiter: ":"}, "x,y|1"},
		{"a b\n\"x y\" 1\n", in{Delimiter: "space"}, "x y|1"},
		{"a\tb\nx,y\t1\n", in{Delimiter: `\t`}, "x,y|1"},
		{"a,b\n'x,''y',\"1\"\n", in{Quote: "'"}, "x,'y|wrong"},
		{"a,b\n\"x,\"12\n\"y\",2\n", in{Quote: "none"}, `"x|wrong / "y"|2`},
		{"a,b\n\"x\\\"y\\\\\",1\nx\\,\\\ny,\\N\n", in{Escape: `\`}, "x\"y\\|1 / x,\ny|null"},
		{"a,b\n\"x\\\"y\",1\n", in{}, "!2: malformed row: text follows a closing quote; set input.quote to none if quotes are text like any other, or input.escape"},
		{"a, b\r\n x , 1 \r\n , \r\n\"y\" , NA\r\r\n", in{Trim: new(false)}, " x |1 /  |null / y|null"},
		{"\"Title\rx,y\na,b\nx,1\n", in{Header: 3}, "x|1"},
		{"x,y\nz,1\n", in{Header: 1, Columns: []string{"a", "b"}}, "z|1"},
		{"a,b\nx,1\n", in{Header: 9}, "!t.csv: the line that input.header names is blank, past the end"},
		{"a,b\nx,1\n", in{Delimiter: "ab"}, "!t.csv: delimiter is one ASCII character"},
		{"a\tb\n\"x\t1\ny\t2\nz\"\t3\n", in{}, "!t.csv:2: quotes join lines 2 to 4, but each is also a whole row: set input.quote"},
		{"a\tb\n\"x\t1\nz\"\t3\n", in{Quote: `"`}, "x\t1\nz|3"},
		{"a\tb\n\"x\ny\"\t3\n", in{}, "x\ny|3"},
		{"a,b\r\"x\ry\nz\",1\r,2\n", in{}, "x\ry\nz|1 / null|2"},
		{"a\nx\na\n", in{}, "x|- / !3: malformed row: the row may be a value or the header again"},
		{"a\nx\na\n", in{Header: 1}, "x|- / a|-"},
		{"#a,a,b\nq,x,1\n", in{}, "x|1"},
		{"Title,,\n\nx,y,z\n", in{}, "!t.csv: no record follows line 3, which was taken as the header"},
	} {
		t.Run(c.contents, func(t *testing.T) {
			expectRows(t, readFile("t.csv", c.contents, c.input, fields("a:string b:number")), strings.Split(c.want, " / ")...)
		})
	}
}

func TestSpellingsOfNull(t *testing.T) {
	for _, null := range []string{`\N`, "None", "<NA>", "NaT", "Null", "(null)", "NAN", "#VALUE!", "#DIV/0!"} {
		table := "a,b\n1," + null + "\n"
		expectRows(t, readFile("t.csv", table, spec.Input{}, fields("b:any")), `!t.csv:2: column "b" holds`)
		expectRows(t, readFile("t.csv", table, spec.Input{Missing: []string{null}}, fields("b:any")), "null")
		expectRows(t, readFile("t.csv", table, spec.Input{}, fields("b:number b:timestamp")), "null|null")
	}
	expectRows(t, readFile("t.csv", "a,b\n1,None\n", spec.Input{}, fields("b:string :document")), `None|{"a":1,"b":"None"}`)
}

// The padding shifts where the chunks are cut, among line ends, escapes and blank rows of every kind.
func TestNoCutChangesATable(t *testing.T) {
	const block = "1,\"x\\\"\r\"\r\n2,y\\\nz\r\r\n,\nn,s\r3,w\r"
	want := slices.Repeat([]string{"1|x\"\r", "2|y\nz", "null|null", "3|w"}, 3)
	for shift := range 2 * len(block) {
		padding := strings.Repeat("x", chunkSize-len("0,\n")-shift)
		got := readFile("t.csv", "n,s\n0,"+padding+"\n"+strings.Repeat(block, 3)+",\n,\r", spec.Input{Escape: `\`}, fields("n:number s:string"))
		expectRows(t, got[1:], want...)
	}
}

func TestQuickAndCarefulRowsAgreeInEveryDialect(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		input := spec.Input{
			Header: 1, Delimiter: ",", Trim: new(rapid.Bool().Draw(t, "trim")),
			Quote: rapid.SampledFrom([]string{"", "'", "none"}).Draw(t, "quote"), Escape: rapid.SampledFrom([]string{"", `\`}).Draw(t, "escape"),
		}
		table := "a,b\n" + rapid.StringMatching(`([ab1 "'\\]{0,3},[ab1 "'\\]{0,3}(\n|\r|\r\n|\r\r\n)){1,4}`).Draw(t, "rows")
		quick, careful := readFile("t.csv", table, input, fields("a:number b:string")), readFile("t.csv", table, input, fields("a:number b:string :document"))
		if !slices.EqualFunc(careful, quick, strings.HasPrefix) {
			t.Fatalf("%q against %q", quick, careful)
		}
	})
}

func TestAFieldHasOneUnitInAFile(t *testing.T) {
	const mixed = "!f.jsonl: t holds numbers that would be times in different units"
	seconds, millis := `{"t":1715610600}`+"\n", `{"t":1715610600000}`+"\n"
	expectRows(t, readFile("f.jsonl", seconds+millis, spec.Input{}, fields("t:timestamp")), mixed)
	expectRows(t, readFile("f.jsonl", `{"t":"20240513"}`+"\n"+millis, spec.Input{}, fields("t:timestamp")), mixed)
	expectRows(t, readFile("f.jsonl", strings.Repeat(millis, 20)+`{"t":63072000000}`, spec.Input{}, fields("t:timestamp")), "!f.jsonl:21: t holds a number whose meaning")

	// Each reader sees only one of the units.
	file := must.Get(Open("f.jsonl", strings.NewReader(seconds+strings.Repeat("\n", chunkSize)+millis), spec.Input{}))
	var err error
	for chunk := new(Chunk); err == nil && file.Next(chunk) == nil; {
		reader := must.Get(file.NewReader(fields("t:timestamp")))
		reader.Start(chunk)
		_, _, err = reader.Read(column.NewBatch(fields("t:timestamp")))
	}
	expectRows(t, []string{fmt.Sprint("!", err)}, mixed)
}

func TestJSONAsItIsSaved(t *testing.T) {
	for _, end := range []string{"\r", "\r\r\n", "\n\ufeff"} {
		expectRows(t, readFile("f.jsonl", `{"a":1}`+end+`{"a":2}`+"\n"+`{"a":x}`, spec.Input{}, fields("a:number")), "1", "2", "!3: malformed JSON")
	}
	for _, table := range []string{
		`{"a":{"0":1,"1":2}}`, `{"a":{"x":1,"y":2},"b":{"x":1,"y":2}}`, `{"a":[1,2],"b":[3,4]}`, `{"0":{"a":1},"1":{"b":2}}`,
		`{"columns":["a"],"index":[0],"data":[[1]]}`, `{"schema":{"fields":[{"name":"a"}]},"data":[{"a":1}]}`,
		`{"a":{"0":"` + strings.Repeat("x", headSize) + `"}}`,
	} {
		expectRows(t, readFile("f.json", table, spec.Input{}, fields("a:any")), "!f.json: the file is one JSON object that looks like a whole table")
	}
	expectRows(t, readFile("f.jsonl", `{"a":[1,2],"b":[3,4]}`, spec.Input{}, fields("a:any")), "there")
	expectRows(t, readFile("f.json", `[{"a":[1,2],"b":[3,4]}]`, spec.Input{}, fields("a:any")), "there")
	expectRows(t, readFile("f.json", `{"a":[1,2],"b":[3,4]}`, spec.Input{}, fields("a[1]:number")), "2")
}

func TestDoubtfulFilesAreNoted(t *testing.T) {
	const none = "f: it holds no record"
	for contents, want := range map[string]string{
		"\na,b\n\n": none + "; line 2 of f was taken as the header; input.header can name another",
		"[]":        none, " \n": none, container(t, "null", record(`"int"`)): none,
		"a,b\nx,1\nTotal,1\n,\n": "f: the last row looks like totals", "a,b\nTotal,1\nTotal cost,1\n": "",
		"a,b\n,kg\nx,1\n": "f: the first row has words over columns of numbers", "a,b\nx,NA\nx,1\n": "",
		"a,b\n1,2": "", "{}": "", "[{}]": "",
	} {
		file, got := must.Get(Open("f", strings.NewReader(contents), spec.Input{})), ""
		file.OnNote(func(note string) { got += note })
		for file.Next(new(Chunk)) == nil {
			continue
		}
		if !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%q: got %q, want %q", contents, got, want)
		}
	}
}
