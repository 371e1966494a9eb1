package contract

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"pacstream/stream/rulesfile"
)

// logicalTypes gives the JSON type whose options apply, and the type under which the field is read.
var logicalTypes = map[string]struct{ jsonType, fieldType string }{
	"string": {"string", "string"}, "number": {"number", "number"}, "integer": {"number", "number"}, "boolean": {"boolean", "boolean"},
	"array": {"array", "array"}, "object": {"object", ""}, "map": {"object", ""},
	"date": {"number", "timestamp"}, "timestamp": {"number", "timestamp"}, "time": {"number", "duration"},
}

func (r *odcsReader) readType(e odcsElement) {
	name, options := e.Member("logicalType"), e.Get("logicalTypeOptions")
	logical, known := logicalTypes[text(name.Value)]
	spell := number
	switch {
	case !isSet(name.Value):
	case !known:
		r.onValue(e, name.Key, never, errors.New("ODCS has no such type"))
	case logical.fieldType == "timestamp" || logical.fieldType == "duration":
		r.onValue(e, name.Key, never, errors.New("no rule can refute that a value is a date or time; one that reads a bad value counts a type error"))
		spell = r.declareTime(e, logical.fieldType)
	default:
		r.declare(e.place, logical.fieldType, "")
		r.onValue(e, name.Key, e.place.typeIn(strings.Replace(name.Value.Value, "map", "object", 1)), nil)
	}
	if isSet(options) && !is(options, "object") {
		r.omit(options, "logicalTypeOptions", errNoObject.Error())
	}
	for _, m := range members(options) {
		option := m.Key.Value
		switch l, isLimit := limits[option]; {
		case isLimit && (l.jsonType == logical.jsonType || !known):
			expect, err := l.apply(e.place, options, m.Value, spell)
			r.onValue(e, m.Key, expect, err)
		case option == "pattern" && isScalar(m.Value):
			expect, err := matches(e.place, m.Value.Value)
			r.onValue(e, m.Key, expect, err)
		case option == "format" && integerFormat().MatchString(m.Value.Value):
			r.onValue(e, m.Key, integerRange(e.place, m.Value.Value), nil)
		case option == "format" && logical.jsonType == "string":
			r.onValue(e, m.Key, never, errors.New(formatAdvice(m.Value)))
		case option == "uniqueItems":
			expect, err := distinctItems(e, m.Value)
			r.onValue(e, m.Key, expect, err)
		case option == "required":
			keys, err := texts(m.Value)
			parts := make([]condition, len(keys))
			for i, key := range keys {
				parts[i] = e.place.hasKey(key)
			}
			r.addEach(e, r.checkAt(e, m.Key, "requiredKeys"), implies(e.place.has(), and(parts...)), err)
		case words("format timezone defaultTimezone").has(option):
			r.onValue(e, m.Key, never, errors.New("no rule checks how a value is spelled or stored"))
		default:
			r.onValue(e, m.Key, never, errors.New("this type has no such option"))
		}
	}
}

var integerFormat = lazyRegexp(`^[iu](8|16|32|64|128)$`)

// integerRange is that of one of Rust's integer types.
func integerRange(p place, format string) condition {
	bits, _ := strconv.Atoi(format[1:])
	low, above := new(big.Int), new(big.Int).Lsh(big.NewInt(1), uint(bits))
	if format[0] == 'i' {
		low.Neg(above.Rsh(above, 1))
	}
	return and(atom(p.String(), ">=", low.String()), atom(p.String(), "<", above.String()))
}

func distinctItems(e odcsElement, option *rulesfile.Value) (condition, error) {
	if unique, err := flag(option, false); !unique {
		return always, err
	}
	if !words("string number integer boolean date timestamp time").has(text(e.Get("items").Get("logicalType"))) {
		return never, errUntypedItems
	}
	return e.place.quantify("distinct", atom(e.place.each().String())), nil
}

// declareTime says how a date or time is read, and returns the function that spells its bounds.
func (r *odcsReader) declareTime(e odcsElement, fieldType string) func(*rulesfile.Value) (string, error) {
	options := e.Get("logicalTypeOptions")
	format, layout, problem := text(options.Get("format")), "", error(nil)
	inUTC := words("UTC Etc/UTC GMT Z").has(cmp.Or(text(options.Get("defaultTimezone")), "UTC"))
	zoned := isTrue(options.Get("timezone"))
	switch {
	case fieldType == "duration" && (zoned || !inUTC || !clockFormat().MatchString(format)):
		problem = errors.New("a time of day is read as HH:mm:ss, with no zone")
	case !inUTC && !zoned:
		problem = errors.New("a time with no offset is read in UTC, and not in defaultTimezone")
	case fieldType == "timestamp" && !isoFormat().MatchString(format):
		layout, problem = strftime(format)
	}
	if problem == nil {
		r.declare(e.place, fieldType, layout)
	}
	return func(bound *rulesfile.Value) (string, error) {
		switch {
		case problem != nil:
			return "", problem
		case fieldType == "duration":
			clock, err := time.Parse(time.TimeOnly, bound.Value)
			if err != nil {
				return "", errors.New("it needs a time such as 09:30:00")
			}
			return clock.Sub(time.Date(0, time.January, 1, 0, 0, 0, 0, time.UTC)).String(), nil
		case !inUTC && !endsInOffset().MatchString(bound.Value):
			return "", errors.New("it needs an offset, since a time with none is read in UTC")
		}
		return timestamp(bound.Value), nil
	}
}

// The patterns of Java's DateTimeFormatter that are read with no layout.
var (
	isoFormat    = lazyRegexp(`^(?:[yYu]{4}-MM-[dD]{2}(?:(?:'T'|[T ])HH:mm(?::ss(?:\.S+)?)?(?:'Z'|[XxZ]+)?)?)?$`)
	clockFormat  = lazyRegexp(`^(?:HH:mm:ss(?:\.S+)?)?$`)
	endsInOffset = lazyRegexp(`:\d\d(?:\.\d+)?(?:Z|[-+]\d\d:?\d\d)$`)

	javaField  = lazyRegexp(`y+|M+|d+|H+|m+|s+|[^-/.: ]`)
	directives = map[string]string{"yyyy": "%Y", "MM": "%m", "dd": "%d", "HH": "%H", "mm": "%M", "ss": "%S"}
)

// strftime translates a pattern of Java's DateTimeFormatter that has only numbers.
func strftime(pattern string) (layout string, err error) {
	layout = javaField().ReplaceAllStringFunc(pattern, func(letters string) string {
		if directives[letters] == "" {
			err = fmt.Errorf("the %s of its format has no layout", letters)
		}
		return directives[letters]
	})
	return layout, err
}
