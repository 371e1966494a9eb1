package draft

import (
	"fmt"
	"iter"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"pacstream/engine/lang"
	"pacstream/schemas"
)

// namedFormats have a function each. The tests here only suggest one, and the function itself is judged later.
var namedFormats = []struct {
	name  string
	seems func(string) bool
}{
	{"uuid", regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`).MatchString},
	{"url", regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*://\S+$`).MatchString},
	{"email", regexp.MustCompile(`^[^@\s]+@[^@\s]+$`).MatchString},
	{"ip", func(text string) bool { _, err := netip.ParseAddr(text); return err == nil }},
}

func (d *drafter) suggestFormat(f *field) {
	for _, format := range namedFormats {
		if f.mostly(1-d.table.slack, format.seems) {
			d.add(schemas.FormatRule, f.name+"-is-"+format.name, "is_"+format.name+"("+f.name+")", f)
			return
		}
	}
	for _, mixed := range []bool{false, true} {
		if pattern := inferPattern(f, d.table.slack, mixed); pattern != "" {
			d.add(schemas.FormatRule, f.name+"-format", "matches("+f.name+", "+lang.Quote(pattern)+")", f)
			return
		}
	}
}

// The classes of character. Any other stands for itself.
const digit, upper, lower, alphanumeric = '0', 'A', 'a', 'x'

func classOf(char rune, mixed bool) rune {
	class := char
	switch {
	case '0' <= char && char <= '9':
		class = digit
	case 'A' <= char && char <= 'Z':
		class = upper
	case 'a' <= char && char <= 'z':
		class = lower
	default:
		return class
	}
	if mixed {
		return alphanumeric
	}
	return class
}

// runsOf cuts a text into runs of one class, and yields each with its class. Mixed runs hold letters and digits.
func runsOf(text string, mixed bool) iter.Seq2[rune, string] {
	return func(yield func(rune, string) bool) {
		start, last := 0, rune(0)
		for at, char := range text {
			class := classOf(char, mixed)
			if at > 0 && class != last {
				if !yield(last, text[start:at]) {
					return
				}
				start = at
			}
			last = class
		}
		yield(last, text[start:])
	}
}

// inferPattern returns a regexp for the shape that nearly all the values have, or "" if there is none worth stating. A
// value's shape is the classes of its runs.
func inferPattern(f *field, slack float64, mixed bool) string {
	const longest, mostRuns = 100, 20
	counts, byShape := map[string]int{}, map[string][]string{}
	var classes []rune
	for text, count := range f.Counts {
		if len(text) <= longest {
			classes = classes[:0]
			for class := range runsOf(text, mixed) {
				classes = append(classes, class)
			}
			if shape := string(classes); len(shape) <= mostRuns {
				counts[shape], byShape[shape] = counts[shape]+count, append(byShape[shape], text)
			}
		}
	}
	for shape, count := range counts { // Only one can be so common.
		if float64(f.shown-count) > min(slack, 0.25)*float64(f.shown) {
			continue
		}
		byPlace := make([][]string, len(shape))
		for _, text := range byShape[shape] {
			place := 0
			for _, run := range runsOf(text, mixed) {
				byPlace[place], place = append(byPlace[place], run), place+1
			}
		}
		pattern, telling := "^", false
		for i, class := range []rune(shape) {
			pattern += describeRuns(class, byPlace[i], slack)
			telling = telling || slices.ContainsFunc(byPlace[i], func(run string) bool { return strings.ContainsAny(run, "0123456789") })
		}
		if telling || !strings.Contains(pattern, "]+") { // Words of any length are no format.
			return pattern + "$"
		}
	}
	return ""
}

// describeRuns returns a regexp for the runs that the values have in one place.
func describeRuns(class rune, runs []string, slack float64) string {
	slices.Sort(runs)
	common := runs[len(runs)/2]
	first, _ := slices.BinarySearch(runs, common)
	end, _ := slices.BinarySearch(runs, common+"\x00")
	all := strings.Join(runs, "")
	// Digits that never change, such as a year's, are likely to.
	if float64(len(runs)-(end-first)) <= slack*float64(len(runs)) && !strings.ContainsAny(common, "0123456789") {
		return regexp.QuoteMeta(common)
	}
	set := ""
	for _, span := range [][2]rune{{'A', 'Z'}, {'a', 'z'}, {'0', '9'}} {
		within := func(from, to rune) bool {
			return strings.ContainsFunc(all, func(r rune) bool { return from <= r && r <= to })
		}
		if class == alphanumeric && span[0] != '0' && !within(span[0]+6, span[1]) {
			span[1] = span[0] + 5 // hexadecimal
		}
		if within(span[0], span[1]) {
			set += string(span[0]) + "-" + string(span[1])
		}
	}
	if set == "" {
		return regexp.QuoteMeta(string(class)) + "+"
	}
	lengths := make([]int, len(runs))
	for i, run := range runs {
		lengths[i] = len(run)
	}
	slices.Sort(lengths)
	trimmed := int(slack / 2 * float64(len(lengths)))
	switch shortest, longest := lengths[trimmed], lengths[len(lengths)-1-trimmed]; {
	case longest == 1:
		return "[" + set + "]"
	case shortest == longest:
		return fmt.Sprintf("[%s]{%d}", set, longest)
	case longest-shortest == 1 && set != "0-9": // A number may grow.
		return fmt.Sprintf("[%s]{%d,%d}", set, shortest, longest)
	}
	return "[" + set + "]+"
}
