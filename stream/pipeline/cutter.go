package pipeline

import (
	"cmp"
	"math"

	"pacstream/operators"
	"pacstream/operators/monitor"
)

// cutter divides a source into ticks. It is the one thing that must see a source's records in order, so workers
// decode in parallel, pass the cutter along like a baton, and then count in parallel.
type cutter struct {
	clock   clock
	timed   bool  // ticks end when the clock moves
	longest int64 // ticks end after this many messages
	epochs  bool  // plans may change at fixed points, so that no batch size changes a result
	// epochLimit, unless it is zero, stands for longestEpoch.
	epochLimit int64

	tick, inTick      int64
	consumed, records int64

	// A cutter that serves several partitions in turn keeps the clocks of the others here.
	resting map[operators.Source]clock
	source  operators.Source
}

func (c *cutter) turnTo(source operators.Source) {
	if c.resting != nil && source != c.source {
		c.resting[c.source] = c.clock
		c.source, c.clock, c.inTick = source, c.resting[source], 0
	}
}

const unlimited = math.MaxInt64

// Epochs double in length from firstEpoch messages to longestEpoch.
const firstEpoch, longestEpoch = 1 << 10, 1 << 16

// room is the number of messages up to the end of the epoch.
func (c *cutter) room() int64 {
	if !c.epochs {
		return unlimited
	}
	end := int64(firstEpoch)
	for end <= c.consumed && end < cmp.Or(c.epochLimit, longestEpoch) {
		end *= 2
	}
	return end - c.consumed%end
}

// stretch is consecutive messages of a batch: some rows, and the skipped messages among them.
type stretch struct {
	operators.Span
	skips []skip
}

func (s stretch) len() int64 { return int64(s.To - s.From + len(s.skips)) }

// split returns the first n messages, and the rest.
func (s stretch) split(n int64) (head, tail stretch) {
	n = min(n, s.len())
	skips := 0
	for skips < len(s.skips) && int64(s.skips[skips].Row-s.From+skips) < n {
		skips++
	}
	row := s.From + int(n) - skips
	return stretch{operators.Span{From: s.From, To: row}, s.skips[:skips]}, stretch{operators.Span{From: row, To: s.To}, s.skips[skips:]}
}

// before is the number of messages ahead of a row.
func (s stretch) before(row int) int64 {
	skips := 0
	for skips < len(s.skips) && s.skips[skips].Row <= row {
		skips++
	}
	return int64(row - s.From + skips)
}

// piece is the part of one tick that one stretch holds.
type piece struct {
	tick     int64
	slice    operators.Slice
	consumed int64
	tally    *monitor.Tally
	encoded  []byte // in place of the tally, once nothing can be added to it
}

// cut divides a stretch into pieces. Times holds the event time of each row of the batch, and is overwritten.
func (c *cutter) cut(s stretch, times []int64) (pieces []piece, parts []stretch) {
	slice, moves := c.clock.slice, c.timed && !c.clock.holds(times[s.From:s.To])
	if moves {
		c.clock.assign(times[s.From:s.To])
		if slice == noTime && s.From < s.To && c.inTick == 0 {
			slice = times[s.From]
		}
	}
	c.consumed, c.records = c.consumed+s.len(), c.records+int64(s.To-s.From)
	for s.len() > 0 {
		n := c.longest - c.inTick
		if moves {
			same := s.From
			for same < s.To && int64(same-s.From) < n && times[same] == slice {
				same++
			}
			n = min(n, s.before(same))
		}
		if n == 0 {
			if c.tick, c.inTick = c.tick+1, 0; moves && s.before(s.From) == 0 {
				slice = times[s.From]
			}
			continue
		}
		var head stretch
		head, s = s.split(n)
		c.inTick += head.len()
		pieces, parts = append(pieces, piece{tick: c.tick, slice: c.clock.bounds(slice), consumed: head.len()}), append(parts, head)
	}
	return pieces, parts
}
