package lists_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"pacstream/engine/lists"
)

func TestResultsKeepTheOrderOfTheItems(t *testing.T) {
	if got := lists.Map(lists.Indexes(3), strconv.Itoa); !slices.Equal(got, []string{"0", "1", "2"}) {
		t.Errorf("Map gives %q", got)
	}
	if got := lists.FlatMap([]string{"b a", "", "b"}, strings.Fields); !slices.Equal(got, []string{"b", "a", "b"}) {
		t.Errorf("FlatMap gives %q", got)
	}
	if got := lists.SortedSet([]int{2, 1, 2}); !slices.Equal(got, []int{1, 2}) {
		t.Errorf("SortedSet gives %v", got)
	}
	if got := lists.Sum([]string{"ab", "c"}, func(s string) int { return len(s) }); got != 3 {
		t.Errorf("Sum gives %d", got)
	}
}

func TestANewListOfNothingIsNil(t *testing.T) {
	tried, err := lists.TryMap([]string{}, strconv.Atoi)
	if lists.Map([]int{}, strconv.Itoa) != nil || lists.FlatMap([]string{""}, strings.Fields) != nil || lists.Indexes(0) != nil || tried != nil || err != nil {
		t.Error("a list of nothing is not nil")
	}
}

func TestTryMapStopsAtTheFirstError(t *testing.T) {
	if got, err := lists.TryMap([]string{"1", "x", "y"}, strconv.Atoi); got != nil || err == nil || !strings.Contains(err.Error(), `"x"`) {
		t.Errorf("TryMap gives %v, %v", got, err)
	}
}
