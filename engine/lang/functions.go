package lang

import (
	"cmp"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // for hosts that have no zones of their own

	"pacstream/engine/circuit"
	"pacstream/engine/column"
	"pacstream/engine/lists"
	"pacstream/engine/spelling"
)

// remainder is the one function that is written between its arguments.
const remainder = "%"

// Function is a row of the table from which calls are checked, errors are worded and the docs are written.
type Function struct {
	Name    string
	Usage   string           // calls as they are typed, with " or " between them
	Meaning string           // for the docs; empty if the row before covers it
	Circuit *circuit.Program // of a Constraint, which is in no table

	op         Op
	parameters []parameter
	optional   int   // how many of the last parameters may be left out
	repeats    bool  // the last parameter may come again
	result     kinds // if several, the result and all the arguments have the same one
	low, high  *big.Rat
	whole      bool
	values     []string // all the results there are, quoted
	presence   bool     // it tells an absent or redacted field from one that is shown
	ofPeriod   bool     // it sums up the records of a period
	synonyms   []string // in other languages
}

// passesText reports whether the function may return a text that it makes from those of its arguments.
func (f *Function) passesText() bool {
	return f.result&textKind != 0 && !f.ofPeriod && !f.parameters[0].inspected
}

// parameter says what a function takes. A field that it inspects may be of any type.
type parameter struct {
	kinds     kinds
	inspected bool
	valid     func(*Expr) (ok bool, detail error) // of an argument that must be a constant
}

var (
	anyField   = parameter{inspected: true}
	aText      = parameter{kinds: textKind}
	aCondition = parameter{kinds: booleanKind}
	aNumber    = parameter{kinds: numberKind}
	aTime      = parameter{kinds: timeKind}
	anyValue   = parameter{kinds: anyKind}
	aPattern   = parameter{kinds: textKind, valid: validPattern}
	aZone      = parameter{kinds: textKind, valid: validZone}
	aDate      = parameter{kinds: textKind, valid: func(e *Expr) (bool, error) { return parseTime(e.Text, e.at) != nil, nil }}
	aCount     = parameter{kinds: numberKind, valid: func(e *Expr) (bool, error) { return isWhole(e) && e.Value.Sign() >= 0, nil }}
	somePlace  = parameter{kinds: numberKind, valid: func(e *Expr) (bool, error) { return isWhole(e) && e.Value.Num().BitLen() <= 6, nil }}
)

func takes(parameters ...parameter) []parameter { return parameters }

func whole(n int64) *big.Rat { return big.NewRat(n, 1) }

func isWhole(e *Expr) bool { return e.Op == Number && e.Value.IsInt() }

func partOfTime(name, meaning string, low, high *big.Rat, synonyms ...string) *Function {
	return &Function{
		Name: name, Usage: name + "(t)", Meaning: meaning, op: Call, parameters: takes(aTime, aZone), optional: 1,
		result: numberKind, whole: true, low: low, high: high, synonyms: synonyms,
	}
}

func textTest(name, usage, meaning string, parameters []parameter, synonyms ...string) *Function {
	return &Function{Name: name, Usage: name + usage, Meaning: meaning, op: Call, parameters: parameters, result: booleanKind, synonyms: synonyms}
}

func cardinality(op Op, meaning string) *Function {
	name := operators[op].spelling
	return &Function{Name: name, Usage: name + "(1, a, b, c)", Meaning: meaning, op: op, parameters: takes(aCount, anyValue), repeats: true}
}

