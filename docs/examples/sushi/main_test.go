package main

import (
	"strings"
	"testing"
)

func TestReadRepeatsEachRankingAsAMatrix(t *testing.T) {
	task, err := read(strings.NewReader("10\n1,ebi\n2,2,1\n2,10,1,2,3,4,5,9,7,8,6\n"))
	if err != nil || len(task.Examples) != 2 {
		t.Fatalf("%d examples, %v", len(task.Examples), err)
	}
	for item, position := range []int{1, 3, 2, 0} {
		if !task.Examples[0].Target[4*item+position] {
			t.Errorf("kind %d is not at %d", predicted[item], position)
		}
	}
}
