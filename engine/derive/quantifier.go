package derive

import (
	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/engine/lang"
)

// quantifier works out a forall, exists, distinct, count or sum. It takes the elements one by one, and so never ties
// a doubt in one to a doubt in another.
type quantifier struct {
	*lang.Expr
	*framer
	outer *Evaluator
	body  *body
	inner *Evaluator

	condition *judged // of a forall or exists

	addend  *term // of a count or sum
	addends []fraction
	running *runningSums
	unseen  interval         // what any number of unseen members may add up to
	doubts  map[int]interval // by row, for the sums that are masked

	values []int // the columns of a distinct
	seen   valueSet
	hashes *rowHashes
}

func (ev *Evaluator) newQuantifier(e *lang.Expr) *quantifier {
	b, schema := ev.bodies[e.String()], ev.newFrameSchema()
	q := &quantifier{Expr: e, outer: ev, body: b, inner: b.NewEvaluator(schema)}
	switch e.Op {
	case lang.Forall, lang.Exists:
		q.condition = q.inner.judge(b.values[0])
	case lang.Distinct:
		q.hashes = new(rowHashes)
		for _, value := range b.values {
			q.values = append(q.values, q.inner.Column(value))
		}
	default:
		q.addend, q.addends, q.doubts = q.inner.newTerm(b.values[0]), make([]fraction, column.MaxRows), map[int]interval{}
		q.running, q.unseen = new(runningSums), q.addend.bounds(nil, noRow).repeated()
	}
	q.framer = ev.newFramer(e.Args[0], b, schema)
	ev.quantifiers[e.String()] = q
	return q
}

func (q *quantifier) fill(b *column.Batch, out *column.Column) {
	switch q.Op {
	case lang.Forall, lang.Exists:
		q.search(b, out)
	case lang.Distinct:
		q.compare(b, out)
	default:
		q.add(b, out)
	}
}

// search looks for a witness: an element that makes an exists true, or a forall false.
func (q *quantifier) search(b *column.Batch, out *column.Column) {
	found, notFound := column.Truth(q.Op == lang.Exists), column.Truth(q.Op != lang.Exists)
	state := notFound
	q.each(b, q.outer.wanted, func(segments []segment) {
		q.inner.Fill(q.frame)
		possible, avoidable := q.witnesses()
		next := possible.Next(0, q.frame.Len)
		for i := range segments {
			s := &segments[i]
			for w := next / 64; next < s.to && 64*w < s.to && state != found; w++ {
				if word := possible.Within(w, s.from, s.to); word&^avoidable[w] != 0 {
					state = found
				} else if word != 0 {
					state = column.Unnamed
				}
			}
			if next < s.to {
				next = possible.Next(s.to, q.frame.Len)
			}
			if s.partial && state != found {
				state = column.Unnamed
			}
			if s.last {
				out.States[s.row], state = state, notFound
			}
		}
	})
}

// witnesses returns the rows of the frame that may be witnesses, and those that may not be.
func (q *quantifier) witnesses() (possible, avoidable bitmap.Bitmap) {
	if q.Op == lang.Exists {
		return q.condition.canBeTrue, q.condition.canBeFalse
	}
	return q.condition.canBeFalse, q.condition.canBeTrue
}

// add keeps most of a sum in a fraction, and in an interval only what does not fit there or is in doubt.
func (q *quantifier) add(b *column.Batch, out *column.Column) {
	clear(q.doubts)
	zero := fraction{0, 1}
	sum, rest, plain := zero, point(wholeNumber(0)), true
	q.each(b, q.outer.wanted, func(segments []segment) {
		q.inner.Fill(q.frame)
		for from := 0; from < q.frame.Len; from += tile {
			q.addend.fractions(q.frame, from, q.addends[from:min(from+tile, q.frame.Len)])
		}
		q.running.fill(q.addends[:q.frame.Len])
		for i := 0; i < len(segments); i++ {
			if plain && sum == zero {
				i += q.running.store(segments[i:], out)
			}
			if i == len(segments) {
				break
			}
			s := &segments[i]
			for row := s.from; row < s.to; row++ {
				addend := q.addends[row]
				if more := sum.plus(addend); more.valid() {
					sum = more
				} else if addend.valid() {
					rest, sum, plain = rest.plus(point(number{small: sum})), addend, false
				} else {
					rest, plain = rest.plus(q.addend.bounds(q.frame, row)), false
				}
			}
			switch {
			case !s.last:
				continue
			case plain && !s.partial:
				number{small: sum}.store(out, s.row)
			case s.partial:
				rest = rest.plus(q.unseen)
				fallthrough
			default:
				if whole := rest.plus(point(number{small: sum})); whole.isPoint() {
					whole.low.store(out, s.row)
				}
			}
			if out.States[s.row] == column.Unnamed {
				q.doubts[s.row] = rest.plus(point(number{small: sum}))
			}
			sum = zero
			if !plain || s.partial {
				rest, plain = point(wholeNumber(0)), true
			}
		}
	})
}

// bounds is for a count or sum that is masked in the row.
func (q *quantifier) bounds(row int) interval {
	if doubt, ok := q.doubts[row]; ok {
		return doubt
	}
	return q.unseen
}
