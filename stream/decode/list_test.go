package decode

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/must"
	"pacstream/schemas/spec"
)

// listFields is fields for paths such as a[].b, and for the kinds that tell a value's shape.
func listFields(words string) *column.Schema {
	kinds := map[string]column.Kind{
		"number": column.Number, "string": column.Text, "array": column.List, "len": column.Size, "type": column.Type, "keys": column.Text, "document": column.Document,
	}
	var schema column.Schema
	for word := range strings.FieldsSeq(words) {
		name, kind, _ := strings.Cut(word, ":")
		field := column.Field{Kind: kinds[kind]}
		if name != "" {
			field.Path = must.Get(lang.ParseField(lang.Source{Text: name}))
		}
		if kind == "keys" {
			field.Path = append(field.Path, column.EachKey)
		}
		schema.Add(field)
	}
	return &schema
}

// describeLists shows the columns that a decoder fills, with the elements of each list in brackets.
func describeLists(b *column.Batch, row int) string {
	var cells []string
	for i := range b.Columns {
		c := &b.Columns[i]
		switch name, masked := maskedStates[c.States[row]]; {
		case c.Path.InElements() || c.Kind == column.Document:
		case masked:
			cells = append(cells, name)
		case c.Kind.IsList():
			var elements []string
			for m := c.Members(row); m.From < m.To; m.From++ {
				elements = append(elements, describeLists(c.Elements, m.From))
			}
			cells = append(cells, fmt.Sprint(elements))
		case c.Numbers != nil:
			cells = append(cells, string(c.AppendDigits(nil, row)))
		default:
			cells = append(cells, string(c.Bytes(row)))
		}
	}
	return strings.Join(cells, "|")
}

