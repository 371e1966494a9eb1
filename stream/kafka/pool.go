package kafka

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	kafkago "github.com/segmentio/kafka-go"
)

const (
	// Short requests to a broker take turns on the fewest connections, and get more while their queue is slow.
	fewestConnections = 3
	mostConnections   = 64
	defaultSlowQueue  = 100 * time.Millisecond
	// shrinkAfter is how long added connections are kept after the queue was last slow.
	shrinkAfter = 10 * time.Second
)

// pool is the connections to one broker. Its transport opens one for each request under way, so pool limits those.
type pool struct {
	transport *kafkago.Transport
	failures  atomic.Int32 // since the last success
	fetchSize quotaLimit

	free chan struct{} // a value for each connection that no short request is using

	mu    sync.Mutex
	size  int
	grown time.Time
}

func newPool(transport *kafkago.Transport) *pool {
	p := &pool{transport: transport, free: make(chan struct{}, mostConnections), size: fewestConnections}
	for range p.size {
		p.free <- struct{}{}
	}
	return p
}

// acquire waits for a short request's turn. Unless it fails, the caller must call release.
func (p *pool) acquire(ctx context.Context, slow time.Duration) error {
	for {
		select {
		case <-p.free:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(slow):
			if p.grow(slow) {
				return nil
			}
		}
	}
}

// grow adds one connection at a time, since a whole queue finds itself slow at once.
func (p *pool) grow(every time.Duration) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.size == mostConnections || time.Since(p.grown) < every {
		return false
	}
	p.size, p.grown = p.size+1, time.Now()
	return true
}

func (p *pool) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.size > fewestConnections && time.Since(p.grown) > shrinkAfter {
		p.size-- // The transport closes a connection that stays idle.
		return
	}
	p.free <- struct{}{}
}

// fail notes that a connection has failed. When two do in a row, the idle ones are likely dead too.
func (p *pool) fail() {
	if p.failures.Add(1) > 1 {
		p.transport.CloseIdleConnections()
	}
}

// quotaLimit is the size of fetch that a broker's quota allows. A broker discards an answer that would pass the quota,
// and imposes a pause in proportion to it, so large fetches leave much of the quota unused.
type quotaLimit struct{ bytes atomic.Int64 } // zero until the first throttling

func (q *quotaLimit) apply(bytes int) int {
	if limit := q.bytes.Load(); limit > 0 {
		return min(bytes, int(limit))
	}
	return bytes
}

// wholeBatches returns what to ask for, given the size of a batch. A broker fills an answer with the start of a batch that
// does not fit, which is useless and counts against the quota. But it sends a first batch whole, however little is asked.
func (q *quotaLimit) wholeBatches(bytes, batch int) int {
	const fewBatches = 16
	if limit := q.bytes.Load(); limit > 0 && limit < fewBatches*int64(batch) {
		return 1
	}
	return bytes
}

func (q *quotaLimit) throttled(asked int) {
	const least = 16 << 10
	q.bytes.Store(int64(max(asked/4, least)))
}

// leftRecords raises the limit, after an answer that did not reach the end of its partition.
func (q *quotaLimit) leftRecords() {
	const ample = 1 << 30
	if limit := q.bytes.Load(); limit > 0 && limit < ample {
		q.bytes.CompareAndSwap(limit, limit+limit/8)
	}
}
