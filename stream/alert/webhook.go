package alert

import (
	"bytes"
	"context"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"pacstream/schemas"
)

// run delivers until the context ends.
func (w *webhook) run(ctx context.Context) {
	var reading sync.WaitGroup
	defer reading.Wait()
	w.resume()
	reading.Go(func() { w.follow(ctx) })
	w.deliver(ctx)
}

// deliver sends what is queued, until the context ends.
func (w *webhook) deliver(ctx context.Context) {
	var requests sync.WaitGroup
	defer requests.Wait()
	for ctx.Err() == nil {
		w.mutex.Lock()
		g, later := w.schedule.next(time.Now())
		if g != nil {
			m := g.queue[0]
			requests.Go(func() { w.send(ctx, g, m) })
		}
		w.mutex.Unlock()
		if g != nil {
			continue
		}
		select {
		case <-w.queued:
		case <-time.After(time.Until(later)):
		case <-ctx.Done():
		}
	}
}

// faultsBody reports whether an answer is about the verdict itself. After any other failure, waiting may help.
func faultsBody(status int) bool {
	return status == http.StatusBadRequest || status == http.StatusConflict ||
		status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity
}

func (w *webhook) send(ctx context.Context, g *groupState, m *message) {
	status, taken := w.post(ctx, w.withLink(m), m.id)
	w.mutex.Lock()
	defer w.mutex.Unlock()
	defer signal(w.queued)
	defer w.reportBacklog()
	if taken {
		w.schedule.succeeded()
		w.advance(g, 1)
		return
	}
	refusedBefore := g.attempts.refused()
	w.schedule.failed(g, faultsBody(status), time.Now())
	if g.attempts.refused() && !refusedBefore {
		w.drop(ctx, g.queue[:1], "it answers "+http.StatusText(status))
	}
	if g.attempts.refused() && len(g.queue) > 1 {
		w.advance(g, 1)
		return
	}
	w.schedule.add(g)
	signal(w.freed) // makeRoom may now find something to remove.
}

// drop counts and logs verdicts of one rule and group that will hold up no later one.
func (w *webhook) drop(ctx context.Context, messages []*message, why string) {
	w.Dropped.Add(int64(len(messages)))
	slog.ErrorContext(ctx, "a webhook does not take a verdict, so later ones go ahead; the verdict stays in its topic", "receiver", w.Name, "why", why,
		"rule", messages[0].rule, "id", messages[0].id, "verdicts", len(messages), "topic", w.verdicts.Topic)
}

// withLink adds `url` to a verdict's JSON object.
func (w *webhook) withLink(m *message) []byte {
	link := w.links.to(m.rule)
	if link == "" {
		return m.body
	}
	fields := bytes.TrimSuffix(bytes.TrimSpace(m.body), []byte("}"))
	return slices.Concat(fields, []byte(`,"url":`), schemas.Marshal(link), []byte("}"))
}
