package confidence

import (
	"encoding/binary"
	"math"
	"math/bits"

	"pacstream/engine/wire"
)

// Mark is a point in a stream, with the running totals up to it.
type Mark[M any] interface {
	Since(earlier M) Evidence
}

// Level is a one-sided error level α, with its bar worked out once.
type Level struct{ Alpha, bar float64 }

// NewLevel prepares a level.
func NewLevel(alpha float64) Level { return Level{alpha, Bar(alpha)} }

const (
	refutedAbove = iota
	unprovedBelow
	unprovedAbove
	refutedBelow
	families
)

// A certificate stands for leaseWindows times the records that it took, and no less than leaseKept of the last lease.
const leaseWindows, leaseKept = 8, 7. / 8

// Lease is the number of records for which a certificate stands, given those of its window and the last lease.
func Lease(window, last float64) float64 { return max(leaseWindows*window, leaseKept*last) }

type start[M any] struct {
	tick int64
	mark M
}

// Watch says what holds now, however long the stream has run. With probability at least 1 − 4α, every certificate
// that it ever issues is true of the mean failure probability over the window that it names.
// The zero value is ready.
type Watch[M Mark[M]] struct {
	Finding Finding // that of the latest certificate, until it lapses

	ticks        int64
	lease, spent float64
	families     [families]family
	startOf      [families][len(tilts)]uint8 // indexes starts, which many detectors share
	starts       []start[M]
}

// Certificate is a finding about the window from a mark to the present.
type Certificate[M any] struct {
	From  M
	Alpha float64 // the level at which bounds on this window may be stated
}

// Observe weighs the tick between two marks. It updates Finding, and reports whether that was newly certified.
func (w *Watch[M]) Observe(t Test, level Level, before, after M) (Certificate[M], bool) {
	tick := after.Since(before)
	var restarted [families]uint8
	var fired [families]int
	step := func(f int, threshold *Threshold, side Side, s Sample) {
		restarted[f], fired[f] = w.families[f].step(threshold, side, s, w.ticks, level.bar)
	}
	step(refutedAbove, t.Refuted, Above, tick.Refuted)
	step(unprovedBelow, t.Unproved, Below, tick.Unproved)
	step(unprovedAbove, t.Unproved, Above, tick.Unproved)
	step(refutedBelow, t.Refuted, Below, tick.Refuted)
	w.restart(restarted, start[M]{w.ticks, before})
	w.ticks++

	for f, detector := range fired {
		if detector < 0 {
			continue
		}
		from := w.starts[w.startOf[f][detector]]
		window, alpha := after.Since(from.mark), level.Alpha*Weight(from.tick)
		if finding := conclude(t, f, window, alpha); finding != Undecided {
			w.Finding, w.families = finding, [families]family{}
			w.lease, w.spent = Lease(window.Records(), w.lease), 0
			return Certificate[M]{from.mark, alpha}, true
		}
		w.families[f] = family{}
		if f == unprovedAbove && w.Finding == Holds || f == refutedBelow && w.Finding == Violated {
			w.Finding = Undecided
		}
	}
	if w.spent += tick.Records(); w.spent >= w.lease {
		w.Finding = Undecided
	}
	return Certificate[M]{}, false
}

// conclude says what follows from a family's firing. Half of "cannot tell" needs the other half on the same window.
func conclude(t Test, fired int, window Evidence, alpha float64) Finding {
	switch {
	case fired == refutedAbove:
		return Violated
	case fired == unprovedBelow:
		return Holds
	case fired == unprovedAbove && t.Refuted.Shows(Below, window.Refuted, alpha),
		fired == refutedBelow && t.Unproved.Shows(Above, window.Unproved, alpha):
		return CannotTell
	}
	return Undecided
}

// restart points the given detectors at a new start, which takes the first slot that no other detector needs.
func (w *Watch[M]) restart(restarted [families]uint8, from start[M]) {
	if restarted == [families]uint8{} {
		return
	}
	var needed uint64
	for f := range w.startOf {
		if restarted[f] == math.MaxUint8 {
			continue
		}
		for i, slot := range w.startOf[f] {
			needed |= uint64(^restarted[f]>>i&1) << (slot & 63)
		}
	}
	slot := bits.TrailingZeros64(^needed)
	if w.starts = w.starts[:bits.Len64(needed)]; slot == len(w.starts) {
		w.starts = append(w.starts, from)
	}
	w.starts[slot] = from
	const lowBits = 0x0101010101010101
	for f := range w.startOf {
		// A byte of ones for each detector that restarted.
		moved := ((uint64(restarted[f])*lowBits&0x8040201008040201 + 0x7f*lowBits) >> 7 & lowBits) * 0xff
		slots := w.startOf[f][:]
		binary.LittleEndian.PutUint64(slots, binary.LittleEndian.Uint64(slots)&^moved|uint64(slot)*lowBits&moved)
	}
}

// Restart drops the evidence gathered so far, so that the test may change. The finding stands for its lease.
func (w *Watch[M]) Restart() { w.families = [families]family{} }

// Reset drops the finding and the evidence gathered so far. The error budget already spent stays spent.
func (w *Watch[M]) Reset() { *w = Watch[M]{ticks: w.ticks} }

// Code writes or reads the watch, given the layout of a mark.
func (w *Watch[M]) Code(c *wire.Codec, mark func(*wire.Codec, *M)) {
	wire.Int(c, &w.Finding)
	c.Require(w.Finding <= CannotTell)
	c.Ints(&w.ticks)
	c.Float(&w.lease)
	c.Float(&w.spent)
	wire.Slice(c, &w.starts, func(c *wire.Codec, s *start[M]) {
		c.Ints(&s.tick)
		mark(c, &s.mark)
	})
	for f := range w.families {
		w.families[f].code(c)
		if !w.families[f].running {
			continue
		}
		for i := range w.startOf[f] {
			wire.Int(c, &w.startOf[f][i])
			c.Require(int(w.startOf[f][i]) < len(w.starts))
		}
	}
}
