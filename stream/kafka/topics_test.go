package kafka

import (
	"context"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"golang.org/x/sync/errgroup"

	"pacstream/stream/kafka/kafkatest"
)

func TestRacedEnsureEndsWithTheMostPartitions(t *testing.T) {
	w := newWorld(t)
	name := kafkatest.Name(t)
	var rivals errgroup.Group
	for _, partitions := range []int{1, 4, 2, 4, 3} {
		rivals.Go(func() error {
			return w.client.Ensure(w.ctx, Topic{Name: name, Partitions: partitions, Config: map[string]string{"cleanup.policy": "compact"}})
		})
	}
	w.ok(rivals.Wait())
	w.ok(w.client.Append(w.ctx, messages(Partition{name, 3}, "a")))
	config, err := w.client.Config(w.ctx, name)
	w.ok(err)
	if count, err := w.client.Partitions(w.ctx, name); count != 4 || config["cleanup.policy"] != "compact" || config["max.message.bytes"] == "" {
		t.Fatalf("got %d partitions, error %v, settings %v", count, err, config)
	}
}

func TestEnsureNamesWhatTheBrokerRefuses(t *testing.T) {
	if !kafkatest.External() {
		t.Skip("the embedded broker accepts any name")
	}
	w := newWorld(t)
	fails(t, w.client.Ensure(w.ctx, Topic{Name: "no spaces allowed"}), nil, `"no spaces allowed"`, "Invalid Topic")
}

func TestDeletedTopicIsAnErrorAndStaysDeleted(t *testing.T) {
	w := newWorld(t)
	m := w.membership(1)
	p := Partition{Topic: m.Topics[0]}
	producer := w.own(kafkatest.Name(t))
	w.ok(producer.Commit(w.ctx, messages(p, "a")))
	w.settled(p)
	admin := kadm.NewClient(w.franz())

	deleted, errs := make(chan struct{}), make(chan error)
	calls := []func() error{
		func() error {
			return w.client.Join(w.ctx, m, func(context.Context, *Generation) error {
				defer close(deleted)
				_, err := admin.DeleteTopic(w.ctx, p.Topic)
				return err
			})
		},
		func() error { return w.client.Fetch(w.ctx, p, 0, Wait{}, new(Fetch)) },
		func() error { return w.client.Append(w.ctx, messages(p, "b")) },
		func() error { return producer.Commit(w.ctx, messages(p, "b")) },
		func() error { _, err := w.client.Config(w.ctx, p.Topic); return err },
	}
	for i, call := range calls {
		go func() {
			if i > 0 {
				<-deleted
			}
			// Brokers hear of the deletion a moment later.
			err := call()
			for err == nil && w.ctx.Err() == nil {
				err = call()
			}
			errs <- err
		}()
	}
	for range calls {
		fails(t, <-errs, ErrNoTopic, p.Topic)
	}
	_, err := worldOn(t, w.brokers).client.Partitions(w.ctx, p.Topic)
	fails(t, err, ErrNoTopic, p.Topic)
}
