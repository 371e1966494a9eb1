package rulesfile

import (
	"time"

	"pacstream/schemas/spec"
)

// settlePeriods makes a rule with per an invariant, unless it gives a validity.
func settlePeriods(n *node, rule *spec.Rule) error {
	given := func(key string) bool { return n.get(key) != nil && !n.get(key).isNull() }
	for _, key := range []string{"show", "refuted", "whole_record", "segments", "proof"} {
		if given(key) {
			return n.get(key).Errorf("%s is about single records, and a rule with per judges periods", key)
		}
	}
	if rule.Per%time.Millisecond != 0 {
		return n.get("per").Errorf("per is a whole number of milliseconds")
	}
	if !given("validity") {
		rule.Validity = 1
	}
	rule.Expect.OfPeriod = true
	return nil
}
