package profile

import (
	"slices"

	"pacstream/engine/wire"
)

const (
	// Each of a survey's two rounds takes at least this many records.
	roundRecords = 1000
	// A value or a field is frequent if it is in this share of the records, and in this many.
	frequentShare, frequentCount = 0.02, 5
)

// least is the fewest records that count as frequent. A tiny table, such as a truth table, needs fewer.
func least(records int64) int64 { return min(frequentCount, records/8+1) }

func (t *Tally) frequent(count int64) bool {
	return count >= least(t.Records) && float64(count) >= frequentShare*float64(t.Records)
}

// Plan tells counters which values and fields are frequent, and so may be named. The zero value names none.
type Plan struct{ frequent []uint64 }

func (p Plan) wants(hash uint64) bool {
	_, found := slices.BinarySearch(p.frequent, hash)
	return found
}

// Code writes or reads the plan.
func (p *Plan) Code(c *wire.Codec) { wire.Slice(c, &p.frequent, (*wire.Codec).Uint64) }

// Survey profiles a stream in two rounds: the first counts hashes, and the second learns what the frequent ones stand
// for. The zero value is at its start.
type Survey struct {
	Plan    Plan // for the counters; it changes once
	sum     Tally
	counted int64 // the records of the first round, once that is over
	naming  int64 // those of the second
}

// Add takes a tally, and returns the profile once it is complete. The tally must have been counted under the
// survey's present plan, which the embedding operator knows from its stamp.
func (s *Survey) Add(t *Tally) (profile *Tally, done bool) {
	if s.counted > 0 {
		s.naming += t.Records
	}
	s.sum.Merge(t)
	if s.counted == 0 && s.sum.Records >= roundRecords {
		s.counted = s.sum.Records
		for hash, f := range s.sum.fields {
			if s.sum.frequent(f.present) {
				s.Plan.frequent = append(s.Plan.frequent, hash)
			}
			for hash, v := range f.values {
				if s.sum.frequent(v.count) {
					s.Plan.frequent = append(s.Plan.frequent, hash)
				}
			}
		}
		slices.Sort(s.Plan.frequent)
	}
	if s.naming < roundRecords {
		return nil, false
	}
	return &s.sum, true
}

// Code writes or reads the survey.
func (s *Survey) Code(c *wire.Codec) {
	s.Plan.Code(c)
	s.sum.Code(c)
	c.Ints(&s.counted, &s.naming)
}
