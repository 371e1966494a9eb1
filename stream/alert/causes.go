package alert

import (
	"crypto/sha256"
	"encoding/hex"

	"pacstream/schemas"
)

func isCause(output schemas.Published) bool {
	event, ok := output.(schemas.Event)
	return ok && event.Incident != nil
}

// stageCauses takes the causes of what fires, as they are about to be committed.
func (w *webhook) stageCauses(firing []schemas.Verdict) {
	w.stagedCauses = map[string]schemas.Event{}
	for i := range firing {
		if v := &firing[i]; v.State == schemas.Violated && v.Incident != nil && v.Incident.Cause != nil {
			w.stagedCauses[string(v.Key())] = schemas.CauseEvent(v.Monitor, v.Rule, v.Group, v.Incident)
		}
	}
}

// releaseCauses follows the commit.
func (w *webhook) releaseCauses() {
	if w.stagedCauses == nil {
		return
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.causes, w.stagedCauses = w.stagedCauses, nil
	for key := range w.causes {
		w.offerCause(key)
	}
}

// offerCause queues a group's cause once, and only behind the verdict that opened its incident. The caller holds the mutex.
func (w *webhook) offerCause(key string) {
	event, waits := w.causes[key]
	g := w.groups[key]
	if !waits || g == nil || !w.resumed || g.incident != event.Incident.ID || g.told&undelivered != 0 || g.attempts.refused() {
		return
	}
	delete(w.causes, key)
	body := schemas.Marshal(event)
	digest := sha256.Sum256(body)
	if id := hex.EncodeToString(digest[:16]); id != g.cause {
		g.cause, w.unstoredGroups[key] = id, true
		w.enqueue(g, &message{key: key, id: id, rule: event.Rule, body: body})
	}
}
