package spare

// Bytes is for the buffers of messages on their way to or from Kafka, which one package takes and another gives back.
var Bytes Pool[byte]

// Shared is a buffer that the last of its users gives to Bytes. They must be of one goroutine. A nil one does nothing.
type Shared struct {
	buffer []byte
	users  int
}

// Share makes the caller the first user.
func Share(buffer []byte) *Shared { return &Shared{buffer, 1} }

// Use adds a user.
func (s *Shared) Use() {
	if s != nil {
		s.users++
	}
}

// Done takes one away.
func (s *Shared) Done() {
	if s == nil {
		return
	}
	s.users--
	if s.users == 0 {
		Bytes.Give(s.buffer)
	}
}
