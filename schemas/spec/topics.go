package spec

import (
	"path"
	"slices"
	"strings"
)

// MatchTopics returns input.topics with each pattern replaced by the existing topics that it matches, and the patterns
// that match none. The existing topics are in order.
func (r *Rules) MatchTopics(existing []string) (topics, unmatched []string) {
	taken := map[string]bool{}
	for _, entry := range r.Input.Topics {
		matches := []string{entry}
		if IsPattern(entry) {
			matches = slices.DeleteFunc(slices.Clone(existing), func(topic string) bool {
				matched, _ := path.Match(entry, topic) // it has no bracket or backslash to be malformed by
				return !matched || strings.HasPrefix(topic, "_") && entry[0] != '_' || r.writes(topic) || belongsToAMonitor(topic, existing)
			})
		}
		if len(matches) == 0 {
			unmatched = append(unmatched, entry)
		}
		for _, topic := range matches {
			if !taken[topic] {
				topics, taken[topic] = append(topics, topic), true
			}
		}
	}
	return topics, unmatched
}

func (r *Rules) writes(topic string) bool {
	o := r.Output
	return slices.Contains([]string{r.Name + ".state", r.Name + ".positions", o.Verdicts, o.Stats, o.Events, o.Rejected}, topic) ||
		strings.HasPrefix(topic, r.Name+".tallies.") || slices.ContainsFunc(r.Rules, func(rule Rule) bool { return rule.Refuted == topic })
}

// belongsToAMonitor tells the topics of any monitor on the cluster by their default names. Two monitors that read each
// other's would make tallies of tallies without end.
func belongsToAMonitor(topic string, existing []string) bool {
	for _, suffix := range []string{".state.", ".positions.", ".tallies.", ".verdicts.", ".stats.", ".events.", ".rejected."} {
		name, rest, found := strings.Cut(topic+".", suffix)
		if _, isMonitor := slices.BinarySearch(existing, name+".positions"); found && isMonitor && (rest == "" || suffix == ".tallies.") {
			if _, hasState := slices.BinarySearch(existing, name+".state"); hasState {
				return true
			}
		}
	}
	return false
}

// IsPattern reports whether an entry of input.topics stands for every topic that it matches. No topic's name has * or ?.
func IsPattern(topic string) bool { return strings.ContainsAny(topic, "*?") }
