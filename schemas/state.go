package schemas

// State is what a monitor says of a rule, or of one of its groups.
type State string

// The states.
const (
	Pending    State = "pending"
	Holds      State = "holds"
	Violated   State = "violated"
	CannotTell State = "cannot_tell"
	NoData     State = "no_data"
	Retired    State = "retired"
)
