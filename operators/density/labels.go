package density

import (
	"cmp"
	"slices"
	"strings"

	"pacstream/engine/atom"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
)

// description is what the predicates say of one class of a field.
type description struct{ value, above, below, among string }

// sides gives, for a threshold on a field, how to say that a value lies above it and below it.
var sides = map[lang.Op][2]string{
	lang.Less: {">= ", "< "}, lang.GreaterEqual: {">= ", "< "}, lang.Greater: {"> ", "<= "}, lang.LessEqual: {"> ", "<= "},
}

// labelClasses names each class of each variable: by its value, or else as a range such as "> 10 and <= 20".
func labelClasses(table *atom.Table, conditions []*lang.Expr) [][]string {
	classes := lists.Map(table.Variables, func(v *atom.Variable) []description { return make([]description, v.Classes) })
	for _, condition := range conditions {
		for e := range condition.All() {
			tests := table.Tests(e)
			switch {
			case len(tests) != 1:
			case e.Op == lang.Field:
				copy(classes[tests[0].Variable], []description{{value: "false"}, {value: "true"}})
			case e.Op.Comparison() && e.Args[0].Op == lang.Field && table.Variables[tests[0].Variable].Against == nil:
				describe(classes[tests[0].Variable], e, tests[0].Ranges)
			}
		}
	}
	labels := make([][]string, len(classes))
	for i, descriptions := range classes {
		for _, d := range descriptions {
			bounds := slices.DeleteFunc([]string{d.above, d.below}, func(s string) bool { return s == "" })
			labels[i] = append(labels[i], cmp.Or(d.value, d.among, strings.Join(bounds, " and "), "(another value)"))
		}
	}
	return labels
}

func describe(classes []description, e *lang.Expr, ranges []atom.Range) {
	side, isThreshold := sides[e.Op]
	values := lists.Map(e.Args[1:], (*lang.Expr).Brief)
	for _, r := range ranges {
		if isThreshold {
			cut := r.From
			if e.Op == lang.Less || e.Op == lang.LessEqual {
				cut = r.To
			}
			if cut > 0 && cut < len(classes) {
				classes[cut].above, classes[cut-1].below = side[0]+values[0], side[1]+values[0]
			}
			continue
		}
		for class := r.From; class < r.To; class++ {
			if len(values) == 1 {
				classes[class].value = cmp.Or(e.Args[1].Text, values[0])
			} else if r.To-r.From == 1 && len(ranges) == 1 {
				classes[class].among = "in (" + strings.Join(values, ", ") + ")"
			}
		}
	}
}
