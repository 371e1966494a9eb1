package related

import (
	"time"

	"pacstream/engine/wire"
	"pacstream/operators"
)

// Progress is what the reader of one partition, or of one file, says of the messages since it last spoke.
type Progress struct {
	Source, Origin int
	// The source's settings travel too, so that an edit of the rules file does not change what old rows come to.
	Lateness time.Duration
	Table    bool
	Times
	// From and To are offsets. Where one does not take up from the last, the messages between them were never seen.
	From, To int64
	// Lost says that records before these were lost, and Resumed that some were read, though perhaps not for this join.
	Lost, Resumed bool
	// Compacted says that a table may have lost rows that later ones replaced, before it was first read.
	Compacted bool

	// The rest is for a stream.
	Front int64 // of the partition, or Earliest if it has none to rely on
	// Idle says that the partition has been at its end, with no new record that could be placed in time, for its source's lateness.
	Idle       bool
	Looked     int64   // the wall time at which that was so
	Partitions []int64 // of each topic of the source
}

// Code writes or reads the progress, but for its source and origin.
func (p *Progress) Code(c *wire.Codec) {
	c.Ints(&p.First, &p.Earliest, &p.Latest, &p.From, &p.To, &p.Front, &p.Looked)
	for _, flag := range []*bool{&p.Lost, &p.Resumed, &p.Compacted, &p.Idle, &p.Table} {
		c.Bool(flag)
	}
	wire.Int(c, &p.Lateness)
	c.Counters(&p.Partitions)
}

// history knows which times the rows of a join cover, and how far each source has come.
type history struct {
	join    *Join
	sources []sourceHistory
	// The furthest front of any partition, and the last wall time at which one was not idle. Tables take no part, since
	// their times may be of another clock.
	latest, active int64
}

type sourceHistory struct {
	earliest, latest int64 // of its records
	began            int64 // the wall time of the first look at it
	until            int64 // where a finite input ends
	// Records up to these times may be missing: since reading began after them, and since they were lost.
	skipped, lost int64
	compactedAt   int64

	counts     []int64 // of partitions, by topic
	partitions map[int]*partitionHistory
}

type partitionHistory struct {
	next, seen int64 // offsets; the second is further while a table is read again
	vouched    int64 // no record before this time is still to come
	looked     int64
	// A gap stays open until the time of its end is known.
	skipping, losing bool
}

func newHistory(j *Join) history {
	h := history{join: j, latest: Earliest, active: Earliest}
	for range j.plan.Sources {
		h.sources = append(h.sources, sourceHistory{
			earliest: Latest, latest: Earliest, began: Latest, until: Latest, skipped: Earliest, lost: Earliest, compactedAt: Earliest, partitions: map[int]*partitionHistory{},
		})
	}
	return h
}

// since is the time from which no record is missing, but for lost ones.
func (s *sourceHistory) since() int64 { return max(min(s.earliest, s.began), s.skipped+1) }

func (h *history) note(p *Progress) {
	s := &h.sources[p.Source]
	at := s.partitions[p.Origin]
	if at == nil {
		at = &partitionHistory{vouched: Earliest, looked: Earliest}
		s.partitions[p.Origin] = at
	} else if p.From == p.To && !p.Lost && (p.To < at.next || p.Looked < at.looked) {
		return // It is from a former reader.
	}
	// A table is read again from its start for the sake of a new join.
	if rereads := p.Table && p.From == 0; p.Lost || p.From != at.next && !rereads {
		at.losing = at.losing || p.Lost || p.Resumed
		at.skipping = true
	}
	if p.Lost {
		at.seen = 0
	}
	at.next, at.seen, at.looked = p.To, max(at.seen, p.To), p.Looked
	s.earliest, s.latest, s.began = min(s.earliest, p.Earliest), max(s.latest, p.Latest), min(s.began, p.Looked)
	if p.Compacted && s.compactedAt == Earliest {
		s.compactedAt = p.Looked
	}
	for topic, count := range p.Partitions {
		if topic == len(s.counts) {
			s.counts = append(s.counts, 0)
		}
		s.counts[topic] = max(s.counts[topic], count)
	}
	if p.Source == Input || !p.Table {
		h.latest = max(h.latest, p.Front)
		if p.First != Latest && !p.Idle || h.active == Earliest && h.latest > Earliest {
			h.active = max(h.active, p.Looked)
		}
	}
	h.vouch(s, at, p)
}

// vouch lets an idle partition keep up with the others, and with the wall clock once they are idle too. It does so
// only up to the moment at which it was looked at, so a reader that stalls holds everything back.
func (h *history) vouch(s *sourceHistory, at *partitionHistory, p *Progress) {
	front, gapEnd, lateness := p.Front, p.First, p.Lateness.Microseconds()
	if p.Idle && h.latest > Earliest {
		front = max(front, h.latest+p.Looked-h.active)
		gapEnd = min(gapEnd, front)
	}
	if at.skipping && gapEnd != Latest {
		s.skipped = max(s.skipped, gapEnd+lateness)
		if at.losing {
			s.lost = max(s.lost, gapEnd+lateness)
		}
		at.skipping, at.losing = false, false
	}
	at.vouched = Earliest
	if front > Earliest && !at.skipping {
		at.vouched = front - lateness
	}
}

// watermark is the time before which no partition has a record still to come.
func (h *history) watermark(origins []Origins) int64 {
	watermark := Latest
	for i := range h.sources {
		s := &h.sources[i]
		if !h.join.Reads(i) || origins[i].Files {
			continue
		}
		if len(s.counts) == 0 {
			return Earliest
		}
		for topic, count := range s.counts {
			for partition := range int(count) {
				at := s.partitions[origins[i].Of(topic, partition)]
				if at == nil {
					return Earliest
				}
				watermark = min(watermark, at.vouched)
			}
		}
	}
	return watermark
}

// Silent lists the partitions of which there has been no word since a wall time. Counts has those of each source's topics.
func (s *Joiner) Silent(counts [][]int64, since int64) (silent []operators.Source) {
	for source, topics := range counts {
		for topic := 0; s.Reads(source) && topic < len(topics); topic++ {
			for partition := range int(topics[topic]) {
				origin := s.origins[source].Of(topic, partition)
				if at := s.history.sources[source].partitions[origin]; at == nil || at.looked < since {
					silent = append(silent, s.origins[source].source(origin))
				}
			}
		}
	}
	return silent
}

func (h *history) end() {
	for i := range h.sources {
		h.sources[i].until = h.sources[i].latest
	}
}
