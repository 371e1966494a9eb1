package jsonrec

import (
	"maps"
	"slices"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// order is the turns in which a sweep goes through the objects of one place. A record that lacks a key sits its turn
// out, so one pass serves all records that spell their keys in the same sequence. Other sequences take further passes.
type order struct {
	firsts, others []*turn
	byLead         map[string]*turn
	longest        int // the most members that one object had
	sweeps         int // since the last review
}

// maxUnreadMembers bounds the order of an object in which nothing is read. One with more is likely a map.
const maxUnreadMembers = 64

// turnsPerMember bounds an order, by how many turns are cheaper to sit out than a member is to read alone.
const turnsPerMember = 16

// sweepsPerReview is how long an order is watched before it loses any turns.
const sweepsPerReview = 8

// review follows each sweep. If nearly all turns have lately been sat out it drops those, or one object with thousands of
// keys would slow all that come after it.
func (o *order) review() {
	o.sweeps++
	if o.sweeps < sweepsPerReview {
		return
	}
	taken := 0
	for _, t := range o.byLead {
		taken += column.OneIf(t.taken)
	}
	if len(o.byLead) > turnsPerMember*(taken+1) {
		idle := func(t *turn) bool { return !t.taken }
		o.firsts, o.others, o.longest = slices.DeleteFunc(o.firsts, idle), slices.DeleteFunc(o.others, idle), min(o.longest, taken)
		maps.DeleteFunc(o.byLead, func(_ string, t *turn) bool { return idle(t) })
	}
	o.sweeps = 0
	for _, t := range o.byLead {
		t.taken = false
	}
}

// learnFrom fits a place's order to the first few selected objects.
func (r *Reader) learnFrom(p *place, run *route.Run, some *column.Selection, starts *[route.RunRecords]uint32, few int) {
	for i := range some.All() {
		data := run.Data[:run.End[i]]
		if at(data, int(starts[i])) != '{' || run.Left.Get(int(i)) {
			continue
		}
		r.learnOrder(p, data, int(starts[i]))
		few--
		if few == 0 {
			return
		}
	}
}

// learnOrder adds and moves turns, so that one pass reads the object at data[i]. Objects that no short order fits make it
// start afresh.
func (r *Reader) learnOrder(p *place, data []byte, i int) {
	o := &p.order
	if o.byLead == nil || len(o.byLead) > turnsPerMember*(o.longest+1) {
		*o = order{byLead: map[string]*turn{}}
	}
	most := maxKeys
	if p.members == nil {
		most = maxUnreadMembers
	}
	for done, members := 0, 0; i >= 0 && members < most; members++ {
		quoted, next := scanKey(data, i, members == 0)
		if quoted == nil || next-i > maxLead {
			return
		}
		t, known := o.byLead[string(data[i:next])]
		if !known {
			t = r.newTurn(p, quoted, members == 0)
			if t == nil {
				return
			}
			t.set(data[i:next])
			t.usual, o.byLead[string(t.text)] = kindOf(at(data, next)), t
		}
		switch {
		case members == 0 && !known:
			o.firsts = append(o.firsts, t)
		case members == 0:
		case !known:
			o.others, done = slices.Insert(o.others, done, t), done+1
		default:
			done = o.follow(done, t)
		}
		o.longest, i = max(o.longest, members+1), skip(data, next, 1)
	}
}

// follow puts a turn behind so many others, unless it is there, and returns how many are done once it is.
func (o *order) follow(done int, t *turn) int {
	if ahead := slices.Index(o.others[done:], t); ahead >= 0 {
		return done + ahead + 1
	}
	early := slices.Index(o.others, t)
	copy(o.others[early:], o.others[early+1:done])
	o.others[done-1] = t
	return done
}

// newTurn returns nil for a key whose object must be read alone.
func (r *Reader) newTurn(p *place, quoted []byte, first bool) *turn {
	key := r.unquote(quoted)
	switch m := p.members[string(p.Key(key))]; {
	case string(key) == column.Unavailable, m != nil && m.flat != nil:
		return nil
	case first && p == r.root && r.connect != nil && isWrapperKey(quoted): // so no sweep takes a wrapper for a record
		return nil
	case m != nil:
		return &turn{place: m.place}
	}
	return &turn{}
}
