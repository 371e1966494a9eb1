package derive

import (
	"fmt"
	"slices"
	"strings"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/engine/lang"
)

// Evidence returns what a row of the last batch shows of an expression, as conditions in the user's words: the values
// of its fields, and for a quantifier the elements that decide it, as in items[2].qty = 0.
func (ev *Evaluator) Evidence(e *lang.Expr, b *column.Batch, row int) (claims []string) {
	add := func(more ...string) {
		for _, claim := range more {
			if !slices.Contains(claims, claim) {
				claims = append(claims, claim)
			}
		}
	}
	name := e.String()
	index, isColumn := ev.columns[name]
	_, inspected := ev.Types.Inspected(e)
	switch {
	case ev.judges[name] != nil:
		return ev.judges[name].Evidence(b, row)
	case e.Op == lang.Surely || e.Op == lang.SurelyKnowing:
		predicate := e.Args[0]
		if predicate.Op == lang.Not {
			predicate = predicate.Args[0]
		}
		if s := ev.settlement(e.Op, predicate); s.doubted.Get(row) {
			return s.by.Evidence(predicate, b, row)
		}
	case e.Op == lang.Has:
		return []string{claimThat(name, b.Columns[ev.Column(e.Args[0])].Present.Get(row))}
	case isColumn && e.Op.Quantifier():
		return ev.quantifiers[name].evidence(b, &b.Columns[index], row)
	case isColumn && (e.Op == lang.Field || inspected || e.Calls("len", "shown", "redacted")):
		return ev.valueOf(e, &b.Columns[index], row)
	case isColumn && e.Calls("coalesce"):
		for i, arg := range e.Args {
			if i == len(e.Args)-1 || b.Columns[ev.Column(arg)].Present.Get(row) {
				add(ev.Evidence(arg, b, row)...)
				break
			}
			add(claimThat("has("+arg.String()+")", false))
		}
	default:
		for _, arg := range e.Args {
			add(ev.Evidence(arg, b, row)...)
		}
		if isColumn && e.Op == lang.Call && !e.PiecewiseLinear() {
			add(ev.valueOf(e, &b.Columns[index], row)...)
		}
	}
	return claims
}

func claimThat(condition string, holds bool) string {
	if holds {
		return condition
	}
	return "not " + condition
}

// valueOf claims nothing of a masked value.
func (ev *Evaluator) valueOf(e *lang.Expr, c *column.Column, row int) []string {
	kind := ev.Types.Kind(e)
	if !c.Observed.Get(row) || kind == column.List || kind == column.Presence {
		return nil
	}
	var value string
	switch {
	case kind == column.Boolean && e.Op != lang.Field:
		return []string{claimThat(e.String(), c.True.Get(row))}
	case kind == column.Boolean:
		value = fmt.Sprint(c.True.Get(row))
	case kind == column.Text:
		value = lang.Quote(string(c.Bytes(row)))
	case kind == column.Number || c.Exact(row) == nil:
		value = string(c.AppendDigits(nil, row))
	default:
		value = lang.Constant(kind, c.Exact(row))
	}
	return []string{e.String() + " = " + value}
}

func (q *quantifier) evidence(b *column.Batch, result *column.Column, row int) []string {
	switch state := result.States[row]; {
	case isSum(q.Expr) && state == column.Unnamed:
		return q.boundsEvidence(q.bounds(row))
	case q.Op == lang.Distinct && state == column.Observed:
		first, second := q.findTwins(b, row)
		return slices.Concat(q.elementEvidence(b, row, first), q.elementEvidence(b, row, second))
	case q.condition != nil && state == column.Truth(q.Op == lang.Exists):
		if claims := q.elementEvidence(b, row, q.findWitness(b, row)); len(claims) > 0 {
			return claims
		}
	}
	return q.outer.valueOf(q.Expr, result, row)
}

func (q *quantifier) boundsEvidence(bounds interval) (claims []string) {
	claim := func(operator string, end number) {
		if !end.infinite() {
			claims = append(claims, q.String()+operator+lang.Constant(q.outer.Types.Kind(q.Expr), end.exact()))
		}
	}
	if bounds.isPoint() {
		claim(" = ", bounds.low)
	} else {
		claim(" >= ", bounds.low)
		claim(" <= ", bounds.high)
	}
	return claims
}

// eachMember visits the members of one row's list, with their places in the list and in a frame that is filled.
func (q *quantifier) eachMember(b *column.Batch, row int, visit func(member, inFrame int)) {
	only, member := bitmap.New(column.MaxRows), 0
	only.Set(row)
	q.each(b, only, func([]segment) {
		q.inner.Fill(q.frame)
		for inFrame := range q.frame.Len {
			visit(member, inFrame)
			member++
		}
	})
}

func (q *quantifier) findWitness(b *column.Batch, row int) int {
	witness := -1
	q.eachMember(b, row, func(member, inFrame int) {
		if possible, avoidable := q.witnesses(); witness < 0 && possible.Get(inFrame) && !avoidable.Get(inFrame) {
			witness = member
		}
	})
	return witness
}

func (q *quantifier) findTwins(b *column.Batch, row int) (first, second int) {
	var seen valueSet
	q.eachMember(b, row, func(member, inFrame int) { seen.add(q.frame, q.values, inFrame, member) })
	first, second, _ = seen.twins()
	return first, second
}

func (q *quantifier) elementEvidence(b *column.Batch, row, wanted int) (claims []string) {
	names := strings.NewReplacer(lang.FieldName(column.Keys(q.body.key)), fmt.Sprintf("%s[%d]", q.Args[0], wanted))
	q.eachMember(b, row, func(member, inFrame int) {
		for i := 0; member == wanted && i < len(q.body.values); i++ {
			for _, claim := range q.inner.Evidence(q.body.values[i], q.frame, inFrame) {
				claims = append(claims, names.Replace(claim))
			}
		}
	})
	return claims
}
