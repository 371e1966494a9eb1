package contract

import (
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
)

func TestDBTsChecksOfValuesPassOnNull(t *testing.T) {
	j := imported(t, `version: 2
models:
  - name: orders
    meta: {owner: "@shop"}
    data_tests:
      - dbt_utils.expression_is_true: {name: adds-up, arguments: {expression: "(net + tax) * 1 = Total"}}
    constraints:
      - {type: check, expression: net >= 0}
    columns:
      - name: id
        description: The order's number.
        tests: [not_null]
      - name: status
        data_tests:
          - accepted_values: {values: [new, "it''s", 1], config: {severity: warn}}
          - dbt_utils.not_empty_string
      - name: priority
        tests:
          - dbt_utils.not_accepted_values: {values: [4, 13], quote: false}
      - name: total
        tests:
          - dbt_utils.accepted_range: {min_value: 0, max_value: 100, inclusive: false}
      - name: shipped
        data_type: timestamp(6)
        tests:
          - not_null: {config: {where: "status <> 'new'"}}
          - {test_name: dbt_utils.accepted_range, min_value: created}
      - name: Gift note
        quote: true
        tests:
          - dbt_utils.not_null_proportion: {at_least: 0.955, where: priority = 1}`)
	j.omits()
	j.expect(
		`{"id": 1, "status": null, "net": 5, "total": null}`, "",
		`{"id": 1, "status": "it's", "shipped": "2024-01-02", "created": "2024-01-01", "net": 1, "tax": 2, "total": 3}`, "",
		`{"status": " ", "priority": 13}`, "id-not-null priority-not-accepted-values shipped-not-null status-accepted-values status-not-empty-string",
		`{"id": 1, "net": -1, "tax": 2, "total": 100, "shipped": "2024-01-01", "created": "2024-01-02"}`, "adds-up check shipped-accepted-range total-accepted-range",
		`{"id": 1, "priority": 1}`, "Gift-note-not-null-proportion",
	)
	for _, part := range []string{"description: The order's number.\n    owner: '@shop'", "validity: 95.5%", "severity: warn"} {
		if !strings.Contains(j.File, part) {
			t.Errorf("no %q in\n%s", part, j.File)
		}
	}
}

func TestWhatDBTCannotCarryOverIsListed(t *testing.T) {
	const file = `models:
  - name: a
    columns:
      - name: x
        tests:
          - my_own_test
          - not_null: {config: {error_if: ">10"}}
          - not_null: {config: {enabled: false}}
          - not_null: {where: "y > current_date"}
          - not_null: {config: {fail_calc: "sum(n)"}}
          - accepted_values: {values: ["{{ var('v') }}"]}
          - accepted_values: {values: [yes, no]}
          - dbt_utils.not_null_proportion: {at_least: 0.5, at_most: 0.9}
          - dbt_utils.accepted_range: {min_value: 2020-10-10}
sources:
  - name: raw
    freshness: {warn_after: {count: 1, period: day}}
    tables:
      - {name: b, columns: [{name: z, tests: [not_null]}]}
unit_tests: [{name: u}]`
	j := imported(t, file)
	j.omits("6:13: my_own_test of x", "7:13: not_null of x: error_if", "8:13: not_null of x: it is disabled", "9:13: not_null of x: only plain",
		"10:13: not_null of x: fail_calc", "11:13: accepted_values of x", "12:13: accepted_values of x: dbt does not read yes",
		"13:13: not_null_proportion of x: at_most", "14:13: accepted_range of x: SQL reads a date", "17:5: freshness", "19:9: raw.b: a rules file is about one table", "20:1: unit_tests")
	if j.Rules != 0 {
		t.Error(j.File)
	}
	importedWith(t, file, Options{Table: "raw.b"}).expect(`{"x": 1}`, "z-not-null")
	if _, err := tryImport(file, Options{Table: "b"}); err == nil || !strings.Contains(err.Error(), `the tables are "a", "raw.b"`) {
		t.Error(err)
	}
}

func TestSQLHasThreeTruthValues(t *testing.T) {
	column := place{}.member
	for sql, want := range map[string][2]string{
		"a > 1 OR b IS NULL":             {"has(a) and a > 1 or not has(b)", "(has(a) -> a > 1) or not has(b)"},
		"not (a = 'x')":                  {`not (has(a) -> a = "x")`, `not (has(a) and a = "x")`},
		"a not in (1, -2)":               {"not (has(a) -> a in (1, -2))", "not (has(a) and a in (1, -2))"},
		"a between 1 and 2 and b":        {"has(a) and a >= 1 and has(a) and a <= 2 and has(b) and b", "(has(a) -> a >= 1) and (has(a) -> a <= 2) and (has(b) -> b)"},
		"length(a) - (b) < 3":            {"has(a) and has(b) and len(a) - (b) < 3", "has(a) and has(b) -> len(a) - (b) < 3"},
		"((a >= '2024-01-01 10:00:00'))": {`has(a) and a >= timestamp("2024-01-01 10:00:00")`, `has(a) -> a >= timestamp("2024-01-01 10:00:00")`},
	} {
		if got, err := parseSQL(sql, column); err != nil || [2]string{got.isTrue.text, got.notFalse.text} != want {
			t.Errorf("%s: %+v, %v", sql, got, err)
		}
	}
	for _, sql := range []string{
		"", "(", "a / 2 = 1", "a = null", "a like 'x%'", "a > 'b'", "a = 1 -- b", `"a" = 1`, "f(a) = 1", "a in (b)", "a = '{{ x }}'", "t.a = 1", "a = 'x", "a is true",
		strings.Repeat("(", 1000) + "a" + strings.Repeat(")", 1000), strings.Repeat("not ", 1000) + "a",
	} {
		if got, err := parseSQL(sql, column); err == nil {
			t.Errorf("%.40s is read as %s", sql, got.isTrue.text)
		}
	}
}

func TestAContractMayHaveItsAccentsDecomposed(t *testing.T) {
	imported(t, norm.NFD.String("models: [{name: m, columns: [{name: cité, tests: [{accepted_values: {values: [Zürich]}}]}]}]")).expect(
		`{"cité": "Zürich"}`, "", `{"cité": "Zurich"}`, "cité-accepted-values")
}
