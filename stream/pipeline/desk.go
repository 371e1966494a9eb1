package pipeline

import (
	"context"
	"sync/atomic"
	"time"

	"pacstream/operators/monitor"
	"pacstream/schemas"
)

const (
	// longestWait is how long after a commit a visit may have to wait for the next.
	longestWait = 2 * time.Second
	// After a visit the decider works for this many times as long, so that no poller can starve it.
	workPerVisit = 4
)

// desk lets the instance that decides report from the decider's own memory, and keep no mirror. The decider receives
// visits only while it has nothing uncommitted, and stands still during each.
type desk struct {
	waiting atomic.Int32
	wake    chan<- struct{}
	offers  chan offer
	closed  chan struct{}
}

// offer lends the decider out until done is closed.
type offer struct {
	decider  *monitor.Decider
	progress schemas.Progress
	done     chan struct{}
}

func newDesk(wake chan<- struct{}) *desk {
	return &desk{wake: wake, offers: make(chan offer), closed: make(chan struct{})}
}

// visit reports false if the decider, or the context, ended first.
func (k *desk) visit(ctx context.Context, read func(*monitor.Decider, schemas.Progress)) bool {
	k.waiting.Add(1)
	defer k.waiting.Add(-1)
	select {
	case k.wake <- struct{}{}:
	default:
	}
	select {
	case o := <-k.offers:
		defer close(o.done)
		read(o.decider, o.progress)
		return true
	case <-k.closed:
	case <-ctx.Done():
	}
	return false
}

// receiveVisits serves those that wait, if it may. It returns when to call it again.
func (d *decision) receiveVisits() time.Time {
	began, waiting := time.Now(), d.office.waiting.Load()
	switch {
	case waiting == 0 || d.unstored || len(d.outputs) > 0:
		return d.statsDue
	case began.Before(d.visitsDue):
		return d.visitsDue
	}
	for range waiting {
		o := offer{d.decider, d.progress, make(chan struct{})}
		select {
		case d.office.offers <- o:
			<-o.done
		default:
		}
	}
	d.visitsDue = time.Now().Add(max(workPerVisit*time.Since(began), time.Millisecond))
	return d.visitsDue // in case a visitor was not yet listening
}

func (d *decision) closeDesk() {
	d.desk.CompareAndSwap(d.office, nil)
	close(d.office.closed)
}
