package alert

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"pacstream/engine/wire"
	"pacstream/schemas"
)

// queueBytes bounds the verdicts that are queued for one webhook. Later ones wait in their topic.
const queueBytes = 16 << 20

// message is a verdict that is queued for a webhook.
type message struct {
	number        int64 // in the order of arrival
	key, id, rule string
	alert         bool
	body          []byte
	stored        bool
}

func (m *message) code(c *wire.Codec) {
	wire.Int(c, &m.number)
	wire.Text(c, &m.key)
	wire.Text(c, &m.id)
	wire.Text(c, &m.rule)
	c.Bool(&m.alert)
	wire.Text(c, &m.body)
}

func byArrival(a, b *message) int { return cmp.Compare(a.number, b.number) }

// webhook delivers the committed verdicts that start or end an alert. They move from their topic to a queue for each rule
// and group, which is stored together with the position in the topic. So a verdict that fails holds up only its own queue.
type webhook struct {
	*Receiver
	verdicts Verdicts
	links    links
	// key stores the offsets. A group's key adds a slash and its verdicts' key, and a message's adds # and its number.
	key           string
	queued, freed chan struct{}

	// firing is what fired when delivery began, by key, less what has ended since. It is nil once the webhook has it.
	firing map[string][]*schemas.Verdict

	wantsCauses  bool
	stagedCauses map[string]schemas.Event // about to be committed; only the decider's goroutine uses it

	mutex            sync.Mutex               // guards what follows
	causes           map[string]schemas.Event // by the key of their verdicts: those that wait for their incident to be queued
	offsets          []int64                  // of the next verdict in each partition; nil until armed
	movedAt          time.Time                // wall time, before which all that precedes the offsets was published
	groups           map[string]*groupState
	messages, bytes  int
	mostBytes        int
	nextNumber       int64
	schedule         schedule
	resumed, moved   bool
	unstoredGroups   map[string]bool
	unstoredMessages map[int64]*message // nil for one to delete
}

func newWebhook(r *Receiver, verdicts Verdicts, l links) *webhook {
	return &webhook{
		Receiver: r, verdicts: verdicts, links: l,
		key:    Prefix + r.Name + ":" + verdicts.Topic, // Offsets mean nothing in another topic.
		queued: make(chan struct{}, 1), freed: make(chan struct{}, 1),
		groups: map[string]*groupState{}, mostBytes: queueBytes, schedule: newSchedule(r.concurrency),
		unstoredGroups: map[string]bool{}, unstoredMessages: map[int64]*message{},
	}
}

func (w *webhook) codeOffsets(c *wire.Codec) {
	wire.Slice(c, &w.offsets, wire.Int)
	if c.Since(wire.Guarded) {
		c.Time(&w.movedAt)
	}
}

// moveTo sets where to read a partition next. The caller holds the mutex.
func (w *webhook) moveTo(partition int, offset int64) {
	if w.offsets[partition] != offset {
		w.offsets[partition], w.moved, w.movedAt = offset, true, time.Now()
	}
}

func (w *webhook) group(key string) *groupState {
	if w.groups[key] == nil {
		w.groups[key] = &groupState{key: key}
	}
	return w.groups[key]
}

func (w *webhook) forgetIfIdle(g *groupState) {
	if g.told == 0 && len(g.queue) == 0 {
		delete(w.groups, g.key)
	}
}

// restore reports whether the key is this webhook's.
func (w *webhook) restore(key string, value []byte) (bool, error) {
	if key == w.key {
		err := wire.Read(value, w.codeOffsets)
		w.offsets = append(w.offsets, make([]int64, max(w.verdicts.Partitions-len(w.offsets), 0))...)[:w.verdicts.Partitions]
		return true, err
	}
	if verdictKey, ours := strings.CutPrefix(key, w.key+"/"); ours {
		return true, wire.Read(value, w.group(verdictKey).code)
	}
	if !strings.HasPrefix(key, w.key+"#") {
		return false, nil
	}
	m := &message{stored: true}
	if err := wire.Read(value, m.code); err != nil {
		return true, err
	}
	w.push(w.group(m.key), m)
	return true, nil
}

// resume schedules the messages that restore has read, in no order.
func (w *webhook) resume() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, g := range w.groups {
		if len(g.queue) > 0 {
			slices.SortFunc(g.queue, byArrival)
			w.schedule.add(g)
		}
	}
	w.resumed = true
	for key := range w.causes {
		w.offerCause(key)
	}
	w.reportBacklog()
}

// arm starts at the given offsets. Of all that came before, the webhook gets only what still fires.
func (w *webhook) arm(offsets []int64, firing []schemas.Verdict) {
	w.offsets, w.moved, w.movedAt = slices.Clone(offsets), true, time.Now()
	// This is stored before anything is sent, so that a successor resolves what the webhook may have had.
	for i := range firing {
		g := w.group(string(firing[i].Key()))
		g.told |= firesFor(&firing[i]) | undelivered
		w.unstoredGroups[g.key] = true
	}
}

