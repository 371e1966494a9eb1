// Package alert tells Alertmanager and webhooks of the verdicts that alert.
//
// Its state rides in the decider's transactions, so it is fenced and handed over with the verdicts. Each receiver has a
// goroutine of its own, which sees only what is committed, and for which the decider never waits.
package alert

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"pacstream/engine/lists"
	"pacstream/engine/wire"
	"pacstream/schemas"
	"pacstream/schemas/spec"
	"pacstream/stream/kafka"
	"pacstream/stream/store"
)

// Prefix starts the stored keys of this package.
const Prefix = "alerts/"

// Receivers are those of one rules file.
type Receivers struct {
	alertmanager        *spec.Alertmanager
	instances, webhooks []*Receiver
	settings            []spec.Webhook // of each webhook
	links               links
}

// links makes the addresses of rules' pages. Its zero value makes none.
type links struct{ dashboard *url.URL }

func newLinks(dashboard spec.Secret) links {
	if dashboard.Reveal() == "" {
		return links{}
	}
	address, _ := url.Parse(dashboard.Reveal()) // The rules file has checked it.
	// Pages link to each other relative to a folder, and a login is not for receivers to see.
	address.Path, address.User = strings.TrimSuffix(address.Path, "/")+"/", nil
	return links{address}
}

func (l links) to(rule string) string {
	if l.dashboard == nil {
		return ""
	}
	address, query := *l.dashboard, l.dashboard.Query()
	query.Set("rule", rule)
	address.RawQuery = query.Encode()
	return address.String()
}

// NewReceivers loads their certificates, and calls on none of them.
func NewReceivers(config spec.Alerts) (_ *Receivers, err error) {
	all := &Receivers{alertmanager: config.Alertmanager, settings: config.Webhooks, links: newLinks(config.DashboardURL)}
	if config.Alertmanager != nil {
		all.instances, err = newInstances(config.Alertmanager)
		if err != nil {
			return nil, err
		}
	}
	for _, webhook := range config.Webhooks {
		r, err := newReceiver("webhook/"+webhook.Name.Value, webhook.URL, webhook.Auth, webhook.TLS, webhook.Timeout, webhook.Concurrency)
		if err != nil {
			return nil, err
		}
		maps.Copy(r.header, webhook.Headers)
		all.webhooks = append(all.webhooks, r)
	}
	return all, nil
}

// All lists the receivers.
func (r *Receivers) All() []*Receiver { return slices.Concat(r.instances, r.webhooks) }

// Verdicts says where a monitor's verdicts are published.
type Verdicts struct {
	Client         store.Reader
	Monitor, Topic string
	Partitions     int
	JSON           func(value []byte) ([]byte, error)
}

// Dispatcher delivers alerts for as long as one decider lasts. Only the decider's goroutine may call it.
type Dispatcher struct {
	receivers *Receivers
	verdicts  Verdicts
	firing    func() []schemas.Verdict

	alertSet                      *alertSet
	alertmanagerArmed, reconciled bool
	staged                        map[identity]*alert
	tidied                        time.Time
	senders                       []*sender
	webhooks                      []*webhook
	unarmed                       []*webhook
	unstored                      map[string][]byte

	started map[*Receiver]bool
	running sync.WaitGroup
}

// NewDispatcher returns a dispatcher that has delivered nothing. Firing lists what alerts in the decider's memory.
func (r *Receivers) NewDispatcher(verdicts Verdicts, firing func() []schemas.Verdict) *Dispatcher {
	d := &Dispatcher{
		receivers: r, verdicts: verdicts, firing: firing, alertSet: newAlertSet(r.links),
		unstored: map[string][]byte{}, started: map[*Receiver]bool{},
	}
	d.senders = lists.Map(r.instances, func(instance *Receiver) *sender { return newSender(instance, r.alertmanager) })
	for i, receiver := range r.webhooks {
		w := newWebhook(receiver, verdicts, r.links)
		w.wantsCauses = r.settings[i].Causes
		d.webhooks = append(d.webhooks, w)
	}
	d.unarmed = slices.Clone(d.webhooks)
	return d
}

// Restore loads the keys that start with Prefix. Those of a receiver that has left the rules file are deleted, so
// that it is not sent the time between if it returns.
func (d *Dispatcher) Restore(values map[string][]byte) error {
	for key, value := range values {
		if value == nil || !strings.HasPrefix(key, Prefix) {
			continue
		}
		if err := d.restore(key, value); err != nil {
			return fmt.Errorf("state %q: %w", key, err)
		}
	}
	d.unarmed = slices.DeleteFunc(d.unarmed, func(w *webhook) bool { return w.offsets != nil })
	return nil
}