func readLists(t *testing.T, name, contents string, input spec.Input, words string) (rows []string) {
	t.Helper()
	err := eachBatch(name, []byte(contents), input, listFields(words), func(b *column.Batch, _ []Skip) {
		for row := range b.Len {
			rows = append(rows, describeLists(b, row))
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestArraysAndShapesInJSON(t *testing.T) {
	expectRows(t, readLists(t, "a.jsonl", `{"a":[{"x":1},{"x":"one"},null,{},7]}
{"a":[]}
{"a":[{"x":5},{"x":6]}
{"a":[{"x":1}],"a":[{"x":2.5,"y":3}]}
{"a":"größe"}
{"a":{"x":1,"\u00e9":null}}
{"a":12.50}
{"a":true}
{"a":["__debezium_unavailable_value"]}
{"a":null}
{}`, spec.Input{}, "a[].x:number a[0].x:number a:len a:type a:keys"),
		"[1 wrong null - -]|1|5|array|wrong", "[]|-|0|array|wrong", "[2.5]|2.5|1|array|wrong", "wrong|-|5|string|wrong", "wrong|-|wrong|object|[x é]",
		"wrong|-|4|number|wrong", "wrong|-|wrong|boolean|wrong", "redacted|redacted|redacted|redacted|redacted", "null|null|null|null|null", "-|-|-|-|-")
}

func TestArraysAndShapesInTables(t *testing.T) {
	expectRows(t, readLists(t, "a.csv", "a,b\n\"[1, 2]\",1.50\n[],true\n\"[1,\",007\n,\"{\"\"k\"\":1}\"\n", spec.Input{}, "a[]:number a:len b:type b:string :keys"),
		"[1 2]|2|number|1.50|[a b]", "[]|0|boolean|true|[a b]", "wrong|3|string|007|[a b]", `null|null|object|{"k":1}|[a b]`)
}

func TestKeysOfAChangeAreThoseOfItsRow(t *testing.T) {
	expectRows(t, readLists(t, "a.jsonl", `{"op":"u","before":{"a":[3]},"after":{"id":1,"a":[1,2]}}`, spec.Input{Envelope: spec.Debezium}, ":keys a[]:number before.a[]:number"),
		"[id a]|[1 2]|[3]")
}

func TestTheTimestampOfAMessage(t *testing.T) {
	m := newMessages(t, spec.Input{}, fields("$timestamp:timestamp"))
	expectRows(t, []string{m.message(Message{Value: []byte("{}"), Timestamp: 1500}), m.message(Message{Value: []byte("{}"), Timestamp: -1})}, "1970-01-01T00:00:01.5Z", "null")
}

const basketSchema = `{"type":"record","name":"basket","fields":[{"name":"id","type":"long"},{"name":"items","type":["null",{"type":"array","items":
	{"type":"record","name":"item","fields":[{"name":"sku","type":"string"},{"name":"note","type":"string"},{"name":"price","type":["null","double"]},
	{"name":"parts","type":{"type":"array","items":"long"}}]}}]}]}`

// randomBaskets returns records as JSON, and what describeLists must show of each.
func randomBaskets(records int) (lines, want []string) {
	type item struct {
		SKU   string   `json:"sku"`
		Note  string   `json:"note"`
		Price *float64 `json:"price"`
		Parts []int    `json:"parts"`
	}
	random := rand.New(rand.NewPCG(15, 2))
	for id := range records {
		items, shown := []item{}, []string{}
		length := random.IntN(5)
		if id%500 == 499 {
			length = column.MaxRows + random.IntN(2*column.MaxRows)
		}
		for range length {
			i, price := item{SKU: strings.Repeat("é\"x"[:2+random.IntN(3)], random.IntN(9)), Parts: random.Perm(random.IntN(3))}, "null"
			if random.IntN(9) > 0 {
				i.Price = new(float64(random.IntN(1<<random.IntN(40))-5) / 100)
				price = strings.TrimRight(strings.TrimRight(fmt.Sprintf("%.2f", *i.Price), "0"), ".")
			}
			items, shown = append(items, i), append(shown, fmt.Sprintf("%s|%s|%v", i.SKU, price, i.Parts))
		}
		row := fmt.Sprintf("%d|%v", id, shown)
		if random.IntN(20) == 0 {
			items, row = nil, fmt.Sprintf("%d|null", id)
		}
		lines, want = append(lines, string(must.Get(json.Marshal(map[string]any{"id": id, "items": items})))), append(want, row)
	}
	return lines, want
}

func TestArraysReadAlikeInEveryFormat(t *testing.T) {
	const words = "id:number items[].sku:string items[].price:number items[].parts[]:number"
	lines, want := randomBaskets(1500)
	var file, table strings.Builder
	table.WriteString("id,items\n")
	for id, line := range lines {
		file.WriteString(line + "\n")
		if id%7 == 0 {
			file.WriteString(line[:len(line)*(id%10+1)/11] + "\n") // which is rejected
		}
		_, items, _ := strings.Cut(line[:len(line)-1], `"items":`)
		fmt.Fprintf(&table, "%d,\"%s\"\n", id, strings.ReplaceAll(items, `"`, `""`))
	}
	expectRows(t, readLists(t, "a.jsonl", file.String(), spec.Input{}, words), want...)
	expectRows(t, readLists(t, "a.csv", table.String(), spec.Input{}, words), want...)

	input := spec.Input{Format: spec.Avro, Schema: basketSchema}
	encoder, m := must.Get(must.Get(NewFormat(input)).NewEncoder()), newMessages(t, input, listFields(words))
	var got []string
	for _, line := range lines {
		if m.batch.Full() {
			m.batch.Reset()
		}
		if skip, err := m.Decode(t.Context(), &Message{Value: must.Get(encoder.Encode(nil, []byte(line), nil))}, m.batch); skip != nil || err != nil {
			t.Fatal(skip, err)
		}
		got = append(got, describeLists(m.batch, m.batch.Len-1))
	}
	expectRows(t, got, want...)
}

func TestAHugeArrayIsKeptInPart(t *testing.T) {
	m := newMessages(t, spec.Input{}, listFields("a[][]:number a:len"))
	huge := `{"a":[[` + strings.Repeat("1,", column.MaxElements) + `1],[2]]}`
	lists := &m.batch.Columns[1]
	inner := &lists.Elements.Columns[1]
	for range 3 {
		if skip, _ := m.Decode(t.Context(), &Message{Value: []byte(huge + "x")}, m.batch); skip == nil || inner.Elements.Len != 0 {
			t.Fatalf("a rejected record left %d elements", inner.Elements.Len)
		}
		m.batch.Reset()
	}
	if skip, err := m.Decode(t.Context(), &Message{Value: []byte(huge)}, m.batch); skip != nil || err != nil {
		t.Fatal(skip, err)
	}
	if !lists.Members(0).Partial || !inner.Members(0).Partial || inner.Elements.Len != column.MaxElements-1 || !m.batch.Full() || m.batch.Columns[2].Numbers[0] != 2 {
		t.Errorf("got %+v and %+v", lists.Members(0), inner.Members(0))
	}
}
