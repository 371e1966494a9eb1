package cause

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pacstream/engine/column"
	"pacstream/operators"
	"pacstream/operators/profile"
	"pacstream/operators/related"
	"pacstream/operators/validity"
	"pacstream/schemas"
)

// Records that share a key share their related records, and so tend to fail together: one customer who is missing from a
// table would confirm whatever that customer's orders have in common. So for a rule across records the search has a
// sample of keys, each with one of its records. The figures still come from a sample of records.

// UnsoundError says why no segment can be certified for a rule, and what to do.
type UnsoundError struct{ Rule, Reason string }

func (e *UnsoundError) Error() string {
	return "no segment can be certified for " + e.Rule + ", since " + e.Reason
}

func checkSound(d validity.Definition) error {
	if d.Join == nil {
		return nil
	}
	fields, shared := d.Join.KeyFields()
	if shared {
		return nil
	}
	const reason = "the rule's collections match different fields (%s), so no one key tells which records fail independently. Split it into a rule for each key."
	return &UnsoundError{d.Settings.Name.Value, fmt.Sprintf(reason, quoted(fields))}
}

func quoted(fields []column.Path) string {
	var names []string
	for _, path := range fields {
		names = append(names, "`"+path.String()+"`")
	}
	return strings.Join(names, ", ")
}

// Unsearched is the cause of an incident that was not looked into, for some reason.
func Unsearched(confidence float64, reason string) *schemas.Cause {
	return &schemas.Cause{Segments: []schemas.Segment{}, Of: schemas.RefutedRecords, Confidence: confidence, Summary: "No segment was looked for, since " + reason}
}

// JoinerOptions returns those with which a joiner of the inquiry's Join gives it the records to judge.
func (q *Inquiry) JoinerOptions() related.Options {
	schema := &column.Schema{}
	s := q.newSampler(schema)
	return related.Options{Schema: schema, Keyed: true, Judged: func(judged *related.Judged) {
		s.keys = judged.Keys
		s.sample(&judged.Batch, []operators.Span{{To: judged.Len}}, false)
	}}
}

// stretchStart is the first of some records of a file whose offsets are consecutive.
type stretchStart struct{ offset, ordinal int64 }

// numberer notes the order of a join's records while they are read, since a joiner passes on only their positions.
type numberer struct{ *Inquiry }

func (numberer) Stamp() uint64 { return 0 }

func (n numberer) Count(b *operators.Batch, spans []operators.Span, _ func(schemas.Published)) []profile.Nothing {
	var starts []stretchStart
	for row := spans[0].From; row < spans[len(spans)-1].To && !n.timed; row++ {
		if starts == nil || b.Offsets[row] != b.Offsets[row-1]+1 {
			starts = append(starts, stretchStart{b.Offsets[row], b.Ordinal + int64(row)})
		}
	}
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if known := n.starts[b.Source]; starts != nil {
		n.starts[b.Source] = slices.Insert(known, startAfter(known, starts[0].offset), starts...)
	}
	return make([]profile.Nothing, len(spans))
}

func startAfter(starts []stretchStart, offset int64) int {
	i, _ := slices.BinarySearchFunc(starts, offset+1, func(s stretchStart, offset int64) int { return cmp.Compare(s.offset, offset) })
	return i
}

// ordinalOf is the number of records before one of a join. The caller holds the mutex.
func (q *Inquiry) ordinalOf(at operators.Position) int64 {
	starts := q.starts[at.Source]
	start := starts[startAfter(starts, at.Offset)-1]
	return start.ordinal + at.Offset - start.offset
}

// offerKey lets each key serve just one of the two samples, so that they are independent. Failures are the scarce ones.
func (s *sampler) offerKey(to *contrast, failed bool, row int) {
	rank := s.ranks[row]
	if key := s.keys[row]; key != 0 {
		rank = operators.Position{Offset: int64(key)}.Rank()
	}
	keys := to.keys.stratum(failed)
	if forFailures := rank>>1%4 > 0; forFailures == failed && rank <= keys.bar {
		d := s.draw(row)
		d.rank = rank
		keys.add(d)
	}
}
