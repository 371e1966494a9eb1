package rulesfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"net"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"pacstream/engine/lang"
	"pacstream/schemas/spec"
)

func (r *reader) readScalar(n *node, into reflect.Value, k key) error {
	if err := n.expect(k, scalar); err != nil {
		return err
	}
	text, err := expand(n.Text, os.LookupEnv)
	if err != nil {
		return err
	}
	if literal, ok := into.Addr().Interface().(*spec.Literal); ok {
		*literal = spec.Literal{Text: text, Quoted: n.quoted} // as typed, since it may become part of a rule's name
		r.spellings.Note(text.Value)
		if len(n.noBreaks) > 0 {
			return n.noBreakError(n.noBreaks[0], `put the value in double quotes and write \u00a0 or \u202f`)
		}
		return nil
	}
	if strings.TrimSpace(text.Value) == "" && k.Get("as") != "spelling" {
		return n.Errorf("%s is empty", k.name)
	}
	if target, ok := into.Addr().Interface().(*spec.Text); ok {
		*target = text
		if k.name != "name" { // which is part of stored keys and of alerts
			*target = r.composed(text)
		}
		return n.checkWhole()
	}
	if k.Get("as") == "optional" && strings.EqualFold(text.Value, "off") {
		return nil
	}
	value, err := r.parse(text.Value, into.Type(), k)
	if err == nil && k.Get("as") == "schema" && strings.TrimSpace(value.String()) == "" {
		err = errors.New("is an empty file")
	}
	if err == nil {
		err = r.checkBounds(value, k)
	}
	switch {
	case err == nil:
		into.Set(value)
		return nil
	case k.Get("as") == "broker": // an address may hold a login
		return n.Errorf("%s: %w", k.name, err)
	}
	return n.Errorf("%s: %q %w", k.name, n.Value, err) // as typed, so what a variable holds stays unseen
}

// composed returns a text in Unicode's composed form, in which it is compared with records.
func (r *reader) composed(text spec.Text) spec.Text {
	r.spellings.Note(text.Value)
	return composed(text)
}

func composed(text spec.Text) spec.Text {
	var edits []spec.Edit
	for c := range lang.Compositions(text.Value) {
		edits = append(edits, spec.Edit(c))
	}
	if edits == nil {
		return text
	}
	return text.Replace(edits)
}

// parse reads a value of type t. Its errors continue a sentence that starts with the value.
func (r *reader) parse(text string, t reflect.Type, k key) (reflect.Value, error) {
	var value any
	var err error
	switch form := k.Get("as"); {
	case k.Get("choices") != "":
		value, err = parseChoice(text, strings.Fields(k.Get("choices")))
	case form == "share":
		value, err = parseShare(text)
	case form == "unit":
		value, err = parseUnit(text)
	case form == "topic":
		value, err = text, checkTopic(text)
	case form == "pattern":
		value, err = text, checkPattern(text)
	case form == "broker":
		value, err = parseBrokers(text)
	case form == "path":
		value = r.path(text)
		_, err = r.contents(text)
	case form == "location":
		value = r.path(text)
	case form == "window":
		value, err = parseWindow(text)
	case form == "bytes":
		value, err = parseBytes(text)
	case form == "schema":
		r.schemaFile = r.path(text)
		fallthrough
	case form == "contents":
		value, err = r.contents(text)
	case t == reflect.TypeFor[time.Duration]():
		value, err = parseDuration(text)
	case t.Kind() == reflect.Bool:
		text, err = parseChoice(text, []string{"true", "false"})
		value = text == "true"
	case t.Kind() == reflect.Int || t.Kind() == reflect.Int64:
		value, err = parseInteger(text)
	case t.Kind() == reflect.Float64:
		value, err = parseNumber(text)
	default:
		value = text
	}
	return reflect.ValueOf(value).Convert(t), err
}

var bounds = []struct {
	tag, words string
	allows     []int // results of comparing the value with the bound
}{
	{"min", "at least", []int{0, 1}},
	{"max", "at most", []int{-1, 0}},
	{"above", "above", []int{1}},
	{"below", "below", []int{-1}},
}

