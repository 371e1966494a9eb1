package kafka

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// A fetch that waits holds a connection, so the quiet partitions of a broker wait together, in one long poll.
// A busy partition has requests of its own, which are read straight into its buffer.
const (
	busyBytes = 128 << 10 // a partition is busy if its last fetch got this much, or left records behind
	pollBytes = 256 << 10 // the most that a poll asks of each partition
)

// pollKind is what the fetches of one poll have in common.
type pollKind struct {
	address string
	version int16
	eager   bool // they want the first record at once, and do not wait for more
}

// waiter is a fetch that waits in a poll.
type waiter struct {
	partitionFetch
	ctx      context.Context
	expected int // bytes, going by its last fetch
	answer   chan polled
}

type polled struct {
	response *kmsg.FetchResponse
	err      error
}

// poller gathers waiters of one kind into polls.
type poller struct {
	client *Client
	kind   pollKind

	mu      sync.Mutex
	pending []*waiter
	due     time.Time // when they are sent
	timer   *time.Timer
	polls   int // under way
}

func (c *Client) poller(kind pollKind) *poller {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pollers[kind] == nil {
		c.pollers[kind] = &poller{client: c, kind: kind}
	}
	return c.pollers[kind]
}

// wait returns the answer to a poll that had the fetch in it. Other goroutines read the same answer.
func (p *poller) wait(ctx context.Context, fetch partitionFetch, expected int) (*kmsg.FetchResponse, error) {
	w := &waiter{fetch, ctx, expected, make(chan polled, 1)}
	p.mu.Lock()
	p.enqueue(w)
	p.mu.Unlock()
	select {
	case answer := <-w.answer:
		return answer.response, answer.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// enqueue lingers for more waiters, since none can join a poll that is under way. It lingers four times as long for
// each poll that there is already, which keeps them few.
func (p *poller) enqueue(w *waiter) {
	linger := 16 * time.Millisecond
	if p.kind.eager {
		linger = time.Millisecond
	}
	linger = min(linger<<(2*min(p.polls, 4)), time.Until(w.deadline))
	p.pending = append(p.pending, w)
	if due := time.Now().Add(linger); len(p.pending) == 1 || due.Before(p.due) {
		if p.timer != nil {
			p.timer.Stop()
		}
		p.due, p.timer = due, time.AfterFunc(linger, p.poll)
	}
}

// take returns the pending waiters, but for those that would name a partition twice in one request.
func (p *poller) take() (waiters []*waiter) {
	p.mu.Lock()
	defer p.mu.Unlock()
	pending, taken := p.pending, map[Partition]bool{}
	p.pending = nil
	p.polls++
	for _, w := range pending {
		switch {
		case w.ctx.Err() != nil:
		case taken[w.partition]:
			p.enqueue(w)
		default:
			waiters, taken[w.partition] = append(waiters, w), true
		}
	}
	return waiters
}

func (p *poller) poll() {
	waiters := p.take()
	var answer polled
	if len(waiters) > 0 {
		answer.response, answer.err = p.send(waiters)
	}
	p.mu.Lock()
	p.polls--
	p.mu.Unlock()
	for _, w := range waiters {
		w.answer <- answer
	}
}

func (p *poller) send(waiters []*waiter) (*kmsg.FetchResponse, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() { // A poll that everyone has left gives up its connection.
		defer cancel()
		for _, w := range waiters {
			select {
			case <-w.ctx.Done():
			case <-ctx.Done():
			}
		}
	}()
	fetches, expected := make([]partitionFetch, len(waiters)), 0
	for i, w := range waiters {
		fetches[i], expected = w.partitionFetch, expected+w.expected
	}
	slices.SortStableFunc(fetches, func(a, b partitionFetch) int { return a.compareTopics(&b) })
	request := fetchRequest(p.kind.version, fetches...)
	if !p.kind.eager && len(waiters) > 1 {
		// A burst should end the wait. The usual trickles of many partitions, added up, should not.
		request.MinBytes += int32(min(2*expected, 16<<20))
	}
	return p.client.sendFetch(ctx, p.kind.address, request, new([]byte))
}
