package offline

import (
	"context"
	"io"
	"strings"

	"pacstream/operators/monitor"
	"pacstream/operators/profile"
	"pacstream/schemas/spec"
	"pacstream/stream/worker"
)

// Finite is an input that can be gone through more than once, with the same result.
type Finite interface {
	// Decide runs the monitor over the input, and returns the decider that has weighed it all.
	Decide(context.Context, *monitor.Monitor) (*monitor.Decider, error)
}

// Profile makes a pass over the input, read as the monitor would read it, and describes its fields.
func Profile(ctx context.Context, input Finite, m *monitor.Monitor) (*profile.Summary, error) {
	sample, err := Sample(ctx, input, m)
	if err != nil {
		return nil, err
	}
	return sample.Profile(), nil
}

// Rehearse runs the monitor over a sample in place of its input, unless the sample is all of that.
func Rehearse(ctx context.Context, sample *profile.Sample, m *monitor.Monitor) error {
	lines := sample.Lines()
	if lines == "" {
		return nil
	}
	// The sampled records are JSON, and already out of their envelope.
	rules, background, rehearsing := *m.Rules, *m.Background, *m
	rules.Input = spec.Input{Format: spec.JSON, Envelope: spec.NoEnvelope, Missing: rules.Input.Missing}
	background.Rules, rehearsing.Background = &rules, &background
	open := func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(lines)), nil }
	_, err := Files{Names: []string{"sample.jsonl"}, Open: open, AllowUnseen: true}.Decide(ctx, &rehearsing)
	return err
}

// Sample makes a pass over the input, and keeps a few thousand of its records.
func Sample(ctx context.Context, input Finite, m *monitor.Monitor) (*profile.Sample, error) {
	if files, ok := input.(Files); ok {
		files.skim = true
		input = files
	}
	var sample profile.Sample
	if _, err := input.Decide(ctx, monitor.Only(m, &sample)); err != nil {
		return nil, err
	}
	return &sample, nil
}

// Whole records are slow to decode, so of files with more than skimmedChunks only the start of each chunk is profiled.
// They are also large, so they come in batches of that length.
const skimmedChunks, skimmedRecords = 16, 256

type chunkSource = func(ctx context.Context, submit func(worker.Chunk) error) error

// Held keeps the chunks of an input that is short enough to be profiled whole. The zero value holds none.
type Held struct{ chunks []worker.FileChunk }

func (h *Held) read(_ context.Context, submit func(worker.Chunk) error) error {
	for _, c := range h.chunks {
		c.Rows = 1024 // The memory for longer batches would cost a short input more than they save.
		if err := submit(&c); err != nil {
			return err
		}
	}
	return nil
}

// skimming holds the first chunks back until the input proves long, or ends, so that all are read alike.
func skimming(read chunkSource, keep *Held) chunkSource {
	return func(ctx context.Context, submit func(worker.Chunk) error) error {
		var held []worker.FileChunk
		long := false
		release := func() (err error) {
			for ; len(held) > 0 && err == nil; held = held[1:] {
				c := held[0]
				c.Rows, c.Skim = skimmedRecords, long
				err = submit(&c)
			}
			return err
		}
		err := read(ctx, func(c worker.Chunk) error {
			held = append(held, *c.(*worker.FileChunk))
			if !long && len(held) <= skimmedChunks {
				return nil
			}
			long = true
			return release()
		})
		if err != nil {
			return err
		}
		if keep != nil {
			keep.chunks = held
		}
		return release()
	}
}
