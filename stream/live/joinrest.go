package live

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"pacstream/engine/wire"
	"pacstream/stream/kafka"
	"pacstream/stream/store"
	"pacstream/stream/tick"
)

// leavingGrace is how long a join task may take to start its last commit, once its assignment has ended.
const leavingGrace = 2 * time.Second

// restingJoins keeps the memory of an instance's join tasks through a rebalance, since most are then assigned to it again.
type restingJoins struct {
	mutex sync.Mutex
	tasks map[kafka.Partition]*restingJoin
}

type restingJoin struct {
	joinMemory
	from int64 // an offset of the state topic, from before its last commit
}

func (r *restingJoins) put(rows kafka.Partition, task *restingJoin) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.tasks == nil {
		r.tasks = map[kafka.Partition]*restingJoin{}
	}
	r.tasks[rows] = task
}

// take returns nil if there is none.
func (r *restingJoins) take(rows kafka.Partition) *restingJoin {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	defer delete(r.tasks, rows)
	return r.tasks[rows]
}

func (r *restingJoins) keepOnly(assigned []kafka.Partition) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	maps.DeleteFunc(r.tasks, func(rows kafka.Partition, _ *restingJoin) bool { return !slices.Contains(assigned, rows) })
}

// leave commits even if nothing has changed, since that shows that the task was still the owner at the offset it notes.
func (t *joinTask) leave(ctx context.Context) error {
	offsets, err := t.client.Offsets(ctx, t.topics.joinState(t.rows.Index))
	if err != nil {
		return err
	}
	f := tick.Flush{Counted: time.Now().Truncate(t.flushInterval()), Lag: t.sent.Lag}
	if err := t.complete(ctx, &f); err != nil {
		return err
	}
	if err := t.commit(ctx, f); err != nil {
		return err
	}
	t.joins.resting.put(t.rows, &restingJoin{t.joinMemory, offsets.End})
	return nil
}

// resume takes up the memory that this instance left with, unless another owner has since moved the checkpoint.
func (t *joinTask) resume(ctx context.Context) (resumed bool, err error) {
	rested := t.joins.resting.take(t.rows)
	if rested == nil {
		return false, nil
	}
	since, err := store.NewTableFrom(t.client, t.topics.joinState(t.rows.Index), rested.from).TakeOver(ctx)
	if err != nil || !bytes.Equal(since[joinCheckpointKey], wire.Append(nil, rested.stored.code)) {
		return false, err
	}
	t.joinMemory = rested.joinMemory
	for _, j := range t.joiners {
		j.task = t
	}
	return true, nil
}
