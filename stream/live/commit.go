package live

import (
	"bytes"
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"pacstream/engine/wire"
	"pacstream/operators/monitor"
	"pacstream/schemas"
)

const (
	// After a commit the decider works for this many times as long before the next, unless it has news to publish.
	workPerCommit = 4
	// The tallies are a log from which a successor can weigh again what published nothing. So state is stored only when
	// it costs no more than this many bytes for each message weighed, which also keeps that work in step with its size.
	stateBytesPerMessage = 8
	longestUnstored      = time.Hour
	// A verdict needs the state stored. One that bears on no alert or incident waits until that costs no more than this
	// many bytes a second, or thousands of groups that come to hold one by one would each store all the others.
	stateBytesPerSecond = 16 << 10
	longestQuietWait    = time.Minute
)

// progress is the last record of each of the decider's transactions.
type progress struct {
	schemas.Progress
	horizon  time.Time // the merger's
	weighed  int64     // the most messages that a heartbeat or a metric has covered
	unstored int64     // the messages that were weighed and that the stored state lacks
}

func (p *progress) code(c *wire.Codec) {
	c.Time(&p.UpdatedAt)
	c.Ints(&p.Lag)
	wire.Slice(c, &p.Stalled, wire.Text)
	if !c.Since(wire.Guarded) {
		p.horizon = p.UpdatedAt
		return
	}
	c.Time(&p.horizon)
	c.Ints(&p.weighed, &p.unstored)
}

// commits is what the decider has yet to commit, and what it knows of its last commits.
type commits struct {
	transaction *transaction
	outputs     []schemas.Published
	quiet       int  // how many of the first outputs are known to be able to wait
	moved       bool // there is progress, or a change in the alerts
	mustStore   bool // the state has a change that no replay of the tallies would bring
	unmarked    bool // the state is of the original format, and lacks createdKey

	progress                       progress
	committed, statsDue, totalsDue time.Time
	commitTook                     time.Duration

	// Of the last commit that stored the state.
	stored            time.Time
	storedWeighed     int64
	storedBytes       int
	storedPlans       int
	storedCheckpoints []byte
}

// canWait reports whether an output is a verdict that bears on no alert or incident.
func canWait(output schemas.Published) bool {
	calm := func(s schemas.State) bool { return s == schemas.Pending || s == schemas.Holds }
	v, isVerdict := output.(schemas.Verdict)
	return isVerdict && v.Incident == nil && calm(v.State) && calm(v.Previous)
}

// outputsDue is when the outputs must be published, if there are any.
func (d *decider) outputsDue() time.Time {
	for d.quiet < len(d.outputs) && canWait(d.outputs[d.quiet]) {
		d.quiet++
	}
	if d.quiet < len(d.outputs) || d.storePays() {
		return d.stored
	}
	return d.stored.Add(min(time.Duration(d.storedBytes)*time.Second/stateBytesPerSecond, longestQuietWait))
}

// storeNeeded reports whether something outside waits for the state to be stored.
func (d *decider) storeNeeded() bool {
	watched := d.requests.waiting.Load() > 0 || d.remoteWaits.Load()
	return len(d.outputs) > 0 && !time.Now().Before(d.outputsDue()) ||
		d.mustStore || d.operators.PlanVersion() != d.storedPlans || watched && d.unstoredMessages() > 0
}

func (d *decider) unstoredMessages() int64 { return d.merger.Weighed() - d.storedWeighed }

func (d *decider) storePays() bool {
	unstored := d.unstoredMessages()
	return unstored == 0 || unstored*stateBytesPerMessage >= int64(d.storedBytes)
}