// Functions lists every name that may come before a bracket, in the order of the docs.
var Functions = []*Function{
	{
		Name: "has", Usage: "has(f)", Meaning: "False if the field is absent, and true otherwise, also when it is redacted. Never unknown. There is no `null`.",
		op: Has, parameters: takes(anyField), result: booleanKind, presence: true,
	},
	{
		Name: "shown", Usage: "shown(f)", Meaning: "The field is neither absent nor redacted. Never unknown.",
		op: Call, parameters: takes(anyField), result: booleanKind, presence: true,
	},
	{
		Name: "redacted", Usage: "redacted(f)", Meaning: "The field is there, but withheld. Never unknown.",
		op: Call, parameters: takes(anyField), result: booleanKind, presence: true, synonyms: []string{"masked", "is_redacted"},
	},
	{
		Name: "type", Usage: "type(f)", Meaning: "`\"string\"`, `\"number\"`, `\"boolean\"`, `\"array\"` or `\"object\"`, as it was sent. A cell of a table goes by its looks, unless the field is declared `string`.",
		op: Call, parameters: takes(anyField), result: textKind, synonyms: []string{"typeof"},
		values: []string{`"array"`, `"boolean"`, `"number"`, `"object"`, `"string"`},
	},
	{
		Name: "keys", Usage: "keys(f) or keys()", Meaning: "An array of the keys of an object, or of the record, those with a null value too.",
		op: Call, parameters: takes(anyField), optional: 1, result: listKind, synonyms: []string{"columns", "fields"},
	},
	{
		Name: "coalesce", Usage: "coalesce(f, 0)", Meaning: "The first of some fields that is not absent, or else the last value. A redacted one stays masked.",
		op: Call, parameters: takes(anyValue, anyValue), repeats: true, result: anyKind, presence: true, synonyms: []string{"ifnull", "nvl", "default"},
	},
	{
		Name: "len", Usage: "len(x)", Meaning: "The characters of a text, or the elements of an array.",
		op: Call, parameters: takes(parameter{kinds: textKind | listKind, inspected: true}), result: numberKind, whole: true, low: whole(0),
		synonyms: []string{"length", "size", "char_length", "array_length", "cardinality"},
	},
	{
		Name: "lower", Usage: "lower(s)", Meaning: "The text in lower case, in upper case, or with no white space at its ends.",
		op: Call, parameters: takes(aText), result: textKind, synonyms: []string{"lowercase", "to_lower"},
	},
	{Name: "upper", Usage: "upper(s)", op: Call, parameters: takes(aText), result: textKind, synonyms: []string{"uppercase", "to_upper"}},
	{Name: "trim", Usage: "trim(s)", op: Call, parameters: takes(aText), result: textKind, synonyms: []string{"strip"}},
	textTest("starts_with", `(s, "a")`, "The second text is at the start of the first, at its end, or anywhere in it.", takes(aText, aText)),
	textTest("ends_with", `(s, "a")`, "", takes(aText, aText)),
	textTest("contains", `(s, "a")`, "", takes(aText, aText), "includes"),
	{
		Name: "matches", Usage: `matches(s, "^[A-Z]+$")`, Meaning: "The [RE2](https://pkg.go.dev/regexp/syntax) pattern matches anywhere in the text.",
		op: Matches, parameters: takes(aText, aPattern), result: booleanKind, synonyms: []string{"regex", "regexp", "regexp_like", "rlike"},
	},
	textTest("is_uuid", "(s)", "Hexadecimal digits of either case, in groups of 8, 4, 4, 4 and 12 with hyphens between.", takes(aText), "uuid"),
	textTest("is_email", "(s)", "An address that an HTML form accepts, which is all ASCII.", takes(aText), "email"),
	textTest("is_ip", "(s)", "An IPv4 or IPv6 address.", takes(aText)),
	textTest("is_url", "(s)", "A URL with a scheme and a host, and no white space.", takes(aText)),
	{
		Name: "abs", Usage: "abs(x)", Meaning: "The size of a number or a duration.",
		op: Call, parameters: takes(anyValue), result: numberKind | durationKind, low: whole(0),
	},
	{
		Name: "round", Usage: "round(x) or round(x, 2)", Meaning: "The nearest number with so many decimals, up to 63. A half goes away from zero.",
		op: Call, parameters: takes(aNumber, somePlace), optional: 1, result: numberKind,
	},
	{Name: "floor", Usage: "floor(x)", Meaning: "The whole number below, or above.", op: Call, parameters: takes(aNumber), result: numberKind, whole: true},
	{Name: "ceil", Usage: "ceil(x)", op: Call, parameters: takes(aNumber), result: numberKind, whole: true, synonyms: []string{"ceiling"}},
	{
		Name: "min", Usage: "min(x, y)", Meaning: "The least or greatest of two or more numbers, times or durations.",
		op: Call, parameters: takes(anyValue, anyValue), repeats: true, result: numericKinds, synonyms: []string{"least"},
	},
	{Name: "max", Usage: "max(x, y)", op: Call, parameters: takes(anyValue, anyValue), repeats: true, result: numericKinds, synonyms: []string{"greatest"}},
	{
		Name: remainder, Usage: "x % y", Meaning: "The remainder, with the sign of `x`. It binds as `*` does.",
		op: Call, parameters: takes(anyValue, anyValue), result: numberKind | durationKind,
	},
	{
		Name: "timestamp", Usage: `timestamp("2024-05-01") or timestamp("2024-05-01T12:00:00+02:00")`, Meaning: "A constant time, in UTC unless an offset is given.",
		op: Time, parameters: takes(aDate), synonyms: []string{"date", "datetime"},
	},
	partOfTime("year", "A part of a time in UTC, or in a zone: `hour(t, \"Europe/Berlin\")`. Monday is 1, and Sunday 7.", nil, nil),
	partOfTime("month", "", whole(1), whole(12)),
	partOfTime("day", "", whole(1), whole(31)),
	partOfTime("hour", "", whole(0), whole(23)),
	partOfTime("weekday", "", whole(1), whole(7), "dayofweek", "day_of_week", "dow"),
	cardinality(Exactly, "Counts the conditions that are true."),
	cardinality(AtMost, ""),
	cardinality(AtLeast, ""),
	{
		Name: "forall", Usage: "forall(i in items, i.qty > 0)", Meaning: "The condition holds for every element of an array or member of a domain, or for some.",
		op: Forall, synonyms: []string{"all", "every", "each"},
	},
	{Name: "exists", Usage: "exists(i in items, i.gift)", op: Exists, synonyms: []string{"any", "some"}},
	{Name: "count", Usage: "count(i in items, i.gift)", Meaning: "The number of true conditions, and the total of values.", op: Count},
	{Name: "sum", Usage: "sum(i in items, i.qty)", op: Sum, synonyms: []string{"total"}},
	{
		Name: "distinct", Usage: "distinct(i in items, i.sku)", Meaning: "No two have the same value, or the same list of values.",
		op: Distinct, synonyms: []string{"all_different"},
	},
	{
		Name: "count", Usage: "count() or count(late)", Meaning: "With `per`: the [aggregates](periods.md) of a period, and those of an earlier one.",
		op: Call, ofPeriod: true, parameters: takes(aCondition), optional: 1, result: numberKind,
	},
	{Name: "share", Usage: "share(late)", op: Call, ofPeriod: true, parameters: takes(aCondition), result: numberKind, synonyms: []string{"fraction", "ratio"}},
	{Name: "sum", Usage: "sum(x)", op: Call, ofPeriod: true, parameters: takes(anyValue), result: summable},
	{Name: "mean", Usage: "mean(x)", op: Call, ofPeriod: true, parameters: takes(anyValue), result: numericKinds, synonyms: []string{"avg", "average"}},
	{Name: "min", Usage: "min(x)", op: Call, ofPeriod: true, parameters: takes(anyValue), result: numericKinds},
	{Name: "max", Usage: "max(x)", op: Call, ofPeriod: true, parameters: takes(anyValue), result: numericKinds},
	{Name: "ago", Usage: "ago(1w, count())", op: Call, ofPeriod: true, parameters: takes(anyValue), result: anyKind, synonyms: []string{"lag"}},
	{
		Name: "unique", Usage: "unique(id, 24h) or unique(a, b)", Meaning: "No [earlier record](related.md) has these values within that time. Only a file may do without the time.",
		op: Field, synonyms: []string{"is_unique"},
	},
	{
		Name: "last", Usage: "last(earlier).version", Meaning: "A field of the latest or earliest of some [related records](related.md). It is absent if there are none.",
		op: Field, synonyms: []string{"previous", "prev", "latest"},
	},
	{Name: "first", Usage: "first(earlier).version", op: Field},
}

