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
func (l *Live) Status(ctx context.Context) (*schemas.Status, error) {
	m := &l.mirror
	m.Lock()
	defer m.Unlock()
	if m.table == nil {
		m.table, m.decider = store.NewTable(l.client, l.topics.state()), l.monitor.NewDecider()
	}
	if err := m.update(ctx); err != nil {
		m.table = nil
		return nil, err
	}
	status, progress := m.decider.Report(operators.Latest), m.progress
	if progress.Stalled = append([]string{}, progress.Stalled...); !progress.UpdatedAt.IsZero() {
		progress.AgeSeconds = time.Since(progress.UpdatedAt).Round(time.Millisecond).Seconds()
	}
	status.Progress = &progress
	return status, nil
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
