package live

import (
	"context"
	"fmt"
	"slices"
	"time"

	"pacstream/operators/monitor"
	"pacstream/schemas/spec"
	"pacstream/stream/worker"
)

// matchEvery is how often a monitor with patterns lists the cluster's topics.
const matchEvery = 5 * time.Second

// matchTopics gives the setup a copy of the monitor whose input topics are those that its patterns match now.
func (s *setup) matchTopics(ctx context.Context, compiled *monitor.Monitor) (err error) {
	rules, background, matched := *compiled.Rules, *compiled.Background, *compiled
	rules.Input.Topics, err = worker.InputTopics(ctx, s.client.Topics, compiled.Rules)
	background.Rules, matched.Background = &rules, &background
	s.listed, s.monitor = compiled.Rules, &matched
	return err
}

// watchPatterns signals for as long as the patterns match other topics than the monitor reads.
func (m *Monitor) watchPatterns(ctx context.Context, outdated chan<- struct{}) {
	for slices.ContainsFunc(m.listed.Input.Topics, spec.IsPattern) && sleep(ctx, matchEvery) {
		existing, err := m.client.Topics(ctx)
		if err != nil { // Health reports a cluster that cannot be reached.
			continue
		}
		if topics, _ := m.listed.MatchTopics(existing); slices.Equal(topics, m.monitor.Rules.Input.Topics) {
			m.failures.Delete(patternsKey)
		} else {
			signal(outdated)
		}
	}
}

// patternsKey is no transactional id.
const patternsKey = "/patterns"

// failToMatch makes the monitor unhealthy, since topics that should be watched are not.
func (m *Monitor) failToMatch(err error) {
	m.failures.Store(patternsKey, fmt.Errorf("the topics that input.topics now matches cannot be read: %w", err))
}
