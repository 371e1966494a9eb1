package alert

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"pacstream/schemas"
	"pacstream/stream/kafka"
	"pacstream/stream/store"
)

// expect takes what fires as delivery is about to begin.
func (w *webhook) expect(firing []schemas.Verdict) {
	w.firing = map[string][]*schemas.Verdict{}
	for i := range firing {
		v := &firing[i]
		key := string(v.Key())
		if v.State == schemas.Violated { // An incident began before any other alert that fires beside it.
			w.firing[key] = slices.Insert(w.firing[key], 0, v)
		} else {
			w.firing[key] = append(w.firing[key], v)
		}
	}
}

// follow queues verdicts until the context ends.
func (w *webhook) follow(ctx context.Context) {
	_ = retry(ctx, func() error {
		err := w.read(ctx)
		if ctx.Err() == nil {
			w.Failing.Store(true)
			slog.WarnContext(ctx, "cannot read the verdicts to deliver; retrying", "receiver", w.Name, "error", err)
		}
		return err
	})
}

// read queues verdicts until an error. It turns to the state only after those that are already published, to keep their order.
func (w *webhook) read(ctx context.Context) error {
	if err := w.rewindIfTopicIsNew(ctx); err != nil {
		return err
	}
	cursors := make([]*store.Cursor, len(w.offsets))
	for index, offset := range w.offsets {
		partition := w.partition(index)
		cursors[index] = store.NewCursor(w.verdicts.Client, partition, offset)
		published, err := w.verdicts.Client.Offsets(ctx, partition)
		for err == nil && cursors[index].Offset() < published.End {
			err = w.fetch(ctx, cursors[index], time.Second/10)
		}
		if err != nil {
			return err
		}
	}
	if err := w.tellFromState(ctx); err != nil {
		return err
	}
	for {
		for _, cursor := range cursors {
			if err := w.fetch(ctx, cursor, time.Second/time.Duration(len(cursors))); err != nil {
				return err
			}
		}
	}
}

func (w *webhook) partition(index int) kafka.Partition {
	return kafka.Partition{Topic: w.verdicts.Topic, Index: index}
}

// rewindIfTopicIsNew notices a topic that was deleted and made again: it ends before an offset, or its first record, which
// should have been read, was published later than that.
func (w *webhook) rewindIfTopicIsNew(ctx context.Context) error {
	movedAt := w.movedAt
	for index, offset := range w.offsets {
		published, err := w.verdicts.Client.Offsets(ctx, w.partition(index))
		if err != nil {
			return err
		}
		isNew, found := published.End < offset, false
		cursor := store.NewCursor(w.verdicts.Client, w.partition(index), published.Start)
		for !isNew && !found && !movedAt.IsZero() && cursor.Offset() < offset {
			err := cursor.Read(ctx, time.Second/10, func(s *kafka.Scanner) error {
				if !found {
					isNew, found = s.Offset < offset && s.Timestamp > movedAt.UnixMilli(), true
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		if isNew {
			slog.WarnContext(ctx, "the verdicts topic is new, so it is delivered from its start", "receiver", w.Name, "partition", index)
			w.mutex.Lock()
			w.moveTo(index, published.Start)
			w.mutex.Unlock()
		}
	}
	return nil
}

// fetch queues this monitor's verdicts in one fetch. The topic may be shared, so it passes over all else.
func (w *webhook) fetch(ctx context.Context, cursor *store.Cursor, wait time.Duration) error {
	partition := cursor.Partition().Index
	err := cursor.Read(ctx, wait, func(s *kafka.Scanner) error {
		var v schemas.Verdict
		body, err := w.verdicts.JSON(s.Value)
		if ours := err == nil && json.Unmarshal(body, &v) == nil && v.Type == "verdict" && v.Monitor == w.verdicts.Monitor; !ours {
			return nil
		}
		if err := w.awaitRoom(ctx); err != nil {
			return err
		}
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.takePublished(&v, string(s.Key), body)
		w.moveTo(partition, s.Offset+1)
		return nil
	})
	if err != nil {
		return err
	}
	if cursor.Expired > 0 {
		slog.ErrorContext(ctx, "retention deleted verdicts before they were delivered", "receiver", w.Name, "offsets", cursor.Expired)
		cursor.Expired = 0
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.moveTo(partition, cursor.Offset())
	w.reportBacklog()
	return nil
}

func (w *webhook) takePublished(v *schemas.Verdict, key string, body []byte) {
	if firing, found := w.firing[key]; found {
		w.firing[key] = slices.DeleteFunc(firing, func(f *schemas.Verdict) bool {
			return f.State != schemas.Violated || !incidentIsOpen(v)
		})
	}
	w.take(v, key, body)
}

// tellFromState queues what fires and the topic did not say: the webhook is new, alert_on has changed, or the verdict
// is gone.
func (w *webhook) tellFromState(ctx context.Context) error {
	for _, key := range slices.Sorted(maps.Keys(w.firing)) {
		if err := w.awaitRoom(ctx); err != nil {
			return err
		}
		w.mutex.Lock()
		// Once the webhook lacks one of a group's alerts it gets those after it too, or it would take them for ended.
		if first := slices.IndexFunc(w.firing[key], func(v *schemas.Verdict) bool { return w.group(key).lacks(v) }); first >= 0 {
			for _, v := range w.firing[key][first:] {
				whole := withID(*v)
				w.take(&whole, key, schemas.Marshal(whole))
			}
		}
		w.mutex.Unlock()
	}
	w.firing = nil
	return nil
}

// withID names a verdict whose own id the state does not have, in the same way on every instance.
func withID(v schemas.Verdict) schemas.Verdict {
	if v.ID != "" {
		return v
	}
	digest := sha256.Sum256(fmt.Append(v.Key(), v.RuleHash, v.Sequence, v.State))
	v.Type, v.Version, v.ID = "verdict", schemas.Version, hex.EncodeToString(digest[:16])
	if v.State == schemas.Violated && v.Incident != nil {
		v.ID = v.Incident.ID // which is that of the verdict that opened it
	}
	return v
}
