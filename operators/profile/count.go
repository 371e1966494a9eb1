package profile

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"pacstream/engine/column"
	"pacstream/operators"
)

const (
	longestCategory = 64 // bytes; a longer value is free text
	longestTuple    = 4  // a longer array is a list, whose places mean nothing
	deepest         = 8
)

// Counter profiles batches. It reads each record whole, which is slow, so make one only while a survey is under way.
type Counter struct {
	plan     Plan
	document int
}

// NewCounter adds the column of whole records to the schema.
func NewCounter(schema *column.Schema, plan Plan) *Counter {
	return &Counter{plan, schema.Add(column.Field{Kind: column.Document})}
}

// Count returns the tally of a span.
func (c *Counter) Count(b *column.Batch, span operators.Span) *Tally {
	w := walker{tally: &Tally{}, mayName: c.plan.wants}
	documents := &b.Columns[c.document]
	for row := range documents.Observed.Ones(span.From, span.To) {
		w.record(string(documents.Bytes(row)))
	}
	return w.tally
}

// walker adds records to a tally.
type walker struct {
	tally   *Tally
	mayName func(hash uint64) bool
	path    column.Path
	place   int64
}

func (w *walker) record(document string) {
	w.tally.Records++
	if root := gjson.Parse(document); root.IsObject() {
		const offsetBasis = 14695981039346656037
		w.place = 0
		w.visit(root, offsetBasis)
	}
}

// extend continues an FNV-1a hash with a text of the given kind.
func extend(hash uint64, kind byte, text string) uint64 {
	const prime = 1099511628211
	hash = ((hash^uint64(kind))*prime ^ uint64(len(text))) * prime
	for i := range len(text) {
		hash = (hash ^ uint64(text[i])) * prime
	}
	return hash
}

func (w *walker) visit(node gjson.Result, hash uint64) {
	switch {
	case node.Type != gjson.JSON:
		w.scalar(node, hash)
	case len(w.path) == deepest:
	case node.IsObject():
		node.ForEach(func(key, member gjson.Result) bool {
			w.descend(column.Step{Key: key.Str}, member, extend(hash, '.', key.Str))
			return true
		})
	default:
		if elements := node.Array(); len(elements) <= longestTuple {
			for i, element := range elements {
				w.descend(column.Step{Index: i, Element: true}, element, extend(hash, '[', strconv.Itoa(i)))
			}
		}
	}
}

func (w *walker) descend(step column.Step, node gjson.Result, hash uint64) {
	w.path = append(w.path, step)
	w.visit(node, hash)
	w.path = w.path[:len(w.path)-1]
}

func (w *walker) scalar(node gjson.Result, hash uint64) {
	if w.place++; node.Type == gjson.Null {
		return
	}
	f := w.tally.field(hash, w.place)
	if f.present++; f.path == nil && w.mayName(hash) {
		f.path = slices.Clone(w.path)
		for i := range f.path {
			f.path[i].Key = strings.Clone(f.path[i].Key)
		}
	}
	text := node.Raw
	if node.Type == gjson.String {
		text = node.Str
	}
	if len(text) > longestCategory {
		return
	}
	f.classify(strings.TrimSpace(text))
	hash = extend(hash, '=', text)
	v := f.value(hash)
	if v.count++; !v.named && w.mayName(hash) {
		v.named, v.text = true, strings.Clone(text)
	}
}

// Each pair spells false and then true.
var booleanSpellings = []string{"0", "1", "false", "true", "f", "t", "no", "yes", "n", "y"}

// In a column of numbers or Booleans these stand for no value.
var placeholders = []string{"NA", "N/A", "null", "NaN", "?", "*"}

func (f *field) classify(text string) {
	if len(text) == 1 || len(text) <= len("false") && text > "9" {
		if i := slices.Index(booleanSpellings, strings.ToLower(text)); i >= 0 {
			f.booleans, f.trues, f.spellings = f.booleans+1, f.trues+int64(i%2), f.spellings|1<<(i/2)
		} else if slices.Contains(placeholders, text) {
			f.placeholders++
		}
	}
	if number, ok := parseNumber(text); ok {
		if f.numbers++; number == math.Trunc(number) {
			f.integers++
		}
		f.buckets[roundUp(number, 2)]++
	}
}

// parseNumber refuses magnitudes that no one would write as a threshold.
func parseNumber(text string) (float64, bool) {
	if text == "" || text[0] > '9' {
		return 0, false
	}
	number, err := strconv.ParseFloat(text, 64)
	size := math.Abs(number)
	return number, err == nil && (size == 0 || 1e-15 < size && size < 1e20)
}

// roundUp returns the least number of so many significant digits that is no less than the given one.
func roundUp(number float64, digits int) float64 {
	if number == 0 {
		return 0
	}
	const noise = 1e-9
	exponent := int(math.Floor(math.Log10(math.Abs(number))+noise)) + 1 - digits
	if exponent < 0 {
		return math.Ceil(float64(number*math.Pow10(-exponent))-noise) / math.Pow10(-exponent)
	}
	return math.Ceil(number/math.Pow10(exponent)-noise) * math.Pow10(exponent)
}

var datePattern = regexp.MustCompile(`^(\d{4}[-/]\d\d[-/]\d\d|\d\d?[/.]\d\d?[/.]\d{4})`)