// commitDue hurries verdicts, unless they are of a backlog.
func (d *decider) commitDue() time.Time {
	pause := max(d.flushInterval()/2, workPerCommit*d.commitTook)
	switch needed := d.storeNeeded(); {
	case needed && len(d.outputs) > 0 && !d.merger.Backlogged():
		pause = d.commitTook
	case len(d.outputs) == 0 && d.transaction.failing() && !d.caughtUp():
		// A heartbeat would say that all is well before the verdict that could not be published has been tried again.
		return d.began.Add(d.stallAfter())
	case !d.moved && !needed && len(d.outputs) > 0:
		return earlier(d.statsDue, d.outputsDue())
	case !d.moved && !needed:
		return d.statsDue
	}
	if d.requests.waiting.Load() > 0 || d.remoteWaits.Load() {
		pause = min(pause, longestWait)
	}
	return earlier(d.statsDue, d.committed.Add(pause))
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

// commit writes the progress in one transaction with whatever is due: the stats, and the state with the outputs.
func (d *decider) commit(ctx context.Context) error {
	began, stalledBefore := time.Now(), d.progress.Stalled
	// Published totals must not fall while this decider weighs again what its predecessor did not store.
	replaying := d.merger.Weighed() < d.progress.weighed && !d.caughtUp()
	statsDue := !began.Before(d.statsDue)
	withState := d.storeNeeded() || d.storePays() || began.Sub(d.stored) >= longestUnstored
	if err := d.transact(ctx, began, statsDue && !replaying, withState); err != nil {
		return err
	}
	if stalled := d.progress.Stalled; len(stalled) > 0 && !slices.Equal(stalled, stalledBefore) {
		slog.WarnContext(ctx, "verdicts wait for partitions that nobody is counting", "partitions", stalled)
	}
	d.moved, d.committed, d.commitTook = false, time.Now(), time.Since(began)
	d.alerts.Committed(ctx)
	d.reports.requests.Store(d.requests)
	if replaying {
		d.statsDue = d.committed.Add(d.flushInterval())
		return nil
	}
	d.takeTotals()
	if statsDue {
		d.statsDue = began.Add(max(d.monitor.Rules.Output.Every, workPerCommit*d.commitTook))
	}
	return nil
}

// storeOnLeaving spares a successor the work of weighing again. If it fails, nothing is lost.
func (d *decider) storeOnLeaving(ctx context.Context) {
	if d.unstoredMessages() > 0 {
		now, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = d.transact(now, time.Now(), false, true)
	}
}

func (d *decider) transact(ctx context.Context, now time.Time, withStats, withState bool) error {
	t, p := d.transaction, &d.progress
	p.Progress, p.weighed = d.merger.Progress(now, now.Add(-d.stallAfter())), max(p.weighed, d.merger.Weighed())
	if horizon := d.merger.Horizon(); horizon.After(p.horizon) {
		p.horizon = horizon
	}
	var outputs []schemas.Published
	if withState {
		outputs, d.outputs, d.quiet = d.outputs, nil, 0
	}
	return t.commit(ctx, func(ctx context.Context) error {
		err := t.publish(ctx, d.publisher, slices.Values(outputs))
		if err == nil && withStats {
			err = t.publish(ctx, d.publisher, d.operators.Stats(p.Progress))
		}
		if withState {
			d.storeState(ctx, now)
		}
		d.alerts.Changes(outputs, now, func(key string, value []byte) { t.put(ctx, d.state, key, value) })
		p.unstored = d.unstoredMessages()
		t.put(ctx, d.state, progressKey, wire.Append(nil, p.code)) // last, where Health looks for it
		return err
	})
}

// storeState adds what has changed of the operators' state, and the checkpoints that go with it.
func (d *decider) storeState(ctx context.Context, now time.Time) {
	size := 0
	put := func(key string, value []byte) {
		const envelope = 16
		table := d.state
		if strings.HasPrefix(key, monitor.PlanPrefix) {
			table = d.shared
		}
		d.transaction.put(ctx, table, key, value)
		size += len(key) + len(value) + envelope
	}
	d.operators.Changes(put)
	if checkpoints := wire.Append(nil, d.merger.State().Code); !bytes.Equal(checkpoints, d.storedCheckpoints) {
		d.storedCheckpoints = checkpoints
		put(checkpointsKey, checkpoints)
	}
	if d.stored.IsZero() {
		put(topicIDsKey, wire.Append(nil, d.codeTopicIDs))
	}
	if d.unmarked {
		put(createdKey, emptyValue)
	}
	if d.unstoredMessages() > 0 {
		d.storedBytes = size
	}
	d.stored, d.storedWeighed, d.storedPlans = now, d.merger.Weighed(), d.operators.PlanVersion()
	d.mustStore, d.unmarked = false, false
	d.remoteWaits.Store(false)
}
