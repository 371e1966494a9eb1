package web

import (
	"context"
	"errors"
	"net/http"

	"pacstream/schemas"
	"pacstream/stream/live"
	"pacstream/stream/rulesfile"
)

func serveAnswer(w http.ResponseWriter, r *http.Request, m Monitor) {
	question := schemas.Question{Condition: r.FormValue("condition")}
	var err error
	if validity := r.FormValue("validity"); validity != "" {
		question.Validity, err = rulesfile.ParseShare(validity)
	}
	if err != nil || question.Condition == "" {
		http.Error(w, "give a condition, and perhaps a validity, as in ?condition=paid&validity=0.95", http.StatusBadRequest)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), statusTimeout)
	defer cancel()
	switch answer, err := m.Ask(ctx, question); {
	case errors.Is(err, live.ErrQuestion):
		http.Error(w, err.Error(), http.StatusBadRequest)
	case err != nil:
		http.Error(w, "cannot read the monitor's state: "+err.Error(), http.StatusServiceUnavailable)
	default:
		sendsJSON(w)
		_, _ = w.Write(schemas.Marshal(answer))
	}
}
