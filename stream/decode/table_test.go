package decode

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"pacstream/engine/column"
	"pacstream/engine/must"
	"pacstream/schemas/spec"
	"pacstream/stream/decode/internal/route"
)

const cleanTable = "id,city,weight,day\n1,Zürich,1.5,2024-05-13\n2,New York,1200,\n3,,-0.25,2024-12-31\n"

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanTable) }
	for name, contents := range map[string]string{
		"clean":            cleanTable,
		"gzip":             gzipped(cleanTable),
		"byte-order mark":  "\ufeff" + cleanTable,
		"UTF-16":           must.Get(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(with(",", "\t", "\n", "\r\n"))),
		"CRLF":             with("\n", "\r\n"),
		"CR":               with("\n", "\r"),
		"CR, then LF":      strings.TrimSpace(with("\n", "\r")) + "\n",
		"mixed ends":       with("day\n", "day\r\n", "13\n", "13\r"),
		"CR CR LF":         with("\n", "\r\r\n"),
		"pasted":           with(",weight", "\r,weight", ",1.5", "\r,1.5"),
		"joined":           with("\n2", "\nid,city,weight,day\n2", "\n3", "\n\ufeff\"id\",city,weight,day\r\n3"),
		"typeset minus":    with("-0.25", "−0.25"),
		"wide comment":     "# units: none, none, kg, UTC\n" + cleanTable,
		"no last break":    strings.TrimSpace(cleanTable),
		"semicolons":       with(",", ";"),
		"bars":             with(",", "|"),
		"decimal commas":   with(",", ";", ".", ",", "1200", "1.200"),
		"quoted commas":    with("1.5", `"1,5"`, "-0.25", `"-0,25"`),
		"thousands":        with("1200", `"1,200"`),
		"spaced thousands": with("1200", "1\u00a0200"),
		"blank rows":       "\n" + with("\n2", "\n\n,,,\n \r\n2") + ",,,\n\n",
		"title":            "Weights, by city\n\n" + cleanTable,
		"padded title":     "Weights,,,\nExported 13 May,,,\n,,,\n" + cleanTable,
		"comment":          "# id, city and more\n" + cleanTable,
		"separator line":   "sep=;\n" + with(",", ";"),
		"spaces":           with(",", " , ", "\n", " \n "),
		"all quoted":       strings.TrimSuffix(`"`+with(",", `", "`, "\n", "\"\n\""), `"`),
		"letter case":      with("id", "ID", "city", "City"),
		"dates":            with("2024-05-13", "13.05.2024", "2024-12-31", `"Dec 31, 2024"`),
		"trailing comma":   with("\n", ",\n"),
		"rows trail":       strings.Replace(with("\n", ",\n"), ",\n", "\n", 1),
		"unread twins":     with("day\n", "day,x,x\n", "\n", ",7,8\n"),
	} {
		t.Run(name, func(t *testing.T) {
			const words = "id:number city:string weight:number day:timestamp"
			for _, file := range []string{"t.csv", "-"} {
				expectRows(t, readFile(file, contents, spec.Input{}, fields(words)),
					"1|Zürich|1.5|2024-05-13T00:00:00Z", "2|New York|1200|null", "3|null|-0.25|2024-12-31T00:00:00Z")
			}
			roundTrip(t, "t.csv", contents, spec.Input{}, words)
		})
	}
}

