package rulesfile

import (
	"fmt"
	"strings"
	"testing"
)

func TestALoginHasTheKeysOfItsMechanism(t *testing.T) {
	t.Setenv("TEST_SECRET", "hunter2")
	const oauth = "mechanism: oauthbearer, token_url: 'https://login.test/token', client_id: me, "
	for login, want := range map[string]string{
		oauth + "client_secret: '${TEST_SECRET}', scope: a b, extensions: {logicalCluster: lkc-1}": "",
		"mechanism: aws-msk-iam, region: eu-west-1":                                                "",
		"mechanism: aws-msk-iam":     `"region" is missing`,
		"mechanism: plain, user: me": `"password" is missing`,
		"mechanism: plain, user: me, password: '${TEST_SECRET}', scope: a":  "does not use scope",
		oauth + "password: '${TEST_SECRET}'":                                "does not use password",
		oauth + "client_secret: hunter2":                                    "may not be typed",
		oauth + "client_secret: '${TEST_SECRET}', extensions: {auth: x}":    "is not auth",
		oauth + `client_secret: '${TEST_SECRET}', extensions: {a: "x\x01"}`: "printable ASCII",
	} {
		rules, err := Parse("rules.yaml", []byte("rules: [{name: ok, expect: ok}]\nkafka: {sasl: {"+login+"}}"))
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got error %v, want %q", login, err, want)
		} else if err == nil && strings.Contains(fmt.Sprintf("%+v", rules.Kafka.SASL), "hunter2") {
			t.Errorf("%s: the secret can be printed", login)
		}
	}
}
