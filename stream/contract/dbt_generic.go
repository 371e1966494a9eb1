package contract

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"strings"

	"pacstream/engine/lang"
	"pacstream/stream/rulesfile"
)

// genericTest is a row of the table of dbt's tests that become rules.
type genericTest struct {
	arguments words
	ofColumn  bool
	translate func(*dbtTest)
}

var genericTests = map[string]genericTest{
	"not_null":        {"", true, func(t *dbtTest) { t.add(t.check, t.place.has(), nil) }},
	"unique":          {"", true, func(t *dbtTest) { t.addUnique(t.check, t.place.has(), []place{t.place}) }},
	"accepted_values": {"values quote", true, func(t *dbtTest) { t.onValue(t.amongValues()) }},
	"relationships": {"to field", true, func(t *dbtTest) {
		t.addForeignKey(t.check, []place{t.place}, t.get("to"), t.get("field"))
	}},

	"dbt_utils.not_accepted_values": {"values quote", true, func(t *dbtTest) {
		listed, err := t.amongValues()
		t.onValue(not(listed), err)
	}},
	"dbt_utils.accepted_range":                {"min_value max_value inclusive", true, (*dbtTest).acceptedRange},
	"dbt_utils.not_empty_string":              {"trim_whitespace", true, (*dbtTest).notEmptyString},
	"dbt_utils.not_null_proportion":           {"at_least", true, (*dbtTest).notNullProportion},
	"dbt_utils.expression_is_true":            {"expression", false, (*dbtTest).expressionIsTrue},
	"dbt_utils.unique_combination_of_columns": {"combination_of_columns", false, (*dbtTest).uniqueCombination},
}

// dbtTestSettings are what any test may have, beside its arguments or under config.
const dbtTestSettings words = "test_name name description arguments config column_name where severity enabled error_if warn_if " +
	"tags meta limit store_failures store_failures_as database schema alias"

// dbtTest is a use of a generic test.
type dbtTest struct {
	*dbtReader
	check check
	place place
	body  *rulesfile.Value
}

// get finds an argument or a setting, wherever a version of dbt has it.
func (t *dbtTest) get(key string) *rulesfile.Value {
	return cmp.Or(t.body.Get("arguments").Get(key), t.body.Get("config").Get(key), t.body.Get(key))
}

func (r *dbtReader) readTest(test *rulesfile.Value, p place, c check) {
	t := &dbtTest{dbtReader: r, check: c, place: p}
	name := text(test)
	if test.Get("test_name") != nil {
		name, t.body = text(test.Get("test_name")), test
	} else if len(test.Members) == 1 {
		name, t.body = test.Members[0].Key.Value, test.Members[0].Value
	}
	t.check.at, t.check.keyword = test, cmp.Or(strings.TrimPrefix(name, "dbt_utils."), "test")
	generic, known := genericTests[strings.TrimPrefix(name, "dbt.")]
	if !known {
		r.add(t.check, never, errors.New("no rule is made of this test"))
	} else if err := t.readSettings(generic); err != nil {
		r.add(t.check, never, err)
	} else {
		generic.translate(t)
	}
}

func (t *dbtTest) readSettings(generic genericTest) error {
	known := dbtTestSettings + " " + generic.arguments
	enabled, err := flag(t.get("enabled"), true)
	if err := cmp.Or(err, unknownKey(t.body, known), unknownKey(t.body.Get("arguments"), known), unknownKey(t.body.Get("config"), known)); err != nil {
		return err
	}
	if !enabled {
		return errors.New("it is disabled")
	}
	for _, key := range []string{"error_if", "warn_if"} {
		if !words("!=0 <>0 >0 >=1").has(cmp.Or(strings.ReplaceAll(text(t.get(key)), " ", ""), "!=0")) {
			return fmt.Errorf("%s allows a number of failures, where a rule allows a share", key)
		}
	}
	if name := t.get("column_name"); name != nil {
		t.place, err = t.column(text(name))
		if err != nil {
			return err
		}
	}
	if generic.ofColumn && t.place.isRecord() {
		return errors.New("it needs a column")
	}
	c := &t.check
	c.subject, c.name, c.severity = t.place.field(), text(t.get("name")), strings.ToLower(text(t.get("severity")))
	c.description, c.owner = cmp.Or(text(t.get("description")), c.description), cmp.Or(dbtOwner(t.body), c.owner)
	if where := t.get("where"); isSet(where) {
		scope, err := t.sql(text(where))
		c.when = scope.isTrue
		return err
	}
	return nil
}

// onValue passes on null, as each comparison of SQL does in a test.
func (t *dbtTest) onValue(expect condition, problem error) {
	t.add(t.check, implies(t.place.has(), expect), problem)
}