var functionNamed = func() map[string]*Function {
	named := map[string]*Function{}
	for _, f := range Functions {
		named[f.Name] = cmp.Or(named[f.Name], f)
	}
	return named
}()

func validPattern(e *Expr) (bool, error) {
	if e.Op != String {
		return false, nil
	}
	if _, err := regexp.Compile(e.Text); err != nil {
		return false, e.at.errorf("%s", shorten(err.Error()))
	}
	return true, nil
}

func validZone(e *Expr) (bool, error) {
	// Local is refused, since the verdicts would depend on the host.
	if _, err := time.LoadLocation(e.Text); err != nil || e.Text == "" || strings.HasPrefix(strings.ToLower(e.Text), "local") {
		return false, e.at.errorf(`%s is not a time zone such as "Europe/Berlin" or "UTC"`, e.Brief())
	}
	return true, nil
}

func (f *Function) parameter(i int) parameter { return f.parameters[min(i, len(f.parameters)-1)] }

// call checks the form of the arguments. Their types are left to Check.
func (f *Function) call(at place, args []*Expr) (*Expr, error) {
	if f.op.Quantifier() {
		advice := map[Op]string{Exists: "; " + nullAdvice, Count: "; len(items) is the number of elements"}[f.op]
		return nil, at.errorf("%s takes a variable, an array or a domain, and a body, as in %s%s", f.Name, f.Usage, advice)
	}
	if len(args) < len(f.parameters)-f.optional || len(args) > len(f.parameters) && !f.repeats {
		return nil, f.misused(at)
	}
	for i, arg := range args {
		p := f.parameter(i)
		if p.valid != nil {
			if ok, detail := p.valid(arg); detail != nil {
				return nil, detail
			} else if !ok {
				return nil, f.misused(at)
			}
		}
		needsField := p.kinds == 0 || f.Name == "coalesce" && i < len(args)-1
		if needsField && !arg.Op.named() {
			return nil, f.misused(at)
		}
		if i == 0 && p.valid == nil && arg.Op == String && !slices.ContainsFunc(args[1:], func(e *Expr) bool { return !e.Op.Constant() }) {
			return nil, arg.at.errorf("%s is given only constants here; a field's name goes in `backticks`, not quotes", f.Name)
		}
	}
	if f.op == Time {
		return parseTime(args[0].Text, at), nil
	}
	e := node(f.op, at, args...)
	e.Function = f
	return e, nil
}