func (d *Dispatcher) restore(key string, value []byte) error {
	switch {
	case len(d.senders) > 0 && key == alertmanagerKey:
		d.alertmanagerArmed = true
		return nil
	case len(d.senders) > 0 && strings.HasPrefix(key, alertPrefix):
		return d.alertSet.restore(key, value)
	}
	for _, w := range d.webhooks {
		if ours, err := w.restore(key, value); ours {
			return err
		}
	}
	d.unstored[key] = nil
	return nil
}

// Armed reports whether no receiver is waiting for Arm.
func (d *Dispatcher) Armed() bool {
	return len(d.unarmed) == 0 && (d.alertmanagerArmed || len(d.senders) == 0)
}

// Arm starts the receivers that are new, with what fires now. Call it when the input's history has been weighed, and
// every verdict is committed.
func (d *Dispatcher) Arm(ctx context.Context) error {
	ends := make([]int64, d.verdicts.Partitions)
	for index := range ends {
		offsets, err := d.verdicts.Client.Offsets(ctx, kafka.Partition{Topic: d.verdicts.Topic, Index: index})
		if err != nil {
			return err
		}
		ends[index] = offsets.End
	}
	firing := d.firing()
	for _, w := range d.unarmed {
		w.arm(ends, firing)
	}
	d.unarmed = nil
	if len(d.senders) > 0 && !d.alertmanagerArmed {
		d.alertmanagerArmed, d.unstored[alertmanagerKey] = true, wire.Append(nil, func(*wire.Codec) {})
	}
	slog.InfoContext(ctx, "caught up with the input; alerts are armed", "firing", len(firing))
	return nil
}

// HasChanges reports whether Changes would store something, even with no new verdict.
func (d *Dispatcher) HasChanges() bool {
	return len(d.unstored) > 0 || slices.ContainsFunc(d.webhooks, (*webhook).hasChanges)
}

// Changes takes the outputs that are about to be committed, and stores what must be committed with them.
func (d *Dispatcher) Changes(outputs []schemas.Published, now time.Time, store func(key string, value []byte)) {
	for key, value := range d.unstored {
		store(key, value)
	}
	clear(d.unstored)
	firing := sync.OnceValue(d.firing)
	explained := slices.ContainsFunc(outputs, isCause)
	for _, w := range d.webhooks {
		starts := !d.started[w.Receiver] && !slices.Contains(d.unarmed, w)
		if starts {
			w.expect(firing())
		}
		if w.wantsCauses && (starts || explained) {
			w.stageCauses(firing())
		}
		w.changes(store)
	}
	if !d.alertmanagerArmed {
		return
	}
	for _, output := range outputs {
		if v, ok := output.(schemas.Verdict); ok {
			d.alertSet.apply(&v, now)
		}
	}
	// The rules file may have other labels or alert_on than when the alerts were stored. A cause changes only an annotation,
	// which pages nobody.
	if !d.reconciled || explained {
		d.alertSet.reconcile(firing(), now)
	}
	d.tidy(now)
	d.staged = d.alertSet.changes(store)
	if !d.reconciled {
		d.staged, d.reconciled = d.alertSet.alerts, true
	}
}

// tidy forgets the resolutions that every instance has had, and those of alerts that have expired anyway.
func (d *Dispatcher) tidy(now time.Time) {
	if now.Sub(d.tidied) < time.Minute {
		return
	}
	d.tidied = now
	expired, inStep := now.Add(-d.receivers.alertmanager.ExpireAfter), now
	for _, s := range d.senders {
		if at := s.inStepAt(); at.Before(inStep) {
			inStep = at
		}
	}
	d.alertSet.forget(expired)
	d.alertSet.forget(inStep.Add(-resolvedFor))
}

// Committed lets the receivers have what Changes stored. Delivery goes on until the context ends.
func (d *Dispatcher) Committed(ctx context.Context) {
	start := func(r *Receiver, run func(context.Context)) {
		if !d.started[r] {
			d.started[r] = true
			d.running.Go(func() { run(ctx) })
		}
	}
	for _, s := range d.senders {
		if len(d.staged) > 0 {
			s.update(d.staged)
		}
		start(s.Receiver, s.run)
	}
	d.staged = nil
	for _, w := range d.webhooks {
		if !slices.Contains(d.unarmed, w) {
			w.releaseCauses()
			start(w.Receiver, w.run)
		}
	}
}

// Close waits for delivery to stop, once the context has ended.
func (d *Dispatcher) Close() {
	d.running.Wait()
	for _, r := range d.receivers.All() {
		r.client.CloseIdleConnections()
		r.Failing.Store(false)
		r.Backlog.Store(0)
	}
}