// changedByYAML matches what dbt's YAML 1.1 does not keep as text: Booleans, octal and other numbers, and times.
var changedByYAML = lazyRegexp(`^(?:yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF|[-+]?(?:0[0-7_]+|0[xb][[:xdigit:]_]+|\d+_[\d_]*|[1-9]\d*(?::[0-5]?\d)+)|\+\d+)$`)

// amongValues reads each value as dbt writes it into SQL.
func (t *dbtTest) amongValues() (condition, error) {
	quote, err := flag(t.get("quote"), true)
	if err != nil {
		return never, err
	}
	if list := t.get("values"); !is(list, "array") || len(list.Items) == 0 {
		return never, errors.New("it needs a list of values")
	}
	var values []*rulesfile.Value
	for _, typed := range t.get("values").Items {
		v := *typed
		literal := v.Value
		if quote {
			literal = "'" + literal + "'"
		}
		switch isString := len(literal) > 1 && literal[0] == '\'' && sqlToken().FindString(literal) == literal; {
		case v.Type == "null" || !v.Quoted && changedByYAML().MatchString(v.Value):
			return never, fmt.Errorf("dbt does not read %s as that text; put it in quotes", cmp.Or(v.Value, "null"))
		case v.Type != "string":
		case isString && !hasJinja(literal) && !strings.Contains(literal, `\`):
			v.Value = strings.ReplaceAll(literal[1:len(literal)-1], "''", "'")
		case !quote && sqlNumber().MatchString(literal):
			v.Type = "number"
		default:
			return never, fmt.Errorf("%s is SQL or Jinja, and no plain value", lang.Quote(lang.Shorten(v.Value, 80)))
		}
		if t.typeOf(t.place) == "number" && sqlNumber().MatchString(v.Value) {
			v.Type = "number"
		}
		values = append(values, &v)
	}
	spelled, err := constants(values, t.typeOf(t.place))
	return among(t.place.String(), spelled), err
}

// onColumn translates SQL that follows the test's column.
func (t *dbtTest) onColumn(sql string) (truth, error) {
	const column = "tested_column_"
	return parseSQL(column+" "+sql, func(name string) place {
		if name == column {
			return t.place
		}
		p, _ := t.column(name) // the parser passes only plain names
		return p
	})
}

func (t *dbtTest) acceptedRange() {
	inclusive, problem := flag(t.get("inclusive"), true)
	var parts []condition
	for _, bound := range []struct{ key, comparison string }{{"min_value", ">"}, {"max_value", "<"}} {
		value := t.get(bound.key)
		if !isSet(value) {
			continue
		}
		if inclusive {
			bound.comparison += "="
		}
		if isoDate().MatchString(value.Value) {
			problem = errors.New("SQL reads a date with no quotes of its own as a subtraction")
		}
		within, err := t.onColumn(bound.comparison + " " + value.Value)
		parts, problem = append(parts, within.notFalse), cmp.Or(problem, err)
	}
	if len(parts) == 0 {
		problem = errors.New("it needs min_value or max_value")
	}
	t.add(t.check, and(parts...), problem)
}

func (t *dbtTest) notEmptyString() {
	trims, err := flag(t.get("trim_whitespace"), true)
	if trims { // SQL's trim removes only spaces
		t.onValue(atom("matches("+t.place.String()+`, "[^ ]")`), err)
	} else {
		t.onValue(atom(t.place.String(), `!= ""`), err)
	}
}

func (t *dbtTest) notNullProportion() {
	least, err := fraction(t.get("at_least"))
	if err == nil {
		t.check.validity, err = percent(least.Mul(least, hundred))
	}
	t.add(t.check, t.place.has(), err)
}

var hundred = big.NewRat(100, 1)

func fraction(v *rulesfile.Value) (*big.Rat, error) {
	if !is(v, "number") || !sqlNumber().MatchString(v.Value) {
		return nil, errors.New("it needs a number from 0 up, with no quotes or exponent")
	}
	value, _ := new(big.Rat).SetString(v.Value)
	return value, nil
}

// percent spells a validity.
func percent(share *big.Rat) (string, error) {
	if share.Sign() <= 0 || share.Cmp(hundred) > 0 {
		return "", errors.New("a rule claims more than 0% of the records, and at most 100%")
	}
	return lang.Decimal(share) + "%", nil
}

func (t *dbtTest) expressionIsTrue() {
	parse := t.onColumn
	if t.place.isRecord() {
		parse = t.sql
	}
	expression, err := parse(text(t.get("expression")))
	t.add(t.check, expression.notFalse, err)
}

// uniqueCombination has no guard, since dbt counts rows that are null in the same columns as copies.
func (t *dbtTest) uniqueCombination() {
	if key, err := t.columnList(t.get("combination_of_columns")); err != nil {
		t.add(t.check, never, err)
	} else {
		t.addUnique(t.check, always, key)
	}
}
