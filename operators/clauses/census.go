package clauses

import (
	"fmt"
	"math"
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
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/profile"
	"pacstream/schemas"
)

// Census is the operator that counts every clause on every record of a finite input. It serves one run.
type Census struct {
	// LeftOut is the number of atoms that the data suggests and for which there was no room.
	LeftOut int
	// Unmet lists the ignored fields that the profile does not have.
	Unmet []column.Path

	settings   *schemas.Mine
	vocabulary *vocabulary
	table      *mining.Table
	pending    Bits
}

// NeedsProfile reports whether atoms come from the data.
func (o *Operator) NeedsProfile() bool { return o.fromData }

// NewCensus takes the profile of the input, which is nil if none is needed.
func (o *Operator) NewCensus(data *profile.Summary) (*Census, error) {
	atoms, leftOut := o.choose(data)
	v, err := o.vocabulary(atoms)
	if err != nil {
		return nil, err
	}
	c := &Census{LeftOut: leftOut, settings: o.settings, vocabulary: v, table: v.NewTable(bitmap.CountKernels()[0])}
	if data != nil {
		c.Unmet = o.chooser.Unmet(data)
	}
	return c, nil
}

// Trial returns a census of the same clauses, to take on a sample and hand to Prune, or nil if counting all is cheap.
func (c *Census) Trial() *Census {
	const cheap = 1 << 22
	if c.vocabulary.Candidates() <= cheap {
		return nil
	}
	return &Census{settings: c.settings, vocabulary: c.vocabulary, table: c.vocabulary.NewTable(bitmap.CountKernels()[0])}
}

// Prune passes over the widest clauses that the trial shows, with a wide margin, to miss the target.
// That can only ever lose a clause: those that are listed are still certified on every record.
func (c *Census) Prune(trial *Census) {
	const alpha = 1e-6
	if trial.table.Records == 0 {
		return
	}
	threshold := confidence.NewThreshold(1 - c.settings.Validity)
	fatal := make([]int, trial.table.Records+1) // violations, by records observed
	for n := range fatal {
		fatal[n] = sort.Search(n+1, func(k int) bool {
			return threshold.Shows(confidence.Above, confidence.Sample{N: float64(n), K: float64(k)}, alpha)
		})
	}
	c.table.Prune(trial.table, func(counts mining.Counts) bool { return counts.Violations >= int64(fatal[counts.Observed]) })
}

// Types says how the census reads each field.
func (c *Census) Types() *lang.Types { return c.vocabulary.types }

// Bits is the tally of a Census: the atom bits of the records themselves.
type Bits struct{ mining.Rows }

// Merge adds another tally. No count depends on the order of the rows.
func (b *Bits) Merge(other *Bits) {
	b.Records, b.Words = b.Records+other.Records, append(b.Words, other.Words...)
}

// Code writes or reads the tally.
func (b *Bits) Code(c *wire.Codec) {
	c.Ints(&b.Records)
	wire.Slice(c, &b.Words, (*wire.Codec).Uint64)
}

// Size returns the tally's bytes.
func (b *Bits) Size() int { return 8 * len(b.Words) }

// Traits names the operator.
func (*Census) Traits() operators.Traits { return operators.Traits{Name: "census"} }

// NewTally returns the tally of no records.
func (*Census) NewTally() *Bits { return &Bits{} }

type censusCounter struct{ *reader }

// NewCounter makes the counter of one worker.
func (c *Census) NewCounter(schema *column.Schema, _ operators.Plans) (operators.Counter[*Bits], error) {
	return censusCounter{c.vocabulary.newReader(schema)}, nil
}

func (censusCounter) Stamp() uint64 { return 0 }

func (c censusCounter) Count(b *operators.Batch, spans []operators.Span, _ func(schemas.Published)) (tallies []*Bits) {
	items := c.read(b.Batch)
	for _, span := range spans {
		t := &Bits{}
		t.Append(items, span.From, span.To)
		tallies = append(tallies, t)
	}
	return tallies
}

// NewDecider returns the census itself.
func (c *Census) NewDecider() (operators.Decider[*Bits], operators.Roles) {
	return c, operators.Roles{End: c.End}
}

// Decide counts the records, once there are enough to fill several tiles.
func (c *Census) Decide(_ operators.Tick, _ uint64, sum *Bits, step *operators.Step) {
	const enough = 1 << 15
	if c.pending.Merge(sum); c.pending.Records >= enough {
		c.End(step)
	}
}

// End counts the records that remain.
func (c *Census) End(*operators.Step) {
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
func (c *Census) Atoms() []string { return c.vocabulary.texts }

func (c *Census) alpha() float64 { return (1 - c.settings.Confidence) / c.vocabulary.Candidates() }

// Needed is the number of records that a clause needs to be certified, if it never fails.
func (c *Census) Needed(validity float64) int64 {
	return confidence.NewThreshold(1 - validity).Needed(c.alpha())
}

// Reachable returns the highest of the usual targets that leaves room for a few violations in so many records.
func (c *Census) Reachable() float64 {
	targets := []float64{0.99, 0.98, 0.95, 0.9}
	for _, validity := range targets {
		if 2*c.Needed(validity) <= c.table.Records {
			return validity
		}
	}
	return targets[len(targets)-1]
}

// shortlist bounds the memory of a search whose results a curator thins out.
const shortlist = 200_000

// Clauses returns the clauses that are certifiably valid, most surprising first: all the minimal ones that are not
// known, or those that are worth reading.
func (c *Census) Clauses(validity float64, all bool) ([]schemas.Clause, error) {
	if c.table.Records > mining.MaxRecords {
		return nil, fmt.Errorf("%d records are too many to mine at once; the limit is %d", c.table.Records, int64(mining.MaxRecords))
	}
	known, err := c.vocabulary.known()
	if err != nil {
		return nil, err
	}
	threshold, alpha := confidence.NewThreshold(1-validity), c.alpha()
	bar := -math.Log(alpha)
	search := mining.Search{Epsilon: 1 - validity, Judge: func(counts mining.Counts) mining.Standing {
		if threshold.LogEvidence(confidence.Below, sampleOf(counts)) >= bar {
			return mining.Valid
		}
		return mining.Dead
	}}
	var found []mining.Found
	if all {
		found = slices.DeleteFunc(c.table.Minimal(search), func(f mining.Found) bool { return known(f.Clause()) })
	} else {
		search.Shortlist = shortlist
		found = c.table.NewCurator(known).Pick(c.table.Minimal(search), c.settings.MaxClauses)
	}
	clauses := make([]schemas.Clause, len(found))
	for i, f := range found {
		clause := f.Clause()
		clauses[i] = c.vocabulary.spell(clause, c.table.Head(clause)).describe(f.Counts, f.Expected, validity, alpha)
	}
	return clauses, nil
}
