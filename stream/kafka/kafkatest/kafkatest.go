// Package kafkatest lets one test run on the embedded broker or on a real cluster.
package kafkatest

import (
	"crypto/rand"
	"os"
	"regexp"
	"strings"
	"testing"

	"pacstream/stream/broker"
)

const brokersVariable = "PACSTREAM_TEST_BROKERS"

// External reports whether tests run on a real cluster.
func External() bool { return os.Getenv(brokersVariable) != "" }

// Brokers returns the addresses in $PACSTREAM_TEST_BROKERS, or else that of a new embedded broker that ends with the test.
func Brokers(t testing.TB) []string {
	t.Helper()
	if External() {
		return strings.Split(os.Getenv(brokersVariable), ",")
	}
	b, err := broker.Start("127.0.0.1:0", nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return []string{b.Addr()}
}

var unfitForTopics = regexp.MustCompile(`[^a-z0-9]+`)

// Name returns a name for a topic or group that no other test or earlier run has used.
func Name(t testing.TB) string {
	test := unfitForTopics.ReplaceAllString(strings.ToLower(t.Name()), "-")
	return test[:min(len(test), 40)] + "-" + strings.ToLower(rand.Text()[:10])
}
