package live

import (
	"context"
	"time"

	"pacstream/engine/lists"
	"pacstream/engine/wire"
	"pacstream/schemas"
	"pacstream/stream/alert"
	"pacstream/stream/store"
)

// Health is a cheap look at a monitor, from one of its instances.
type Health struct {
	// Stopped says why the monitor does not run in this process. If it is set, nothing else is.
	Stopped error
	// Unreachable says why this instance cannot read from Kafka.
	Unreachable error
	// Unpublished lists why tasks of this instance cannot commit.
	Unpublished []string
	// Progress is as last read. Undecided says that it is too old for any instance to be deciding.
	Progress  schemas.Progress
	Undecided bool
	// Deciding is nil unless this instance decides.
	Deciding  *Deciding
	Receivers []*alert.Receiver
}

// Deciding is what the decider had weighed at its last commit.
type Deciding struct {
	*schemas.Totals
	Armed bool // alerts no longer wait for the input's history to be weighed
}

// Health reads only the end of the stored state, so its cost does not grow with the rules or the groups.
func (m *Monitor) Health(ctx context.Context) Health {
	h := Health{Unreachable: m.readProgress(withName(ctx, m.monitor.Rules.Name)), Deciding: m.reports.deciding.Load(), Receivers: m.receivers.All()}
	if progress := m.lastProgress.Load(); progress != nil {
		h.Progress = *progress
	}
	h.Undecided = m.undecided(h.Progress)
	for _, failure := range m.failures.Range {
		h.Unpublished = append(h.Unpublished, failure.(error).Error())
	}
	h.Unpublished = lists.SortedSet(h.Unpublished)
	return h
}

func (s *setup) undecided(p schemas.Progress) bool {
	return time.Since(p.UpdatedAt) > s.monitor.Rules.Output.Every+s.stallAfter()
}

// readProgress relies on progress being the last record of each of the decider's transactions.
func (m *Monitor) readProgress(ctx context.Context) error {
	const lastOffsets = 4 // Markers of commits and fences follow it.
	offsets, err := m.client.Offsets(ctx, m.topics.state())
	if err != nil {
		return err
	}
	values, err := store.NewTableFrom(m.client, m.topics.state(), max(offsets.Stable-lastOffsets, offsets.Start)).Changes(ctx, 0)
	if err != nil || values[progressKey] == nil {
		return err
	}
	var p progress
	if err := wire.ReadIfAny(values[progressKey], p.code); err != nil {
		return err
	}
	m.lastProgress.Store(&p.Progress)
	return nil
}

// takeTotals follows a commit. However many groups there are, it takes a small share of the decider's time.
func (d *decider) takeTotals() {
	const workPerTotals = 50
	if began := time.Now(); !began.Before(d.totalsDue) {
		d.reports.deciding.Store(&Deciding{d.operators.Totals(), d.alerts.Armed()})
		d.totalsDue = began.Add(workPerTotals * time.Since(began))
	}
}
