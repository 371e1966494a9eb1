package operators

import (
	"math/rand/v2"
	"slices"
	"testing"
)

type number int

func (n number) Compare(other number) int { return int(n - other) }

func TestLowestKeepsWhatSortingEverythingWould(t *testing.T) {
	const room = 20
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 200 {
		distinct := trial%2 == 0
		sum := Lowest[number]{Distinct: distinct}
		var all, got []number
		for range 1 + random.IntN(5) {
			part := Lowest[number]{Room: room, Distinct: distinct}
			for range random.IntN(100) {
				item := number(random.IntN(150))
				all = append(all, item)
				if part.Admits(uint64(item / 4)) {
					part.Add(Draw[number]{uint64(item / 4), item})
				}
			}
			sum.Merge(&part)
		}
		for _, draw := range sum.Draws() {
			got = append(got, draw.Item)
		}
		slices.Sort(all)
		if distinct {
			all = slices.Compact(all)
		}
		if want := all[:min(len(all), room)]; !slices.Equal(got, want) {
			t.Fatalf("kept %v, want %v", got, want)
		}
	}
}
