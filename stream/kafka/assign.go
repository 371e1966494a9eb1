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
	// Held is the partitions of its sticky topic that it had in a generation. A version that does not know these fields
	// still assigns every partition once.
	Held       map[string][]int `json:"held,omitempty"`
	Generation int32            `json:"generation,omitempty"`
}

const offerVersion = 1

// assign gives each lead partition to the member of highest rank that asks for it, and each other partition to
// the member that has fewest so far among those that list its topic. Partitions that are held go first, and move
// only if their topic cannot be spread evenly otherwise.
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
	topics = slices.DeleteFunc(topics, func(topic string) bool {
		held := holdings(offers, takers[topic], topic, counts[topic])
		if len(held) > 0 {
			spreadHeld(shares, held, takers[topic], topic, counts[topic])
		}
		return len(held) > 0
	})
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

// holdings returns the partitions of a topic by the member that had each last.
func holdings(offers map[string]offer, members []string, topic string, count int) map[string][]int {
	held, claimed := map[string][]int{}, make([]bool, count)
	latestFirst := func(a, b string) int { return cmp.Compare(offers[b].Generation, offers[a].Generation) }
	for _, member := range slices.SortedStableFunc(slices.Values(members), latestFirst) {
		for _, index := range offers[member].Held[topic] {
			if uint(index) < uint(count) && !claimed[index] {
				held[member], claimed[index] = append(held[member], index), true
			}
		}
	}
	return held
}

// spreadHeld gives each member an even share of a topic. The odd partitions go to those who hold most.
func spreadHeld(shares map[string][]Partition, held map[string][]int, members []string, topic string, count int) {
	members = slices.SortedStableFunc(slices.Values(members), func(a, b string) int { return cmp.Compare(len(held[b]), len(held[a])) })
	owners := make([]string, count)
	var vacancies []string
	for i, member := range members {
		for n := range (count + len(members) - 1 - i) / len(members) {
			if n < len(held[member]) {
				owners[held[member][n]] = member
			} else {
				vacancies = append(vacancies, member)
			}
		}
	}
	for index, owner := range owners {
		if owner == "" {
			owner, vacancies = vacancies[0], vacancies[1:]
		}
		shares[owner] = append(shares[owner], Partition{topic, index})
	}
}
