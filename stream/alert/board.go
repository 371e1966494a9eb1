package alert

import (
	"encoding/json"
	"strings"
	"time"

	"pacstream/engine/wire"
	"pacstream/schemas"
)

const (
	boardKey    = Prefix + "alertmanager"
	alertPrefix = boardKey + "/"
	// A resolution is sent again for this long, since an instance whose clock is behind ours takes it for still firing.
	resolvedFor = 15 * time.Minute
)

var alertable = []schemas.State{schemas.Violated, schemas.CannotTell, schemas.NoData}

// identity is the JSON of an alert's labels.
type identity string

func identify(v *schemas.Verdict, state schemas.State) identity {
	return identity(schemas.Marshal(labelsOf(v, state)))
}

// alert is one alert as Alertmanager is to see it.
type alert struct {
	annotations    map[string]string
	started, ended time.Time // wall time; ended is zero while it fires
}

func (a *alert) code(c *wire.Codec) {
	wire.Map(c, &a.annotations, wire.Text)
	c.Time(&a.started)
	c.Time(&a.ended)
}

func (a *alert) firing() bool { return a != nil && a.ended.IsZero() }

// board holds the alerts that fire, and those that ended lately. It is stored, so that an alert is resolved even if
// the monitor stops before it has said so, or comes back with other labels. Only the decider's goroutine uses it.
type board struct {
	alerts   map[identity]*alert // never changed in place, since senders share them
	unstored map[identity]bool
}

func newBoard() *board { return &board{map[identity]*alert{}, map[identity]bool{}} }

func (b *board) restore(key string, value []byte) error {
	a := &alert{}
	b.alerts[identity(strings.TrimPrefix(key, alertPrefix))] = a
	return wire.Read(value, a.code)
}

// apply starts and ends the alerts of one verdict. The alert for violated follows the incident, not the state.
func (b *board) apply(v *schemas.Verdict, now time.Time) {
	for _, state := range alertable {
		switch {
		case state == v.State && v.Alert:
			b.fire(identify(v, state), v, now)
		case state == schemas.Violated && v.Incident != nil && !v.Incident.Open,
			state != schemas.Violated && state == v.Previous:
			b.resolve(identify(v, state), now)
		}
	}
}

// reconcile makes the given alerts the only ones that fire.
func (b *board) reconcile(firing []schemas.Verdict, now time.Time) {
	wanted := map[identity]bool{}
	for i := range firing {
		id := identify(&firing[i], firing[i].State)
		if wanted[id] = true; !b.alerts[id].firing() {
			b.fire(id, &firing[i], now)
		}
	}
	for id := range b.alerts {
		if !wanted[id] {
			b.resolve(id, now)
		}
	}
}

func (b *board) fire(id identity, v *schemas.Verdict, now time.Time) {
	a := &alert{annotations: map[string]string{"summary": v.Summary, "reason": string(v.Reason)}, started: now}
	if v.Incident != nil {
		a.annotations["incident"] = v.Incident.ID
	}
	if len(v.Samples) > 0 {
		a.annotations["samples"] = string(schemas.Marshal(v.Samples))
	}
	if earlier := b.alerts[id]; earlier.firing() {
		a.started = earlier.started
	}
	b.alerts[id], b.unstored[id] = a, true
}

func (b *board) resolve(id identity, now time.Time) {
	if a := b.alerts[id]; a.firing() {
		if now.Before(a.started) { // Another instance's clock started it, and Alertmanager refuses an end before the start.
			now = a.started
		}
		b.alerts[id], b.unstored[id] = &alert{a.annotations, a.started, now}, true
	}
}

// forget drops the alerts that ended before the given time.
func (b *board) forget(before time.Time) {
	for id, a := range b.alerts {
		if !a.firing() && a.ended.Before(before) {
			delete(b.alerts, id)
			b.unstored[id] = true
		}
	}
}

// changes stores the alerts that changed, and returns them. A forgotten one is nil.
func (b *board) changes(store func(key string, value []byte)) map[identity]*alert {
	changed := map[identity]*alert{}
	for id := range b.unstored {
		var value []byte
		if changed[id] = b.alerts[id]; changed[id] != nil {
			value = wire.Append(nil, changed[id].code)
		}
		store(alertPrefix+string(id), value)
	}
	clear(b.unstored)
	return changed
}

// postable is an alert in Alertmanager's API, version 2.
type postable struct {
	Labels      json.RawMessage   `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	StartsAt    time.Time         `json:"startsAt"`
	EndsAt      time.Time         `json:"endsAt"`
}

func (a *alert) postable(id identity, expires time.Time) postable {
	p := postable{json.RawMessage(id), a.annotations, a.started.UTC(), a.ended.UTC()}
	if a.firing() {
		p.EndsAt = expires.UTC()
	}
	return p
}
