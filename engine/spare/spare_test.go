package spare

import "testing"

func TestASpareHasTheRoomThatWasAskedFor(t *testing.T) {
	var s Pool[int64]
	for room := range 5000 {
		items := s.Zeros(room)
		if len(items) != room || cap(items) > 2*room {
			t.Fatalf("%d of %d items, want %d", len(items), cap(items), room)
		}
		for i := range items {
			if items[i] != 0 {
				t.Fatalf("item %d of %d is %d", i, room, items[i])
			}
			items[i] = 1
		}
		s.Give(items)
	}
}
