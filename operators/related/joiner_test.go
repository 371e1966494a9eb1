package related_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strconv"
	"testing"
	"time"

	"pacstream/engine/column"
	"pacstream/engine/must"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/operators/related"
	"pacstream/schemas"
	"pacstream/stream/rulesfile"
)

// rig takes records of one partition, with the one field id, through an extractor, a joiner and a decider.
type rig struct {
	*related.Joiner
	monitor   *monitor.Monitor
	decider   *monitor.Decider
	batch     *column.Batch
	extractor *related.Extractor
	budget    int64
	sent      int64
}

func newRig(t testing.TB, text string, budget int64) *rig {
	rules, err := rulesfile.Parse("test.yaml", []byte(text))
	must.Pass(t, err)
	r, schema := &rig{monitor: must.Get(monitor.New(rules)), budget: budget}, &column.Schema{}
	r.decider, r.extractor = r.monitor.NewDecider(), r.monitor.Related.NewExtractor(related.Input, schema, related.Routing{Partitions: 1})
	r.decider.Resume(time.Time{})
	r.decider.WholeOnly()
	r.batch, r.Joiner = column.NewBatch(schema), r.newJoiner()
	return r
}

func (r *rig) newJoiner() *related.Joiner {
	counter := must.Get(r.monitor.NewJoinCounter(0))
	count := func(judged *related.Judged) {
		r.decider.Decide(operators.Slice{}, counter.Count(judged, []operators.Span{{To: judged.Len}}, nil)[0])
	}
	return r.monitor.Related.Joins[0].NewJoiner(related.Options{Origins: []related.Origins{{Names: []string{"in"}}}, Schema: counter.Schema, Judged: count})
}

// send gives the records a millisecond each. Unless the partition vouches for them, they wait.
func (r *rig) send(records int, vouches bool, id func(ordinal int64) int64) {
	var digits []byte
	for end := r.sent + int64(records); r.sent < end; {
		from := r.sent
		for r.batch.Reset(); r.sent < end && !r.batch.Full(); r.sent++ {
			digits = strconv.AppendInt(digits[:0], id(r.sent), 10)
			r.batch.Columns[0].PutText(r.batch.Len, digits)
			r.extractor.Times[r.batch.Len] = r.sent * 1000
			r.batch.Accept(r.sent)
		}
		r.batch.Seal()
		rows := r.extractor.Extract(related.Stretch{Batch: r.batch, Rows: operators.Span{To: r.batch.Len}})
		for _, run := range rows.Shares[0].Runs {
			r.Add(related.Input, 0, run.Data, nil)
		}
		p := related.Progress{Lateness: time.Second, Times: rows.Times, From: from, To: r.sent, Front: related.Earliest, Looked: r.sent, Partitions: []int64{1}}
		if vouches {
			p.Front = rows.Latest
		}
		r.Note(&p)
		for r.Advance(); r.Size() > r.budget; {
			r.Shrink()
		}
	}
}

func (r *rig) snapshot() (head []byte, parts map[string][]byte) {
	r.Flush()
	parts = map[string][]byte{}
	return wire.Append(nil, func(c *wire.Codec) { r.Code(c, func(name string, data *[]byte) { parts[name] = bytes.Clone(*data) }) }), parts
}

func (r *rig) restore(t testing.TB, head []byte, parts map[string][]byte) {
	r.Joiner = r.newJoiner()
	must.Pass(t, wire.Read(head, func(c *wire.Codec) { r.Code(c, func(name string, data *[]byte) { *data = parts[name] }) }))
}

func (r *rig) end() (schemas.Outcomes, schemas.Gaps) {
	r.End()
	status := r.decider.Report(operators.Whole)
	return status.Rules[0].Outcomes, status.Gaps["r"]
}

const (
	ample    = 1 << 40
	input    = "input: {lateness: 1s, key: id}\n"
	once     = input + "rules: [{name: r, expect: 'unique(id, 100s)'}]"
	followed = input + "related: {later: {match: id, after: 100s, complete: true}}\nrules: [{name: r, expect: has(later)}]"
	known    = input + "related: {row: {match: id, complete: true}}\nrules: [{name: r, expect: has(row)}]"
)

func fresh(ordinal int64) int64 { return ordinal }

func TestEvictionMakesRecordsIncompleteAndNeverWrong(t *testing.T) {
	const records, period = 150_000, 60_000
	for _, rules := range []string{once, followed, known} {
		for _, vouches := range []bool{true, false} {
			whole, tight := newRig(t, rules, ample), newRig(t, rules, 1<<20)
			for _, r := range []*rig{whole, tight} {
				r.send(records, vouches, func(ordinal int64) int64 { return ordinal % period })
			}
			want, _ := whole.end()
			got, gaps := tight.end()
			if want.Proved < period || want.Refuted < period || want.Unknown > 0 {
				t.Fatalf("%s: with memory to spare: %v", rules, want)
			}
			// Only the ids of the first period are new, and only those of the last are never followed.
			wrong := got.Proved > period || got.Refuted > records-period
			if rules != once {
				wrong = got.Refuted > period || got.Proved > records-period
			}
			if wrong || got.InScope() != records || got.Unknown == 0 || rules != known && gaps.Incomplete < got.Unknown {
				t.Errorf("%s, vouching %t: got %v and %v, against %v", rules, vouches, got, gaps, want)
			}
		}
	}
}

