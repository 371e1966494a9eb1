package period

import (
	"slices"
	"time"

	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/schemas/spec"
)

const (
	// These lie beyond any record's time, and leave room for arithmetic.
	startOfTime, endOfTime = -1 << 60, 1 << 60

	day  = int64(24 * time.Hour / time.Millisecond)
	year = 366 * day

	// A partition's event time is the median of so many records, which a few wild timestamps do not move.
	recentRecords = 15
	majority      = recentRecords/2 + 1
)

// clock works out the watermark of a stream: the event time before which no more records are waited for.
type clock struct {
	lateness int64
	patience int64 // the wall time after which a partition that is read to its end is idle
	// startsByWall says that before the first record, event time may be taken for wall time.
	startsByWall bool

	partitions map[operators.Source]*partition
	expected   int      // how many partitions there are
	horizon    int64    // the wall time before which all that arrived has been weighed
	origin     *arrival // stands in for the first record, until that comes
	// An idle partition holds the others back for patience, and any other for a day.
	lately, yesterday delay
}

// arrival is a record's event time, and the wall time at which it was counted.
type arrival struct{ time, counted int64 }

// runOn is the event time once it has run on at the wall clock's pace.
func (a arrival) runOn(horizon int64) int64 { return a.time + max(horizon-a.counted, 0) }

type partition struct {
	recent []arrival // oldest first
	heard  int64     // the wall time of its last message
	time   int64     // follows from those, and the horizon
	// wholeFrom is where its history starts, if it was not read from its first record. It is startOfTime otherwise.
	wholeFrom int64
	doubt     doubt
	unstored  bool
}

// doubt is records of unknown time. They lie between the partition's time when they came and that of its next record.
type doubt struct {
	records  int64
	from, to int64
	counted  int64 // of the first
	lost     bool
}

func newClock(rules *spec.Rules) *clock {
	lateness := rules.Input.AllowedLateness().Milliseconds()
	c := &clock{
		lateness: lateness, patience: max(lateness, 2*min(rules.Tick, time.Second).Milliseconds()),
		startsByWall: rules.Input.Time == nil || rules.Input.Start == spec.Latest, partitions: map[operators.Source]*partition{},
	}
	c.forgetWaits()
	return c
}

func (c *clock) forgetWaits() {
	c.lately, c.yesterday = delay{by: c.patience, value: startOfTime}, delay{by: max(day, c.patience), value: startOfTime}
}

func (c *clock) partition(source operators.Source) *partition {
	if c.partitions[source] == nil {
		c.partitions[source] = &partition{time: startOfTime, wholeFrom: startOfTime}
	}
	p := c.partitions[source]
	p.unstored = true
	return p
}

// hear takes a source's part of a tick, and returns any doubt whose end that shows.
func (c *clock) hear(source operators.Source, news *progress, counted int64) (closed doubt) {
	p := c.partition(source)
	before := p.time
	p.heard = counted
	if len(news.latest) > 0 {
		cut := len(p.recent) == 0 && news.firstOffset > p.doubt.records+news.unread || len(p.recent) < majority && p.wholeFrom > startOfTime
		var fresh []int64
		for _, s := range news.latest {
			p.recent, fresh = append(p.recent, arrival{s.time, counted}), append(fresh, s.time)
		}
		p.recent = lastFew(p.recent)
		c.settle(p)
		if cut { // Records that were out of order may lie before where reading began.
			p.wholeFrom = p.time + c.lateness
		}
		closed, p.doubt = p.doubt, doubt{}
		closed.to = max(p.time, p.notAfterNow(median(fresh), c.horizon))
	}
	p.addDoubt(news.unread, before, counted)
	return closed
}

func (p *partition) addDoubt(records, from, counted int64) {
	if p.doubt.records == 0 {
		p.doubt = doubt{from: from, counted: counted}
	}
	p.doubt.records = min(p.doubt.records+records, countless)
}

func median(times []int64) int64 {
	slices.Sort(times)
	return times[(len(times)-1)/2]
}

// notAfterNow keeps a live run from finishing a period before the wall clock does.
func (p *partition) notAfterNow(t, horizon int64) int64 {
	if p.heard == 0 {
		return t
	}
	return min(t, max(horizon, p.heard))
}

func (c *clock) idle(p *partition) bool { return c.horizon-p.heard >= c.patience }

// settle works out a partition's event time. Once it is idle, a last record that nothing has belied is believed.
func (c *clock) settle(p *partition) {
	if len(p.recent) == 0 {
		return
	}
	var buffer [recentRecords]int64
	times := buffer[:len(p.recent)]
	for i, a := range p.recent {
		times[i] = a.runOn(c.horizon)
	}
	p.time = median(times)
	if last := p.recent[len(p.recent)-1]; c.idle(p) && last.time <= last.counted+c.patience && last.runOn(c.horizon)-p.time < year {
		p.time = max(p.time, last.runOn(c.horizon))
	}
	p.time = p.notAfterNow(p.time, c.horizon)
}

