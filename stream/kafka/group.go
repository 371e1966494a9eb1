package kafka

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/consumer"
	"github.com/segmentio/kafka-go/protocol/heartbeat"
	"github.com/segmentio/kafka-go/protocol/joingroup"
	"github.com/segmentio/kafka-go/protocol/leavegroup"
	"github.com/segmentio/kafka-go/protocol/offsetcommit"
	"github.com/segmentio/kafka-go/protocol/syncgroup"
	"golang.org/x/sync/errgroup"
)

const (
	groupProtocolType     = "consumer" // which lag tools understand
	groupProtocol         = "pacstream"
	defaultSessionTimeout = 10 * time.Second
)

// Membership says how to take part in a consumer group.
type Membership struct {
	Group          string
	Topics         []string  // their partitions are spread evenly over the members that list them
	Sticky         string    // one of those, if any, whose partitions are costly to move
	Lead           Partition // partition 0 of a topic not in Topics; it goes to the member of highest Rank
	Rank           int64
	SessionTimeout time.Duration // the silence after which the group gives up on a member
}

// Generation is a member's share of the work between two rebalances.
type Generation struct {
	Partitions []Partition // of Topics
	Leads      bool

	// Advertise commits offsets for the group, only so that lag tools work. It gives up within a second, and does
	// nothing once the group has moved on or while its coordinator is out of reach. It is safe for concurrent use.
	Advertise func(positions map[Partition]int64) error
}

// member is one member's standing with the coordinator.
type member struct {
	Membership
	client      *Client
	coordinator coordinator
	id          string
	generation  int32
	counts      map[string]int   // of partitions, as last offered
	held        map[string][]int // of the sticky topic, in the generation heldIn
	heldIn      int32
}

var errGenerationOver = errors.New("the generation is over")

// Join stays in a consumer group until ctx ends, then leaves it and returns nil. It calls own once per generation,
// with a context that ends with the generation, and waits for it before joining the next. Added partitions start a
// new generation. An error from own (other than its context's), or one that retrying cannot mend, ends Join.
func (c *Client) Join(ctx context.Context, m Membership, own func(ctx context.Context, g *Generation) error) error {
	m.SessionTimeout = cmp.Or(m.SessionTimeout, defaultSessionTimeout)
	me := &member{Membership: m, client: c, coordinator: coordinator{access{"Read", "group", m.Group}, kafkago.CoordinatorKeyTypeConsumer}}
	defer me.leave(ctx)
	for ctx.Err() == nil {
		g, err := me.enter(ctx)
		if err == nil {
			me.hold(g.Partitions)
			err = me.serve(ctx, g, own)
		}
		if err != nil && !errors.Is(err, errGenerationOver) && !errors.Is(err, ctx.Err()) {
			return err
		}
	}
	return nil
}

func (m *member) hold(partitions []Partition) {
	m.held, m.heldIn = map[string][]int{}, 0
	for _, p := range partitions {
		if p.Topic == m.Sticky {
			m.held[p.Topic], m.heldIn = append(m.held[p.Topic], p.Index), m.generation
		}
	}
}

func (m *member) check(code int16) error {
	switch kafkago.Error(code) {
	case kafkago.UnknownMemberId:
		m.id = ""
		return errGenerationOver
	case kafkago.RebalanceInProgress, kafkago.IllegalGeneration:
		return errGenerationOver
	case kafkago.InconsistentGroupProtocol:
		return fmt.Errorf("group %q is in use by another program: choose another name", m.Group)
	case kafkago.InvalidSessionTimeout:
		return fmt.Errorf("a session timeout of %v is outside the broker's group.min.session.timeout.ms and group.max.session.timeout.ms", m.SessionTimeout)
	}
	return m.coordinator.check(code, "")
}

func (m *member) countPartitions(ctx context.Context) (counts map[string]int, err error) {
	counts = map[string]int{}
	for _, topic := range m.Topics {
		counts[topic], err = m.client.Partitions(ctx, topic)
		if err != nil {
			return nil, err
		}
	}
	return counts, nil
}

