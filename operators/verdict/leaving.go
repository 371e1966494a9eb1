package verdict

import (
	"container/heap"
	"time"
)

// firstToLeave returns the group with the earliest leavesAt, or nil.
func (r *ruleState) firstToLeave() *group {
	if r.leaving == nil {
		r.leaving = make(leaving, 0, r.groups.len())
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

// leaving is a heap of groups. An entry's time may be out of date, but is never later than its group's.
type leaving []departure

type departure struct {
	at time.Duration
	*group
}

func (h leaving) Len() int      { return len(h) }
func (h leaving) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *leaving) Push(d any)   { *h = append(*h, d.(departure)) }

func (h leaving) Less(i, j int) bool { return h[i].before(h[j]) }

func (g *group) departure() departure { return departure{g.presence.leavesAt, g} }

func (d departure) before(other departure) bool {
	return d.at < other.at || d.at == other.at && d.number > other.number
}

func (h *leaving) Pop() any {
	last := len(*h) - 1
	(*h)[last], *h = departure{}, (*h)[:last]
	return nil
}
