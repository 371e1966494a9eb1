package live

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pacstream/engine/wire"
	"pacstream/schemas/spec"
	"pacstream/stream/kafka"
	"pacstream/stream/store"
)

// startsKey cannot be the name of a topic, as the other keys of the positions topic are.
const startsKey = "/starts"

var (
	errNameTaken = errors.New("the name is taken")
	errStateLost = errors.New("the stored state is gone")
)

// starts holds, for each topic that the monitor has ever read, where it began its partitions.
type starts map[string][]checkpoint

func (s *starts) code(c *wire.Codec) {
	wire.Map(c, (*map[string][]checkpoint)(s), func(c *wire.Codec, all *[]checkpoint) {
		wire.Slice(c, all, func(c *wire.Codec, at *checkpoint) { at.code(c) })
	})
}

func (s starts) cover(inputs []kafka.Partition) bool {
	return !slices.ContainsFunc(inputs, func(input kafka.Partition) bool { return s[input.Topic] == nil })
}

// readStarts reads what earlier runs recorded, if there were any.
func (s *setup) readStarts(ctx context.Context) error {
	if _, err := s.client.Partitions(ctx, s.topics.positions(0).Topic); errors.Is(err, kafka.ErrNoTopic) {
		return nil
	}
	values, err := store.NewTable(s.client, s.topics.positions(0)).Changes(ctx, 0)
	if err != nil {
		return err
	}
	return s.adoptStarts(ctx, values[startsKey])
}

// adoptStarts takes the stored starts, unless they show that this monitor must not go on from them.
func (s *setup) adoptStarts(ctx context.Context, value []byte) error {
	s.starts = nil
	if value == nil {
		return nil
	}
	if err := wire.Read(value, s.starts.code); err != nil {
		return err
	}
	if err := s.checkName(ctx); err != nil {
		return err
	}
	state, err := s.client.Offsets(ctx, s.topics.state())
	if errors.Is(err, kafka.ErrNoTopic) || err == nil && state.End == 0 {
		return s.topics.stateLost()
	}
	return err
}

// checkName takes a monitor that shares no topic with the stored one for another, unless those topics are all gone.
func (s *setup) checkName(ctx context.Context) error {
	rules := s.monitor.Rules
	if slices.ContainsFunc(rules.Input.Topics, func(topic string) bool { return s.starts[topic] != nil }) {
		return nil
	}
	theirs := slices.Sorted(maps.Keys(s.starts))
	for _, topic := range theirs {
		switch _, err := s.client.Partitions(ctx, topic); {
		case err == nil || errors.Is(err, kafka.ErrDenied):
			return fmt.Errorf("%w: the monitor %s on this cluster reads %s, and this one would retire its rules; set another name in the rules file, "+
				"or, to move that monitor to other topics, list %s beside them for one run", errNameTaken, rules.Name, strings.Join(theirs, ", "), topic)
		case !errors.Is(err, kafka.ErrNoTopic):
			return err
		}
	}
	return nil
}

func (t topics) stateLost() error {
	return fmt.Errorf("%w: the topic %s was deleted, and going on would publish old verdicts again; to start afresh, give the monitor a new name, "+
		"or delete %[2]s, %s and %s* together", errStateLost, t.state().Topic, t.positions(0).Topic, t.tallies(kafka.Partition{}).Topic)
}

// starter is the task that records where to begin the topics that are new. Of instances that race, one wins.
type starter struct {
	*setup
	inputs    []kafka.Partition
	positions *store.Table
}

func (s *starter) restore(ctx context.Context) error {
	s.positions = store.NewTable(s.client, s.topics.positions(0))
	values, err := s.positions.TakeOver(ctx)
	if err != nil {
		return err
	}
	return s.adoptStarts(ctx, values[startsKey])
}

func (s *starter) run(ctx context.Context, t *transaction) error {
	if s.starts.cover(s.inputs) {
		return nil
	}
	added := starts{}
	for _, input := range s.inputs {
		if s.starts[input.Topic] != nil {
			continue
		}
		var start checkpoint
		if err := s.bind(ctx, input, &start); err != nil {
			return err
		}
		offsets, err := s.client.Offsets(ctx, input)
		if err != nil {
			return err
		}
		start.next, start.end = offsets.Start, offsets.End
		// A topic that comes to match a pattern is new, and was written to before the monitor could know of it.
		appeared := s.starts != nil && !slices.Contains(s.listed.Input.Topics, input.Topic)
		if s.monitor.Rules.Input.Start == spec.Latest && !appeared {
			start.next = offsets.Stable
		}
		added[input.Topic] = append(added[input.Topic], start)
	}
	var messages []kafka.Message
	if s.starts == nil {
		messages = store.Append(nil, s.topics.state(), createdKey, emptyValue)
	}
	maps.Copy(added, s.starts)
	s.starts = added
	return t.commitMessages(ctx, s.positions.Put(messages, startsKey, wire.Append(nil, s.starts.code)))
}
