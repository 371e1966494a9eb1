package period

import (
	"slices"
	"time"

	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/verdict"
	"pacstream/schemas"
)

// series judges the periods of one rule, one after another.
type series struct {
	*rule
	decider *decider
	claim   int // its index in the ledger
	empty   row
	history
	groups groups

	counted, begun bool  // it has had a tick; it has a first period
	notBefore      int64 // the time before which some records were not summed
	next           int64 // the first period that is still open
	start          int64 // the first that the history covers whole
	records        int64 // of the judged periods since then
	total, late    int64
	elapsed        time.Duration
	unseen         []string // the fields that no record has had
}

func (d *decider) newSeries(claim int, r *rule) *series {
	return &series{
		rule: r, decider: d, claim: claim, empty: r.emptyRow(), history: newHistory(), groups: groups{byKey: map[verdict.Key]*group{}},
		notBefore: startOfTime, next: startOfTime, start: endOfTime, unseen: slices.Clone(r.Undescribed),
	}
}

func (s *series) code(c *wire.Codec) {
	s.history.code(c)
	c.Bool(&s.counted)
	c.Bool(&s.begun)
	c.Ints(&s.notBefore, &s.next, &s.start, &s.records, &s.total, &s.late, &s.groups.flowed)
	wire.Int(c, &s.elapsed)
	wire.Slice(c, &s.unseen, wire.Text)
}

// begin starts the history at the first table, or with none at the time from which records were summed.
func (s *series) begin(until int64) {
	from := s.notBefore
	if len(s.tables) > 0 {
		from = s.tables[0].earliest
	} else if s.droppedFrom < endOfTime {
		from = s.droppedFrom*s.length + 1
	}
	if from > startOfTime && s.periodOf(from) < until {
		s.begun, s.notBefore = true, max(s.notBefore, s.decider.clock.wholeFrom())
		s.restart(from)
	}
}

func (s *series) restart(from int64) {
	s.next, s.start, s.records = s.periodOf(from), s.firstFrom(max(from, s.notBefore)), 0
	s.groups.letGo(s.rule, func(*group) bool { return true })
}

// judgeUntil judges the periods before one. If the input has ended, its last period is covered only in part.
func (s *series) judgeUntil(until int64, ended bool, step *operators.Step) {
	if !s.begun {
		s.begin(until)
	}
	for s.begun && s.next < until {
		period, seen := s.next, s.look(s.next)
		whole, periods := !ended || period < until-1, until-period
		var resumes *table
		if t := seen[0].table; t != nil {
			s.records += t.records
			resumes = s.afterBreak(period, until)
		}
		for i, c := range seen {
			periods = min(periods, c.until+s.offsets[i]-period)
		}
		if inScope := s.start + s.reach(); inScope > period {
			periods = min(periods, inScope-period)
		}
		if ended && whole {
			periods = min(periods, until-1-period)
		}
		// Periods that are all alike are weighed in two ticks: the first alone, so that a verdict has its time.
		s.judge(1, seen, whole && resumes == nil, step)
		if periods > 1 {
			s.judge(periods-1, seen, whole, step)
		}
		if resumes != nil {
			s.restart(resumes.earliest)
		}
	}
}

func (s *series) look(period int64) []contents {
	seen := make([]contents, len(s.offsets))
	for i, back := range s.offsets {
		seen[i] = s.at(period - back)
	}
	return seen
}

// afterBreak returns the next table, if the time up to it is no silence but comes of wild timestamps: it is over a
// year, and one side of it has few of the records.
func (s *series) afterBreak(period, until int64) *table {
	const fewPeriods, oneIn = 100, 10
	later := s.tables[s.search(period+1):]
	if len(later) == 0 || min(later[0].period, until)-period <= max(year/s.length, fewPeriods) || period < s.droppedTo {
		return nil
	}
	var after int64
	for i := 0; i < len(later) && after <= oneIn*s.records; i++ {
		after += later[i].records
	}
	if fewer := min(s.records, after); fewer < majority || oneIn*fewer < s.records+after {
		return later[0]
	}
	return nil
}

// findings are those of each version.
type findings [2]*finding

func (s *series) findAll(period int64, seen []contents, key verdict.Key) (f findings) {
	for version := range s.versions {
		f[version] = s.find(period, seen, key, version, s.empty)
	}
	f[bare] = f[s.versions-1]
	return f
}

func (s *series) stated(period int64, counts verdict.Counts, remark string) findings {
	f := &finding{rule: s.rule, period: period, counts: counts, remark: remark}
	return findings{f, f}
}

