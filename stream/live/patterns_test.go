package live

import (
	"context"
	"strings"
	"testing"

	"pacstream/engine/must"
	"pacstream/operators/monitor"
)

func TestPatternsFollowTheClustersTopics(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	const rules = "input: {topics: [NAME.*], start: latest}\nrules: [{name: positive, expect: n > 0}]"
	_, err := NewHost().Connect(t.Context(), c.compile(rules))
	if err == nil || !strings.Contains(err.Error(), "no topic that this login may describe matches "+c.name+".*") {
		t.Fatalf("with no topic: %v", err)
	}
	send := func(suffix string, n int) {
		records := repeat(n, 0, `{"n":1}`)
		for _, r := range records {
			r.Topic = c.name + suffix
		}
		c.send(records...)
	}
	c.create(c.name+".eu", 1)
	send(".eu", 1) // before the start

	started, done := make(chan struct{}), make(chan error)
	service := &Service{
		Host: NewHost(), List: func() ([]string, error) { return []string{"rules"}, nil },
		Load: func(string) (*monitor.Monitor, error) { return c.compile(rules), nil }, Started: func(context.Context, string) { close(started) },
	}
	ctx, cancel := context.WithCancel(t.Context())
	go func() { done <- service.Run(ctx, nil) }()
	defer func() {
		cancel()
		must.Pass(t, <-done)
	}()
	<-started
	await := func(records int64, topics ...string) {
		t.Helper()
		c.await(strings.Join(topics, " and "), func() bool {
			m := must.Get(service.Monitors()[0].current())
			status, err := m.Status(t.Context())
			return err == nil && status.Records == records && strings.Join(m.monitor.Rules.Input.Topics, " ") == c.name+strings.Join(topics, " "+c.name)
		})
	}
	send(".eu", 10)
	await(10, ".eu")

	c.create(c.name+".us", 2)
	send(".us", 100) // before the monitor can know of it
	await(110, ".eu", ".us")

	must.Get(c.admin.DeleteTopic(t.Context(), c.name+".eu"))
	send(".us", 1000)
	await(1110, ".us")

	c.create(c.name+".tallies."+c.name+".asia", 1, "cleanup.policy=compact") // which the start-up checks refuse
	c.create(c.name+".asia", 1)
	c.await("the monitor to be unready", func() bool {
		return strings.Contains(strings.Join(service.Monitors()[0].Health(t.Context()).Unpublished, ""), "now matches cannot be read")
	})
	send(".us", 1)
	await(1111, ".us")
}
