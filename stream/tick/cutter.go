package tick

import (
	"cmp"
	"math"

	"pacstream/operators"
	"pacstream/operators/related"
	"pacstream/stream/decode"
)

// Cutter divides a source into ticks. It is the one thing that must see a source's records in order, so workers
// decode in parallel, pass the cutter from one to the next, and then count in parallel.
type Cutter struct {
	Clock   Clock
	Timed   bool  // ticks end when the clock moves
	Longest int64 // unless it is zero, ticks end after this many messages
	// Queued says that the ticks go to a Queue. That joins a slice which the clock has left by going back to the next, so
	// the cutter may as well, and spare disordered records many small ticks.
	Queued bool
	// Growth, unless it is zero, joins ticks until each holds one message for so many that came before it. Their number
	// then grows with the logarithm of the messages.
	Growth int64
	// Epochs are runs of messages, between which plans may change. They end at fixed points, so that no batch size
	// changes a result. EpochLimit, unless it is zero, stands for LongestEpoch.
	Epochs     bool
	EpochLimit int64
	// Resting, if set, holds a clock for each of several partitions that the cutter serves in turn.
	Resting map[operators.Source]Clock
	// Fronts has those of the partitions whose records can be late for a join.
	Fronts map[operators.Source]*related.Front

	source            operators.Source
	tick, inTick      int64
	consumed, records int64
	// With Growth, the fewest messages of the open tick, and the slice in which it began.
	shortest, firstSlice int64
}

// TurnTo says whose records come next.
func (c *Cutter) TurnTo(source operators.Source) {
	if c.Resting != nil && source != c.source {
		c.Resting[c.source] = c.Clock
		c.source, c.Clock, c.inTick = source, c.Resting[source], 0
	}
}

// Records is the number that have been cut.
func (c *Cutter) Records() int64 { return c.records }

const unlimited = math.MaxInt64

// Epochs double in length from FirstEpoch messages to LongestEpoch.
const (
	FirstEpoch   = 1 << 10
	LongestEpoch = 1 << 16
)

// Room is the number of messages up to the end of the epoch.
func (c *Cutter) Room() int64 {
	if !c.Epochs {
		return unlimited
	}
	end := int64(FirstEpoch)
	for end <= c.consumed && end < cmp.Or(c.EpochLimit, LongestEpoch) {
		end *= 2
	}
	return end - c.consumed%end
}

// Skip is a message that did not become a record.
type Skip struct {
	decode.Skip
	More int64 // the further messages that it stands for, if a whole batch was rejected
}

// Stretch is consecutive messages of a batch: some rows, and the skipped messages among them.
type Stretch struct {
	operators.Span
	Skips []Skip
}

// Len is the number of messages.
func (s Stretch) Len() int64 { return int64(s.To - s.From + len(s.Skips)) }

// Split returns the first n messages, and the rest.
func (s Stretch) Split(n int64) (head, tail Stretch) {
	n = min(n, s.Len())
	skips := 0
	for skips < len(s.Skips) && int64(s.Skips[skips].Row-s.From+skips) < n {
		skips++
	}
	row := s.From + int(n) - skips
	return Stretch{operators.Span{From: s.From, To: row}, s.Skips[:skips]}, Stretch{operators.Span{From: row, To: s.To}, s.Skips[skips:]}
}

// before is the number of messages ahead of a row.
func (s Stretch) before(row int) int64 {
	skips := 0
	for skips < len(s.Skips) && s.Skips[skips].Row <= row {
		skips++
	}
	return int64(row - s.From + skips)
}

// Part is what a stretch holds of one tick.
type Part struct {
	Stretch
	Tick  int64 // the number of ticks before it
	Slice operators.Slice
}

// Cut divides a stretch by tick. Times holds the event time of each row of the batch, and is overwritten.
func (c *Cutter) Cut(s Stretch, times []int64) (parts []Part) {
	slice, moves := c.Clock.slice, c.Timed && !c.Clock.holds(times[s.From:s.To])
	if moves {
		c.Clock.assign(times[s.From:s.To])
		if c.Queued {
			joinStrays(times[s.From:s.To])
		}
		if slice == NoTime && s.From < s.To && c.inTick == 0 {
			slice = times[s.From]
		}
	}
	c.consumed, c.records = c.consumed+s.Len(), c.records+int64(s.To-s.From)
	for s.Len() > 0 {
		n := max(cmp.Or(c.Longest, unlimited)-c.inTick, 0)
		if lacking := c.shortest - c.inTick; lacking > 0 {
			n = lacking
			if head, _ := s.Split(n); moves && head.From < head.To {
				slice = times[head.To-1]
			}
		} else if moves {
			same := s.From
			for same < s.To && int64(same-s.From) < n && times[same] == slice {
				same++
			}
			n = min(n, s.before(same))
		}
		if n == 0 {
			c.tick, c.inTick = c.tick+1, 0
			if moves && s.before(s.From) == 0 {
				slice = times[s.From]
			}
			if c.Growth > 0 {
				c.shortest, c.firstSlice = (c.consumed-s.Len())/c.Growth, slice
			}
			continue
		}
		var head Stretch
		head, s = s.Split(n)
		c.inTick += head.Len()
		bounds := c.Clock.bounds(slice)
		if c.shortest > 0 && c.firstSlice != NoTime && c.firstSlice < slice {
			bounds.From = c.Clock.bounds(c.firstSlice).From
		}
		parts = append(parts, Part{head, c.tick, bounds})
	}
	return parts
}

// joinStrays gives the records of a slice that an earlier one follows that slice.
func joinStrays(slices []int64) {
	for i := 1; i < len(slices); i++ {
		for stray, j := slices[i-1], i-1; stray > slices[i] && j >= 0 && slices[j] == stray; j-- {
			slices[j] = slices[i]
		}
	}
}
