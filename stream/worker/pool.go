// Package worker decodes and counts records on every core.
//
// A Program is a monitor as workers run it. A Source submits the chunks of one file or partition to it, in order, as
// jobs. A Pool shares the cores among programs, and a Collector joins the jobs' results into whole ticks.
package worker

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/operators/related"
	"pacstream/stream/tick"
)

// longestTurn is how long a job may keep another program's jobs from a core. It may be waiting for a schema registry.
const longestTurn = 50 * time.Millisecond

// InFlight is how many jobs one source should have under way, to keep every core busy.
func InFlight() int { return 2*runtime.GOMAXPROCS(0) + 2 }

// Pool runs a job on each core. Programs take turns, so one that has much to do delays no other.
type Pool struct {
	cores int

	mutex   sync.Mutex
	turns   map[*worker]time.Time // when each job that has a core began
	waiting []*Program            // those that have queued jobs, next first
	alarm   *time.Timer           // set while a program waits for another's turn to end
}

// NewPool returns a pool for all cores. While it has no jobs it holds no goroutine.
func NewPool() *Pool { return newPool(runtime.GOMAXPROCS(0)) }

func newPool(cores int) *Pool { return &Pool{cores: cores, turns: map[*worker]time.Time{}} }

// Program is a monitor with its plans, and the workers that have been set up for it.
type Program struct {
	pool    *Pool
	monitor *monitor.Monitor
	mask    Mask
	routing related.Routing
	plans   atomic.Pointer[operators.Plans]
	jobs    sync.WaitGroup

	// The pool's mutex guards these.
	queue   []*Job
	spare   []*worker
	running int
}

// NewProgram returns a program that has no plans yet.
func (p *Pool) NewProgram(m *monitor.Monitor, mask Mask) *Program {
	program := &Program{pool: p, monitor: m, mask: mask}
	program.SetPlans(operators.Plans{})
	return program
}

// SetPlans changes what is counted from now on. The caller must leave the map alone.
func (p *Program) SetPlans(plans operators.Plans) { p.plans.Store(&plans) }

// Wait returns once no job is left. Every job's context must have ended, or its results have been collected.
func (p *Program) Wait() { p.jobs.Wait() }

// nextProgram returns the index of the first waiting program that may have another core, or -1.
func (p *Pool) nextProgram() int {
	return slices.IndexFunc(p.waiting, func(program *Program) bool { return program.running < p.cores })
}

// next takes a job off the queues, if there is a core for it, and finds it a worker. The caller holds the mutex.
func (p *Pool) next() *worker {
	i := p.nextProgram()
	if i < 0 || len(p.turns) == p.cores {
		return nil
	}
	program := p.waiting[i]
	if len(program.spare) == 0 {
		program.spare = append(program.spare, &worker{program: program})
	}
	w := program.spare[len(program.spare)-1]
	w.job, program.queue[0] = program.queue[0], nil
	program.queue, program.spare = program.queue[1:], program.spare[:len(program.spare)-1]
	program.running++
	p.turns[w] = time.Now()
	p.waiting = slices.Delete(p.waiting, i, i+1)
	if len(program.queue) > 0 {
		p.waiting = append(p.waiting, program)
	}
	return w
}

// dispatch puts the free cores to work. The caller holds the mutex.
func (p *Pool) dispatch() {
	for w := p.next(); w != nil; w = p.next() {
		go p.work(w)
	}
	if p.alarm == nil && p.nextProgram() >= 0 {
		first := slices.MinFunc(slices.Collect(maps.Values(p.turns)), time.Time.Compare)
		p.alarm = time.AfterFunc(longestTurn-time.Since(first), p.endLongTurns)
	}
}

// endLongTurns lets the jobs that have had their turn go on without a core.
func (p *Pool) endLongTurns() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	maps.DeleteFunc(p.turns, func(_ *worker, began time.Time) bool { return time.Since(began) >= longestTurn })
	p.alarm = nil
	p.dispatch()
}

// work runs one job after another, for as long as there are any and it has a core.
func (p *Pool) work(w *worker) {
	growStack(0)
	for ; w != nil; w = p.finish(w) {
		w.run()
	}
}

// growStack makes room while there are no frames to move. Growing in the midst of a job costs far more.
//
//go:noinline
func growStack(i int) byte {
	var frame [24 << 10]byte
	return frame[i]
}

func (p *Pool) finish(w *worker) (next *worker) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	program := w.program
	program.spare, program.running = append(program.spare, w), program.running-1
	program.jobs.Done()
	delete(p.turns, w)
	next = p.next()
	p.dispatch()
	return next
}

// Source is the jobs of one input, each of which hands the cutter to the next.
type Source struct {
	program *Program
	last    chan *tick.Cutter
	encode  bool
}

// NewSource gives the cutter to the jobs. The caller may read it whenever it has collected them all.
// Encode says that the tallies are wanted in their stored form.
func (p *Program) NewSource(c *tick.Cutter, encode bool) *Source {
	s := &Source{program: p, last: make(chan *tick.Cutter, 1), encode: encode}
	s.last <- c
	return s
}

// Job is a chunk on its way through a worker.
type Job struct {
	Chunk Chunk

	ctx       context.Context
	take      <-chan *tick.Cutter
	pass      chan<- *tick.Cutter
	encode    bool
	delivered chan result
}

// Submit never waits, so the caller must bound the jobs that it has not yet collected.
func (s *Source) Submit(ctx context.Context, c Chunk) *Job {
	next := make(chan *tick.Cutter, 1)
	j := &Job{Chunk: c, ctx: ctx, take: s.last, pass: next, encode: s.encode, delivered: make(chan result, 1)}
	s.last = next
	program, pool := s.program, s.program.pool
	program.jobs.Add(1)
	pool.mutex.Lock()
	defer pool.mutex.Unlock()
	if len(program.queue) == 0 {
		pool.waiting = append(pool.waiting, program)
	}
	program.queue = append(program.queue, j)
	pool.dispatch()
	return j
}
