package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/findcoordinator"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Partition names one partition of a topic.
type Partition struct {
	Topic string
	Index int
}

func (p Partition) String() string { return fmt.Sprintf("topic %q partition %d", p.Topic, p.Index) }

// TopicID tells apart the topics that have had one name. It is 16 bytes, or empty on brokers older than Kafka 2.8.
type TopicID string

// leader is where a partition is served. Requests carry the epoch, so a deposed leader's answer is refused.
type leader struct {
	address string // empty during an election
	epoch   int32
	topic   TopicID
}

// withAnyBroker makes one attempt, and turns to the next broker for later ones if it fails.
func (c *Client) withAnyBroker(attempt func(address string) error) error {
	c.mu.Lock()
	address := c.informant
	c.mu.Unlock()
	err := attempt(address)
	if err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		known := slices.Concat(c.brokers, c.seeds)
		slices.Sort(known)
		known = slices.Compact(known)
		c.informant = known[(slices.Index(known, address)+1)%len(known)]
	}
	return err
}

// cluster is a broker's view of the cluster.
type cluster struct {
	*kmsg.MetadataResponse
	addresses map[int32]string
}

func (c *Client) metadataFrom(ctx context.Context, address string, topics ...string) (cluster, error) {
	newest, err := c.newestVersions(ctx, address)
	if err != nil {
		return cluster{}, err
	}
	const withTopicIDs = 10
	// A nil list would ask for every topic.
	request := &kmsg.MetadataRequest{Version: min(newest[kmsg.Metadata], withTopicIDs), Topics: []kmsg.MetadataRequestTopic{}}
	for _, topic := range topics {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
	}
	response, err := askInPlace[*kmsg.MetadataResponse](ctx, c, address, 0, request, new([]byte))
	if err != nil {
		return cluster{}, err
	}
	if len(response.Brokers) == 0 || len(response.Topics) != len(topics) {
		return cluster{}, transient{fmt.Errorf("broker %s is not ready", address)}
	}
	view := cluster{response, map[int32]string{}}
	var brokers []string
	for _, b := range response.Brokers {
		view.addresses[b.NodeID] = hostPort(b.Host, b.Port)
		brokers = append(brokers, view.addresses[b.NodeID])
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.brokers = brokers
	return view, nil
}

// lookUp asks for a topic's leaders, by partition, and remembers them.
func (c *Client) lookUp(ctx context.Context, topic string) (leaders []leader, err error) {
	err = c.withAnyBroker(func(address string) error {
		view, err := c.metadataFrom(ctx, address, topic)
		if err != nil {
			return err
		}
		found := view.Topics[0]
		if kafkago.Error(found.ErrorCode) == kafkago.UnknownTopicOrPartition {
			return c.missing(topic, fmt.Errorf("%w: %q", ErrNoTopic, topic))
		}
		describe := onTopic("Describe", topic)
		if err := describe.check(found.ErrorCode, ""); err != nil {
			return err
		}
		if len(found.Partitions) == 0 {
			return describe.incomplete()
		}
		var id TopicID
		if found.TopicID != [16]byte{} {
			id = TopicID(found.TopicID[:])
		}
		leaders = make([]leader, len(found.Partitions))
		for _, p := range found.Partitions {
			if uint(p.Partition) < uint(len(leaders)) {
				leaders[p.Partition] = leader{view.addresses[p.Leader], p.LeaderEpoch, id}
			}
		}
		return nil
	})
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.leaders[topic] = leaders
	}
	return leaders, err
}

// missing doubts a topic's absence for longer if the topic has been seen.
func (c *Client) missing(topic string, err error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, seen := c.leaders[topic]; seen {
		return missing{err, 2 * time.Second}
	}
	return missing{err, briefDoubt}
}

func (c *Client) leader(ctx context.Context, p Partition) (leader, error) {
	c.mu.Lock()
	leaders := c.leaders[p.Topic]
	c.mu.Unlock()
	if uint(p.Index) < uint(len(leaders)) && leaders[p.Index].address != "" {
		return leaders[p.Index], nil
	}
	leaders, err := c.lookUp(ctx, p.Topic)
	switch {
	case err != nil:
		return leader{}, err
	case uint(p.Index) >= uint(len(leaders)):
		return leader{}, c.missing(p.Topic, fmt.Errorf("%w: %q has no partition %d", ErrNoTopic, p.Topic, p.Index))
	case leaders[p.Index].address == "":
		return leader{}, transient{fmt.Errorf("%v has no leader", p)}
	}
	return leaders[p.Index], nil
}

func (c *Client) forgetLeaders(topic string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.leaders[topic] = nil
}

// withLeader retries attempt on whichever broker leads p.
func (c *Client) withLeader(ctx context.Context, p Partition, attempt func(leader) error) error {
	return c.retry(ctx, func() error {
		l, err := c.leader(ctx, p)
		if err != nil {
			return err
		}
		if err = attempt(l); isTransient(err) {
			c.forgetLeaders(p.Topic)
		}
		return err
	})
}

// coordinator names the broker in charge of a group or a transactional id.
type coordinator struct {
	access
	keyType kafkago.CoordinatorKeyType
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
		found = hostPort(response.Host, response.Port)
		return of.check(response.ErrorCode, "")
	})
	return found, err
}

// withCoordinator retries attempt on whichever broker is the coordinator.
func (c *Client) withCoordinator(ctx context.Context, of coordinator, attempt func(address string) error) error {
	return c.retry(ctx, func() error {
		address, err := c.findCoordinator(ctx, of)
		if err != nil {
			return err
		}
		err = attempt(address)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.coordinators[of] = address
		if ctx.Err() != nil || isTransient(err) && !errors.Is(err, kafkago.ConcurrentTransactions) {
			delete(c.coordinators, of)
		}
		return err
	})
}
