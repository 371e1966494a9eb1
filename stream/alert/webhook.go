package alert

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"pacstream/engine/wire"
	"pacstream/schemas"
	"pacstream/stream/kafka"
	"pacstream/stream/store"
)

// told is what a webhook has been told of one rule and group.
type told uint8

const (
	incidentFires told = 1 << iota
	stateFires         // cannot_tell or no_data
	owed               // it fired before the webhook was armed, or the webhook refused the verdict, so that is still to be sent
)

func (t told) after(v *schemas.Verdict) told {
	if t &^= stateFires; t&incidentFires == 0 || v.Incident == nil || !v.Incident.Open {
		t = 0
	}
	switch {
	case !v.Alert:
		return t
	case v.State == schemas.Violated:
		return incidentFires
	}
	return t&^owed | stateFires
}

// courier takes the committed verdicts that start or end an alert to one webhook, one at a time.
type courier struct {
	*Receiver
	verdicts Verdicts
	key      string // of its offsets. Each told has this, a slash and the verdicts' key.

	mutex    sync.Mutex // held to write what follows, and by other goroutines to read it
	offsets  []int64    // of the next verdict in each partition; nil until armed
	told     map[string]told
	unstored map[string]bool
	moved    bool
}

func newCourier(r *Receiver, verdicts Verdicts) *courier {
	key := Prefix + r.Name + ":" + verdicts.Topic // Offsets mean nothing in another topic.
	return &courier{Receiver: r, verdicts: verdicts, key: key, told: map[string]told{}, unstored: map[string]bool{}}
}

func (c *courier) codeOffsets(w *wire.Codec) { wire.Slice(w, &c.offsets, wire.Int) }

// restore reports whether the key is this courier's.
func (c *courier) restore(key string, value []byte) (bool, error) {
	if key == c.key {
		err := wire.Read(value, c.codeOffsets)
		c.offsets = append(c.offsets, make([]int64, max(c.verdicts.Partitions-len(c.offsets), 0))...)[:c.verdicts.Partitions]
		return true, err
	}
	verdictKey, ours := strings.CutPrefix(key, c.key+"/")
	if !ours {
		return false, nil
	}
	var t told
	err := wire.Read(value, func(w *wire.Codec) { wire.Int(w, &t) })
	c.told[verdictKey] = t
	return true, err
}

// arm starts at the given offsets. Of all that came before, the webhook gets only what still fires.
func (c *courier) arm(offsets []int64, firing []schemas.Verdict) {
	c.offsets, c.moved = slices.Clone(offsets), true
	for i := range firing {
		key := string(firing[i].Key())
		c.told[key] |= told(0).after(&firing[i]) | owed
		c.unstored[key] = true
	}
}

func (c *courier) hasChanges() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.moved || len(c.unstored) > 0
}

func (c *courier) changes(store func(key string, value []byte)) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.moved {
		store(c.key, wire.Append(nil, c.codeOffsets))
	}
	for key := range c.unstored {
		var value []byte
		if t := c.told[key]; t != 0 {
			value = wire.Append(nil, func(w *wire.Codec) { wire.Int(w, &t) })
		}
		store(c.key+"/"+key, value)
	}
	clear(c.unstored)
	c.moved = false
}

// note records what the webhook now knows. The caller holds the mutex.
func (c *courier) note(key string, t told) {
	if c.told[key] == t {
		return
	}
	if c.told[key], c.unstored[key] = t, true; t == 0 {
		delete(c.told, key)
	}
}

func (c *courier) run(ctx context.Context) {
	paid := false // What is refused stays owed, but only a new start can bring another address.
	retry(ctx, func() bool {
		var err error
		if !paid {
			err = c.payOwed(ctx)
		}
		if paid = err == nil; paid {
			err = c.follow(ctx)
		}
		if ctx.Err() == nil {
			c.Failing.Store(true)
			slog.Warn("cannot read the verdicts to deliver; retrying", "receiver", c.Name, "error", err)
		}
		return false
	})
}

// letter is a verdict as the topic holds it.
type letter struct {
	schemas.Verdict
	key       string
	body      []byte
	partition int
	offset    int64
}

