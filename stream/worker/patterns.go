package worker

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	"pacstream/schemas/spec"
)

// InputTopics replaces each pattern in input.topics with what it matches now. It fails if that leaves no topic.
func InputTopics(ctx context.Context, list func(context.Context) ([]string, error), rules *spec.Rules) ([]string, error) {
	if !slices.ContainsFunc(rules.Input.Topics, spec.IsPattern) {
		return rules.Input.Topics, nil
	}
	existing, err := list(ctx)
	if err != nil {
		return nil, err
	}
	topics, unmatched := rules.MatchTopics(existing)
	if len(topics) == 0 {
		return nil, rules.Place("input.topics").Errorf("no topic that this login may describe matches %s; in a pattern, * is any text, "+
			"? is one character and a dot is only a dot", strings.Join(unmatched, " or "))
	}
	for _, pattern := range unmatched {
		slog.WarnContext(ctx, "a pattern in input.topics matches no topic", "pattern", pattern)
	}
	return topics, nil
}
