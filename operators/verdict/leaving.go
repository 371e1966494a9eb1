package verdict

import (
	"container/heap"
	"time"

	"pacstream/engine/lists"
)

// firstToLeave returns the group with the earliest leavesAt, or nil.
func (r *ruleState) firstToLeave() *group {
	if r.leaving == nil {
		r.leaving = make(lists.Heap[departure], 0, r.groups.len())
		for g := range r.groups.all() {
			if g.key != OverflowKey {
				r.leaving = append(r.leaving, g.departure())
			}
		}
		heap.Init(&r.leaving)
	}
	for len(r.leaving) > 0 {
		switch first := &r.leaving[0]; {
		case first.dropped:
			heap.Pop(&r.leaving)
		case first.at != first.presence.leavesAt:
			first.at = first.presence.leavesAt
			heap.Fix(&r.leaving, 0)
		default:
			return first.group
		}
	}
	return nil
}

// departure is a group's entry in a heap. Its time may be out of date, but is never later than the group's.
type departure struct {
	at time.Duration
	*group
}

func (g *group) departure() departure { return departure{g.presence.leavesAt, g} }

func (d departure) Before(other departure) bool {
	return d.at < other.at || d.at == other.at && d.number > other.number
}
