// Package pipeline drives a monitor over files and over topics, with one set of workers for both.
//
// Files are counted and decided in one process. On a topic each partition has a counter, which commits its tallies
// and its position in one transaction, and one decider per monitor sums the tallies of each tick and commits verdicts,
// state and its own position in another. After any doubt, an owner drops its memory and restores from Kafka.
package pipeline

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"pacstream/engine/column"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/decode"
	"pacstream/stream/kafka"
)

// chunk is a run of messages that are not yet decoded.
type chunk interface {
	source() operators.Source
	// open starts to read the chunk from its beginning, into the worker's schema.
	open(w *worker) (chunkReader, error)
}

// chunkReader fills an empty batch, and times with each row's Kafka timestamp or noTime.
type chunkReader func(ctx context.Context, b *column.Batch, times []int64) (skips []skip, more bool, err error)

// skip is a message that did not become a record.
type skip struct {
	decode.Skip
	letter *kafka.Message // for the dead-letter topic
}

// job is a chunk on its way through a worker.
type job struct {
	ctx       context.Context
	chunk     chunk
	take      <-chan *cutter
	pass      chan<- *cutter
	encode    bool // the pieces go to a topic
	delivered chan result
}

// result is what a worker has made of a job, up to its end or to that of an epoch.
type result struct {
	pieces  []piece
	coarse  monitor.Tally
	skips   []skip
	outputs []schemas.Published
	err     error
	// At the end of an epoch, more results follow once the collector has set the plans and closed resume.
	resume chan struct{}
}

// pool runs a worker on each core.
type pool struct {
	monitor *monitor.Monitor
	mask    Mask
	plans   atomic.Pointer[operators.Plans]
	jobs    chan *job
	workers sync.WaitGroup
}

// inFlight is how many jobs one source may have under way: enough to keep every worker busy.
func inFlight() int { return 2*runtime.GOMAXPROCS(0) + 2 }

func newPool(m *monitor.Monitor, mask Mask, plans operators.Plans) *pool {
	p := &pool{monitor: m, mask: mask, jobs: make(chan *job, max(inFlight(), replayJobs))}
	p.plans.Store(&plans)
	for range runtime.GOMAXPROCS(0) {
		p.workers.Go(func() {
			w := &worker{pool: p}
			for j := range p.jobs {
				w.run(j)
			}
		})
	}
	return p
}

// close waits for the workers. Every job's context must have ended, or its results have been taken.
func (p *pool) close() {
	close(p.jobs)
	p.workers.Wait()
}

// relay is the jobs of one source, each of which hands the cutter to the next.
type relay struct {
	pool   *pool
	last   chan *cutter
	encode bool
}

func (p *pool) newRelay(c *cutter, encode bool) *relay {
	r := &relay{pool: p, last: make(chan *cutter, 1), encode: encode}
	r.last <- c
	return r
}

func (r *relay) submit(ctx context.Context, c chunk) *job {
	next := make(chan *cutter, 1)
	j := &job{ctx: ctx, chunk: c, take: r.last, pass: next, encode: r.encode, delivered: make(chan result, 1)}
	r.last = next
	r.pool.jobs <- j
	return j
}

func (j *job) await() (result, error) {
	select {
	case res := <-j.delivered:
		return res, res.err
	case <-j.ctx.Done():
		return result{}, j.ctx.Err()
	}
}
