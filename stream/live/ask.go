package live

import (
	"context"
	"errors"
	"fmt"

	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/kafka"
)

// ErrQuestion marks an error that lies in a question, and not in the monitor or its cluster.
var ErrQuestion = errors.New("cannot answer")

// answering lets the process work on one question at a time, since each may take a core and tens of megabytes.
var answering = make(chan struct{}, 1)

// Ask answers from the counts that the decider has committed, whichever instance that is.
func (m *Monitor) Ask(ctx context.Context, question schemas.Question) (*schemas.Reply, error) {
	if !m.monitor.Answers() {
		return nil, fmt.Errorf("%w: %w", ErrQuestion, monitor.ErrNoCounts)
	}
	var counts operators.Answerer
	var progress *schemas.Progress
	err := m.look(ctx, func(decider *monitor.Decider, _ operators.View) *operators.Report {
		counts = decider.Counts()
		return &operators.Report{Status: &schemas.Status{}}
	}, func(status *operators.Report) { progress = status.Progress })
	if err != nil {
		return nil, err
	}
	select {
	case answering <- struct{}{}:
		defer func() { <-answering }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	answer, err := counts.Answer(ctx, question)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrQuestion, err)
	}
	answer.Progress = progress
	return answer, nil
}

// Ask asks the running monitor.
func (h *Hosted) Ask(ctx context.Context, question schemas.Question) (*schemas.Reply, error) {
	m, err := h.current()
	if err != nil {
		return nil, err
	}
	return m.Ask(ctx, question)
}

// Ask answers from the stored state of a monitor that runs elsewhere, or once ran. It joins no group and makes no topic.
func (h *Host) Ask(ctx context.Context, compiled *monitor.Monitor, question schemas.Question) (_ *schemas.Reply, err error) {
	m := &Monitor{setup: setup{host: h, monitor: compiled, topics: topics{compiled.Rules}}}
	m.client, err = h.dial(ctx, compiled.Rules.Kafka)
	if err != nil {
		return nil, err
	}
	defer m.Close()
	if _, err := m.client.Partitions(ctx, m.topics.state().Topic); errors.Is(err, kafka.ErrNoTopic) {
		return nil, fmt.Errorf("the monitor %s has never run on this cluster: %w", m.Name(), err)
	}
	return m.Ask(ctx, question)
}
