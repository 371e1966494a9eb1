package cause

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/segment"
	"pacstream/operators/profile"
	"pacstream/schemas"
)

// spell writes a segment's conditions in the rule language, less those that may not be shown.
func (q *Inquiry) spell(t *table, r *rule, where segment.Segment, into *schemas.Segment) {
	var conditions []string
	into.Fields, into.Withheld = []string{}, []string{}
	for _, c := range where {
		name := t.fields[c.Field].path.String()
		into.Fields = append(into.Fields, name)
		if q.Public && !t.mayShow(r, c) {
			into.Withheld = append(into.Withheld, name)
		} else {
			conditions = append(conditions, q.condition(&t.fields[c.Field], c))
		}
	}
	into.Where, into.Fields, into.Withheld = strings.Join(conditions, " and "), slices.Compact(into.Fields), slices.Compact(into.Withheld)
}

// mayShow reports whether live output may have a condition. Whether a field is there is no value, and a record's
// position is always public.
func (t *table) mayShow(r *rule, c segment.Condition) bool {
	name := t.fields[c.Field].path.String()
	listed := name == "$topic" || name == "$partition" || slices.ContainsFunc(r.Public, func(path column.Path) bool { return path.String() == name })
	isFrequent := func(test segment.Test) bool {
		return t.count(segment.Condition{Field: c.Field, Test: test, Value: c.Value}) >= frequent
	}
	switch c.Test {
	case segment.IsAbsent, segment.IsPresent:
		return true
	case segment.Equals, segment.Differs:
		return listed && isFrequent(segment.Equals)
	default:
		return listed && isFrequent(segment.AtLeast) && isFrequent(segment.Below)
	}
}

func (q *Inquiry) condition(f *field, c segment.Condition) string {
	name, value := lang.FieldName(f.path), int(c.Value)-int(segment.FirstValue)
	number := func(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }
	equality := map[segment.Test]string{segment.Equals: " = ", segment.Differs: " != "}[c.Test]
	switch {
	case c.Test == segment.IsAbsent:
		return "not has(" + name + ")"
	case c.Test == segment.IsPresent:
		return "has(" + name + ")"
	case f.kind == column.Boolean:
		return name + " = " + strconv.FormatBool((f.numbers[value] == 1) == (c.Test == segment.Equals))
	case f.kind == column.Text:
		if text := name + equality + lang.Quote(f.texts[value]); q.accepts(text) {
			return text
		}
		// The language refuses a comparison with a string that is not among the declared values.
		return map[segment.Test]string{segment.Differs: "not "}[c.Test] + "matches(" + name + ", " + lang.Quote("^"+regexp.QuoteMeta(f.texts[value])+"$") + ")"
	case equality != "":
		return name + equality + number(f.numbers[value])
	}
	threshold, _ := profile.Roundest(f.numbers[value-1], f.numbers[value])
	signs := map[segment.Test]string{segment.AtLeast: " > ", segment.Below: " <= "}
	if threshold == f.numbers[value] {
		signs = map[segment.Test]string{segment.AtLeast: " >= ", segment.Below: " < "}
	}
	return name + signs[c.Test] + number(threshold)
}

// accepts reports whether a condition agrees with what the rules file declares.
func (q *Inquiry) accepts(condition string) bool {
	e, err := lang.Parse(lang.Source{Text: condition, Locate: func(int) string { return "" }})
	if err == nil {
		_, err = q.background.Types([]*lang.Expr{e})
	}
	return err == nil
}
