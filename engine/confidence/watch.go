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

// upward lists the families that look for a rate above the threshold.
var upward = [...]int{refutedAbove, unprovedAbove}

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
	// The pointers come first, since the collector scans no further.
	starts []start[M]
	// Recent holds the starts that are too young for the upward detectors, after the last that was old enough.
	Recent Trail[M]

	Finding      Finding                     // that of the latest certificate, until it lapses
	startOf      [families][len(tilts)]uint8 // indexes starts, which many detectors share
	ticks        int64
	lease, spent float64
	families     [families]family
	// joinFrom is, for each of the upward families, the first tick whose start it has yet to be offered.
	joinFrom [len(upward)]int64
}

// Certificate is a finding about the window from a mark to the present.
type Certificate[M any] struct {
	From  M
	Alpha float64 // the level at which bounds on this window may be stated
}

// Observe weighs the tick between two marks. It updates Finding, and reports whether that was newly certified.
func (w *Watch[M]) Observe(t Test, level Level, before, after M) (Certificate[M], bool) {
	return w.ObserveOver(Period{}, t, level, before, after)
}

// ObserveOver is Observe, but finds a rate too high only in windows of at least p.Over, or in all of a shorter history.
// Those windows reach back past certificates of Holds. Reading fewer windows adds no claim, so the guarantee stands.
func (w *Watch[M]) ObserveOver(p Period, t Test, level Level, before, after M) (Certificate[M], bool) {
	tick, weight, here := after.Since(before), logWeight(w.ticks), start[M]{w.ticks, before}
	floors := [families]float64{weight, weight, weight, weight}
	for i, f := range upward {
		switch {
		case !w.families[f].running:
			w.joinFrom[i] = w.ticks + 1
		case p.To-p.From < p.Over:
			floors[f] = noStart
		}
	}
	var restarted [families]uint8
	var fired [families]int
	step := func(f int, threshold *Threshold, side Side, s Sample) {
		restarted[f], fired[f] = w.families[f].step(threshold, side, s, floors[f], level.bar)
	}
	step(refutedAbove, t.Refuted, Above, tick.Refuted)
	step(unprovedBelow, t.Unproved, Below, tick.Unproved)
	step(unprovedAbove, t.Unproved, Above, tick.Unproved)
	step(refutedBelow, t.Refuted, Below, tick.Refuted)
	w.restart(restarted, here)
	if w.joinOldEnough(p, t, after) {
		for _, f := range upward {
			fired[f] = w.families[f].fired(level.bar)
		}
	}
	w.Recent.trim(p)
	w.Recent.add(here, p)
	w.ticks++
	if p.To-p.From >= p.Over {
		w.joinFrom = [...]int64{w.ticks, w.ticks}
	}

	for f, detector := range fired {
		if detector < 0 {
			continue
		}
		from := w.starts[w.startOf[f][detector]]
		window, alpha := after.Since(from.mark), level.Alpha*Weight(from.tick)
		finding := conclude(t, f, window, alpha)
		// A downward detector's window may be short, so the latest Over must agree that too much is unproved.
		if recent, _ := w.Recent.Start(); f == refutedBelow && p.Over > 0 && !t.Unproved.Shows(Above, after.Since(recent).Unproved, alpha) {
			finding = Undecided
		}
		if finding != Undecided {
			w.certify(finding, window, p.Over > 0)
			return Certificate[M]{from.mark, alpha}, true
		}
		w.families[f] = family{}
		if f == unprovedAbove && w.Finding == Holds || f == refutedBelow && w.Finding == Violated {
			w.Finding = Undecided
		}
	}
	w.spent += tick.Records()
	if w.spent >= w.lease {
		w.Finding = Undecided
	}
	return Certificate[M]{}, false
}

// joinOldEnough offers the upward detectors each start that has come of age, and reports whether any took one.
func (w *Watch[M]) joinOldEnough(p Period, t Test, now M) (joined bool) {
	for i := range w.Recent.starts {
		s := &w.Recent.starts[i]
		if p.To-s.at < p.Over {
			break
		}
		if s.tick < min(w.joinFrom[0], w.joinFrom[1]) {
			continue
		}
		window, weight := now.Since(s.mark), logWeight(s.tick)
		var restarted [families]uint8
		if s.tick >= w.joinFrom[0] {
			restarted[refutedAbove], w.joinFrom[0] = w.families[refutedAbove].join(t.Refuted, Above, window.Refuted, weight), s.tick+1
		}
		if s.tick >= w.joinFrom[1] {
			restarted[unprovedAbove], w.joinFrom[1] = w.families[unprovedAbove].join(t.Unproved, Above, window.Unproved, weight), s.tick+1
		}
		w.restart(restarted, s.start)
		joined = joined || restarted != [families]uint8{}
	}
	return joined
}

// certify resets the detectors. With long windows it spares the upward ones that the finding says nothing for, since
// they would otherwise start again from a history of no length.
func (w *Watch[M]) certify(finding Finding, window Evidence, long bool) {
	w.Finding, w.lease, w.spent = finding, Lease(window.Records(), w.lease), 0
	for f := range w.families {
		spared := f == refutedAbove && finding != Violated || f == unprovedAbove && finding == Holds
		if !long || !spared {
			w.families[f] = family{}
		}
	}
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
	w.starts = w.starts[:bits.Len64(needed)]
	if slot == len(w.starts) {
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

// Ticks is the number of ticks that have been weighed.
func (w *Watch[M]) Ticks() int64 { return w.ticks }

// Restart drops the evidence gathered so far, so that the test may change. The finding stands for its lease.
func (w *Watch[M]) Restart() { w.families = [families]family{} }

// Reset drops the finding and the evidence gathered so far. The error budget already spent stays spent.
func (w *Watch[M]) Reset() { *w = Watch[M]{ticks: w.ticks, Recent: w.Recent} }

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
	if c.Since(wire.Guarded) {
		w.Recent.Code(c, mark)
		wire.Row(c, w.joinFrom[:])
	}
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
