package spec

import "testing"

func TestTextKeepsItsPlacesThroughEdits(t *testing.T) {
	text := Text{Value: "é $x b $y\nc", File: "f", Marks: []Mark{{0, 3, 10}, {6, 4, 5}}}
	edited := text.Replace([]Edit{{From: 3, To: 5, With: "long"}, {From: 8, To: 10}})
	if edited.Value != "é long b \nc" {
		t.Fatalf("got %q", edited.Value)
	}
	for offset, want := range map[int]string{-1: "f:3:10", 3: "f:3:12", 8: "f:4:5", 10: "f:4:9", 11: "f:5:1", 99: "f:5:2"} {
		if got := edited.Locate(offset); got != want {
			t.Errorf("offset %d is at %s, want %s", offset, got, want)
		}
	}
}
