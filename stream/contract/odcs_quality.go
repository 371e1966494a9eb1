package contract

import (
	"cmp"
	"errors"
	"math/big"
	"slices"
	"strings"

	"pacstream/engine/lists"
	"pacstream/stream/rulesfile"
)

// odcsQualityKeys has the operators too, of which only those that bound a count from above become rules.
const odcsQualityKeys words = "id name description type metric rule arguments unit query dimension method severity businessImpact " +
	"customProperties tags authoritativeDefinitions scheduler schedule mustBe mustBeLessThan mustBeLessOrEqualTo"

// metricArguments lists the metrics that count failing rows.
var metricArguments = map[string]words{
	"nullValues": "", "missingValues": "missingValues", "invalidValues": "validValues pattern", "duplicateValues": "properties",
}

func (r *odcsReader) readQuality(e odcsElement, quality *rulesfile.Value) {
	kind, metric := cmp.Or(text(quality.Get("type")), "library"), text(cmp.Or(quality.Get("metric"), quality.Get("rule")))
	c := r.checkAt(e, quality, cmp.Or(metric, kind+" check"))
	c.name, c.severity = text(cmp.Or(quality.Get("id"), quality.Get("name"))), text(quality.Get("severity"))
	c.description = cmp.Or(text(quality.Get("description")), c.description)
	arguments := quality.Get("arguments")
	known, countsRows := metricArguments[metric]
	var err error
	switch {
	case kind != "library" && kind != "sql":
		err = errors.New("it is meant for a reader or for another engine")
	case kind == "library" && !countsRows:
		err = errors.New("only a metric that counts failing rows becomes a rule")
	case kind == "library" && e.place.isRecord() != (arguments.Get("properties") != nil):
		err = errors.New("it needs a property, or on a table the argument properties")
	case kind == "sql" && text(quality.Get("unit")) == "percent":
		err = errors.New("a query that counts rows gives no percentage")
	default:
		c.validity, err = validityOf(quality, len(e.arrays) > 0)
		err = cmp.Or(unknownKey(quality, odcsQualityKeys), unknownKey(arguments, known), err)
	}
	switch {
	case err != nil:
		r.add(c, never, err)
	case kind == "sql":
		expect, err := r.notCounted(e, text(quality.Get("query")))
		r.add(c, expect, err)
	case metric == "duplicateValues" && e.place.isRecord():
		if _, key, err := r.properties(arguments.Get("properties"), r.table.name+"."); err != nil {
			r.add(c, never, err)
		} else {
			r.addUnique(c, allThere(key), key)
		}
	case metric == "duplicateValues":
		r.addUnique(c, e.place.has(), []place{e.place})
	case metric == "invalidValues":
		valid, err := r.validValue(e.place, arguments)
		r.addEach(e, c, implies(e.place.has(), valid), err)
	default:
		missing, err := r.amongValues(e.place, arguments.Get("missingValues"))
		r.addEach(e, c, and(e.place.has(), not(missing)), err)
	}
}

// validityOf turns the most failures that a check allows into the least share of records that pass.
func validityOf(quality *rulesfile.Value, inArray bool) (string, error) {
	operators := lists.Without(quality.Members, func(m rulesfile.Member) bool { return !strings.HasPrefix(m.Key.Value, "mustBe") })
	if len(operators) != 1 {
		return "", errors.New("it needs one of mustBe, mustBeLessThan and mustBeLessOrEqualTo")
	}
	most, err := fraction(operators[0].Value)
	if err != nil {
		return "", err
	}
	operator, unit := operators[0].Key.Value, cmp.Or(text(quality.Get("unit")), "rows")
	strict := operator == "mustBeLessThan"
	switch {
	case most.Sign() == 0 && !strict, unit == "rows" && strict && most.Cmp(big.NewRat(1, 1)) == 0:
		return "", nil
	case most.Sign() == 0 || operator == "mustBe":
		return "", errors.New("a rule can only bound the failures from above")
	case unit != "percent":
		return "", errors.New("it allows a number of failures, where a rule allows a share; give it unit: percent")
	case inArray:
		return "", errors.New("it allows a share of elements, where a rule allows a share of records")
	}
	return percent(most.Sub(hundred, most))
}

// amongValues leaves out null, which the caller judges.
func (r *odcsReader) amongValues(p place, list *rulesfile.Value) (condition, error) {
	values := lists.Without(asList(list), func(v *rulesfile.Value) bool { return !isSet(v) })
	spelled, err := constants(values, r.typeOf(p))
	return among(p.String(), spelled), err
}

func (r *odcsReader) validValue(p place, arguments *rulesfile.Value) (condition, error) {
	values, pattern := arguments.Get("validValues"), arguments.Get("pattern")
	if !isSet(values) && !isScalar(pattern) {
		return never, errors.New("it needs validValues or a pattern under arguments")
	}
	listed, matching := always, always
	var badValues, badPattern error
	if isSet(values) {
		listed, badValues = r.amongValues(p, values)
	}
	if isScalar(pattern) {
		matching, badPattern = matches(p, pattern.Value)
	}
	return and(listed, matching), cmp.Or(badValues, badPattern)
}

var (
	countQuery   = lazyRegexp(`(?is)^\s*select\s+count\(\s*[*1]\s*\)\s+from\s+(\S+)\s+where\s(.*?);?\s*$`)
	thisObject   = lazyRegexp(`^\$?\{object\}$`)
	thisProperty = lazyRegexp(`\$?\{property\}`)
)

// notCounted is true of the rows that a query does not count.
func (r *odcsReader) notCounted(e odcsElement, query string) (condition, error) {
	parts := countQuery().FindStringSubmatch(query)
	if parts == nil || !thisObject().MatchString(parts[1]) && !strings.EqualFold(parts[1], physicalName(e.table)) {
		return never, errors.New("a query becomes a rule if it is SELECT COUNT(*) FROM this table WHERE a condition")
	}
	const property = "tested_property_"
	if thisProperty().MatchString(parts[2]) && (e.place.isRecord() || len(e.arrays) > 0 || quotesProperty(parts[2])) {
		return never, errors.New("{property} stands for no column here")
	}
	counted, err := parseSQL(thisProperty().ReplaceAllString(parts[2], property), func(name string) place {
		if name == property {
			return e.place
		}
		for _, v := range asList(e.table.Get("properties")) {
			if strings.EqualFold(physicalName(v), name) {
				return place{}.member(physicalName(v))
			}
		}
		return place{}.member(name)
	})
	return not(counted.isTrue), err
}

func quotesProperty(sql string) bool {
	return slices.ContainsFunc(sqlToken().FindAllString(sql, -1), thisProperty().MatchString)
}
