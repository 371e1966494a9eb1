package route

import "fmt"

// The limits on one record.
const (
	MaxRecord = 64 << 20 // bytes
	MaxDepth  = 500      // objects and arrays inside one another
)

// The kinds of rejection.
const (
	MalformedJSON     = "malformed JSON"
	MalformedAvro     = "malformed Avro"
	MalformedProtobuf = "malformed Protobuf"
	MalformedVector   = "malformed vector"
	MalformedRow      = "malformed row"
	NotAnObject       = "not an object"
	NotAChange        = "not a change event"
	UnknownSchema     = "unknown schema"
	WrongFormat       = "wrong format"
	TooLarge          = "too large"
	TooDeep           = "nested too deeply"
)

// Rejection says why one record cannot be read. It holds none of the record's values.
type Rejection struct{ Kind, Detail string }

// Reject returns a rejection of one of the kinds above.
func Reject(kind, format string, args ...any) *Rejection {
	return &Rejection{kind, fmt.Sprintf(format, args...)}
}

// RejectDepth refuses a record that passes MaxDepth.
func RejectDepth() *Rejection { return Reject(TooDeep, "the record has more than %d levels", MaxDepth) }
