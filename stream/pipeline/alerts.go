package pipeline

import (
	"context"
	"time"

	"pacstream/schemas"
	"pacstream/stream/alert"
)

func (l *Live) newDispatcher(firing func() []schemas.Verdict) (*alert.Dispatcher, error) {
	codec, err := avroCodec(schemas.Verdict{})
	rules := l.monitor.Rules
	return l.receivers.NewDispatcher(alert.Verdicts{
		Client: l.client, Monitor: rules.Name, Topic: rules.Output.Verdicts, Partitions: l.publisher.topics[rules.Output.Verdicts].partitions,
		JSON: func(value []byte) ([]byte, error) { return toJSON(codec, value) },
	}, firing), err
}

// tendAlerts arms new receivers once the input's history is weighed and published, so that it pages nobody.
func (d *decision) tendAlerts(ctx context.Context) error {
	if !d.alerts.Armed() && d.caughtUp() && len(d.outputs) == 0 {
		if err := d.alerts.Arm(ctx); err != nil {
			return err
		}
	}
	d.unstored = d.unstored || d.alerts.HasChanges()
	return nil
}

// caughtUp reports whether each partition has been weighed up to an end that it reached since this decider began.
func (d *decision) caughtUp() bool {
	if d.historyEnds.IsZero() {
		var last time.Time
		for _, l := range d.lanes {
			if l.endAt.Before(d.began.Truncate(d.beat())) {
				return false
			}
			if l.endAt.After(last) {
				last = l.endAt
			}
		}
		d.historyEnds = last
	}
	return d.horizon.After(d.historyEnds)
}
