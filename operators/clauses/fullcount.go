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
	"pacstream/operators/copies"
	"pacstream/operators/profile"
	"pacstream/schemas"
	"pacstream/schemas/spec"
)

// FullCount is the operator that counts every clause on every record of a finite input. It serves one run.
type FullCount struct {
	// LeftOut is the number of atoms that the data suggests and for which there was no room.
	LeftOut int
	// Unmet lists the ignored fields that the profile does not have.
	Unmet []column.Path

	settings   *spec.Mine
	vocabulary *vocabulary
	table      *mining.Table
	pending    Bits
	conditions []*lang.Expr

	trial     *FullCount        // that it was pruned by
	only      *copies.Originals // the records that it counts; nil for all
	originals *FullCount        // if there are copies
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

// Recount returns a count of the originals alone, to take in another pass. Clauses must then be valid on both.
func (c *FullCount) Recount(originals *copies.Originals) *FullCount {
	c.originals = c.empty()
	c.originals.only = originals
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

// Bits is the tally of a FullCount: the atom bits of the records themselves.
type Bits struct{ mining.Rows }

// Merge adds another tally. No count depends on the order of the rows.
func (b *Bits) Merge(other *Bits) { b.Rows.Merge(&other.Rows) }

// Size returns the tally's bytes.
func (b *Bits) Size() int { return 8 * len(b.Words) }

// Traits names the operator.
func (*FullCount) Traits() operators.Traits { return operators.Traits{Name: "full_count"} }

// NewTally returns the tally of no records.
func (*FullCount) NewTally() *Bits { return &Bits{} }

type bitsCounter struct {
	*reader
	only *copies.Originals
}

// NewCounter makes the counter of one worker.
func (c *FullCount) NewCounter(schema *column.Schema, _ operators.Plans) (operators.Counter[*Bits], error) {
	return bitsCounter{c.vocabulary.newReader(schema), c.only}, nil
}

func (bitsCounter) Stamp() uint64 { return 0 }

func (c bitsCounter) Count(b *operators.Batch, spans []operators.Span, _ func(schemas.Published)) (tallies []*Bits) {
	items := c.read(b.Batch)
	for _, span := range spans {
		t := &Bits{}
		if c.only == nil {
			t.Append(items, span.From, span.To)
		}
		for row := span.From; row < span.To && c.only != nil; row++ {
			if c.only.Has(copies.Rank(b, row)) {
				t.Append(items, row, row+1)
			}
		}
		tallies = append(tallies, t)
	}
	return tallies
}

// NewDecider returns the count itself.
func (c *FullCount) NewDecider() (operators.Decider[*Bits], operators.Roles) {
	return c, operators.Roles{End: c.End}
}

// countedAtOnce is enough records to fill several tiles.
const countedAtOnce = 1 << 15

// Decide counts the records, once there are enough.
func (c *FullCount) Decide(_ operators.Tick, _ uint64, sum *Bits, step *operators.Step) {
	c.pending.Merge(sum)
	if c.pending.Records >= countedAtOnce {
		c.End(step)
	}
}

// End counts the records that remain.
func (c *FullCount) End(*operators.Step) {
	c.table.Add(&c.pending.Rows, onAllCores)
	c.pending.Records, c.pending.Words = 0, c.pending.Words[:0]
}

// onAllCores takes the cores of the workers, which wait when they are a few chunks ahead.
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
