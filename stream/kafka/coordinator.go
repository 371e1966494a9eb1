package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/describeconfigs"
	"github.com/segmentio/kafka-go/protocol/findcoordinator"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// coordinator names the broker in charge of a group or a transactional id.
type coordinator struct {
	access
	keyType kafkago.CoordinatorKeyType
}

// coordinatorLog is the internal topic in which coordinators of one kind keep their state.
type coordinatorLog struct{ topic, replicationSetting, settings string }

var coordinatorLogs = map[kafkago.CoordinatorKeyType]coordinatorLog{
	kafkago.CoordinatorKeyTypeConsumer: {"__consumer_offsets", "offsets.topic.replication.factor", "offsets.topic.replication.factor"},
	kafkago.CoordinatorKeyTypeTransaction: {
		"__transaction_state", "transaction.state.log.replication.factor", "transaction.state.log.replication.factor and transaction.state.log.min.isr",
	},
}

func (c *Client) findCoordinator(ctx context.Context, of coordinator) (found string, err error) {
	c.mu.Lock()
	found = c.coordinators[of]
	c.mu.Unlock()
	if found != "" {
		return found, nil
	}
	err = c.withAnyBroker(func(address string) error {
		response, err := ask[*findcoordinator.Response](ctx, c, address, 0, &findcoordinator.Request{Key: of.name, KeyType: int8(of.keyType)})
		if err != nil {
			return err
		}
		if kafkago.Error(response.ErrorCode) == kafkago.GroupCoordinatorNotAvailable {
			return c.explainAbsence(ctx, address, of)
		}
		found = hostPort(response.Host, response.Port)
		return of.check(response.ErrorCode, "")
	})
	return found, err
}

// unavailable replaces kafka-go's words, which blame the offsets topic for coordinators of either kind.
func (of coordinator) unavailable() error {
	log := coordinatorLogs[of.keyType]
	return transient{fmt.Errorf("%v has no coordinator, since Kafka's own topic %s is not available; if this lasts, check that enough brokers are up for %s",
		of.access, log.topic, log.settings)}
}

// explainAbsence tells a cluster that is too small to create a coordinator's topic from one that is busy with an election.
func (c *Client) explainAbsence(ctx context.Context, address string, of coordinator) error {
	log := coordinatorLogs[of.keyType]
	view, err := c.metadataFrom(ctx, address, log.topic)
	if err != nil || kafkago.Error(view.Topics[0].ErrorCode) != kafkago.UnknownTopicOrPartition {
		return of.unavailable()
	}
	brokers := len(view.Brokers)
	self := slices.IndexFunc(view.Brokers, func(b kmsg.MetadataResponseBroker) bool { return view.addresses[b.NodeID] == address })
	if self < 0 {
		return of.unavailable()
	}
	// This needs a permission that many users lack, and then the likely cause is all that can be told.
	config, _ := c.describeConfig(ctx, address, access{"DescribeConfigs", "broker", address}, describeconfigs.RequestResource{
		ResourceType: int8(kmsg.ConfigResourceTypeBroker), ResourceName: fmt.Sprint(view.Brokers[self].NodeID), ConfigNames: []string{log.replicationSetting},
	})
	replicas, _ := strconv.Atoi(config[log.replicationSetting])
	if replicas <= brokers {
		return of.unavailable()
	}
	const othersMayBeStarting = 3 * time.Second
	return missing{fmt.Errorf("%w: it cannot create its own topic %s, which is to have %d replicas, on the %d of its brokers that are up; start more, or set "+
		"transaction.state.log.replication.factor, transaction.state.log.min.isr and offsets.topic.replication.factor to at most %[4]d",
		ErrMisconfigured, log.topic, replicas, brokers), othersMayBeStarting}
}

// withCoordinator retries attempt on whichever broker is the coordinator.
func (c *Client) withCoordinator(ctx context.Context, of coordinator, attempt func(address string) error) error {
	return c.retry(ctx, func() error {
		address, err := c.findCoordinator(ctx, of)
		if err != nil {
			return err
		}
		err = attempt(address)
		if errors.Is(err, kafkago.GroupCoordinatorNotAvailable) {
			err = of.unavailable()
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.coordinators[of] = address
		if ctx.Err() != nil || isTransient(err) && !errors.Is(err, kafkago.ConcurrentTransactions) {
			delete(c.coordinators, of)
		}
		return err
	})
}
