package validity

import "testing"

func TestASpareHasTheRoomThatWasAskedFor(t *testing.T) {
	var s spares[int64]
	for room := range 5000 {
		items := s.zeros(room)
		if len(items) != room || cap(items) > room+room/4 {
			t.Fatalf("%d of %d items, want %d", len(items), cap(items), room)
		}
		for i := range items {
			if items[i] != 0 {
				t.Fatalf("item %d of %d is %d", i, room, items[i])
			}
			items[i] = 1
		}
		s.give(items)
	}
}