func (f *Function) misused(at place) error {
	what := map[Op]string{
		Has: "one field, with no quotes", Matches: "a field and a regexp in quotes", Time: "a date in quotes",
		Exactly: "a whole number and then conditions", AtMost: "a whole number and then conditions", AtLeast: "a whole number and then conditions",
	}[f.op]
	switch {
	case what != "":
	case f.parameters[0].kinds == 0 || f.Name == "coalesce":
		what = "the name of a field, with no quotes"
	default:
		what = "other arguments"
	}
	return at.errorf("%s takes %s, as in %s", f.Name, what, f.Usage)
}

func functionAdvice(typed string, scope *Scope) string {
	name := strings.ToLower(typed)
	if advice, ok := borrowed[name]; ok {
		return ": " + advice
	}
	var names []string
	for _, f := range Functions {
		if slices.Contains(f.synonyms, name) {
			return ": write " + f.Usage
		}
		if f.Name != remainder {
			names = append(names, f.Name)
		}
	}
	if nearest, ok := spelling.Nearest(typed, slices.Concat(names, slices.Sorted(maps.Keys(scope.Sets)), []string{"not"})); ok {
		return "; did you mean " + nearest + "?"
	}
	return "; the functions are " + strings.Join(lists.SortedSet(names), ", ")
}

// Calls reports whether the expression is a Call of one of the named functions.
func (e *Expr) Calls(names ...string) bool {
	return e.Op == Call && slices.Contains(names, e.Function.Name)
}

// PiecewiseLinear reports whether the expression is abs, min or max, which comparisons treat as arithmetic.
func (e *Expr) PiecewiseLinear() bool { return e.Calls("abs", "min", "max") }

// inspects reports whether an argument is a field of which the function reads no value of a fixed type.
func (e *Expr) inspects(arg int) bool {
	return e.Function != nil && e.Function.parameter(arg).inspected && e.Args[arg].Op.named()
}

// polymorphic reports whether the function's result has the kind of its arguments.
func (f *Function) polymorphic() bool { return f.result != only(f.result.likeliest()) }

// inspection gives the kind of column that holds the result of each function that a decoder works out.
var inspection = map[string]column.Kind{"type": column.Type, "keys": column.Keyset, "len": column.Size}
