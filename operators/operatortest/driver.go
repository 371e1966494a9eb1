// Package operatortest drives a monitor without a pipeline, and holds the conformance test that every operator passes.
package operatortest

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pacstream/engine/column"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/schemas"
)

// Record maps field names to their values, spelled as in a CSV file. An empty value is null.
type Record map[string]string

// Age is the key of a Record under which a duration says how long before its tick its own time is.
const Age = "$age"

// Driver feeds a monitor one tick at a time, in simulated time.
type Driver struct {
	// Now is the event time and the wall time. Each tick moves it on by the rules file's tick.
	Now     time.Time
	Outputs []schemas.Published
	// Stored is the state that a successor would find.
	Stored map[string][]byte
	// Scatter, if set, has each tick counted in random pieces, which are encoded, decoded and merged in random order.
	Scatter *rand.Rand
	// Backfill marks the ticks as the history of an added topic.
	Backfill bool

	t       testing.TB
	monitor *monitor.Monitor
	decider *monitor.Decider
	offset  int64

	schema      *column.Schema
	counter     *monitor.Counter
	batch       *column.Batch
	planVersion int
}

// New starts a monitor that has no stored state.
func New(t testing.TB, m *monitor.Monitor) *Driver {
	d := &Driver{t: t, Now: time.Date(2024, 5, 1, 0, 0, 0, 0, time.UTC), Stored: map[string][]byte{}}
	d.Restart(m)
	return d
}

func (d *Driver) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

// Restart drops all memory, and goes on from the stored state under the given rules.
func (d *Driver) Restart(m *monitor.Monitor) {
	d.monitor, d.decider, d.counter = m, m.NewDecider(), nil
	for key, value := range d.Stored {
		d.must(d.decider.Restore(key, value))
	}
	d.decider.Resume(d.Now)
	d.commit()
}

// commit runs the jobs, and keeps what there is to publish and to store.
func (d *Driver) commit() {
	for jobs := d.decider.Jobs(); jobs != nil; jobs = d.decider.Jobs() {
		for _, name := range slices.Sorted(maps.Keys(jobs)) {
			finish, err := jobs[name](d.t.Context())
			d.must(err)
			d.decider.Finish(name, finish)
		}
	}
	d.Outputs = append(d.Outputs, d.decider.Outputs()...)
	d.decider.Changes(func(key string, value []byte) {
		d.Stored[key] = value
		if value == nil {
			delete(d.Stored, key)
		}
	})
}

// Tick counts and weighs some records as one tick.
func (d *Driver) Tick(records ...Record) { d.Weigh(d.Count(records...)) }

// Count returns the tally of some records, which take the next offsets.
func (d *Driver) Count(records ...Record) *monitor.Tally {
	if d.counter == nil || d.planVersion != d.decider.PlanVersion() {
		var err error
		d.schema, d.planVersion = &column.Schema{}, d.decider.PlanVersion()
		d.counter, err = d.monitor.NewCounter(d.schema, d.decider.Plans())
		d.must(err)
		d.batch = column.NewBatch(d.schema)
	}
	var tallies []*monitor.Tally
	for first := true; first || len(records) > 0; first = false {
		n := min(len(records), len(d.batch.Offsets))
		if d.Scatter != nil {
			n = d.Scatter.IntN(n + 1)
		}
		tallies, records = append(tallies, d.countBatch(records[:n])...), records[n:]
	}
	tallies = append(tallies, &monitor.Tally{})
	for len(tallies) > 1 {
		if d.Scatter != nil {
			d.Scatter.Shuffle(len(tallies), func(i, j int) { tallies[i], tallies[j] = tallies[j], tallies[i] })
			decoded, err := d.monitor.Decode(d.monitor.Encode(tallies[1]))
			d.must(err)
			tallies[1] = decoded
		}
		tallies[0].Merge(tallies[1])
		tallies = slices.Delete(tallies, 1, 2)
	}
	return tallies[0]
}

