package live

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
	progress progress
}

// Name is the monitor's.
func (m *Monitor) Name() string { return m.monitor.Rules.Name }

// Status returns what the decider has committed, whichever instance that is.
func (m *Monitor) Status(ctx context.Context) (status *schemas.Status, err error) {
	whole := func(d *monitor.Decider, view operators.View) *operators.Report {
		return &operators.Report{Status: d.Report(view)}
	}
	err = m.look(ctx, whole, func(s *operators.Report) { status = s.Status })
	return status, err
}

// StatusJSON returns the same as JSON. It is kept compressed, so that a slow reader costs little memory and holds up nothing.
func (m *Monitor) StatusJSON(ctx context.Context) (io.Reader, error) {
	const blockBytes = 32 << 10
	var compressed bytes.Buffer
	var writeErr error
	err := m.look(ctx, (*monitor.Decider).Stream, func(s *operators.Report) {
		w := s2.NewWriter(&compressed, s2.WriterConcurrency(1), s2.WriterBlockSize(blockBytes))
		writeErr = errors.Join(s.WriteJSON(w, ""), w.Close())
	})
	return s2.NewReader(&compressed, s2.ReaderMaxBlockSize(blockBytes)), errors.Join(err, writeErr)
}

// Inspect shows the same with details, which are valid until visit returns. The decider may wait for it meanwhile.
func (m *Monitor) Inspect(ctx context.Context, visit func(*monitor.Monitor, *operators.Report)) error {
	return m.look(ctx, (*monitor.Decider).Details, func(s *operators.Report) { visit(m.monitor, s) })
}

func (m *Monitor) look(ctx context.Context, report func(*monitor.Decider, operators.View) *operators.Report, visit func(*operators.Report)) error {
	read := func(decider *monitor.Decider, progress schemas.Progress) {
		status := report(decider, operators.Latest)
		progress.Stalled = append([]string{}, progress.Stalled...)
		if !progress.UpdatedAt.IsZero() {
			progress.AgeSeconds = time.Since(progress.UpdatedAt).Round(time.Millisecond).Seconds()
		}
		status.Progress = &progress
		visit(status)
	}
	ctx = withName(ctx, m.Name())
	if requests := m.reports.requests.Load(); requests != nil && requests.ask(ctx, read) {
		m.mirror.drop()
		return m.awaitStable(ctx)
	}
	mirror := &m.mirror
	mirror.Lock()
	defer mirror.Unlock()
	if mirror.table == nil {
		mirror.table, mirror.decider = store.NewTable(m.client, m.topics.state()), m.monitor.NewDecider()
	}
	if err := m.updateMirror(ctx); err != nil {
		mirror.table, mirror.decider = nil, nil
		return err
	}
	progress := mirror.progress.Progress
	progress.Lag += mirror.progress.unstored
	read(mirror.decider, progress)
	return nil
}

// updateMirror asks the decider to store its state if that is behind, and waits a little for it.
func (m *Monitor) updateMirror(ctx context.Context) error {
	mirror := &m.mirror
	err := mirror.update(ctx, 0)
	if err != nil || mirror.progress.unstored == 0 || m.undecided(mirror.progress.Progress) {
		return err
	}
	err = m.client.Append(ctx, store.Append(nil, m.topics.shared(), requestKey, emptyValue))
	stored := func() int64 { return mirror.progress.weighed - mirror.progress.unstored }
	for wanted, until := mirror.progress.weighed, time.Now().Add(2*longestWait); err == nil && stored() < wanted && time.Now().Before(until); {
		err = mirror.update(ctx, time.Until(until))
	}
	return err
}

// awaitStable waits until readers can see what has been committed, which takes a moment. It also keeps a decider that
// has lost its cluster from answering as if all were well.
func (m *Monitor) awaitStable(ctx context.Context) error {
	const pause = 5 * time.Millisecond
	offsets, err := m.client.Offsets(ctx, m.topics.state())
	for end := offsets.End; err == nil && offsets.Stable < end; {
		sleep(ctx, pause)
		offsets, err = m.client.Offsets(ctx, m.topics.state())
	}
	return err
}

func (m *mirror) drop() {
	m.Lock()
	defer m.Unlock()
	m.table, m.decider = nil, nil
}

func (m *mirror) update(ctx context.Context, wait time.Duration) error {
	values, err := m.table.Changes(ctx, wait)
	if err != nil {
		return err
	}
	return errors.Join(wire.ReadIfAny(values[progressKey], m.progress.code), restoreOperators(m.decider, values))
}

// DeadLetters describes the last few, latest first.
func (m *Monitor) DeadLetters(ctx context.Context) ([]schemas.DeadLetter, error) {
	return m.publisher.LastDeadLetters(ctx, m.client)
}
