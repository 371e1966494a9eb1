package offline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"pacstream/engine/column"
	"pacstream/engine/lists"
	"pacstream/operators"
	"pacstream/operators/cause"
	"pacstream/operators/monitor"
	"pacstream/schemas/spec"
	"pacstream/stream/decode"
	"pacstream/stream/kafka"
	"pacstream/stream/worker"
)

// Selectable is an input from which single records can be read again.
type Selectable interface {
	Finite
	Select(context.Context, spec.Input, operators.Selection) error
	looking(*Look) Finite
}

func (f Files) looking(look *Look) Finite {
	f.Look = look
	return f
}

func (h *History) looking(look *Look) Finite {
	looking := *h
	looking.Look = look
	return &looking
}

// Inquire makes both passes of an inquiry.
func Inquire(ctx context.Context, input Selectable, m *monitor.Monitor, inquiry *cause.Inquiry) error {
	first, only := Finite(input), monitor.Only(m, inquiry)
	if inquiry.Join != nil {
		first, only.Related = input.looking(&Look{inquiry.Join, inquiry.JoinerOptions()}), m.Related
	}
	if _, err := first.Decide(ctx, only); err != nil {
		return err
	}
	return inquiry.Read(func(s operators.Selection) error { return input.Select(ctx, m.Rules.Input, s) })
}

// selected gathers the records of a selection. Whole records are large, so its batches are short.
type selected struct {
	operators.Selection
	batch operators.Batch
}

func newSelected(s operators.Selection) *selected {
	return &selected{s, operators.Batch{Batch: column.NewBatch(s.Schema)}}
}

func (s *selected) len() int {
	if removals := s.batch.Removals; removals != nil {
		return s.batch.Len + removals.Len
	}
	return s.batch.Len
}

// flush hands on the batch if it is long enough, or is the last of its source. It may return errEnough.
func (s *selected) flush(last bool) error {
	const rows = 64
	if !last && s.len() < rows && !s.batch.Full() {
		return nil
	}
	s.batch.Seal()
	more := s.Take(&s.batch)
	s.batch.Reset()
	if !more {
		return errEnough
	}
	return nil
}

func unlessEnough(err error) error {
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// Select reads some records again. The files must be Numbered, and Spool must have come before the first reading.
func (f Files) Select(ctx context.Context, input spec.Input, selection operators.Selection) error {
	s, done := newSelected(selection), map[string]bool{}
	f.Noted, f.Names = nil, lists.Without(f.Names, func(name string) bool {
		again := done[name]
		done[name] = true
		return again || len(s.Offsets[operators.Source{Name: name, Partition: operators.NoPartition}]) == 0
	})
	return unlessEnough(f.eachFile(input, func(name string, file *decode.File) error {
		s.batch.Source = operators.Source{Name: name, Partition: operators.NoPartition}
		return cmp.Or(s.readFile(ctx, file), io.EOF)
	}))
}

func (s *selected) readFile(ctx context.Context, file *decode.File) error {
	reader, err := file.NewReader(s.Schema)
	if err != nil {
		return err
	}
	changed := fmt.Errorf("%s changed while it was being read", s.batch.Source.Name)
	var chunk decode.Chunk
	for offsets := s.Offsets[s.batch.Source]; len(offsets) > 0; {
		err := cmp.Or(ctx.Err(), file.Next(&chunk))
		if errors.Is(err, io.EOF) {
			return changed
		} else if err != nil {
			return err
		}
		for reader.Start(&chunk); len(offsets) > 0; offsets = offsets[1:] {
			before := s.len()
			inChunk, err := reader.ReadAt(offsets[0], s.batch.Batch)
			if err != nil {
				return err
			}
			if !inChunk {
				break
			}
			// A change event may be rejected only now, for a row that no rule reads. It is left out, as on a topic.
			if s.len() == before && !reader.Skipped() {
				return changed
			}
			if err := s.flush(false); err != nil {
				return err
			}
		}
	}
	return s.flush(true)
}

// Select reads some records again.
func (h *History) Select(ctx context.Context, _ spec.Input, selection operators.Selection) error {
	return SelectFromTopics(ctx, h.client, h.format, selection)
}

// SelectFromTopics reads some records again, less any that Kafka no longer has. It unpacks only the batches that hold one.
func SelectFromTopics(ctx context.Context, client Client, format *decode.Format, selection operators.Selection) error {
	decoder, err := format.NewDecoder(selection.Schema)
	if err != nil {
		return err
	}
	s := topicSelector{selected: newSelected(selection), client: client, decoder: decoder}
	for _, source := range slices.SortedFunc(maps.Keys(s.Offsets), func(a, b operators.Source) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), a.Partition-b.Partition)
	}) {
		if err := s.readPartition(ctx, source); err != nil {
			return unlessEnough(err)
		}
	}
	return nil
}

type topicSelector struct {
	*selected
	client  Client
	decoder *decode.Decoder
	fetch   kafka.Fetch
	scanner kafka.Scanner
	message decode.Message
}

func (s *topicSelector) readPartition(ctx context.Context, source operators.Source) error {
	s.batch.Source, s.message.Topic, s.message.Partition = source, source.Name, source.Partition
	for offsets := s.Offsets[source]; len(offsets) > 0; {
		err := s.client.Fetch(ctx, kafka.Partition{Topic: source.Name, Index: source.Partition}, offsets[0], kafka.Wait{}, &s.fetch)
		if errors.Is(err, kafka.ErrOutOfRange) { // Retention was quicker.
			offsets = offsets[1+len(offsets)/8:]
			continue
		} else if err != nil {
			return err
		}
		if offsets[0] >= s.fetch.Stable { // The log was cut back.
			break
		}
		for i := range s.fetch.Batches {
			batch := &s.fetch.Batches[i]
			within, _ := slices.BinarySearch(offsets, batch.Next)
			if err := s.readBatch(ctx, batch, offsets[:within]); err != nil {
				return err
			}
			offsets = offsets[within:]
		}
		passed, _ := slices.BinarySearch(offsets, s.fetch.Next)
		offsets = offsets[passed:]
	}
	return s.flush(true)
}

func (s *topicSelector) readBatch(ctx context.Context, batch *kafka.Batch, offsets []int64) error {
	if len(offsets) == 0 {
		return nil
	}
	scanner, m := &s.scanner, &s.message
	if err := scanner.Start(batch); err != nil {
		return err
	}
	for len(offsets) > 0 && scanner.Scan(decode.RunRecords, decode.RunBytes) > 0 {
		run := scanner.Run.Offsets[:scanner.Run.Len]
		for ; len(offsets) > 0 && offsets[0] <= run[len(run)-1]; offsets = offsets[1:] {
			i, kept := slices.BinarySearch(run, offsets[0])
			if !kept { // Compaction was quicker.
				continue
			}
			scanner.Select(i)
			m.Offset, m.Timestamp, m.Key, m.Value = scanner.Offset, scanner.Timestamp, scanner.Key, scanner.Value
			m.Headers = worker.AppendHeaders(m.Headers[:0], scanner)
			if _, err := s.decoder.Decode(ctx, m, s.batch.Batch); err != nil {
				return err
			}
			if err := s.flush(false); err != nil {
				return err
			}
		}
	}
	return scanner.Err()
}
