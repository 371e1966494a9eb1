package spare

import "testing"

func TestASharedBufferIsKeptUntilItsLastUserIsDone(t *testing.T) {
	const size = 1 << 12
	buffer := append(Bytes.Take(size), 1)
	shared := Share(buffer)
	shared.Use()
	shared.Done()
	for range 100 {
		Bytes.Zeros(size)
	}
	if buffer[0] != 1 {
		t.Error("it was used again")
	}
}