func (d *Driver) countBatch(records []Record) []*monitor.Tally {
	d.batch.Reset()
	for i, field := range d.schema.Fields {
		fill(&d.batch.Columns[i], field, d.monitor.Rules.Input.Missing, records)
	}
	for range records {
		d.batch.Accept(d.offset)
		d.offset++
	}
	d.batch.Seal()
	spans := []operators.Span{{To: len(records)}}
	if d.Scatter != nil {
		middle := d.Scatter.IntN(len(records) + 1)
		spans = []operators.Span{{To: middle}, {From: middle, To: len(records)}}
	}
	batch := &operators.Batch{Batch: d.batch, Source: operators.Source{Name: "input"}}
	batch.Rejected = make([]int64, len(spans))
	for _, record := range records {
		age, _ := time.ParseDuration(record[Age])
		batch.OwnTimes = append(batch.OwnTimes, d.Now.Add(-age).UnixMilli())
	}
	ticks, coarse := d.counter.Count(batch, spans, func(output schemas.Published) { d.Outputs = append(d.Outputs, output) })
	return append(ticks, coarse)
}

func fill(c *column.Column, field column.Field, missing []string, records []Record) {
	writer := column.NewWriter(field, missing)
	writer.Column = c
	name := field.Path.String()
	for row, record := range records {
		switch value, named := record[name]; {
		case field.Derived:
		case name == "":
			c.PutText(row, record.document())
		case value != "":
			writer.String(row, []byte(value))
		case named:
			c.States[row] = column.Null
		}
	}
}

// document spells the record as a CSV row is: numbers bare, and empty cells as null.
func (r Record) document() []byte {
	text := []byte("{")
	for i, name := range slices.Sorted(maps.Keys(r)) {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(column.AppendQuoted(text, []byte(name)), ':')
		switch value := []byte(r[name]); {
		case len(value) == 0:
			text = append(text, "null"...)
		case column.IsPlain(value):
			text = append(text, value...)
		default:
			text = column.AppendQuoted(text, value)
		}
	}
	return append(text, '}')
}

// Weigh decides a tally as the next tick.
func (d *Driver) Weigh(tally *monitor.Tally) {
	end := d.Now.Add(d.monitor.Rules.Tick)
	d.decider.Decide(operators.Slice{From: d.Now, To: end, Counted: end, Backfill: d.Backfill}, tally)
	d.Wait(d.monitor.Rules.Tick)
}

// Wait lets time pass with no records.
func (d *Driver) Wait(duration time.Duration) {
	d.Now = d.Now.Add(duration)
	d.decider.Advance(d.Now)
	d.commit()
}

// Lose reports records that retention deleted.
func (d *Driver) Lose(records int64) {
	d.decider.Lose(schemas.Lost{Topic: "input", Records: records, Cause: schemas.InputExpired}, d.Now)
}

// Firing returns what alerts now.
func (d *Driver) Firing() []schemas.Verdict { return d.decider.Firing() }

// Status returns the status document.
func (d *Driver) Status(view operators.View) *schemas.Status { return d.decider.Report(view) }

// Counts returns what answers questions.
func (d *Driver) Counts() operators.Answerer { return d.decider.Counts() }

// Stats returns what the stats topic gets now.
func (d *Driver) Stats() []schemas.Published {
	return slices.Collect(d.decider.Stats(schemas.Progress{UpdatedAt: d.Now}))
}

// Details returns the details of each rule.
func (d *Driver) Details(view operators.View) []operators.RuleDetails {
	return d.decider.Details(view).Details
}

// Verdicts returns the verdicts among the outputs.
func (d *Driver) Verdicts() (verdicts []schemas.Verdict) {
	for _, output := range d.Outputs {
		if v, ok := output.(schemas.Verdict); ok {
			verdicts = append(verdicts, v)
		}
	}
	return verdicts
}
