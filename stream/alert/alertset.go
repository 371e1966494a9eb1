package alert

import (
	"encoding/json"
	"maps"
	"strings"
	"time"

	"pacstream/engine/wire"
	"pacstream/schemas"
)

const (
	alertmanagerKey = Prefix + "alertmanager"
	alertPrefix     = alertmanagerKey + "/"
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
	link           string    // not stored, since it follows the rules file
}

func (a *alert) code(c *wire.Codec) {
	wire.Map(c, &a.annotations, wire.Text)
	c.Time(&a.started)
	c.Time(&a.ended)
}

func (a *alert) firing() bool { return a != nil && a.ended.IsZero() }

// alertSet holds the alerts that fire, and those that ended lately. It is stored, so that an alert is resolved even if
// the monitor stops before it has said so, or comes back with other labels. Only the decider's goroutine uses it.
type alertSet struct {
	alerts   map[identity]*alert // never changed in place, since senders share them
	unstored map[identity]bool
	links    links
}

func newAlertSet(l links) *alertSet {
	return &alertSet{alerts: map[identity]*alert{}, unstored: map[identity]bool{}, links: l}
}

func (s *alertSet) restore(key string, value []byte) error {
	a := &alert{}
	s.alerts[identity(strings.TrimPrefix(key, alertPrefix))] = a
	return wire.Read(value, a.code)
}

// apply starts and ends the alerts of one verdict. The alert for violated follows the incident, not the state.
func (s *alertSet) apply(v *schemas.Verdict, now time.Time) {
	for _, state := range alertable {
		switch {
		case state == v.State && v.Alert:
			s.fire(identify(v, state), v, now)
		case state == schemas.Violated && v.Incident != nil && !v.Incident.Open,
			state != schemas.Violated && state == v.Previous:
			s.resolve(identify(v, state), now)
		}
	}
}

// reconcile makes the given alerts the only ones that fire, and gives them what the rules file now says of their rules.
func (s *alertSet) reconcile(firing []schemas.Verdict, now time.Time) {
	wanted := map[identity]bool{}
	for i := range firing {
		v := &firing[i]
		id := identify(v, v.State)
		wanted[id] = true
		earlier := s.alerts[id]
		if !earlier.firing() {
			s.fire(id, v, now)
			continue
		}
		a := &alert{annotations: maps.Clone(earlier.annotations), started: earlier.started, link: s.links.to(v.Rule)}
		annotateRule(a.annotations, v)
		s.alerts[id] = a
		if !maps.Equal(a.annotations, earlier.annotations) {
			s.unstored[id] = true
		}
	}
	for id := range s.alerts {
		if !wanted[id] {
			s.resolve(id, now)
		}
	}
}

func (s *alertSet) fire(id identity, v *schemas.Verdict, now time.Time) {
	a := &alert{annotations: map[string]string{"summary": v.Summary, "reason": string(v.Reason)}, started: now, link: s.links.to(v.Rule)}
	annotateRule(a.annotations, v)
	if len(v.Samples) > 0 {
		a.annotations["samples"] = schemas.Visible(string(schemas.Marshal(v.Samples)))
	}
	if earlier := s.alerts[id]; earlier.firing() {
		a.started = earlier.started
	}
	s.alerts[id], s.unstored[id] = a, true
}

// annotateRule sets the annotations that do not depend on which verdict of an incident fired the alert.
func annotateRule(annotations map[string]string, v *schemas.Verdict) {
	annotations["description"], annotations["owner"], annotations["runbook"] = v.Description, v.Owner, v.Runbook
	if v.Incident != nil {
		annotations["incident"], annotations["cause"] = v.Incident.ID, ""
		if v.Incident.Cause != nil {
			annotations["cause"] = v.Incident.Cause.Summary
		}
		if !v.Incident.Since.IsZero() {
			annotations["since"] = v.Incident.Since.UTC().Format(time.RFC3339)
		}
	}
	maps.DeleteFunc(annotations, func(_, text string) bool { return text == "" })
}

func (s *alertSet) resolve(id identity, now time.Time) {
	if a := s.alerts[id]; a.firing() {
		if now.Before(a.started) { // Another instance's clock started it, and Alertmanager refuses an end before the start.
			now = a.started
		}
		s.alerts[id], s.unstored[id] = &alert{a.annotations, a.started, now, a.link}, true
	}
}

// forget drops the alerts that ended before the given time.
func (s *alertSet) forget(before time.Time) {
	for id, a := range s.alerts {
		if !a.firing() && a.ended.Before(before) {
			delete(s.alerts, id)
			s.unstored[id] = true
		}
	}
}

// changes stores the alerts that changed, and returns them. A forgotten one is nil.
func (s *alertSet) changes(store func(key string, value []byte)) map[identity]*alert {
	changed := map[identity]*alert{}
	for id := range s.unstored {
		var value []byte
		changed[id] = s.alerts[id]
		if changed[id] != nil {
			value = wire.Append(nil, changed[id].code)
		}
		store(alertPrefix+string(id), value)
	}
	clear(s.unstored)
	return changed
}

// postable is an alert in Alertmanager's API, version 2.
type postable struct {
	Labels       json.RawMessage   `json:"labels"`
	Annotations  map[string]string `json:"annotations"`
	StartsAt     time.Time         `json:"startsAt"`
	EndsAt       time.Time         `json:"endsAt"`
	GeneratorURL string            `json:"generatorURL,omitempty"`
}

func (a *alert) postable(id identity, expires time.Time) postable {
	p := postable{json.RawMessage(id), a.annotations, a.started.UTC(), a.ended.UTC(), a.link}
	if a.firing() {
		p.EndsAt = expires.UTC()
	}
	return p
}
