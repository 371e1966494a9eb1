package confidence

import (
	"math"
	"slices"

	"pacstream/engine/wire"
)

// family is one detector for each tilt, all watching one side of one rate. A detector is a likelihood ratio that
// starts afresh, with that tick's weight, whenever it would do better so. The zero value is reset.
type family struct {
	running bool
	logs    [len(tilts)]float64
}

// noStart is the floor of a tick at which no detector may start.
var noStart = math.Inf(-1)

// step weighs the sample of a tick, whose weight is the floor. It returns a bit for each detector whose window now starts
// at this tick, and the highest detector if that passed the bar, or -1.
func (f *family) step(t *Threshold, side Side, s Sample, floor, bar float64) (restarted uint8, fired int) {
	lambda, psi := &t.lambda[side], &t.psi[side]
	if !f.running {
		f.running = true
		for i := range f.logs {
			f.logs[i] = math.Inf(-1)
		}
	}
	// No branch depends on a detector, since none could be predicted. Go selects without one only among integers.
	var passed bool
	for i := len(f.logs) - 1; i >= 0; i-- {
		start, restarts := math.Float64bits(f.logs[i]), uint8(0)
		if floorBits := math.Float64bits(floor); f.logs[i] < floor {
			start, restarts = floorBits, 1
		}
		restarted += restarted + restarts
		f.logs[i] = math.Float64frombits(start) + (float64(lambda[i]*s.K) - float64(s.N*psi[i]))
		if f.logs[i] > bar {
			passed = true
		}
	}
	if !passed {
		return restarted, -1
	}
	return restarted, f.fired(bar)
}

// fired returns the highest detector if that has passed the bar, or -1.
func (f *family) fired(bar float64) int {
	if best := slices.Max(f.logs[:]); best > bar {
		return slices.Index(f.logs[:], best)
	}
	return -1
}

// join offers each detector a window that ends now, and returns a bit for each one that does better with it.
func (f *family) join(t *Threshold, side Side, window Sample, weight float64) (restarted uint8) {
	for i := range f.logs {
		if score := weight + t.logRatio(side, i, window); score > f.logs[i] {
			f.logs[i], restarted = score, restarted|1<<i
		}
	}
	return restarted
}

func (f *family) code(c *wire.Codec) {
	c.Bool(&f.running)
	if !f.running {
		return
	}
	for i := range f.logs {
		c.Float(&f.logs[i])
		c.Require(!math.IsNaN(f.logs[i]))
	}
}

// Alarm follows one rate for ever. It rises when the rate is certifiably above a threshold, and falls when it is
// certifiably below again. The zero value is ready, and down.
type Alarm struct {
	Raised bool
	ticks  int64
	change family
}

// Observe weighs one tick at one-sided level α, and reports whether the alarm rose or fell.
func (a *Alarm) Observe(t *Threshold, s Sample, alpha float64) bool {
	return a.ObserveIf(true, t, s, alpha)
}

// ObserveIf is Observe, but while the alarm may not change it only gathers evidence.
func (a *Alarm) ObserveIf(mayChange bool, t *Threshold, s Sample, alpha float64) bool {
	side := Above
	if a.Raised {
		side = Below
	}
	_, fired := a.change.step(t, side, s, logWeight(a.ticks), Bar(alpha))
	a.ticks++
	if fired < 0 || !mayChange {
		return false
	}
	a.Raised, a.change = !a.Raised, family{}
	return true
}

// Code writes or reads the alarm.
func (a *Alarm) Code(c *wire.Codec) {
	c.Bool(&a.Raised)
	c.Ints(&a.ticks)
	a.change.code(c)
}
