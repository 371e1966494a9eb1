package live

import (
	"context"
	"sync/atomic"
	"time"

	"pacstream/operators/monitor"
	"pacstream/schemas"
)

const (
	// longestWait is how long after a commit a status request may have to wait for the next.
	longestWait = 2 * time.Second
	// After a status request the decider works for this many times as long, so that no poller can starve it.
	workPerRequest = 4
)

// reports is what the decider shows to the other goroutines of its instance. Both are nil while there is none.
type reports struct {
	requests atomic.Pointer[statusRequests]
	deciding atomic.Pointer[Deciding]
}

func (r *reports) withdraw(requests *statusRequests) {
	r.requests.CompareAndSwap(requests, nil)
	r.deciding.Store(nil)
	close(requests.closed)
}

// statusRequests lets the instance that decides report from the decider's own memory, and keep no mirror. The decider
// serves them only while all of its state is stored, and stands still during each.
type statusRequests struct {
	waiting atomic.Int32
	wake    chan<- struct{}
	turns   chan turn
	closed  chan struct{}
}

// turn lets one request read the decider until it closes done.
type turn struct {
	decider  *monitor.Decider
	progress schemas.Progress
	done     chan struct{}
}

func newStatusRequests(wake chan<- struct{}) *statusRequests {
	return &statusRequests{wake: wake, turns: make(chan turn), closed: make(chan struct{})}
}

// ask reports false if the decider, or the context, ended first.
func (r *statusRequests) ask(ctx context.Context, read func(*monitor.Decider, schemas.Progress)) bool {
	r.waiting.Add(1)
	defer r.waiting.Add(-1)
	signal(r.wake)
	select {
	case t := <-r.turns:
		defer close(t.done)
		read(t.decider, t.progress)
		return true
	case <-r.closed:
	case <-ctx.Done():
	}
	return false
}

// serveRequests serves those that wait, if it may. It returns when to call it again.
func (d *decider) serveRequests() time.Time {
	began, waiting := time.Now(), d.requests.waiting.Load()
	switch {
	case waiting == 0 || d.storeNeeded():
		return began.Add(time.Hour)
	case began.Before(d.requestsDue):
		return d.requestsDue
	}
	for range waiting {
		t := turn{d.operators, d.progress.Progress, make(chan struct{})}
		select {
		case d.requests.turns <- t:
			<-t.done
		default:
		}
	}
	d.requestsDue = time.Now().Add(max(workPerRequest*time.Since(began), time.Millisecond))
	return d.requestsDue // in case a request was not yet listening
}
