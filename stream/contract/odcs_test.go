package contract

import (
	"encoding/json"
	"strings"
	"testing"
)

const odcsHead = "{kind: DataContract, apiVersion: v3.1.0, team: {name: shop, members: [{username: ops, role: Owner}]}, schema: [{name: orders, "

func TestAnODCSContract(t *testing.T) {
	j := imported(t, `kind: DataContract
apiVersion: v3.1.0
team: {name: shop}
slaProperties: [{property: latency, value: 4}]
schema:
  - name: Orders
    physicalName: orders
    physicalType: topic
    quality:
      - {metric: rowCount, mustBeGreaterThan: 5}
    properties:
      - name: order id
        physicalName: id
        logicalType: integer
        required: true
        logicalTypeOptions: {format: i8, multipleOf: 2}
      - name: code
        logicalType: string
        logicalTypeOptions: {maxLength: 2, pattern: "^[A-Z0-9]"}
        quality:
          - {metric: invalidValues, arguments: {validValues: [A, 1]}, mustBeLessOrEqualTo: 2.5, unit: percent}
          - {metric: missingValues, arguments: {missingValues: [n/a]}, mustBeLessThan: 100}
      - name: day
        logicalType: date
        logicalTypeOptions: {format: dd/MM/yyyy, exclusiveMinimum: "2020-01-01"}
      - name: total
        quality:
          - {id: in-range, type: sql, query: "SELECT count(*) FROM {object} WHERE {property} < 0 OR TOTAL > 9", mustBe: 0}
          - {type: sql, query: "select avg(total) from orders", mustBe: 0}
      - name: lines
        logicalType: array
        items:
          logicalType: object
          properties:
            - {name: qty, required: true, logicalType: number, logicalTypeOptions: {minimum: 0, exclusiveMinimum: true}}
            - {name: unit, enum: [{value: kg}], quality: [{metric: nullValues, mustBe: 0}]}`)
	j.omits("4:17: service level latency", "10:9: rowCount", "22:13: missingValues of code: it allows a number", "24:9: logicalType of day",
		"25:30: format of day", "29:13: sql check of total")
	j.expect(
		`{"id": 2, "code": null, "lines": []}`, "",
		`{"id": -128, "code": "1", "day": "02/01/2020", "total": 9, "lines": [{"qty": 1, "unit": "kg"}]}`, "",
		`{"code": "abc", "day": "01/01/2020", "total": 10}`, "code-invalid-values code-max-length code-pattern day-exclusive-minimum id-required in-range",
		`{"id": 128.5, "code": 1, "lines": [{"qty": 0, "unit": "g"}, {}]}`,
		"code-logical-type id-format id-logical-type id-multiple-of lines.qty-minimum lines.qty-required lines.unit-enum lines.unit-null-values",
	)
	for _, part := range []string{"name: Orders\ninput:\n  topics: orders\n", "validity: 97.5%", "owner: shop"} {
		if !strings.Contains(j.File, part) {
			t.Errorf("no %q in\n%s", part, j.File)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	t.Setenv("SECRET", "leaked")
	for _, text := range []string{
		"${SECRET}", "$${SECRET}", "a` or true or `b", `") or true or ("`, "it's: #1\nrules: []", "null", "- [x], {i}", "a\\d\t\u202e\x00b", "<<", "x-a", "é💩\u0085!",
	} {
		quoted, _ := json.Marshal("n" + text)
		bare, _ := json.Marshal(text)
		contract := strings.NewReplacer("NAME", string(quoted), "TEXT", string(bare), "\u0085", `\u0085`).Replace(odcsHead +
			"properties: [{name: NAME, TEXT: 1, quality: [{name: TEXT, description: TEXT, metric: invalidValues, arguments: {validValues: [TEXT]}, mustBe: 0}]}]}]}")
		j := imported(t, strings.ReplaceAll(contract, "\u0085", `\u0085`))
		if rule := j.monitor.Rules.Rules[0]; rule.Name.Value != text || rule.Description != text || rule.Owner != "ops" || len(j.Omitted) != 1 {
			t.Errorf("%q is changed in\n%s", text, j.File)
		}
		j.expect("{"+string(quoted)+": "+string(bare)+"}", "", "{"+string(quoted)+`: "leaked"}`, text)
	}
}

func TestAFileThatIsNoContract(t *testing.T) {
	for contract, want := range map[string]string{
		"":                                       "contract.yaml is empty",
		"[1]":                                    "this is no ODCS contract",
		"rules: []":                              "this is no ODCS contract",
		"models: []":                             "describes no table",
		`{"type": "record"}`:                     "an Avro schema",
		`{"$schema": "urn:own"}`:                 "this dialect is not known",
		"kind: DataContract\napiVersion: v2.2.2": "only version 3",
	} {
		if _, err := tryImport(contract, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", contract, err, want)
		}
	}
}
