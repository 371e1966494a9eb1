package recycle

import "testing"

func TestABufferHasRoomForItsSizeAndLittleMore(t *testing.T) {
	for size := 1; size < 2*largest; size += 1 + size/50 {
		for _, size := range []int{size, max(size&^1023, 1), size&^1023 + 1} {
			buffer := Get(size)
			if len(buffer) > 0 || cap(buffer) < size || cap(buffer) > size+size/4 {
				t.Fatalf("for %d bytes: %d of %d", size, len(buffer), cap(buffer))
			}
			Put(append(buffer, 1))
			Put(make([]byte, size))
		}
	}
}

func TestASharedBufferIsKeptUntilItsLastUserIsDone(t *testing.T) {
	buffer := append(Get(smallest), 1)
	shared := Share(buffer)
	shared.Use()
	shared.Done()
	for range 100 {
		_ = append(Get(smallest), 2)
	}
	if buffer[0] != 1 {
		t.Error("it was used again")
	}
}
