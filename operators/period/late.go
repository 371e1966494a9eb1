package period

import (
	"cmp"
	"slices"

	"pacstream/engine/lists"
	"pacstream/operators"
	"pacstream/operators/verdict"
)

// addLate adds records to a period that has been judged. Each period that reads it is judged again, and counts once
// more where that comes out worse. What was counted before stays, since its verdicts have been sent.
func (s *series) addLate(t *table, step *operators.Step) {
	s.late += t.records
	keys := slices.Sorted(slices.Values(t.keys))
	var periods []int64
	var before [][]findings
	for _, back := range s.offsets {
		if period := t.period + back; period < s.next && period-s.reach() >= s.start {
			periods, before = append(periods, period), append(before, s.findEach(period, keys))
		}
	}
	mayMatter := func(key verdict.Key) bool {
		at, _ := find(t, key)
		return s.version(t.row(&s.layout, at), s.versions-1).counts[possibleMembers] > 0
	}
	s.add(&s.layout, []*table{t})
	for i, period := range periods {
		var judged []*group
		var worse []findings
		forgotten := period-s.reach() < s.keptFrom
		for j, f := range s.findEach(period, keys) {
			switch {
			case forgotten && mayMatter(keys[j]):
				f = s.stated(period, unknown, "records came too late to be added; raise input.lateness if that is usual")
			case f[informed].worse(before[i][j][informed]) || f[bare].worse(before[i][j][bare]):
				f[informed].remark, f[bare].remark = "once its late records are added", "once its late records are added"
			default:
				continue
			}
			judged, worse = append(judged, cmp.Or(s.groups.byKey[keys[j]], &group{key: keys[j]})), append(worse, f)
		}
		if judged != nil {
			s.weigh(1, nil, judged, worse, step)
		}
	}
}

func (s *series) findEach(period int64, keys []verdict.Key) []findings {
	seen := s.look(period)
	return lists.Map(keys, func(key verdict.Key) findings { return s.findAll(period, seen, key) })
}

// prune keeps, beyond what `ago` needs, a day of periods for late records, or as many as have about so many rows.
func (s *series) prune() {
	const lateRows, fewestPeriods = 100_000, 2
	kept := max(min(day/s.length, lateRows/int64(max(len(s.groups.present), 1))), fewestPeriods)
	if s.begun {
		s.forgetBefore(s.next - s.reach() - kept)
	}
}

// shrink brings the history well within its limit. It lets go of what lies beyond the present first, then of the oldest
// judged periods, and then of the latest open ones.
func (s *series) shrink(present int64) {
	for limit := s.decider.mostRows; s.rows > limit-limit/10; {
		if first, last := s.tables[0], s.tables[len(s.tables)-1]; last.period <= present && first.period < s.next {
			s.forgetBefore(first.period + 1)
		} else {
			s.dropLast()
		}
	}
}
