package kafka

import (
	"cmp"
	"maps"
	"slices"
)

// offer is what a member tells the group about itself. As it holds partition counts, an added partition changes it,
// and a changed offer is what makes a coordinator start a new generation.
type offer struct {
	Version    int            `json:"version"`
	Rank       int64          `json:"rank"`
	Lead       string         `json:"lead"`
	Partitions map[string]int `json:"partitions"`
}

const offerVersion = 1

// assign gives each lead partition to the member of highest rank that asks for it, and each other partition to
// the member that has fewest so far among those that list its topic.
func assign(offers map[string]offer) map[string][]Partition {
	// Lowest rank first, so that a leader is the last to get an odd partition.
	members := slices.SortedFunc(maps.Keys(offers), func(a, b string) int {
		return cmp.Or(cmp.Compare(offers[a].Rank, offers[b].Rank), cmp.Compare(a, b))
	})
	leaders, takers, counts := map[string]string{}, map[string][]string{}, map[string]int{}
	for _, member := range members {
		if lead := offers[member].Lead; lead != "" {
			leaders[lead] = member
		}
		for topic, count := range offers[member].Partitions {
			takers[topic] = append(takers[topic], member)
			counts[topic] = max(counts[topic], count)
		}
	}
	// Topics with few takers go first, which leaves the others to even things out.
	topics := slices.SortedFunc(maps.Keys(takers), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(takers[a]), len(takers[b])), cmp.Compare(a, b))
	})
	shares := map[string][]Partition{}
	for _, topic := range topics {
		for index := range counts[topic] {
			member := slices.MinFunc(takers[topic], func(a, b string) int { return cmp.Compare(len(shares[a]), len(shares[b])) })
			shares[member] = append(shares[member], Partition{topic, index})
		}
	}
	for topic, member := range leaders {
		shares[member] = append(shares[member], Partition{Topic: topic})
	}
	return shares
}
