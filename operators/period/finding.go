package period

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/engine/reason"
	"pacstream/engine/wire"
	"pacstream/operators/verdict"
	"pacstream/operators/wording"
	"pacstream/schemas"
)

// finding is what one group's period counts as, and on what grounds.
type finding struct {
	rule   *rule
	period int64
	counts verdict.Counts // of that one period

	estimates []reason.Estimate // by aggregate; nil if it was not judged by those
	masked    []int64           // by field: the records that mask it, in the period and in those of its `ago`
	unread    int64
	remark    string

	text string // made when first needed, and all that is stored
}

var (
	outOfScope = verdict.Counts{Outcomes: schemas.Outcomes{OutOfScope: 1}}
	unknown    = verdict.Counts{Outcomes: schemas.Outcomes{Unknown: 1}, MayFail: 1, MayPass: 1}
)

// find judges one version of a group's period, given the contents at each of the rule's offsets.
func (r *rule) find(period int64, seen []contents, key verdict.Key, version int, empty row) *finding {
	f := &finding{rule: r, period: period, counts: unknown}
	rows := make([]row, len(seen))
	for i, c := range seen {
		if !c.kept {
			f.remark = "its sums did not fit in memory; use a longer per, a shorter ago or fewer groups"
			return f
		}
		rows[i], f.unread = empty, max(f.unread, c.unread)
		if c.table == nil {
			continue
		}
		if at, found := find(c.table, key); found {
			rows[i] = c.row(&r.layout, at)
		}
	}
	if key == verdict.OverflowKey {
		f.remark = "it sums the groups whose values are too long to tell apart"
		return f
	}
	f.estimates = make([]reason.Estimate, len(r.Aggregates))
	for i := range f.estimates {
		at := r.offsetOf[i]
		f.estimates[i] = r.measures[r.measureOf[i]].estimate(r.version(rows[at], version), version, seen[at].unread)
	}
	f.counts = countsOf(r.judge.Judge(f.estimates))
	if f.counts.Unknown > 0 {
		f.masked = make([]int64, len(r.Fields))
		for _, row := range rows {
			for i, n := range r.masked(row) {
				f.masked[i] += n
			}
		}
	}
	return f
}

func countsOf(canPass, canFail, canSkip bool) (counts verdict.Counts) {
	switch {
	case !canPass && !canFail:
		return outOfScope
	case !canSkip && !canFail:
		counts.Proved = 1
	case !canSkip && !canPass:
		counts.Refuted = 1
	default:
		counts.Unknown = 1
		if canPass {
			counts.MayPass = 1
		}
		if canFail {
			counts.MayFail = 1
		}
	}
	return counts
}

// worse reports whether a finding tells more against the rule than another.
func (f *finding) worse(than *finding) bool {
	return 2*f.counts.Refuted+f.counts.Unknown > 2*than.counts.Refuted+than.counts.Unknown
}

func (f *finding) code(c *wire.Codec) {
	text := f.String()
	wire.Text(c, &text)
	f.text = text
}

// String says when the period was, and what was observed in it.
func (f *finding) String() string {
	if f.text == "" && f.rule != nil {
		f.text = wording.Span(f.rule.startOf(f.period), f.rule.startOf(f.period+1)) + ", " + f.observed()
	}
	return f.text
}

// A sentence gives no more than so many comparisons, and so many bytes of each side.
const mostComparisons, longestSide = 8, 120

func (f *finding) observed() string {
	if f.estimates == nil {
		return f.remark
	}
	var clauses, causes []string
	for _, sides := range f.rule.Comparisons {
		if clause := f.comparison(sides); len(clauses) < mostComparisons && !slices.Contains(clauses, clause) {
			clauses = append(clauses, clause)
		}
	}
	for i, n := range f.masked {
		if n > 0 {
			causes = append(causes, fmt.Sprintf("`%s` is masked in %s", f.rule.Fields[i], wording.Records(n)))
		}
	}
	switch {
	case f.unread >= countless:
		causes = append(causes, "any number of lost records may belong there")
	case f.unread > 0 && f.counts.Unknown > 0:
		causes = append(causes, wording.Records(f.unread)+" that could not be read or placed in time may belong there")
	}
	text := strings.Join(clauses, ", and ")
	if causes != nil {
		text += " (" + strings.Join(causes, "; ") + ")"
	}
	if f.remark != "" {
		text += ", " + f.remark
	}
	return text
}

// comparison gives its first side, and then the others. If there are none, it gives the aggregates within the first.
func (f *finding) comparison(sides []lang.Side) string {
	others := sides[1:]
	if first := sides[0].Value; len(others) == 0 && first.Op != lang.Field {
		for _, a := range f.rule.Aggregates {
			if first.Contains(func(e *lang.Expr) bool { return slices.Equal(e.Path, a.Value.Path) }) {
				others = append(others[:len(others):len(others)], a.Side)
			}
		}
	}
	compared := lists.Map(others, func(side lang.Side) string { return f.side(side, "is") })
	if compared == nil {
		return f.side(sides[0], "was")
	}
	return f.side(sides[0], "was") + ", where " + english.WordSeries(compared, "and")
}

func (f *finding) side(side lang.Side, verb string) string {
	e, kind := f.rule.judge.Range(side.Value, f.estimates), f.rule.Period.Types.Kind(side.Value)
	var value string
	switch low, high := e.Low.Value, e.High.Value; {
	case e.Lacks:
		value = "undefined, for want of records"
	case e.Unbounded():
		value = "unknown"
	case e.IsPoint():
		value = spell(kind, low)
	case high == nil:
		value = "at least " + spell(kind, low)
	case low == nil:
		value = "at most " + spell(kind, high)
	case spell(kind, low) == spell(kind, high):
		value = spell(kind, low)
	default:
		value = "between " + spell(kind, low) + " and " + spell(kind, high)
	}
	if e.MayLack && !e.Lacks {
		value += " if there were any records"
	}
	return schemas.Visible(lang.Shorten(side.Spelling, longestSide)) + " " + verb + " " + value
}

// spell rounds a number to six digits, or two decimals if that is more.
func spell(kind column.Kind, value *big.Rat) string {
	const digits, longestMicros = 6, 9e15
	nearest, _ := value.Float64()
	switch size := math.Abs(nearest); {
	case kind == column.Duration && size < longestMicros:
		return (time.Duration(nearest) * time.Microsecond).String()
	case kind == column.Time && size < 20*longestMicros:
		return time.UnixMicro(int64(nearest)).UTC().Format(time.RFC3339Nano)
	case size >= 1e21 || size < 1e-9 && size > 0:
		return strconv.FormatFloat(nearest, 'g', digits, 64)
	case value.IsInt():
		return humanize.BigComma(new(big.Int).Set(value.Num()))
	}
	text := value.FloatString(max(digits-1-int(math.Floor(math.Log10(math.Abs(nearest)))), 2))
	rounded, _ := new(big.Rat).SetString(text)
	nearest, _ = rounded.Float64()
	if rounded.Cmp(value) != 0 {
		return "about " + humanize.Commaf(nearest)
	}
	return humanize.Commaf(nearest)
}
