package live

import (
	"context"
	"maps"
	"sync"
	"time"

	"pacstream/engine/wire"
	"pacstream/operators/related"
	"pacstream/stream/kafka"
	"pacstream/stream/store"
)

const (
	// paceKey is in the shared partition.
	paceKey = "pace"
	// mostAhead is some 100,000 rows. More would only wait in the joins' memory.
	mostAhead = 3 << 20
)

// pace knows how far in time the counters of all instances have come, so that none runs far ahead of the others.
// No result depends on it.
type pace struct {
	*setup
	partitions int   // of the input and all sources
	allowance  int64 // the bytes of rows by which each may be ahead

	mutex     sync.Mutex
	standings map[string]standing // by partition
}

type standing struct {
	front int64
	atEnd bool
	at    time.Time
}

func codeStandings(c *wire.Codec, all *map[string]standing) {
	wire.Map(c, all, func(c *wire.Codec, s *standing) {
		c.Ints(&s.front)
		c.Bool(&s.atEnd)
		c.Time(&s.at)
	})
}

func newPace(s *setup, counts [][]int64) *pace {
	p := &pace{setup: s, standings: map[string]standing{}}
	for _, source := range counts {
		for _, count := range source {
			p.partitions += int(count)
		}
	}
	p.allowance = min(s.monitor.Rules.Memory/4/int64(p.partitions), mostAhead)
	return p
}

func (p *pace) note(partition kafka.Partition, s standing) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.standings[partition.String()] = s
}

// slowest is the earliest front of the partitions that have more to read, or that nobody has lately looked at.
func (p *pace) slowest() int64 {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.standings) < p.partitions {
		return related.Earliest
	}
	slowest := related.Latest
	for _, s := range p.standings {
		if !s.atEnd || time.Since(s.at) > p.stallAfter() {
			slowest = min(slowest, s.front)
		}
	}
	return slowest
}

// tell publishes the standings of this instance's partitions: often while one is behind, and otherwise now and then.
func (p *pace) tell(ctx context.Context, own []kafka.Partition) error {
	var told map[string]standing
	var toldAt time.Time
	for sleep(ctx, p.flushInterval()/4) {
		standings := map[string]standing{}
		p.mutex.Lock()
		for _, partition := range own {
			if s, known := p.standings[partition.String()]; known {
				standings[partition.String()] = s
			}
		}
		p.mutex.Unlock()
		same := maps.EqualFunc(standings, told, func(a, b standing) bool { return a.atEnd == b.atEnd && (a.atEnd || a.front == b.front) })
		if same && time.Since(toldAt) < p.stallAfter()/3 {
			continue
		}
		told, toldAt = standings, time.Now()
		value := wire.Append(nil, func(c *wire.Codec) { codeStandings(c, &standings) })
		if err := p.client.Append(ctx, store.Append(nil, p.topics.shared(), paceKey, value)); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (p *pace) listen(ctx context.Context) error {
	offsets, err := p.client.Offsets(ctx, p.topics.shared())
	if err != nil {
		return err
	}
	return store.NewLog(p.client, p.topics.shared(), offsets.Stable).Follow(ctx, func(entries []store.Entry) (err error) {
		for i := 0; i < len(entries) && err == nil; i++ {
			if entries[i].Key == paceKey {
				err = p.hear(entries[i].Value)
			}
		}
		return err
	})
}

func (p *pace) hear(value []byte) error {
	var heard map[string]standing
	err := wire.Read(value, func(c *wire.Codec) { codeStandings(c, &heard) })
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for partition, s := range heard {
		if s.at.After(p.standings[partition].at) {
			p.standings[partition] = s
		}
	}
	return err
}