func TestARestoredJoinerGoesOnAsItsOriginal(t *testing.T) {
	for _, rules := range []string{once, followed, known} {
		for _, budget := range []int64{ample, 2 << 20} {
			var results []string
			for _, restores := range []bool{false, true} {
				r, random, stored := newRig(t, rules, budget), rand.New(rand.NewPCG(1, 0)), map[string][]byte{}
				for range 6 {
					r.send(20_000+random.IntN(20_000), random.IntN(4) > 0, func(int64) int64 { return random.Int64N(40_000) })
					head, parts := r.snapshot()
					for name, data := range parts {
						if stored[name] != nil && !bytes.Equal(stored[name], data) {
							t.Fatalf("the part %s has changed", name)
						}
						stored[name] = data
					}
					if restores {
						r.restore(t, head, stored)
					}
				}
				results = append(results, fmt.Sprint(r.end()))
			}
			if results[0] != results[1] {
				t.Errorf("%s in %d bytes: %v", rules, budget, results)
			}
		}
	}
}

func TestATableKeepsOnlyItsCurrentRows(t *testing.T) {
	r := newRig(t, known, ample)
	r.send(400_000, true, func(ordinal int64) int64 { return ordinal % 100 })
	if size := r.Size(); size > 3<<20 {
		t.Errorf("it holds %d bytes", size)
	}
	if got, _ := r.end(); got != (schemas.Outcomes{Proved: 399_900, Refuted: 100}) {
		t.Errorf("got %v", got)
	}
}

func TestAJoinIsSharedOnlyWithOneThatHoldsAllItNeeds(t *testing.T) {
	for entry, shared := range map[string]bool{
		"{match: id, before: 1h}":               true,
		"{match: id, before: 7d}":               true,
		"{match: id, before: 59m}":              false,
		"{match: id, before: 1h, after: 1s}":    false,
		"{match: id, before: 1h, where: ok}":    false,
		"{match: {parent: id}, before: 1h}":     false,
		"{match: [id, n], before: 1h}":          false,
		"{from: others, match: id, before: 1h}": false,
	} {
		text := "sources: {others: {}}\nrelated: {e: " + entry + "}\nrules: [{name: r, expect: 'unique(id, 1h)'}, {name: s, expect: last(e).n > 0}]"
		joins := must.Get(monitor.New(must.Get(rulesfile.Parse("test.yaml", []byte(text))))).Related.Joins
		if (joins[0].Host == joins[1]) != shared || joins[1].Host != joins[1] {
			t.Errorf("%s: the hosts are %d and %d", entry, joins[0].Host.Index, joins[1].Host.Index)
		}
	}
}

func heap() float64 {
	var stats runtime.MemStats
	runtime.GC() // Pools take two collections to empty.
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

const uniqueInADay = input + "rules: [{name: r, expect: 'unique(id, 24h)'}]"

// BenchmarkUnique gives the most heap that a key takes as 5 to 10 million arrive, and the time for the joiner of a new owner.
func BenchmarkUnique(b *testing.B) {
	const keys = 10_000_000
	for b.Loop() {
		r := newRig(b, uniqueInADay, ample)
		before, most := heap(), 0.
		for r.send(keys/2, true, fresh); r.sent < keys; {
			r.send(keys/20, true, fresh)
			most = max(most, (heap()-before)/float64(r.sent))
		}
		head, parts := r.snapshot()
		began := time.Now()
		r.restore(b, head, parts)
		b.ReportMetric(time.Since(began).Seconds(), "s/restore")
		b.ReportMetric(most, "bytes/key")
		if most > 48 {
			b.Errorf("a key takes %.1f bytes", most)
		}
	}
}

// BenchmarkMemory gives the heap after 2 million records, and the most up to 10 million. A window holds one million.
func BenchmarkMemory(b *testing.B) {
	const window = input + "rules: [{name: r, expect: 'unique(id, 1000s)'}]"
	for _, c := range []struct {
		name, rules string
		budget      int64
		id          func(int64) int64
	}{
		{"full-windows", window, ample, fresh},
		{"ten-times-the-keys-of-48MB", uniqueInADay, 48e6, fresh},
		{"one-hot-key-in-48MB", input + "related: {earlier: {match: id, before: 24h}}\nrules: [{name: r, expect: len(earlier) < 10}]", 48e6, func(int64) int64 { return 1 }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				r := newRig(b, c.rules, c.budget)
				before, most := heap(), 0.
				r.send(2_000_000, true, c.id)
				early := heap() - before
				b.ReportMetric(early/1e6, "MB-at-2M")
				for r.sent < 10_000_000 {
					r.send(500_000, true, c.id)
					most = max(most, heap()-before)
				}
				b.ReportMetric(most/1e6, "MB-most")
				if limit := float64(c.budget); most > limit || c.budget == ample && most > 1.1*early {
					b.Errorf("the heap grew from %.0f bytes to %.0f", early, most)
				}
			}
		})
	}
}
