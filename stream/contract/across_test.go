package contract

import (
	"strings"
	"testing"
	"time"
)

const dbtKeys = `models:
  - name: orders
    tests:
      - dbt_utils.unique_combination_of_columns: {combination_of_columns: [shop, line]}
    columns:
      - {name: id, data_type: int, tests: [unique]}
      - {name: code, tests: [{unique: {where: "active"}}]}
      - {name: customer, tests: [{relationships: {to: "ref('customers')", field: id}}]}`

func TestDBTsKeysBecomeRulesAcrossRecords(t *testing.T) {
	j := imported(t, dbtKeys)
	j.omits()
	j.sources = map[string]string{"customers": `{"id": "a"} {"id": "b"} {"id": null}`}
	j.expect(
		`{"shop": 1, "line": 1} {"shop": 1, "line": 2, "id": null, "customer": null}`, "",
		`{"shop": 1, "line": 1, "code": "x", "active": true} {"shop": 1, "line": 2, "active": true} {"shop": 1, "line": 3, "active": true, "customer": null}`, "",
		`{"shop": 1, "line": 1, "id": 1, "code": "x", "active": false, "customer": "a"} {"shop": 2, "line": 1, "id": 2, "code": "x", "active": true}`, "",
		`{"shop": 1, "line": 1, "id": 1, "code": "x", "active": true, "customer": "c"} {"shop": 1, "line": 1, "id": 1.0, "code": "x", "active": true}`,
		"code-unique customer-relationships id-unique unique-combination-of-columns",
		`{"shop": 1, "customer": null} {"shop": 1}`, "unique-combination-of-columns?",
	)
}

func TestAWindowBoundsUniqueness(t *testing.T) {
	j := importedWith(t, dbtKeys, Options{Window: 24 * time.Hour})
	if !strings.Contains(j.File, "has(id) -> unique(id, 1d)") || !strings.Contains(j.File, "before: 1d") {
		t.Error(j.File)
	}
}

func TestODCSKeysBecomeRulesAcrossRecords(t *testing.T) {
	j := imported(t, `kind: DataContract
apiVersion: v3.1.0
schema:
  - name: orders
    relationships: [{from: [orders.shop, orders.n], to: [schema/s/properties/k, shops.n]}]
    properties:
      - {name: shop, logicalType: string, primaryKey: true}
      - {name: n, logicalType: integer, primaryKey: true, relationships: [{to: "other.yaml#/t.n"}]}
      - {name: mail, quality: [{metric: duplicateValues, mustBe: 0}]}
      - {name: tags, items: {unique: true}}
  - {name: shops, id: s, properties: [{name: key, id: k, physicalName: shop key}, {name: n}]}`)
	j.omits("8:75: relationship of n", "10:30: unique of tags[]: a key is", "11:5: shops")
	j.sources = map[string]string{"shops": `{"shop key": "a", "n": 1} {"shop key": "a", "n": 2.0}`}
	j.expect(
		`{"shop": "a", "n": 1} {"shop": "a", "n": 2}`, "",
		`{"shop": "a", "n": 3, "mail": "m"} {"shop": "a", "n": 3, "mail": "m"} {"n": 1}`, "mail-duplicate-values primary-key relationship shop-required",
	)
}
