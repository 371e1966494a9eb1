package alert

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"pacstream/schemas"
	"pacstream/schemas/spec"
)

const alertsPerRequest = 256

func newInstances(config *spec.Alertmanager) ([]*Receiver, error) {
	var instances []*Receiver
	for i, base := range config.URLs {
		const api = "/api/v2/alerts"
		address, _ := url.Parse(base.Reveal()) // The rules file has checked it.
		address.Path = strings.TrimSuffix(strings.TrimRight(address.Path, "/"), api) + api
		r, err := newReceiver("alertmanager/"+strconv.Itoa(i+1), spec.NewSecret(address.String()), config.Auth, config.TLS, config.Timeout, 1)
		if err != nil {
			return nil, err
		}
		instances = append(instances, r)
	}
	return instances, nil
}

// sender keeps one instance of Alertmanager in step with the committed alerts. An instance that was away gets the
// present, not what it missed.
type sender struct {
	*Receiver
	config *spec.Alertmanager
	wake   chan struct{}

	mutex  sync.Mutex
	alerts map[identity]*alert
	unsent map[identity]*alert
	inStep time.Time // when the instance last had every alert
}

func newSender(r *Receiver, config *spec.Alertmanager) *sender {
	return &sender{Receiver: r, config: config, wake: make(chan struct{}, 1), alerts: map[identity]*alert{}, unsent: map[identity]*alert{}}
}

// update takes committed changes. It never waits for the network.
func (s *sender) update(changed map[identity]*alert) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for id, a := range changed {
		if a == nil {
			delete(s.alerts, id)
			delete(s.unsent, id)
		} else {
			s.alerts[id], s.unsent[id] = a, a
		}
	}
	s.Backlog.Store(int64(len(s.unsent)))
	signal(s.wake)
}

func (s *sender) inStepAt() time.Time {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.inStep
}

func (s *sender) run(ctx context.Context) {
	resend := time.NewTicker(s.config.Resend)
	defer resend.Stop()
	all := true
	attempt := func() error {
		err := s.send(ctx, all)
		all = true // An instance that failed may have restarted, which empties it.
		return err
	}
	for retry(ctx, attempt) == nil {
		select {
		case <-s.wake:
			all = false
		case <-resend.C:
		case <-ctx.Done():
			return
		}
	}
}

var errNotTaken = errors.New("the receiver did not take the alerts")

// send posts all alerts, or those that changed. With none at all it still posts, so that a wrong address shows early.
func (s *sender) send(ctx context.Context, all bool) error {
	now := time.Now()
	s.mutex.Lock()
	sending := maps.Clone(s.unsent)
	if all {
		sending = maps.Clone(s.alerts)
	}
	s.mutex.Unlock()
	alerts := []postable{}
	for id, a := range sending {
		alerts = append(alerts, a.postable(id, now.Add(s.config.ExpireAfter)))
	}
	batches := slices.Collect(slices.Chunk(alerts, alertsPerRequest))
	if all && len(alerts) == 0 {
		batches = append(batches, alerts)
	}
	for _, batch := range batches {
		if _, taken := s.post(ctx, schemas.Marshal(batch), ""); !taken {
			return errNotTaken
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	maps.DeleteFunc(s.unsent, func(id identity, a *alert) bool { return sending[id] == a })
	s.Backlog.Store(int64(len(s.unsent)))
	s.inStep = now
	return nil
}
