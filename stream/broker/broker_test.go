package broker_test

import (
	"strings"
	"testing"

	"pacstream/schemas/spec"
	"pacstream/stream/broker"
	"pacstream/stream/kafka"
)

func TestServesItsTopics(t *testing.T) {
	b, err := broker.Start("localhost:0", map[string]int{"orders": 3})
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	client, err := kafka.Dial(t.Context(), spec.Kafka{Brokers: []string{b.Addr()}})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if count, err := client.Partitions(t.Context(), "orders"); count != 3 {
		t.Fatalf("got %d partitions, error %v", count, err)
	}
	if _, err := broker.Start(b.Addr(), nil); err == nil || !strings.Contains(err.Error(), b.Addr()) {
		t.Fatalf("a taken port gave error %v", err)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		listen string
		topics map[string]int
		want   string
	}{
		{":0", nil, "only on loopback"},
		{"0.0.0.0:0", nil, "only on loopback"},
		{"127.0.0.1", nil, "missing port"},
		{"127.0.0.1:0", map[string]int{"orders": 0}, `topic "orders" needs 1 to`},
	} {
		if _, err := broker.Start(c.listen, c.topics); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q, %v: got error %v, want %q", c.listen, c.topics, err, c.want)
		}
	}
}
