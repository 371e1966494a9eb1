package dashboard

import (
	"cmp"
	"net/http"
	"slices"

	"pacstream/schemas"
)

// Listed is one of the monitors that share a process.
type Listed struct {
	Name, Link string
	// Stalls are the ways in which its verdicts have stopped coming.
	Stalls []string
	// Status is nil if it cannot be read. Only its totals, Progress and Rules are read, which has each rule's worst group.
	Status *schemas.Status
}

type listedMonitor struct {
	Listed
	Stalled bool
	State   schemas.State
	States  []stateCount
	Worst   *schemas.Standing
}

// urgency is lowest for what is worst. A stall comes after a violation, and before all else.
func (m *listedMonitor) urgency() int {
	switch {
	case m.State == schemas.Violated || m.Worst != nil && m.Worst.Incident != nil:
		return 0
	case m.Stalled:
		return 1
	case m.Worst == nil:
		return 2 + len(schemas.WorstFirst)
	}
	return 2 + slices.Index(schemas.WorstFirst, m.State)
}

type listPage struct {
	frame
	Monitors []*listedMonitor
}

// ServeList answers with a page that lists the monitors, worst first.
func ServeList(w http.ResponseWriter, r *http.Request, monitors []Listed) {
	p, violated, stalled := listPage{frame: frame{Live: true}}, 0, false
	for _, listed := range monitors {
		m := &listedMonitor{Listed: listed, Stalled: len(listed.Stalls) > 0 || listed.Status == nil}
		if listed.Status != nil && len(listed.Status.Rules) > 0 {
			counts := map[schemas.State]int{}
			for _, rule := range listed.Status.Rules {
				counts[rule.State]++
			}
			m.Worst = new(slices.MinFunc(listed.Status.Rules, func(a, b schemas.Standing) int {
				return cmp.Or(trueFirst(a.Incident != nil, b.Incident != nil), worstStateFirst(a.State, b.State))
			}))
			m.State, m.States, violated = m.Worst.State, worstFirst(counts), violated+counts[schemas.Violated]
		}
		p.Monitors, stalled = append(p.Monitors, m), stalled || m.Stalled
	}
	slices.SortStableFunc(p.Monitors, func(a, b *listedMonitor) int { return cmp.Compare(a.urgency(), b.urgency()) })
	p.Title = title(stalled, violated)
	respond(w, r, http.StatusOK, "list", p)
}