// judge weighs the next few periods, which all have the same contents.
func (s *series) judge(periods int64, seen []contents, whole bool, step *operators.Step) {
	last := s.next + periods - 1
	judged := s.groups.present
	if t := seen[0].table; t != nil {
		passing := s.groups.attend(s.rule, t)
		judged = append(slices.Clip(s.groups.present), passing...)
	} else if len(judged) == 0 && !seen[0].kept {
		judged = []*group{{key: verdict.OverflowKey}}
	}
	var alike findings // of every group, or else of those with no records
	partial := !whole || s.next-s.reach() < s.start
	if partial {
		alike = s.stated(last, outOfScope, "the history does not cover it, or its ago, from start to end")
	}
	all := make([]findings, len(judged))
	for i, g := range judged {
		switch {
		case !partial && (g.key == verdict.OverflowKey || slices.ContainsFunc(seen, func(c contents) bool { return c.has(g.key) })):
			all[i] = s.findAll(last, seen, g.key)
		case alike[informed] == nil:
			alike = s.findAll(last, seen, g.key)
			fallthrough
		default:
			all[i] = alike
		}
	}
	// A gap of centuries would overflow the stopwatch. No `hold` comes near this.
	s.elapsed += time.Duration(min(periods*s.length, max(year, s.length))) * time.Millisecond
	s.next += periods
	s.weigh(periods, seen[0].table, judged, all, step)
}

func (c contents) has(key verdict.Key) bool {
	if c.table == nil {
		return false
	}
	_, found := find(c.table, key)
	return found
}

// weigh gives the ledger the findings for the periods before next. The table may be nil.
func (s *series) weigh(periods int64, t *table, judged []*group, all []findings, step *operators.Step) {
	d := s.decider
	tick := operators.Tick{Slice: operators.Slice{From: s.startOf(s.next - periods), To: s.startOf(s.next)}, Elapsed: s.elapsed, Unseen: s.unseen}
	tallied := verdict.Tallied{Keys: make([]verdict.Key, len(judged)), Unjudged: d.wholeOnly}
	if t != nil {
		tick.Records, tallied.Contradictions, tallied.Broken = t.records, t.contradictions, t.broken
	}
	if d.live() {
		tick.Counted = time.UnixMilli(max(d.clock.horizon, d.counted)).UTC()
	} else {
		s.total += tick.Records
	}
	tick.Total = s.total
	for i, g := range judged {
		tallied.Keys[i] = g.key
		s.remember(g, all[i])
		if d.observe != nil {
			d.observe(Judged{s.rule, tick.From, tick.To, periods, g.key, all[i]})
		}
	}
	o := verdict.Observation{Masked: make([]int64, len(s.Fields))}
	tallied.Observe = func(i int) *verdict.Observation {
		o.Counts, o.WithoutKnowledge = times(periods, all[i][informed].counts), times(periods, all[i][bare].counts)
		o.Reasoned = o.WithoutKnowledge.Unknown - o.Counts.Unknown
		clear(o.Masked)
		for field, records := range all[i][informed].masked {
			o.Masked[field] = periods * min(records, 1)
		}
		return &o
	}
	d.Weigh(s.claim, &tick, tallied, step)
}

func times(n int64, c verdict.Counts) verdict.Counts {
	return verdict.Counts{
		Outcomes: schemas.Outcomes{Proved: n * c.Proved, Refuted: n * c.Refuted, Unknown: n * c.Unknown, OutOfScope: n * c.OutOfScope},
		MayFail:  n * c.MayFail, MayPass: n * c.MayPass,
	}
}

func (s *series) remember(g *group, f findings) {
	if f[bare].counts.Unknown > 0 && s.UsesKnowledge {
		g.unknownBare = f[bare]
		s.groups.touch(g)
	}
	switch counts := f[informed].counts; {
	case counts.Refuted > 0:
		g.refuted = f[informed]
	case counts.Unknown > 0:
		g.unknown = f[informed]
	default:
		return
	}
	s.groups.touch(g)
}

// observed says what was seen in the latest period that bears out a group's state.
func (s *series) observed(key verdict.Key, state schemas.State, why schemas.Reason) string {
	var f *finding
	switch g := s.groups.byKey[key]; {
	case g == nil:
	case state == schemas.Violated:
		f = g.refuted
	case state == schemas.CannotTell && why == schemas.Contradicted:
		f = g.unknownBare
	case state == schemas.CannotTell:
		f = g.unknown
	}
	if f == nil {
		return ""
	}
	return f.String()
}
