package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	kafkago "github.com/segmentio/kafka-go"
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

// topicLeaders is the latest that any broker has said of a topic.
type topicLeaders struct {
	leaders []leader // by partition; never changed in place
	doubted bool     // they must be looked up before they are used again
}

// after returns the address that follows the given one, going round.
func after(address string, addresses []string) string {
	sorted := slices.Compact(slices.Sorted(slices.Values(addresses)))
	i, found := slices.BinarySearch(sorted, address)
	if found {
		i++
	}
	return sorted[i%len(sorted)]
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
		c.informant = after(address, slices.Concat(c.brokers, c.seeds))
	}
	return err
}

// retryAnywhere retries attempt on one broker after another.
func (c *Client) retryAnywhere(ctx context.Context, attempt func(address string) error) error {
	return c.retry(ctx, func() error { return c.withAnyBroker(attempt) })
}

// refreshEvery bounds, with a turn for each broker that is cut off, how long a deposed leader is believed.
const refreshEvery = 3 * time.Second

// keepFresh asks the brokers in turn about every known topic. A broker that is cut off from the controller goes on
// naming itself as leader, and answers fetches with no error and no records, so only another can tell.
func (c *Client) keepFresh(ctx context.Context, asked string) {
	for sleep(ctx, refreshEvery) {
		asked = c.refreshFromNext(ctx, asked)
	}
}

func (c *Client) refreshFromNext(ctx context.Context, previous string) (asked string) {
	c.mu.Lock()
	asked, topics := after(previous, c.brokers), slices.Collect(maps.Keys(c.topics))
	c.mu.Unlock()
	view, err := c.metadataFrom(ctx, asked, topics...)
	if err != nil {
		return asked
	}
	for _, topic := range view.Topics {
		if topic.Topic == nil {
			continue
		}
		if _, err := c.learn(view, *topic.Topic, topic); err != nil {
			c.doubtLeaders(*topic.Topic)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.informant = asked
	return asked
}

// cluster is a broker's view of the cluster.
type cluster struct {
	*kmsg.MetadataResponse
	addresses map[int32]string
}

func (c *Client) metadataFrom(ctx context.Context, address string, topics ...string) (cluster, error) {
	return c.askMetadata(ctx, address, new(kmsg.MetadataRequest), topics)
}

func (c *Client) askMetadata(ctx context.Context, address string, request *kmsg.MetadataRequest, topics []string) (cluster, error) {
	const withTopicIDs = 10
	// A nil list would ask for every topic.
	request.Topics = []kmsg.MetadataRequestTopic{}
	for _, topic := range topics {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
	}
	response, err := c.sendMetadata(ctx, address, request, withTopicIDs)
	if err != nil {
		return cluster{}, err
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

// sendMetadata makes one attempt, in no newer a version than the request needs.
func (c *Client) sendMetadata(ctx context.Context, address string, request *kmsg.MetadataRequest, newestNeeded int16) (*kmsg.MetadataResponse, error) {
	newest, err := c.newestVersions(ctx, address)
	if err != nil {
		return nil, err
	}
	request.Version = min(newest[kmsg.Metadata], newestNeeded)
	response, err := askInPlace[*kmsg.MetadataResponse](ctx, c, address, 0, request, new([]byte))
	if err == nil && (len(response.Brokers) == 0 || request.Topics != nil && len(response.Topics) != len(request.Topics)) {
		return nil, transient{fmt.Errorf("broker %s is not ready", address)}
	}
	return response, err
}

// lookUp asks for a topic's leaders, by partition, and remembers them.
func (c *Client) lookUp(ctx context.Context, topic string) (leaders []leader, err error) {
	err = c.withAnyBroker(func(address string) error {
		view, err := c.metadataFrom(ctx, address, topic)
		if err != nil {
			return err
		}
		leaders, err = c.learn(view, topic, view.Topics[0])
		return err
	})
	return leaders, err
}

// learn takes in a broker's word on a topic, but for the partitions of which a later leader is known.
func (c *Client) learn(view cluster, topic string, found kmsg.MetadataResponseTopic) ([]leader, error) {
	if kafkago.Error(found.ErrorCode) == kafkago.UnknownTopicOrPartition {
		return nil, c.missing(topic, fmt.Errorf("%w: %q", ErrNoTopic, topic))
	}
	describe := onTopic("Describe", topic)
	if err := describe.check(found.ErrorCode, ""); err != nil {
		return nil, err
	}
	if len(found.Partitions) == 0 {
		return nil, describe.incomplete()
	}
	var id TopicID
	if found.TopicID != [16]byte{} {
		id = TopicID(found.TopicID[:])
	}
	leaders := make([]leader, len(found.Partitions))
	for _, p := range found.Partitions {
		if uint(p.Partition) < uint(len(leaders)) {
			leaders[p.Partition] = leader{view.addresses[p.Leader], p.LeaderEpoch, id}
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// Epochs start again in a recreated topic, so they compare only under one id.
	if known := c.topics[topic].leaders; id != "" && len(known) > 0 && known[0].topic == id {
		for i, l := range known {
			if i == len(leaders) {
				leaders = append(leaders, l)
			} else if leaders[i].epoch >= 0 && l.epoch > leaders[i].epoch {
				leaders[i] = l
			}
		}
	}
	c.topics[topic] = topicLeaders{leaders: leaders}
	return leaders, nil
}

// missing doubts a topic's absence for longer if the topic has been seen.
func (c *Client) missing(topic string, err error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, seen := c.topics[topic]; seen {
		return missing{err, 2 * time.Second}
	}
	return missing{err, briefDoubt}
}

func (c *Client) leader(ctx context.Context, p Partition) (leader, error) {
	c.mu.Lock()
	known := c.topics[p.Topic]
	c.mu.Unlock()
	if !known.doubted && uint(p.Index) < uint(len(known.leaders)) && known.leaders[p.Index].address != "" {
		return known.leaders[p.Index], nil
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

func (c *Client) doubtLeaders(topic string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.topics[topic] = topicLeaders{c.topics[topic].leaders, true}
}

// withLeader retries attempt on whichever broker leads p.
func (c *Client) withLeader(ctx context.Context, p Partition, attempt func(leader) error) error {
	return c.retry(ctx, func() error {
		l, err := c.leader(ctx, p)
		if err != nil {
			return err
		}
		err = attempt(l)
		if isTransient(err) && !errors.Is(err, errThrottled) {
			c.doubtLeaders(p.Topic)
		}
		return err
	})
}
