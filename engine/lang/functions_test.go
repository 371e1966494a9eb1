package lang

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"pacstream/engine/column"
)

func TestTheManualHasTheTableOfFunctions(t *testing.T) {
	var calls, meanings []string
	for _, f := range Functions {
		usage := "`" + strings.ReplaceAll(f.Usage, " or ", "`, `") + "`"
		if f.Meaning == "" {
			calls[len(calls)-1] += ", " + usage
		} else {
			calls, meanings = append(calls, usage), append(meanings, f.Meaning)
		}
	}
	table := "| call | value |\n|---|---|\n"
	for i := range calls {
		table += fmt.Sprintf("| %s | %s |\n", calls[i], meanings[i])
	}
	if page, err := os.ReadFile("../../docs/language.md"); err != nil || !strings.Contains(string(page), "\n\n"+table+"\n") {
		t.Errorf("docs/language.md (%v) should have:\n%s", err, table)
	}
}

func TestEachUsageIsACall(t *testing.T) {
	for _, f := range Functions {
		for usage := range strings.SplitSeq(f.Usage, " or ") {
			typed := source(1, usage)
			typed.OfPeriod, typed.Related = f.ofPeriod, map[string]Collection{"earlier": {}}
			if _, err := Parse(typed); err != nil || !strings.Contains(usage, f.Name) {
				t.Errorf("%s: %v", usage, err)
			}
		}
	}
}

func TestFieldsOfCallsAndArrays(t *testing.T) {
	for typed, want := range map[string]string{
		"forall(o in orders, sum(i in o.items, i.qty) <= limit)": "orders:array orders[].items:array orders[].items[].qty:number limit:number true",
		"len(a) > 0 and len(b) > 0 and b = 'x' and has(c)":       "a:string or array b:string true",
		"type(a) = 'number' -> abs(a) > 1":                       "a:number false",
		"forall(k in keys(a), k != 'x') and shown(b)":            "a:object true",
		"hour(a) > 1 and $timestamp - b < 5m":                    "a:timestamp $timestamp:timestamp b:timestamp false",
		"coalesce(a, b, false) and distinct(i in c, i)":          "a:boolean b:boolean c:array c[]:string true",
	} {
		e, err := Parse(source(1, typed))
		if err != nil {
			t.Fatal(err)
		}
		types, err := Check(nil, []*Expr{e})
		if err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		for _, field := range types.Compared(e) {
			fmt.Fprintf(&got, "%s:%s ", field.Path, field.Kind)
		}
		if got.String()+fmt.Sprint(e.DependsOnMasks()) != want {
			t.Errorf("%s: got %s%v", typed, &got, e.DependsOnMasks())
		}
	}
}

func TestDeclaredElementsBecomeKnowledge(t *testing.T) {
	types, err := check([]Declaration{{Name: source(1, "orders[].items[].price"), Min: &literals("0")[0]}}, "len(orders) > 0")
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(types.Knowledge()); got != "[forall(i in orders, forall(j in i.items, j.price >= 0))]" || types.Field(column.Keys("orders")).Kind != column.List {
		t.Errorf("got %s", got)
	}
}
