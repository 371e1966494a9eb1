package pipeline

import (
	"context"
	"sync/atomic"
	"time"

	"pacstream/engine/wire"
	"pacstream/schemas"
	"pacstream/stream/alert"
	"pacstream/stream/store"
)

// Health is a cheap look at a monitor, from one of its instances.
type Health struct {
	Monitor string
	// Unreachable says why this instance cannot read from Kafka.
	Unreachable error
	// Progress is as last read. Undecided says that it is too old for any instance to be deciding.
	Progress  schemas.Progress
	Undecided bool
	// Deciding is nil unless this instance decides.
	Deciding  *Deciding
	Receivers []*alert.Receiver
}

// Deciding is what the decider has committed.
type Deciding struct {
	*schemas.Census
	Armed bool // alerts no longer wait for the input's history to be weighed
}

// vitals is what Health needs to remember.
type vitals struct {
	deciding atomic.Pointer[Deciding]
	progress atomic.Pointer[schemas.Progress]
}

// Health reads only the end of the stored state, so its cost does not grow with the rules or the groups.
func (l *Live) Health(ctx context.Context) Health {
	h := Health{Monitor: l.monitor.Rules.Name, Unreachable: l.readProgress(ctx), Deciding: l.vitals.deciding.Load(), Receivers: l.receivers.All()}
	if progress := l.vitals.progress.Load(); progress != nil {
		h.Progress = *progress
	}
	h.Undecided = time.Since(h.Progress.UpdatedAt) > l.monitor.Rules.Output.Every+l.stallAfter()
	return h
}

// readProgress relies on progress being the last record of each of the decider's transactions.
func (l *Live) readProgress(ctx context.Context) error {
	const lastOffsets = 4 // Markers of commits and fences follow it.
	offsets, err := l.client.Offsets(ctx, l.topics.state())
	if err != nil {
		return err
	}
	values, err := store.NewTableFrom(l.client, l.topics.state(), max(offsets.Stable-lastOffsets, offsets.Start)).Changes(ctx, 0)
	if err != nil || values[progressKey] == nil {
		return err
	}
	var progress schemas.Progress
	if err := wire.Read(values[progressKey], func(c *wire.Codec) { codeProgress(c, &progress) }); err != nil {
		return err
	}
	l.vitals.progress.Store(&progress)
	return nil
}

// takeCensus follows a commit. However many groups there are, it takes a small share of the decider's time.
func (d *decision) takeCensus() {
	const workPerCensus = 50
	if began := time.Now(); !began.Before(d.censusDue) {
		d.vitals.deciding.Store(&Deciding{d.decider.Census(), d.alerts.Armed()})
		d.censusDue = began.Add(workPerCensus * time.Since(began))
	}
}