func TestTableTrouble(t *testing.T) {
	none, list := spec.Input{}, func(items ...string) []string { return append([]string{}, items...) }
	for _, c := range []struct {
		contents, words string
		input           spec.Input
		want            []string
	}{
		{"a,b\n", "a:number", none, nil},
		{"", "a:number", none, list("!t.csv: found no header")},
		{"a,b\n1,2\n,\n3,4\n,\n\n,", "a:number b:number", none, list("1|2", "null|null", "3|4")},
		{"a,b\n1,\n,2\n,\n", "a:number", none, list("1", "null", "null")},
		{"a,b,c,d\n1,,1,\n,,,\n,1,,1\n", "a:boolean", none, list("true", "null", "null")},
		{"a\n1\n\n0\n\n\n", "a:boolean", none, list("true", "null", "false")},
		{"a\n1,5\n2\n2,25\n", "a:number", none, list("1.5", "2", "2.25")},
		{"a\nw\nx;y\n", "a:string", none, list("w", "x;y")},
		{",a\n0,5\n", "a:number", none, list("5")},
		{"1, x\n2, y\n", "b:string", spec.Input{Columns: list("a", "b")}, list("x", "y")},
		{"A;B\n2;y\n", "b:string", spec.Input{Columns: list("a", "b")}, list("y")},
		{"0,1,0\n1,1,0\n", "a:any", none, list("!t.csv: the first row holds numbers, not names")},
		{"39, State, 77516, a\n50, Self, 83311, b\n", "a:any", none, list("!t.csv: the first row looks like a record")},
		{"5.1,3.5,a\n4.9,3.0,a\n", "a:any", none, list("!t.csv: the first row looks like a record")},
		{"a,x,s,n\na,y,s,w\ne,x,f,n\n", "a:any", none, list("!t.csv: the first row looks like a record")},
		{"a,x,s,n\ne,y,f,w\na,x,s,n\n", "a:string", none, list("e")},
		{"1990,a,2020\n5,x,7\n", "a:string", none, list("x")},
		{"a,0.5,1,2\nx,7,7,7\n", "a:string", none, list("x")},
		{",0\n0,5\n", ":document", none, list(`{"0":5}`)},
		{"a,7\nx,5\n", "a:string", spec.Input{Columns: list("a", "7")}, list("x")},
		{"a,A\n1,2\n", "a:number A:number", none, list("1|2")},
		{"a.b,c[0]\n1,2\n", "a.b:number a·b:number c[0]:number", none, list("1|1|2")},
		{"a,b,a\n1,2,3\n", "a:number", none, list(`!t.csv: columns 1 and 3 are both named "a"`)},
		{"a,b\n1,2\n3\n\"x\ny\",4\n5,6,7\n8,9\n", "b:number", none, list("2", "!3: malformed row: the row has 1 cells", "4", "!6: malformed row: the row has 3 cells", "9")},
		{"a,b\n5\" pipe,1\n\"x\"y,2\n", "a:string", none, list(`5" pipe`, "!3: malformed row: text follows a closing quote")},
		{"a,b\n1,2\n\"x,3\n4,5\n", "b:number", none, list("!t.csv:3: a quote in this row is never closed")},
		{"a,b\n\"x,3\n\"y\",5\n", "b:number", none, list("!t.csv:2: a quote in this row is never closed")},
		{"a,b\nNA,?\n*,null\n", "a:number a:string b:boolean", none, list("null|null|null", "null|null|null")},
		{"a,b\nx,1\nNA,2\n", "a:string", none, list(`!t.csv:3: column "a" holds "NA"`)},
		{"a,b\nNA,2\n", "a:any", none, list(`!t.csv:2: column "a" holds "NA"`)},
		{"a,b\n?,1\nNA,2\n", "a:any", spec.Input{Missing: list("?")}, list(`!t.csv:3: column "a" holds "NA", which may be a value or mean that there is none: add "NA" to input.missing`)},
		{"a,b\nNA,NA\n", "a:string b:number", spec.Input{Missing: list("?")}, list("NA|null")},
		{"a,b\nNA,2\n", "b:number a:any a:string", spec.Input{Missing: list("?")}, list(`!t.csv:2: column "a" holds "NA"`)},
		{"a,b\nNA,NA\n", "a:string b:number", spec.Input{Missing: list()}, list("NA|null")},
		{"a,b\nNA,-9\n", "a:string b:number", spec.Input{Missing: list("NA", "-9")}, list("null|null")},
		{"a;b\n1,234;x\n", "a:number", none, list(`!t.csv:2: column "a" holds a number like 1,234`)},
		{"a;b\n1.234;0,5\n", "a:number", none, list(`!t.csv:2: column "a" holds a number like 1,234`)},
		{"a,b\n1.234,x\n", "a:number", none, list("1.234")},
		{"a;b\n1,234;1.234\n1.5;x\n", "a:number b:number", spec.Input{Decimal: ","}, list("1.234|1234", "wrong|wrong")},
		{"a;b\n1,234;1.234\n1,5;x\n", "a:number b:number", spec.Input{Decimal: "."}, list("1234|1.234", "wrong|wrong")},
		{"a,b\n01/02/2024,1\n", "a:timestamp", none, list("!t.csv:2: a holds a date like 01/02/2024")},
		{"a,b\n45425,1\n45426.5,2\n", "a:timestamp", none, list(`!t.csv: column "a" holds numbers that look like a spreadsheet's days`)},
		{"a,b\n0,1\n45426,2\n", "a:timestamp", none, list("!t.csv:3: a holds a number whose meaning as a time is in doubt")},
		{"a;b\n007;1,5\n12;NA\n", "a:document a:string b:document", none, list(`"007"|007|1.5`, "12|12|null")},
		{"a,b\nZ\xfcrich,1\n", "a:string", none, list(`!t.csv:2: column "a" is not UTF-8`)},
		{"a,b\nZ\xfcrich,1\n", "b:number", none, list("1")},
		{"a\x00,\x00b\x00\n\x00", "a:any", none, list("!t.csv: the header is not text")},
		{"PK\x03\x04", "a:any", none, list("!t.csv: the file is a zip archive")},
		{gzipped(cleanTable)[:40], "a:any", none, list("!t.csv: the file is cut short")},
		{"a,b,c,d,a\n007,1.50,-2.5,,x\n", ":document", none, list(`{"a":"007","b":"1.50","c":-2.5,"d":null,"a (2)":"x"}`)},
	} {
		t.Run(c.contents, func(t *testing.T) { expectRows(t, readFile("t.csv", c.contents, c.input, fields(c.words)), c.want...) })
	}
}

