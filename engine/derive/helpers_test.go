package derive_test

import (
	"fmt"
	"math/big"
	"testing"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/must"
	"pacstream/engine/reason"
)

// A value of a test's record is nil, redacted, a bool, a string, a *big.Rat, an array or an object.
type (
	value  = any
	object = map[string]value
	array  = []value
)

const redacted = "***"

func number(text string) *big.Rat {
	n, _ := new(big.Rat).SetString(text)
	return n
}

// judge applies rules to records.
type judge struct {
	*reason.Judge
	rules  []*lang.Expr
	types  *lang.Types
	schema column.Schema
	batch  *column.Batch
}

func parseAll(t testing.TB, texts []string) (conditions []*lang.Expr) {
	for _, text := range texts {
		e, err := lang.Parse(lang.Source{Text: text})
		if err != nil {
			t.Fatal(text, err)
		}
		conditions = append(conditions, e)
	}
	return conditions
}

func newJudge(t testing.TB, declared []lang.Declaration, knowledge, rules []string) *judge {
	t.Helper()
	j, lines := &judge{rules: parseAll(t, rules)}, parseAll(t, knowledge)
	var err error
	j.types, err = lang.Check(declared, append(lines[:len(lines):len(lines)], j.rules...))
	if err != nil {
		t.Fatal(rules, err)
	}
	var compiled []reason.Rule
	for _, e := range j.rules {
		compiled = append(compiled, reason.Rule{Expect: e})
	}
	program, err := reason.Compile(j.types, lines, compiled)
	must.Pass(t, err)
	j.Judge = program.NewJudge(&j.schema)
	j.batch = column.NewBatch(&j.schema)
	return j
}

func (j *judge) read(records []object) {
	j.batch.Reset()
	for row, record := range records {
		write(&j.schema, j.batch, row, record)
		j.batch.Accept(int64(row))
	}
	j.batch.Seal()
	j.Judge.Judge(j.batch)
}

func lookUp(v value, path column.Path) value {
	for _, step := range path {
		members, _ := v.(object)
		v = members[step.Key]
	}
	return v
}

func write(schema *column.Schema, b *column.Batch, row int, record value) {
	for index, field := range schema.Decoded() {
		c := &b.Columns[index]
		w := column.NewWriter(column.Field{Kind: field.Kind, Integer: field.Integer, Unit: field.Unit, Redacted: []string{redacted}}, nil)
		w.Column = c
		switch v := lookUp(record, field.Path).(type) {
		case bool:
			w.Bool(row, v)
		case string:
			w.String(row, []byte(v))
		case *big.Rat:
			w.Decimal(row, []byte(lang.Decimal(v)))
		case array:
			w.Opaque(row)
			w.Array(row, len(v))
			if field.Kind == column.List {
				from := c.Elements.Len
				for _, element := range v {
					write(schema.Elements(index), c.Elements, c.Elements.Append(), element)
				}
				c.PutMembers(row, column.Members{From: from, To: c.Elements.Len})
			}
		}
	}
}

func declare(name, kind string, bounds ...string) lang.Declaration {
	d := lang.Declaration{Name: lang.Source{Text: name}, Type: kind}
	if len(bounds) > 0 {
		d.Min = &lang.Literal{Source: lang.Source{Text: bounds[0]}}
	}
	if len(bounds) > 1 {
		d.Max = &lang.Literal{Source: lang.Source{Text: bounds[1]}}
	}
	return d
}

func show(v value) string {
	switch v := v.(type) {
	case *big.Rat:
		return lang.Decimal(v)
	case array:
		var parts []string
		for _, element := range v {
			parts = append(parts, show(element))
		}
		return fmt.Sprint(parts)
	case object:
		parts := map[string]string{}
		for key, member := range v {
			parts[key] = show(member)
		}
		return fmt.Sprint(parts)
	}
	return fmt.Sprintf("%#v", v)
}
