package web

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"pacstream/stream/pipeline"
)

// healthTimeout is well under the 10 seconds that Prometheus gives a scrape.
const healthTimeout = 3 * time.Second

func look(r *http.Request, m Monitor) pipeline.Health {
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

func stalls(h pipeline.Health) []stall {
	decider := "no instance has decided yet"
	if at := h.Progress.UpdatedAt; !at.IsZero() {
		decider = "no instance has decided since " + at.UTC().Format(time.RFC3339)
	}
	return []stall{
		{"kafka", h.Unreachable != nil, fmt.Sprint("this instance cannot read from Kafka: ", h.Unreachable)},
		{"decider", h.Undecided, decider},
		{"partition", len(h.Progress.Stalled) > 0, "verdicts wait for " + strings.Join(h.Progress.Stalled, ", ") +
			", which nobody counts or whose schema registry is unreachable"},
	}
}

func presentStalls(h pipeline.Health) (details []string) {
	for _, s := range stalls(h) {
		if s.present {
			details = append(details, s.detail)
		}
	}
	return details
}

// probe answers with the given status, and the causes, while the monitor is stalled.
func probe(current func() Monitor, whenStalled int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var lines []string
		for _, detail := range presentStalls(look(r, current())) {
			lines = append(lines, "stalled: "+detail)
		}
		status := whenStalled
		if lines == nil {
			status, lines = http.StatusOK, []string{"ok"}
		}
		w.Header().Set("Cache-Control", "no-store")
		http.Error(w, strings.Join(lines, "\n"), status) // for its plain-text headers
	}
}
