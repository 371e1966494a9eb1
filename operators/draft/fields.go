package draft

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/operators/profile"
	"pacstream/schemas"
)

const (
	mostTexts, mostNumbers = 24, 5
	// A set of values is closed if its members are seen this often, on average.
	sightings = 10
)

func (d *drafter) suggestPresence(f *field) {
	if float64(d.table.records-f.Present) <= d.table.slack*float64(d.table.records) {
		c := d.add(schemas.PresentRule, f.name+"-is-present", "has("+f.name+")")
		c.Has = []column.Path{f.Path}
	}
}

var contentKinds = []schemas.RuleKind{schemas.ValuesRule, schemas.RangeRule, schemas.FormatRule}

// suggestContent suggests what a field's values look like.
func (d *drafter) suggestContent(f *field) {
	switch {
	case f.bounded || f.shown == 0 || !slices.ContainsFunc(contentKinds, d.wants):
	case f.Kind == column.Time:
		d.suggestEarliest(f)
	case f.Kind == column.Text && !d.suggestValues(f, mostTexts):
		d.suggestFormat(f)
	case f.Kind == column.Number && !d.suggestValues(f, mostNumbers):
		d.suggestRange(f)
	}
}

// suggestValues reports whether the field has a few values. One that is seen only once is more likely a typo.
func (d *drafter) suggestValues(f *field, most int) bool {
	var values []string
	for text, count := range f.Counts {
		if count > 1 {
			values = append(values, text)
		}
	}
	listed := func(text string) bool { return f.Counts[text] > 1 }
	if f.calendar || len(values) > most || sightings*len(values) > f.shown || !f.mostly(1-d.table.slack, listed) {
		return false
	}
	earlier, later := halves(d.clock, f.Texts, func(text string) bool { return text == "" })
	met := map[string]bool{}
	for _, text := range earlier {
		met[text] = true
	}
	if !foretells(earlier, later, func(text string) bool { return met[text] }) {
		return false
	}
	slices.Sort(values)
	var spelled []string
	if f.Kind == column.Text {
		for _, text := range values {
			spelled = append(spelled, lang.Quote(text))
		}
	} else {
		for _, number := range slices.Compact(sorted(readAs(f.Field, values))) {
			spelled = append(spelled, formatNumber(number))
		}
	}
	if len(spelled) == 1 {
		d.add(schemas.ValuesRule, f.name+"-is-constant", f.name+" = "+spelled[0], f)
	} else if len(spelled) > 1 {
		d.add(schemas.ValuesRule, f.name+"-values", f.name+" in ("+strings.Join(spelled, ", ")+")", f)
	}
	return true
}

func (d *drafter) suggestRange(f *field) {
	values := f.ascending()
	if f.calendar || f.Identifier || len(values) == 0 || f.isCounter() {
		return
	}
	low, high := bounds(values, d.table.slack)
	earlier, later := halves(d.clock, f.numbers, math.IsNaN)
	if len(earlier) > 0 {
		from, to := bounds(sorted(earlier), d.table.slack)
		if !foretells(earlier, later, func(number float64) bool { return from <= number && number <= to }) {
			return
		}
	}
	if max(-low, high) < largest {
		d.add(schemas.RangeRule, f.name+"-range", fmt.Sprintf("%s >= %s and %[1]s <= %[3]s", f.name, formatNumber(low), formatNumber(high)), f)
	}
}

// largest is the last bound worth writing out.
const largest = 1e18

// isCounter reports whether the field holds integers that never repeat, though they lie so close that amounts would.
func (f *field) isCounter() bool {
	const widestGap = 10_000 // on average
	values := f.ascending()
	return f.Serial && len(values) > 0 && values[len(values)-1]-values[0] < widestGap*float64(len(values))
}

// bounds returns round numbers about sorted values, but for a few that lie far from the rest.
func bounds(values []float64, slack float64) (low, high float64) {
	trimmed := int(slack / 2 * float64(len(values)))
	low, high = values[trimmed], values[len(values)-1-trimmed]
	const reach = 3 // times the span of the rest
	span := high - low
	first, _ := slices.BinarySearch(values, low-reach*span)
	end, _ := slices.BinarySearch(values, math.Nextafter(high+reach*span, math.Inf(1)))
	low, high = values[first], values[end-1]
	span = high - low
	below := low - min(span/4, math.Abs(low))
	if low > span/50 { // Zero would be rounder, but says less.
		below = max(below, low/2)
	}
	low, _ = profile.Roundest(below, low)
	high, _ = profile.Roundest(high, high+min(span/4, math.Abs(high)))
	return low, high
}

func formatNumber(number float64) string { return strconv.FormatFloat(number+0, 'f', -1, 64) }

// suggestEarliest bounds a time from below only, which catches the defaults that stand for none.
func (d *drafter) suggestEarliest(f *field) {
	if values := f.ascending(); len(values) > 0 {
		year := time.UnixMicro(int64(values[int(d.table.slack/2*float64(len(values)))])).UTC().AddDate(0, -1, 0).Year()
		d.add(schemas.RangeRule, f.name+"-range", fmt.Sprintf(`%s >= timestamp("%04d-01-01")`, f.name, max(year, 1)), f)
	}
}
