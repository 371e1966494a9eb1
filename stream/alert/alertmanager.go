package alert

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"pacstream/schemas"
)

const alertsPerRequest = 256

func newInstances(config *schemas.Alertmanager) ([]*Receiver, error) {
	var instances []*Receiver
	for i, base := range config.URLs {
		const api = "/api/v2/alerts"
		address, _ := url.Parse(base.Reveal()) // The rules file has checked it.
		address.Path = strings.TrimSuffix(strings.TrimRight(address.Path, "/"), api) + api
		r, err := newReceiver("alertmanager/"+strconv.Itoa(i+1), schemas.NewSecret(address.String()), config.Auth, config.TLS, config.Timeout)
		if err != nil {
			return nil, err
		}
		instances = append(instances, r)
	}
	return instances, nil
}

// sender keeps one instance of Alertmanager in step with the committed board. An instance that was away gets the
// present, not what it missed.
type sender struct {
	*Receiver
	config *schemas.Alertmanager
	wake   chan struct{}

	mutex  sync.Mutex
	alerts map[identity]*alert
	unsent map[identity]bool
	inStep time.Time // when the instance last had every alert
}

func newSender(r *Receiver, config *schemas.Alertmanager) *sender {
	return &sender{Receiver: r, config: config, wake: make(chan struct{}, 1), alerts: map[identity]*alert{}, unsent: map[identity]bool{}}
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
			s.alerts[id], s.unsent[id] = a, true
		}
	}
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *sender) inStepAt() time.Time {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.inStep
}

func (s *sender) run(ctx context.Context) {
	resend := time.NewTicker(s.config.Resend)
	defer resend.Stop()
	// An instance that failed may have restarted, which empties it, so a retry sends everything.
	for all := true; retry(ctx, func() bool { sent := s.send(ctx, all); all = true; return sent }); {
		select {
		case <-s.wake:
			all = false
		case <-resend.C:
		case <-ctx.Done():
			return
		}
	}
}

// send posts all alerts, or those that changed. With none at all it still posts, so that a wrong address shows early.
func (s *sender) send(ctx context.Context, all bool) bool {
	now := time.Now()
	s.mutex.Lock()
	ids := maps.Keys(s.unsent)
	if all {
		ids = maps.Keys(s.alerts)
	}
	alerts := []postable{}
	for id := range ids {
		alerts = append(alerts, s.alerts[id].postable(id, now.Add(s.config.ExpireAfter)))
	}
	clear(s.unsent)
	s.mutex.Unlock()
	batches := slices.Collect(slices.Chunk(alerts, alertsPerRequest))
	if all && len(alerts) == 0 {
		batches = append(batches, alerts)
	}
	for _, batch := range batches {
		if _, taken := s.post(ctx, schemas.Marshal(batch), ""); !taken {
			return false
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.inStep = now
	return true
}