func (w *webhook) hasChanges() bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.moved || len(w.unstoredGroups) > 0 || len(w.unstoredMessages) > 0
}

func (w *webhook) changes(store func(key string, value []byte)) {
	type change struct {
		key   string
		value []byte
	}
	var changed []change
	w.mutex.Lock()
	if w.moved {
		changed = append(changed, change{w.key, wire.Append(nil, w.codeOffsets)})
	}
	for key := range w.unstoredGroups {
		c := change{key: w.key + "/" + key}
		if g := w.groups[key]; g != nil && g.told != 0 {
			c.value = wire.Append(nil, g.code)
		}
		changed = append(changed, c)
	}
	for number, m := range w.unstoredMessages {
		c := change{key: w.key + "#" + strconv.FormatInt(number, 10)}
		if m != nil {
			c.value, m.stored = wire.Append(nil, m.code), true
		}
		changed = append(changed, c)
	}
	clear(w.unstoredGroups)
	clear(w.unstoredMessages)
	w.moved = false
	w.mutex.Unlock()
	for _, c := range changed { // Storing may wait for Kafka, and delivery need not.
		store(c.key, c.value)
	}
}

// take queues a verdict if the webhook must get it. The caller holds the mutex.
func (w *webhook) take(v *schemas.Verdict, key string, body []byte) {
	g := w.group(key)
	defer w.forgetIfIdle(g)
	told, incident := g.told, g.incident
	wanted := g.apply(v)
	if g.told != told || g.incident != incident {
		w.unstoredGroups[key] = true
	}
	if wanted {
		w.enqueue(g, &message{key: key, id: v.ID, rule: v.Rule, alert: v.Alert, body: bytes.Clone(body)})
	}
	w.offerCause(key)
}

// enqueue puts a message last in its group's queue. The caller holds the mutex.
func (w *webhook) enqueue(g *groupState, m *message) {
	m.number = w.nextNumber
	w.unstoredMessages[m.number] = m
	w.push(g, m)
	switch {
	case len(g.queue) == 1:
		w.schedule.add(g)
	case g.attempts.refused() && !g.attempts.sending:
		w.schedule.remove(g)
		w.advance(g, 1)
	}
	w.reportBacklog()
	signal(w.queued)
}

func (w *webhook) push(g *groupState, m *message) {
	g.queue = append(g.queue, m)
	w.messages, w.bytes, w.nextNumber = w.messages+1, w.bytes+len(m.body), max(w.nextNumber, m.number+1)
}

// advance removes the first messages of a group that is not scheduled, and schedules the next.
func (w *webhook) advance(g *groupState, n int) {
	for _, m := range g.queue[:n] {
		w.messages, w.bytes = w.messages-1, w.bytes-len(m.body)
		delete(w.unstoredMessages, m.number)
		if m.stored {
			w.unstoredMessages[m.number] = nil
		}
	}
	if g.attempts.refused() {
		w.schedule.refused--
	}
	clear(g.queue[:n])
	g.queue, g.attempts = g.queue[n:], attempts{}
	if len(g.queue) > 0 {
		w.schedule.add(g)
	}
	w.forgetIfIdle(g)
	signal(w.freed)
}

// reportBacklog leaves out the refused verdicts, which Dropped has counted.
func (w *webhook) reportBacklog() {
	backlog := w.messages - w.schedule.refused
	w.Backlog.Store(int64(backlog))
	if backlog == 0 {
		w.Failing.Store(false)
	}
}

// awaitRoom returns once another verdict may be queued.
func (w *webhook) awaitRoom(ctx context.Context) error {
	for !w.makeRoom(ctx) {
		select {
		case <-w.freed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// makeRoom keeps verdicts that the webhook will not take from shutting out those that it would. A webhook that is wholly
// down loses nothing.
func (w *webhook) makeRoom(ctx context.Context) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for i := 0; w.bytes >= w.mostBytes && i < len(w.schedule.retries); {
		g := w.schedule.retries[i]
		switch {
		case g.attempts.refused():
			if g.queue[0].alert {
				g.told |= undelivered
				w.unstoredGroups[g.key] = true
			}
			w.schedule.remove(g)
			w.advance(g, 1)
		case g.attempts.bypassed >= mostRefusals && len(g.queue) > 1:
			earlier := len(g.queue) - 1
			w.drop(ctx, g.queue[:earlier], "its queue is full, and it keeps failing on this rule and group alone")
			w.schedule.remove(g)
			w.advance(g, earlier)
			signal(w.queued)
		default:
			i++
		}
	}
	return w.bytes < w.mostBytes
}
