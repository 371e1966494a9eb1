package alert

import (
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	// mostRefusals is how often a webhook may refuse one verdict before the next of its rule and group goes ahead.
	mostRefusals = 3
	// A new verdict waits no longer than this for a webhook that fails, since the fault may be with the others.
	longestFirstPause = time.Second
	// A refused verdict with no successor is offered again at least this often.
	longestRefusedPause = 10 * time.Minute
)

// attempts is how the delivery of one message has gone.
type attempts struct {
	sending  bool
	pauses   *backoff.ExponentialBackOff // nil until it has failed
	due      time.Time
	refusals int
	// bypassed counts the failures before which the webhook took some other verdict, and accepted is the schedule's at the last failure.
	bypassed int
	accepted int64
}

func (a *attempts) refused() bool { return a.refusals >= mostRefusals }

// gate spaces requests while a webhook fails.
type gate struct {
	pauses *backoff.ExponentialBackOff
	opens  time.Time
}

func (g *gate) close(now time.Time) {
	if !now.Before(g.opens) { // Requests that fail together count once.
		g.opens = now.Add(g.pauses.NextBackOff())
	}
}

func (g *gate) open() {
	g.opens = time.Time{}
	g.pauses.Reset()
}

// schedule chooses the rule and group whose first message a webhook gets next. It cannot know whether a failure is the fault
// of one verdict or of the receiver. So from a failure until the next success, retries slow down together, while new
// verdicts are still tried, the newest first.
type schedule struct {
	untried []*groupState // by the arrival of their first message
	retries []*groupState // by when they are due
	refused int           // groups whose first message is refused

	// window bounds the requests in flight. A failure halves it, and a success adds one.
	sending, window, concurrency int
	accepted                     int64
	failing                      bool
	firstGate, retryGate         gate
}

func newSchedule(concurrency int) schedule {
	return schedule{
		window: concurrency, concurrency: concurrency,
		firstGate: gate{pauses: newBackOff(longestFirstPause)}, retryGate: gate{pauses: newBackOff(longestPause)},
	}
}

func insertSorted(groups []*groupState, g *groupState, compare func(a, b *groupState) int) []*groupState {
	at, _ := slices.BinarySearchFunc(groups, g, compare)
	return slices.Insert(groups, at, g)
}

// add takes a group that has a message, and no request in flight.
func (s *schedule) add(g *groupState) {
	if g.attempts.pauses == nil {
		s.untried = insertSorted(s.untried, g, func(a, b *groupState) int { return byArrival(a.queue[0], b.queue[0]) })
	} else {
		s.retries = insertSorted(s.retries, g, func(a, b *groupState) int { return a.attempts.due.Compare(b.attempts.due) })
	}
}

// remove takes back a group that waits for a retry.
func (s *schedule) remove(g *groupState) {
	at := slices.Index(s.retries, g)
	s.retries = slices.Delete(s.retries, at, at+1)
}

// next starts a request for a group. If none is due, it returns when to ask again unless something changes first.
func (s *schedule) next(now time.Time) (g *groupState, later time.Time) {
	later = now.Add(longestRefusedPause)
	if s.sending >= s.window {
		return nil, later
	}
	if len(s.untried) > 0 {
		if !now.Before(s.firstGate.opens) {
			return s.start(s.popUntried(now)), now
		}
		later = s.firstGate.opens
	}
	if len(s.retries) == 0 || s.failing && s.sending > 0 {
		return nil, later
	}
	g = s.retries[0]
	due := slices.MaxFunc([]time.Time{g.attempts.due, s.retryGate.opens}, time.Time.Compare)
	if now.Before(due) {
		return nil, slices.MinFunc([]time.Time{due, later}, time.Time.Compare)
	}
	s.retries = s.retries[1:]
	return s.start(g), now
}

func (s *schedule) popUntried(now time.Time) (g *groupState) {
	if !s.failing {
		g, s.untried = s.untried[0], s.untried[1:]
		return g
	}
	s.firstGate.close(now)
	last := len(s.untried) - 1
	g, s.untried = s.untried[last], s.untried[:last]
	return g
}

func (s *schedule) start(g *groupState) *groupState {
	s.sending++
	g.attempts.sending = true
	return g
}

func (s *schedule) succeeded() {
	s.sending--
	s.accepted++
	s.failing, s.window = false, min(s.window+1, s.concurrency)
	s.firstGate.open()
	s.retryGate.open()
}

// failed sets when the group is due again. The caller adds it, or moves on to its next message.
func (s *schedule) failed(g *groupState, refusal bool, now time.Time) {
	const narrowest = 2 // so that a retry that hangs leaves room for a new verdict
	s.sending--
	s.failing, s.window = true, min(max(s.window/2, narrowest), s.concurrency)
	s.retryGate.close(now)
	a := &g.attempts
	if a.pauses == nil {
		a.pauses = newBackOff(longestPause)
	} else if s.accepted > a.accepted {
		a.bypassed++
	}
	if refusal {
		a.refusals++
		if a.refusals == mostRefusals {
			s.refused++
			a.pauses.MaxInterval = longestRefusedPause
		}
	}
	a.sending, a.accepted, a.due = false, s.accepted, now.Add(a.pauses.NextBackOff())
}