func (r *reader) checkBounds(value reflect.Value, k key) error {
	for _, b := range bounds {
		typed := k.Get(b.tag)
		if typed == "" {
			continue
		}
		bound, err := r.parse(typed, value.Type(), k)
		if err != nil {
			return fmt.Errorf("has a faulty bound: %w", err)
		}
		number := reflect.TypeFor[float64]()
		if !slices.Contains(b.allows, cmp.Compare(value.Convert(number).Float(), bound.Convert(number).Float())) {
			return fmt.Errorf("is out of range; it must be %s %s", b.words, typed)
		}
	}
	return nil
}

func parseChoice(text string, choices []string) (string, error) {
	for _, choice := range choices {
		if strings.EqualFold(text, choice) {
			return choice, nil
		}
	}
	return "", fmt.Errorf("is not a choice; %s", suggest(text, choices))
}

func parseInteger(text string) (int64, error) {
	n, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 64)
	if err != nil {
		return 0, errors.New("is not a whole number such as 1000")
	}
	return n, nil
}

func parseNumber(text string) (float64, error) {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
		return 0, errors.New("is not a number such as 0.5")
	}
	return x, nil
}

func parseShare(text string) (float64, error) {
	number, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	number = strings.TrimSpace(number)
	exponent := ""
	if percent {
		exponent = "e-2" // dividing by 100 would round twice, and 99.9% would differ from 0.999
	}
	share, err := parseNumber(number + exponent)
	switch {
	case err != nil:
		return 0, errors.New("is not a share; write it like 99.5% or 0.995")
	case !percent && share > 1 && share <= 100:
		return 0, fmt.Errorf("is more than 1; did you mean %s%%?", number)
	}
	return share, nil
}

func parseUnit(text string) (time.Duration, error) {
	if unit := lang.Unit(text); unit != 0 {
		return unit, nil
	}
	return 0, errors.New("is not a unit; use " + lang.UnitNames)
}

func parseDuration(text string) (time.Duration, error) {
	if _, err := parseNumber(text); err == nil {
		return 0, fmt.Errorf("has no unit; write %ss for seconds, or use %s", text, lang.UnitNames)
	}
	micros := lang.Microseconds(strings.TrimSpace(text))
	if micros == nil {
		return 0, errors.New("is not a duration such as 90s, 1h30m or 7d; the units are " + lang.UnitNames)
	}
	nanoseconds, _ := micros.Mul(micros, big.NewRat(int64(time.Microsecond), 1)).Float64()
	if nanoseconds > float64(100*365*24*time.Hour) {
		return 0, errors.New("is longer than the limit of 100 years")
	}
	return time.Duration(math.Round(nanoseconds)), nil
}

var topicName = regexp.MustCompile(`^[A-Za-z0-9._-]+$`)

func checkTopic(name string) error {
	if !topicName.MatchString(name) || len(name) > 249 || name == "." || name == ".." {
		return errors.New(`is not a topic name: Kafka allows up to 249 ASCII letters, digits, ".", "_" and "-"`)
	}
	return nil
}

var wildcards = strings.NewReplacer("*", "x", "?", "x")

// checkPattern takes a topic's name too.
func checkPattern(pattern string) error {
	err := checkTopic(wildcards.Replace(pattern))
	if err != nil && strings.ContainsAny(pattern, `*?^$\[(|+`) {
		return errors.New("is not a topic's name or a pattern, in which * is any text and ? is one character; regular expressions are not read")
	}
	return err
}

// parseBrokers checks a comma-separated list of addresses, and gives Kafka's port to those that have none.
func parseBrokers(text string) (string, error) {
	addresses := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(","+blanks, r) })
	if len(addresses) == 0 || strings.ContainsAny(text, "/@") {
		return "", errors.New("write HOST:PORT with no scheme or login; those go under tls and sasl")
	}
	for i, address := range addresses {
		if !strings.Contains(address, ":") {
			addresses[i] += ":9092"
		}
		host, port, _ := net.SplitHostPort(addresses[i]) // both are empty on an error
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || host == "" {
			return "", errors.New("write each address as HOST:PORT, with a port from 1 to 65535")
		}
	}
	return strings.Join(addresses, ","), nil
}