// enter takes part in a rebalance.
func (m *member) enter(ctx context.Context) (g *Generation, err error) {
	m.counts, err = m.countPartitions(ctx)
	if err != nil {
		return nil, err
	}
	subscription, err := m.subscription()
	if err != nil {
		return nil, err
	}
	err = m.client.withCoordinator(ctx, m.coordinator, func(address string) error {
		offers, err := m.join(ctx, address, subscription)
		if err == nil {
			g, err = m.sync(ctx, address, assign(offers))
		}
		return err
	})
	return g, err
}

func (m *member) subscription() ([]byte, error) {
	data, err := json.Marshal(offer{offerVersion, m.Rank, m.Lead.Topic, m.counts, m.held, m.heldIn})
	if err != nil {
		return nil, err
	}
	topics := slices.Clone(m.Topics)
	if m.Lead.Topic != "" {
		topics = append(topics, m.Lead.Topic)
	}
	return protocol.Marshal(0, consumer.Subscription{Topics: topics, UserData: data})
}

// join returns everyone's offer to the one member that is to assign the partitions, and none to the others.
func (m *member) join(ctx context.Context, address string, subscription []byte) (map[string]offer, error) {
	rebalanceTimeout := 2 * m.SessionTimeout
	response, err := ask[*joingroup.Response](ctx, m.client, address, rebalanceTimeout, &joingroup.Request{
		GroupID: m.Group, MemberID: m.id, SessionTimeoutMS: milliseconds(m.SessionTimeout), RebalanceTimeoutMS: milliseconds(rebalanceTimeout),
		ProtocolType: groupProtocolType, Protocols: []joingroup.RequestProtocol{{Name: groupProtocol, Metadata: subscription}},
	})
	if err != nil {
		return nil, err
	}
	if kafkago.Error(response.ErrorCode) == kafkago.MemberIDRequired && m.id == "" && response.MemberID != "" {
		m.id = response.MemberID
		return m.join(ctx, address, subscription)
	}
	if err := m.check(response.ErrorCode); err != nil {
		return nil, err
	}
	m.id, m.generation = response.MemberID, response.GenerationID
	offers := map[string]offer{}
	for _, other := range response.Members {
		var s consumer.Subscription
		var o offer
		if protocol.Unmarshal(other.Metadata, 0, &s) != nil || json.Unmarshal(s.UserData, &o) != nil || o.Version != offerVersion {
			return nil, fmt.Errorf("member %s of group %q runs an incompatible version", other.MemberID, m.Group)
		}
		offers[other.MemberID] = o
	}
	return offers, nil
}

func (m *member) sync(ctx context.Context, address string, shares map[string][]Partition) (*Generation, error) {
	request := &syncgroup.Request{GroupID: m.Group, GenerationID: m.generation, MemberID: m.id, ProtocolType: groupProtocolType, ProtocolName: groupProtocol}
	for id, share := range shares {
		data, err := encodeShare(share)
		if err != nil {
			return nil, err
		}
		request.Assignments = append(request.Assignments, syncgroup.RequestAssignment{MemberID: id, Assignment: data})
	}
	// An assigner that has died is found out within a session. The embedded broker may then drop this request unanswered.
	response, err := ask[*syncgroup.Response](ctx, m.client, address, m.SessionTimeout+time.Second-m.client.patience, request)
	if err != nil {
		return nil, err
	}
	if err := m.check(response.ErrorCode); err != nil {
		return nil, err
	}
	g := &Generation{Advertise: m.advertise}
	if len(response.Assignments) == 0 {
		return g, nil
	}
	var assignment consumer.Assignment
	if err := protocol.Unmarshal(response.Assignments, 0, &assignment); err != nil {
		return nil, fmt.Errorf("the assignment from group %q: %w", m.Group, err)
	}
	for _, topic := range assignment.AssignedPartitions {
		if topic.Topic == m.Lead.Topic {
			g.Leads = true
			continue
		}
		for _, index := range topic.Partitions {
			g.Partitions = append(g.Partitions, Partition{topic.Topic, int(index)})
		}
	}
	return g, nil
}

// encodeShare expects the partitions of a topic to be adjacent.
func encodeShare(share []Partition) ([]byte, error) {
	var topics []consumer.TopicPartition
	for i, p := range share {
		if i == 0 || p.Topic != share[i-1].Topic {
			topics = append(topics, consumer.TopicPartition{Topic: p.Topic})
		}
		last := &topics[len(topics)-1]
		last.Partitions = append(last.Partitions, int32(p.Index))
	}
	return protocol.Marshal(0, consumer.Assignment{AssignedPartitions: topics})
}

