package clauses

import (
	"runtime"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/engine/confidence"
	"pacstream/engine/lang"
	"pacstream/engine/mining"
	"pacstream/operators"
	"pacstream/operators/profile"
	"pacstream/schemas/spec"
)

// FullCount is the operator that counts every clause on every record of a finite input. It serves one run. Workers add
// to the count itself, and their order makes no difference.
type FullCount struct {
	// LeftOut is the number of atoms that the data suggests and for which there was no room.
	LeftOut int
	// Unmet lists the ignored fields that the profile does not have.
	Unmet []column.Path

	settings   *spec.Mine
	vocabulary *vocabulary
	table      *mining.Table
	conditions []*lang.Expr

	mutex   sync.Mutex
	pending mining.Rows

	trial     *FullCount // that it was pruned by
	originals *FullCount // if there are copies
}

// NeedsProfile reports whether atoms come from the data.
func (o *Operator) NeedsProfile() bool { return o.fromData }

// Chooser returns what chooses those. It ignores the fields of `ignore`, and after them those of event time.
func (o *Operator) Chooser() profile.Chooser { return o.chooser }

// NewFullCount takes the profile of the input, and further fields that get no atom from it.
func (o *Operator) NewFullCount(data *profile.Summary, ignore ...column.Path) (*FullCount, error) {
	chooser := o.chooser
	chooser.Ignore = slices.Concat(chooser.Ignore, ignore)
	if !o.fromData {
		data = nil
	}
	atoms, leftOut := o.choose(chooser, data)
	v, err := o.vocabulary(atoms)
	if err != nil {
		return nil, err
	}
	c := &FullCount{LeftOut: leftOut, settings: o.settings, vocabulary: v, table: v.NewTable(bitmap.CountKernels()[0]), conditions: slices.Concat(o.conditions, v.exprs)}
	if data != nil {
		c.Unmet = o.chooser.Unmet(data)
	}
	return c, nil
}

// Trial returns a count of the same clauses, to take on a sample and hand to Prune, or nil if counting all is cheap.
func (c *FullCount) Trial() *FullCount {
	const cheap = 1 << 22
	if c.vocabulary.Candidates() <= cheap {
		return nil
	}
	return c.empty()
}

func (c *FullCount) empty() *FullCount {
	return &FullCount{settings: c.settings, vocabulary: c.vocabulary, table: c.vocabulary.NewTable(bitmap.CountKernels()[0])}
}

// Recount returns a count of the originals alone, to add them to. Clauses must then be valid on both.
func (c *FullCount) Recount() *FullCount {
	c.originals = c.empty()
	if c.trial != nil {
		c.originals.Prune(c.trial)
	}
	return c.originals
}

// Prune passes over the widest clauses that the trial shows, with a wide margin, to miss the target.
// That can only ever lose a clause: those that are listed are still certified on every record.
func (c *FullCount) Prune(trial *FullCount) {
	const alpha = 1e-6
	if trial.table.Records == 0 {
		return
	}
	c.trial = trial
	threshold := confidence.NewThreshold(1 - c.settings.Validity)
	fatal := make([]int, trial.table.Records+1) // violations, by records observed
	for n := range fatal {
		fatal[n] = sort.Search(n+1, func(k int) bool {
			return threshold.Shows(confidence.Above, confidence.Sample{N: float64(n), K: float64(k)}, alpha)
		})
	}
	c.table.Prune(trial.table, func(counts mining.Counts) bool { return counts.Violations >= int64(fatal[counts.Observed]) })
}

// Conditions returns the atoms, and whatever else settles the types of their fields.
func (c *FullCount) Conditions() []*lang.Expr { return c.conditions }

// Fields returns those that the atoms read.
func (c *FullCount) Fields() []column.Path { return slices.Clone(c.vocabulary.fields) }

// Candidates is the number of clauses over the atoms.
func (c *FullCount) Candidates() float64 { return c.vocabulary.Candidates() }

// Traits names the operator.
func (*FullCount) Traits() operators.Traits { return operators.Traits{Name: "full_count"} }

// NewTally returns the tally of no records.
func (*FullCount) NewTally() profile.Nothing { return profile.Nothing{} }

// NewCounter makes the counter of one worker.
func (c *FullCount) NewCounter(schema *column.Schema, _ operators.Plans) (operators.Counter[profile.Nothing], error) {
	read := c.NewReader(schema)
	return profile.Visit(func(b *operators.Batch, span operators.Span) { c.Add(read(b.Batch), span, nil) }), nil
}

// NewDecider returns a decider that only ends the count.
func (c *FullCount) NewDecider() (operators.Decider[profile.Nothing], operators.Roles) {
	return profile.Nothing{}, operators.Roles{End: func(*operators.Step) { c.End() }}
}

// NewReader returns what gives the items of a batch, for one goroutine. They are valid until its next call.
func (c *FullCount) NewReader(schema *column.Schema) func(*column.Batch) []bitmap.Bitmap {
	return c.vocabulary.newReader(schema).read
}

// countedAtOnce is enough records to fill several tiles.
const countedAtOnce = 1 << 15

// Add takes the items of a span's records: of all, or of those among some unless that is nil. Any goroutine may call it.
func (c *FullCount) Add(items []bitmap.Bitmap, span operators.Span, among bitmap.Bitmap) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for span.From < span.To { // so that no tile is counted before it is full
		to := min(span.To, span.From+countedAtOnce-int(c.pending.Records))
		c.pending.Append(items, span.From, to, among)
		if span.From = to; c.pending.Records == countedAtOnce {
			c.End()
		}
	}
}

// End counts the records that remain, once all are added.
func (c *FullCount) End() {
	c.table.Add(&c.pending, onAllCores)
	c.pending.Records, c.pending.Words = 0, c.pending.Words[:0]
}

// Judge fills two bitmaps from the items: where a rule that this count found is observed, and where it is violated.
func (c *FullCount) Judge(f *Found, items []bitmap.Bitmap, observed, violated bitmap.Bitmap) {
	c.vocabulary.Judge(f.literals, items, 0, observed, violated)
	if f.converse != nil {
		broken := make(bitmap.Bitmap, len(observed))
		c.vocabulary.Judge(f.converse, items, 0, observed, broken)
		for w, rows := range broken {
			violated[w] |= rows
		}
	}
}

// onAllCores takes the cores of the workers, which wait meanwhile.
func onAllCores(tasks int, run func(task int)) {
	var next atomic.Int64
	var running sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		running.Go(func() {
			for task := int(next.Add(1)) - 1; task < tasks; task = int(next.Add(1)) - 1 {
				run(task)
			}
		})
	}
	running.Wait()
}

// Atoms returns the atoms, in the rule language.
func (c *FullCount) Atoms() []string { return c.vocabulary.texts }
