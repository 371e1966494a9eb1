package schemas_test

import (
	"encoding/json"
	"fmt"

	"pacstream/schemas"
)

// A consumer of the verdicts topic pages on the states that the rule alerts on.
func ExampleVerdict() {
	value := `{"type": "verdict", "monitor": "orders", "rule": "tracked", "group": {"region": "eu"},
		"state": "violated", "alert": true, "incident": {"id": "5b0c", "open": true}}`
	var v schemas.Verdict
	if err := json.Unmarshal([]byte(value), &v); err == nil && v.Alert {
		fmt.Println(v.Rule, v.Group, v.State, "incident", v.Incident.ID)
	}
	// Output: tracked {"region":"eu"} violated incident 5b0c
}