// serve runs own until the generation ends.
func (m *member) serve(ctx context.Context, g *Generation, own func(context.Context, *Generation) error) error {
	tasks, ctx := errgroup.WithContext(ctx)
	var failure error
	tasks.Go(func() error { return m.sendHeartbeats(ctx) })
	tasks.Go(func() error { return m.watchPartitions(ctx) })
	tasks.Go(func() error {
		if err := own(ctx, g); !errors.Is(err, ctx.Err()) {
			failure = err
		}
		return failure
	})
	err := tasks.Wait()
	return cmp.Or(failure, err)
}

// sendHeartbeats ends the generation on a rebalance, or when the coordinator has been out of reach for so long that it
// will have given the work to others.
func (m *member) sendHeartbeats(ctx context.Context) error {
	request := &heartbeat.Request{GroupID: m.Group, GenerationID: m.generation, MemberID: m.id}
	// Heartbeats are also how a member hears of a rebalance, so they are frequent.
	for sleep(ctx, min(m.SessionTimeout/10, 500*time.Millisecond)) {
		session, cancel := context.WithTimeout(ctx, m.SessionTimeout)
		err := m.client.withCoordinator(session, m.coordinator, func(address string) error {
			// A hung connection must leave time to try another.
			response, err := ask[*heartbeat.Response](session, m.client, address, m.SessionTimeout/2-m.client.patience, request)
			if err != nil {
				return err
			}
			return m.check(response.ErrorCode)
		})
		cancel()
		if errors.Is(err, context.DeadlineExceeded) {
			return errGenerationOver
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *member) watchPartitions(ctx context.Context) error {
	for sleep(ctx, min(m.SessionTimeout/3, 5*time.Second)) {
		counts, err := m.countPartitions(ctx)
		if err != nil {
			return err
		}
		if !maps.Equal(counts, m.counts) {
			return errGenerationOver
		}
	}
	return nil
}

// leave spares the others the wait for the session timeout, which does the job if this fails.
func (m *member) leave(ctx context.Context) {
	if m.id == "" {
		return
	}
	ctx, cancel := farewell(ctx)
	defer cancel()
	_ = m.client.withCoordinator(ctx, m.coordinator, func(address string) error {
		response, err := ask[*leavegroup.Response](ctx, m.client, address, 0,
			&leavegroup.Request{GroupID: m.Group, Members: []leavegroup.RequestMember{{MemberID: m.id}}})
		if err != nil {
			return err
		}
		return m.check(response.ErrorCode)
	})
}

// advertise works on a copy of the member, as it was in one generation.
func (m member) advertise(positions map[Partition]int64) error {
	if len(positions) == 0 {
		return nil
	}
	topics := map[string][]offsetcommit.RequestPartition{}
	for p, offset := range positions {
		topics[p.Topic] = append(topics[p.Topic], offsetcommit.RequestPartition{PartitionIndex: int32(p.Index), CommittedOffset: offset, CommittedLeaderEpoch: -1})
	}
	request := &offsetcommit.Request{GroupID: m.Group, GenerationID: m.generation, MemberID: m.id}
	for _, topic := range slices.Sorted(maps.Keys(topics)) {
		request.Topics = append(request.Topics, offsetcommit.RequestTopic{Name: topic, Partitions: topics[topic]})
	}
	ctx, cancel := farewell(context.Background())
	defer cancel()
	err := m.client.withCoordinator(ctx, m.coordinator, func(address string) error {
		response, err := ask[*offsetcommit.Response](ctx, m.client, address, 0, request)
		if err != nil {
			return err
		}
		for _, topic := range response.Topics {
			for _, result := range topic.Partitions {
				if kafkago.Error(result.ErrorCode) == kafkago.TopicAuthorizationFailed {
					return onTopic("Read", topic.Name).check(result.ErrorCode, "")
				}
				if err := m.check(result.ErrorCode); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if errors.Is(err, errGenerationOver) || errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	return err
}