// foremost is the event time of the partition that is furthest on, or startOfTime.
func (c *clock) foremost() int64 {
	if c.origin != nil {
		return c.origin.runOn(c.horizon)
	}
	foremost := int64(startOfTime)
	for _, p := range c.partitions {
		foremost = max(foremost, p.time)
	}
	return foremost
}

// wholeFrom is the time from which the history of every partition is whole.
func (c *clock) wholeFrom() int64 {
	from := int64(startOfTime)
	for _, p := range c.partitions {
		from = max(from, p.wholeFrom)
	}
	return from
}

func (c *clock) advance(horizon int64) {
	c.horizon = max(c.horizon, horizon)
	now := c.horizon
	for _, p := range c.partitions {
		c.settle(p)
		now = max(now, p.heard)
	}
	if c.startsByWall && c.foremost() == startOfTime {
		c.origin = &arrival{now, now}
	}
	if foremost := c.foremost(); foremost > startOfTime {
		c.lately.follow(arrival{foremost, now}, c.horizon)
		c.yesterday.follow(arrival{foremost, now}, c.horizon)
	}
}

// closeDoubts ends those of the records that were counted before a wall time, and that no record has followed.
func (c *clock) closeDoubts(before, foremost int64) (closed []doubt) {
	for _, p := range c.partitions {
		if d := p.doubt; d.records > 0 && d.counted <= before && foremost > startOfTime {
			d.to = foremost + c.patience - c.lateness
			if d.lost { // They may be from any time at which the monitor was down.
				d.to = max(d.to, p.heard)
			}
			closed, p.doubt, p.unstored = append(closed, d), doubt{}, true
		}
	}
	return closed
}

func (c *clock) watermark() int64 {
	most := c.foremost() - c.lateness
	mark := most
	if len(c.partitions) < c.expected {
		mark = min(mark, c.lately.value)
	}
	for _, p := range c.partitions {
		own := p.time - c.lateness
		if c.idle(p) || len(p.recent) == 0 {
			own = max(own, c.lately.value)
		}
		mark = min(mark, own)
		if p.doubt.records > 0 {
			most = min(most, p.doubt.from-c.lateness)
		}
	}
	return min(max(mark, c.yesterday.value), most)
}

// stalled leaves out of every wait the wall time in which nobody could look at the input.
func (c *clock) stalled(from, to int64) {
	excuse := func(wall *int64) {
		if *wall < to {
			*wall = min(*wall+to-from, to)
		}
	}
	for _, p := range c.partitions {
		p.unstored = true
		excuse(&p.heard)
		for i := range p.recent {
			excuse(&p.recent[i].counted)
		}
	}
	for _, samples := range [][]arrival{c.lately.samples, c.yesterday.samples} {
		for i := range samples {
			excuse(&samples[i].counted)
		}
	}
	if c.origin != nil {
		excuse(&c.origin.counted)
	}
}

// delay gives the foremost event time as it was some wall time ago, or up to an eighth longer ago than that.
type delay struct {
	by      int64
	value   int64
	samples []arrival
}

func (d *delay) follow(now arrival, horizon int64) {
	if n := len(d.samples); n == 0 || now.counted-d.samples[n-1].counted >= max(d.by/8, 1) {
		d.samples = append(d.samples, now)
	}
	for len(d.samples) > 0 && horizon-d.samples[0].counted >= d.by {
		d.value, d.samples = d.samples[0].time, slices.Delete(d.samples, 0, 1)
	}
}

func (a *arrival) code(c *wire.Codec) { c.Ints(&a.time, &a.counted) }

func codeArrivals(c *wire.Codec, all *[]arrival) {
	var before arrival
	wire.Slice(c, all, func(c *wire.Codec, a *arrival) {
		step := arrival{a.time - before.time, a.counted - before.counted}
		step.code(c)
		*a = arrival{before.time + step.time, before.counted + step.counted}
		before = *a
	})
}

func (c *clock) code(w *wire.Codec) {
	wire.Int(w, &c.expected)
	w.Ints(&c.horizon, &c.lately.value, &c.yesterday.value)
	wire.Optional(w, &c.origin, (*arrival).code)
	codeArrivals(w, &c.lately.samples)
	codeArrivals(w, &c.yesterday.samples)
}

func (p *partition) code(c *wire.Codec) {
	codeArrivals(c, &p.recent)
	c.Require(len(p.recent) <= recentRecords)
	c.Ints(&p.heard, &p.wholeFrom, &p.doubt.records, &p.doubt.from, &p.doubt.counted)
	c.Bool(&p.doubt.lost)
}
