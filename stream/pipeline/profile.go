package pipeline

import (
	"context"

	"pacstream/operators/monitor"
	"pacstream/operators/profile"
)

// Finite is an input that can be gone through more than once, with the same result.
type Finite interface {
	// Decide runs the monitor over the input, and returns the decider that has weighed it all.
	Decide(context.Context, *monitor.Monitor) (*monitor.Decider, error)
}

// Profile makes a pass over the input, read as the monitor would read it, and describes its fields.
func Profile(ctx context.Context, input Finite, m *monitor.Monitor) (*profile.Tally, error) {
	var sample profile.Sample
	if _, err := input.Decide(ctx, monitor.Only(m, &sample)); err != nil {
		return nil, err
	}
	return sample.Profile(), nil
}
