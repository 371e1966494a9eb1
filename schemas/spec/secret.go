package spec

import "fmt"

const hidden = "[hidden]"

// Secret is a password that no formatting, logging or encoding gives away.
type Secret struct{ value *string }

// NewSecret wraps a password.
func NewSecret(value string) Secret { return Secret{&value} }

// Reveal returns the password, for the client that must send it.
func (s Secret) Reveal() string {
	if s.value == nil {
		return ""
	}
	return *s.value
}

// Format hides the password from every fmt verb.
func (Secret) Format(f fmt.State, _ rune) { _, _ = f.Write([]byte(hidden)) }

// MarshalText hides the password from encoders and structured logs.
func (Secret) MarshalText() ([]byte, error) { return []byte(hidden), nil }