// checkTable compares the reader with encoding/csv on three columns of text that hold no padding.
func checkTable(t interface{ Fatalf(string, ...any) }, rows [][]string, crlf bool) {
	rows = append(rows, []string{"empty rows do not end the file", "", ""})
	var file strings.Builder
	w := csv.NewWriter(&file)
	w.UseCRLF = crlf
	_ = w.WriteAll(append([][]string{{"a", "b", "c"}}, rows...))
	records, err := csv.NewReader(strings.NewReader(file.String())).ReadAll()
	if err != nil {
		t.Fatalf("%v", err)
	}
	schema := fields("a:string b:number c:string")
	got := readFile("t.csv", file.String(), spec.Input{Missing: []string{}}, schema)
	for i, record := range records[1:] {
		object := map[string]any{}
		for j, cell := range record {
			object["abc"[j:j+1]] = nil
			if cell != "" {
				object["abc"[j:j+1]] = cell
			}
		}
		if want := naiveRow(object, schema); len(got) != len(rows) || strings.ReplaceAll(got[i], "\r\n", "\n") != want {
			t.Fatalf("%q:\n got %q\nwant %q in row %d", file.String(), got, want, i)
		}
	}
}

func TestTableAgreesWithEncodingCSV(t *testing.T) {
	text := rapid.OneOf(rapid.StringMatching(`[a-cé,"\n-]{0,5}`), rapid.StringMatching(`[a-z]{0,90}`))
	number := rapid.StringMatching(`-?[0-9]{0,11}(\.[0-9]{1,2})?x?`)
	rapid.Check(t, func(t *rapid.T) {
		rows := make([][]string, rapid.IntRange(1, 4).Draw(t, "rows"))
		for i := range rows {
			rows[i] = []string{text.Draw(t, "a"), number.Draw(t, "b"), text.Draw(t, "c")}
		}
		checkTable(t, rows, rapid.Bool().Draw(t, "crlf"))
	})
}

func FuzzTextFile(f *testing.F) {
	for _, seed := range []string{cleanTable, "Title\n\nid;weight\n\"a\"\"\n\";1,5\n", `[{"id":1},{"id":"]"}]`, "{\"id\":1}\n\n{", "{\n\"id\":1}{}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, contents string) {
		// A document sends every row of a table down the careful path, which must agree with the quick one.
		const words = "id:number city:string weight:number day:timestamp"
		quick, careful := readFile("-", contents, spec.Input{}, fields(words)), readFile("-", contents, spec.Input{}, fields(words+" :document"))
		if !slices.EqualFunc(careful, quick, strings.HasPrefix) {
			t.Fatalf("%q against %q", quick, careful)
		}
	})
}

func TestRecordsAndLinesSurviveChunking(t *testing.T) {
	for name, parts := range map[string][3]string{
		"t.csv":   {"n,s\n", "%d,\"%s\n\"\"\"\n", ""},
		"t.jsonl": {"\n", "{\"n\":%d,\"s\":\"%s\"}\n\n", ""},
		"t.json":  {"[\n", "{\"n\":%d,\n\"s\":\"%s}\"},\n", "]"},
	} {
		var file strings.Builder
		file.WriteString(parts[0])
		const records = 40000
		for n := range records {
			length := n % 50
			if n%15000 == 1 {
				length = 3 * chunkSize
			}
			fmt.Fprintf(&file, parts[1], n, strings.Repeat("x", length))
		}
		n := 0
		err := eachBatch(name, []byte(file.String()+parts[2]), spec.Input{}, fields("n:number"), func(b *column.Batch, _ []Skip) {
			for row := range b.Len {
				if b.Columns[0].Numbers[row] != float64(n) || b.Offsets[row] != int64(2+2*n) {
					t.Fatalf("%s: record %d is %v, at line %d", name, n, b.Columns[0].Numbers[row], b.Offsets[row])
				}
				n++
			}
		})
		if err != nil || n != records {
			t.Errorf("%s: %d records: %v", name, n, err)
		}
	}
}

func TestEndlessRecordsStopTheFile(t *testing.T) {
	endless := strings.Repeat("x", route.MaxRecord+1)
	expectRows(t, readFile("t.csv", "a,b\n1,2\n\""+endless, spec.Input{}, fields("a:number")), "1", "!t.csv:3: the record is larger than 64 MiB, or a quote")
	expectRows(t, readFile("t.csv", endless, spec.Input{}, fields("a:number")), "!t.csv: the first line is longer than 1 MiB")
}
