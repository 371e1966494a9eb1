package profile

import (
	"cmp"
	"slices"
	"sync"

	"pacstream/engine/column"
	"pacstream/engine/wire"
	"pacstream/operators"
)

// surveyRecords is the fewest that a process chooses atoms from, so a value that they name was in forty or more.
const surveyRecords = 2000

// Survey chooses atoms from the records of a stream that pass through this process. A coarse operator shares one among
// its workers, and embeds a Choice in its tally. The zero value is ready.
type Survey struct {
	mutex   sync.Mutex
	stamp   string
	current *inquiry
}

// inquiry is the survey that one plan asks for.
type inquiry struct {
	choose func(*Summary) []string

	mutex sync.Mutex
	table *Table                      // nil once the atoms are chosen
	seen  map[operators.Position]bool // so that a record which is read again and again does not become frequent
	atoms []string
}

// Restart forgets all records. A decider calls it when it asks for a survey, since an earlier run may have used the same stamp.
func (s *Survey) Restart() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.current = nil
}

// Counter adds batches to a survey. It reads each record whole, which is slow, so make one only while a plan asks for it.
type Counter struct {
	inquiry  *inquiry
	document int
}

// NewCounter adds the column of whole records to the schema. Counters with the same stamp add to the same survey.
func (s *Survey) NewCounter(schema *column.Schema, stamp string, choose func(*Summary) []string) *Counter {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.current == nil || s.stamp != stamp {
		s.stamp, s.current = stamp, &inquiry{choose: choose, table: &Table{Longest: longestCategory}, seen: map[operators.Position]bool{}}
	}
	return &Counter{s.current, schema.Add(column.Field{Kind: column.Document})}
}

// Count returns the tally of a span.
func (c *Counter) Count(b *operators.Batch, span operators.Span) *Choice {
	q, documents := c.inquiry, &b.Columns[c.document]
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for row := range documents.Observed.Ones(span.From, span.To) {
		if at := b.Position(row); q.table != nil && !q.seen[at] {
			q.seen[at] = at.Partition != operators.NoPartition // A file is read once, and one line may hold all of its records.
			q.table.Add(documents.Bytes(row))
			q.table.cells = q.table.cells[:0] // A summary needs only the counts.
		}
	}
	return &Choice{pending: q}
}

func (q *inquiry) conclude() (atoms []string, done bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.table != nil && q.table.Len() >= surveyRecords {
		q.atoms, q.table, q.seen = q.choose(q.table.summary()), nil, nil
	}
	return q.atoms, q.table == nil
}

// Choice is the tally of a survey: its atoms, or nothing while it has too few records. The zero value has none.
//
// The atoms are chosen only when the tally is stored or weighed. On a finite input that is at the end of an epoch, when
// the survey has the same records however the workers shared them.
type Choice struct {
	pending *inquiry
	atoms   []string
	done    bool
}

// Atoms returns the atoms, once they are chosen.
func (c *Choice) Atoms() (atoms []string, done bool) {
	if !c.done && c.pending != nil {
		c.atoms, c.done = c.pending.conclude()
	}
	return c.atoms, c.done
}

// Merge keeps the richer choice.
func (c *Choice) Merge(other *Choice) {
	c.pending = cmp.Or(other.pending, c.pending)
	if other.done && (!c.done || cmp.Or(len(other.atoms)-len(c.atoms), slices.Compare(other.atoms, c.atoms)) > 0) {
		c.atoms, c.done = other.atoms, true
	}
}

// Size estimates the tally's bytes.
func (c *Choice) Size() int {
	const perAtom = 50
	return perAtom * len(c.atoms)
}

// Code writes or reads the tally.
func (c *Choice) Code(w *wire.Codec) {
	c.Atoms()
	w.Bool(&c.done)
	wire.Slice(w, &c.atoms, wire.Text)
}
