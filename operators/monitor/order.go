package monitor

import (
	"slices"

	"pacstream/operators"
	"pacstream/schemas"
)

// places numbers the entries of `rules` by name. All else that has verdicts comes after them.
func (m *Monitor) places() func(name string) int {
	after := map[string]int{}
	for i, rule := range m.Rules.Rules {
		after[rule.Name.Value] = len(m.Rules.Rules) - i
	}
	return func(name string) int { return -after[name] }
}

// putInFileOrder interleaves the entries of the operators that share `rules`.
func (m *Monitor) putInFileOrder(status *operators.Report) {
	place := m.places()
	slices.SortStableFunc(status.Rules, func(a, b schemas.Standing) int { return place(a.Name) - place(b.Name) })
	slices.SortStableFunc(status.Details, func(a, b operators.RuleDetails) int { return place(a.Rule.Name.Value) - place(b.Rule.Name.Value) })
	streamed, listed := status.Streamed, status.Rules
	if streamed == nil {
		return
	}
	status.Rules, status.Streamed = []schemas.Standing{}, func(yield func(schemas.Standing) bool) {
		rest := listed
		for entry := range streamed {
			for ; len(rest) > 0 && place(rest[0].Name) < place(entry.Name); rest = rest[1:] {
				if !yield(rest[0]) {
					return
				}
			}
			if !yield(entry) {
				return
			}
		}
		slices.Values(rest)(yield)
	}
}
