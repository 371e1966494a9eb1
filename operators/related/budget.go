package related

import (
	"slices"
	"time"
)

func (s *Joiner) memberSizes() []int64 {
	sizes := make([]int64, len(s.members))
	for i, m := range s.members {
		if !s.isStatic(i) {
			sizes[i] = m.size()
		}
	}
	return sizes
}

// Size is about the bytes that the joiner holds.
func (s *Joiner) Size() int64 {
	const perRun = 160
	size := s.waiting.bytes + perRun*int64(len(s.waiting.heap)) + s.pending.bytes
	for _, own := range s.memberSizes() {
		size += own
	}
	return size
}

// Shrink gives up the oldest of whatever takes most memory. The records that would have needed it are incomplete.
// The size must not be zero.
func (s *Joiner) Shrink() {
	sizes := s.memberSizes()
	largest := slices.Max(sizes)
	switch {
	case largest > max(s.waiting.bytes, s.pending.bytes):
		s.members[slices.Index(sizes, largest)].evict()
	case s.pending.bytes > s.waiting.bytes:
		for first := s.pending.first; s.pending.first == first; {
			s.judgeOldest(early)
		}
	default:
		for shed := s.waiting.bytes - blockBytes; len(s.waiting.heap) > 0 && s.waiting.bytes > shed; s.waiting.next() {
			s.shed(s.waiting.heap[0].run)
		}
	}
}

// shed gives up a row before its time has come.
func (s *Joiner) shed(r *run) {
	own := parseBody(r.body(), s.parts)
	for i := range s.parts {
		switch p := &s.parts[i]; {
		case p.flags&isMember == 0:
		case r.time > s.history.latest+time.Hour.Microseconds() && s.history.latest > Earliest: // A wild time must not spoil all windows up to it.
			var gaps Gaps
			gaps.miss(i, 1)
			s.Miss(&gaps)
		default:
			s.members[i].evicted = max(s.members[i].evicted, r.time)
		}
	}
	if r.judged {
		s.judge(&r.row, s.parts, own, unplaced)
	}
}