// read visits this monitor's verdicts in one fetch. The topic may be shared, so it passes over all else.
func (c *courier) read(ctx context.Context, cursor *store.Cursor, wait time.Duration, visit func(*letter) error) error {
	return cursor.Read(ctx, wait, func(s *kafka.Scanner) error {
		l := &letter{key: string(s.Key), partition: cursor.Partition().Index, offset: s.Offset}
		if body, err := c.verdicts.JSON(s.Value); err == nil && json.Unmarshal(body, &l.Verdict) == nil &&
			l.Type == "verdict" && l.Monitor == c.verdicts.Monitor {
			l.body = slices.Clone(body)
			return visit(l)
		}
		return nil
	})
}

func (c *courier) cursor(partition int, offset int64) *store.Cursor {
	return store.NewCursor(c.verdicts.Client, kafka.Partition{Topic: c.verdicts.Topic, Index: partition}, offset)
}

// faultsBody reports whether an answer is about the verdict itself. Any other failure would meet the next verdict too,
// and waiting loses nothing.
func faultsBody(status int) bool {
	return status == http.StatusBadRequest || status == http.StatusConflict ||
		status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity
}

// deliver returns once the webhook has taken the verdict, or has kept refusing it. Some wrong addresses refuse every
// verdict, so a refused alert is still owed.
func (c *courier) deliver(ctx context.Context, l *letter) (debt told, err error) {
	const mostRefusals = 3
	refusals := 0
	retry(ctx, func() bool {
		status, taken := c.post(ctx, l.body, l.ID)
		if faultsBody(status) {
			refusals++
		}
		if refusals < mostRefusals {
			return taken
		}
		if c.Dropped.Add(1); l.Alert {
			debt = owed
		}
		slog.Error("a webhook refuses a verdict, so it is passed over; the verdict stays in its topic", "receiver", c.Name, "status", status,
			"rule", l.Rule, "state", l.State, "id", l.ID, "topic", c.verdicts.Topic, "partition", l.partition, "offset", l.offset)
		return true
	})
	return debt, ctx.Err()
}

// payOwed sends the latest alerting verdict of each key that is owed one.
func (c *courier) payOwed(ctx context.Context) error {
	keys := maps.Clone(c.told)
	if maps.DeleteFunc(keys, func(_ string, t told) bool { return t&owed == 0 }); len(keys) == 0 {
		return nil
	}
	latest := map[string]*letter{}
	for partition, end := range c.offsets {
		for cursor := c.cursor(partition, 0); cursor.Offset() < end; {
			err := c.read(ctx, cursor, time.Second, func(l *letter) error {
				if l.Alert && l.offset < end && keys[l.key] != 0 {
					latest[l.key] = l
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
	}
	for _, l := range slices.SortedFunc(maps.Values(latest), func(a, b *letter) int { return cmp.Compare(a.offset, b.offset) }) {
		debt, err := c.deliver(ctx, l)
		if err != nil {
			return err
		}
		c.mutex.Lock()
		c.note(l.key, keys[l.key]&^owed|debt)
		c.mutex.Unlock()
		delete(keys, l.key)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for key, t := range keys { // those whose verdict retention has deleted
		c.note(key, t&^owed)
	}
	return nil
}

// follow delivers verdicts until an error.
func (c *courier) follow(ctx context.Context) error {
	cursors := make([]*store.Cursor, len(c.offsets))
	for partition, offset := range c.offsets {
		cursors[partition] = c.cursor(partition, offset)
	}
	for {
		for partition, cursor := range cursors {
			err := c.read(ctx, cursor, time.Second/time.Duration(len(cursors)), func(l *letter) error {
				before := c.told[l.key]
				after := before.after(&l.Verdict)
				if l.Alert || before != 0 && after == 0 {
					debt, err := c.deliver(ctx, l)
					if err != nil {
						return err
					}
					after |= debt
				}
				c.mutex.Lock()
				defer c.mutex.Unlock()
				c.note(l.key, after)
				c.offsets[partition], c.moved = l.offset+1, true
				return nil
			})
			if err != nil {
				return err
			}
			c.Failing.Store(false)
			if cursor.Expired > 0 {
				slog.Error("retention deleted verdicts before they were delivered", "receiver", c.Name, "offsets", cursor.Expired)
				cursor.Expired = 0
			}
			c.mutex.Lock()
			c.moved = c.moved || c.offsets[partition] != cursor.Offset()
			c.offsets[partition] = cursor.Offset()
			c.mutex.Unlock()
		}
	}
}
