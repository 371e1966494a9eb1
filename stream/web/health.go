package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"pacstream/engine/lists"
	"pacstream/stream/live"
)

// healthTimeout is well under the 10 seconds that Prometheus gives a scrape.
const healthTimeout = 3 * time.Second

func look(r *http.Request, m Monitor) live.Health {
	ctx, cancel := context.WithTimeout(r.Context(), healthTimeout)
	defer cancel()
	return m.Health(ctx)
}

// stall is one way in which verdicts can stop coming.
type stall struct {
	cause   string
	present bool
	detail  string
}

func stalls(h live.Health) []stall {
	decider := "no instance has decided yet"
	if at := h.Progress.UpdatedAt; !at.IsZero() {
		decider = "no instance has decided since " + at.UTC().Format(time.RFC3339)
	}
	unreachable := fmt.Sprint(h.Unreachable)
	if errors.Is(h.Unreachable, context.DeadlineExceeded) {
		unreachable = fmt.Sprint("no answer came within ", healthTimeout)
	}
	return []stall{
		{"stopped", h.Stopped != nil, fmt.Sprint("it is not running: ", h.Stopped)},
		{"kafka", h.Unreachable != nil, "this instance cannot read from Kafka: " + unreachable},
		{"publish", len(h.Unpublished) > 0, "this instance cannot publish: " + strings.Join(h.Unpublished, "; ")},
		{"decider", h.Undecided, decider},
		{"partition", len(h.Progress.Stalled) > 0, "verdicts wait for " + strings.Join(h.Progress.Stalled, ", ") +
			", which nobody counts or whose schema registry is unreachable"},
	}
}

func presentStalls(h live.Health) (details []string) {
	for _, s := range stalls(h) {
		if s.present {
			details = append(details, s.detail)
		}
	}
	return details
}

// probe answers with the given status, and the causes, while the monitor is stalled.
func probe(whenStalled int) func(http.ResponseWriter, *http.Request, Monitor) {
	return func(w http.ResponseWriter, r *http.Request, m Monitor) {
		lines, ready := healthLines(r, m, "")
		answerProbe(w, lines, ready, whenStalled)
	}
}

// probeAll fails only if no monitor makes verdicts, or one that is stalled would take the others' pages out of service.
func probeAll(w http.ResponseWriter, r *http.Request, monitors []Monitor, whenStalled int) {
	var anyReady atomic.Bool
	lines := askEach(monitors, func(m Monitor) []string {
		lines, ready := healthLines(r, m, m.Name()+": ")
		anyReady.CompareAndSwap(false, ready)
		return lines
	})
	answerProbe(w, slices.Concat(lines...), anyReady.Load(), whenStalled)
}

func healthLines(r *http.Request, m Monitor, prefix string) (lines []string, ready bool) {
	lines = lists.Map(presentStalls(look(r, m)), func(detail string) string { return prefix + "stalled: " + detail })
	if lines == nil {
		return []string{prefix + "ok"}, true
	}
	return lines, false
}

func answerProbe(w http.ResponseWriter, lines []string, ready bool, status int) {
	if ready {
		status = http.StatusOK
	}
	w.Header().Set("Cache-Control", "no-store")
	http.Error(w, strings.Join(lines, "\n"), status) // for its plain-text headers
}
