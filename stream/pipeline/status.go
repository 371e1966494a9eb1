package pipeline

import (
	"context"
	"sync"
	"time"

	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/store"
)

// mirror is a copy of the decider's stored state. It is brought up to date only when someone asks.
type mirror struct {
	sync.Mutex
	table    *store.Table
	decider  *monitor.Decider
	progress schemas.Progress
}

func codeProgress(c *wire.Codec, p *schemas.Progress) {
	c.Time(&p.UpdatedAt)
	c.Ints(&p.Lag)
	wire.Slice(c, &p.Stalled, wire.Text)
}

// Status returns what the decider has committed, whichever instance that is.
func (l *Live) Status(ctx context.Context) (status *schemas.Status, err error) {
	err = l.look(ctx, (*monitor.Decider).Report, func(s *schemas.Status) { status = s })
	return status, err
}

// Inspect shows the same with dossiers, which are valid until visit returns.
func (l *Live) Inspect(ctx context.Context, visit func(*monitor.Monitor, *schemas.Status)) error {
	return l.look(ctx, (*monitor.Decider).Dossiers, func(s *schemas.Status) { visit(l.monitor, s) })
}

func (l *Live) look(ctx context.Context, report func(*monitor.Decider, operators.View) *schemas.Status, visit func(*schemas.Status)) error {
	m := &l.mirror
	m.Lock()
	defer m.Unlock()
	if m.table == nil {
		m.table, m.decider = store.NewTable(l.client, l.topics.state()), l.monitor.NewDecider()
	}
	if err := m.update(ctx); err != nil {
		m.table = nil
		return err
	}
	status, progress := report(m.decider, operators.Latest), m.progress
	if progress.Stalled = append([]string{}, progress.Stalled...); !progress.UpdatedAt.IsZero() {
		progress.AgeSeconds = time.Since(progress.UpdatedAt).Round(time.Millisecond).Seconds()
	}
	status.Progress = &progress
	visit(status)
	return nil
}

func (m *mirror) update(ctx context.Context) error {
	values, err := m.table.Changes(ctx, 0)
	if err != nil {
		return err
	}
	if value := values[progressKey]; value != nil {
		if err := wire.Read(value, func(c *wire.Codec) { codeProgress(c, &m.progress) }); err != nil {
			return err
		}
	}
	return restore(m.decider, values)
}
