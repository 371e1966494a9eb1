package pipeline

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/klauspost/compress/s2"

	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/store"
)

// mirror is a copy of the decider's stored state, for an instance that does not decide. It is brought up to date only when someone asks.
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

// StatusJSON returns the same as JSON. It is kept compressed, so that a slow reader costs little memory and holds up nothing.
func (l *Live) StatusJSON(ctx context.Context) (io.Reader, error) {
	const blockBytes = 32 << 10
	var compressed bytes.Buffer
	var writeErr error
	err := l.look(ctx, (*monitor.Decider).Stream, func(s *schemas.Status) {
		w := s2.NewWriter(&compressed, s2.WriterConcurrency(1), s2.WriterBlockSize(blockBytes))
		writeErr = errors.Join(s.WriteJSON(w, ""), w.Close())
	})
	return s2.NewReader(&compressed, s2.ReaderMaxBlockSize(blockBytes)), errors.Join(err, writeErr)
}

// Inspect shows the same with dossiers, which are valid until visit returns. The decider may wait for it meanwhile.
func (l *Live) Inspect(ctx context.Context, visit func(*monitor.Monitor, *schemas.Status)) error {
	return l.look(ctx, (*monitor.Decider).Dossiers, func(s *schemas.Status) { visit(l.monitor, s) })
}

func (l *Live) look(ctx context.Context, report func(*monitor.Decider, operators.View) *schemas.Status, visit func(*schemas.Status)) error {
	read := func(decider *monitor.Decider, progress schemas.Progress) {
		status := report(decider, operators.Latest)
		if progress.Stalled = append([]string{}, progress.Stalled...); !progress.UpdatedAt.IsZero() {
			progress.AgeSeconds = time.Since(progress.UpdatedAt).Round(time.Millisecond).Seconds()
		}
		status.Progress = &progress
		visit(status)
	}
	m := &l.mirror
	if desk := l.desk.Load(); desk != nil && desk.visit(ctx, read) {
		m.drop()
		return l.awaitStable(ctx)
	}
	m.Lock()
	defer m.Unlock()
	if m.table == nil {
		m.table, m.decider = store.NewTable(l.client, l.topics.state()), l.monitor.NewMirror()
	}
	if err := m.update(ctx); err != nil {
		m.table, m.decider = nil, nil
		return err
	}
	read(m.decider, m.progress)
	return nil
}

// awaitStable waits until readers can see what has been committed, which takes a moment. It also keeps a decider that
// has lost its cluster from answering as if all were well.
func (l *Live) awaitStable(ctx context.Context) error {
	const pause = 5 * time.Millisecond
	offsets, err := l.client.Offsets(ctx, l.topics.state())
	for end := offsets.End; err == nil && offsets.Stable < end; {
		sleep(ctx, pause)
		offsets, err = l.client.Offsets(ctx, l.topics.state())
	}
	return err
}

func (m *mirror) drop() {
	m.Lock()
	defer m.Unlock()
	m.table, m.decider = nil, nil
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
