package live

import (
	"context"

	"pacstream/schemas"
	"pacstream/stream/alert"
	"pacstream/stream/output"
)

func (d *decider) newDispatcher() *alert.Dispatcher {
	rules := d.monitor.Rules
	return d.receivers.NewDispatcher(alert.Verdicts{
		Client: d.client, Monitor: rules.Name, Topic: rules.Output.Verdicts, Partitions: d.publisher.Partitions(rules.Output.Verdicts),
		JSON: output.JSONReader(schemas.Verdict{}),
	}, d.operators.Firing)
}

// tendAlerts arms new receivers once the input's history is weighed and published, so that it pages nobody.
func (d *decider) tendAlerts(ctx context.Context) error {
	if !d.alerts.Armed() && d.caughtUp() && len(d.outputs) == 0 {
		if err := d.alerts.Arm(ctx); err != nil {
			return err
		}
	}
	d.moved = d.moved || d.alerts.HasChanges()
	return nil
}

// caughtUp reports whether each partition has been weighed up to an end that it reached since this decider began.
func (d *decider) caughtUp() bool {
	if d.historyEnds.IsZero() {
		d.historyEnds = d.merger.EndsSince(d.began)
	}
	return !d.historyEnds.IsZero() && d.merger.Horizon().After(d.historyEnds)
}
