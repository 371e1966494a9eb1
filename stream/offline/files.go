package offline

import (
	"context"
	"fmt"
	"io"

	"pacstream/engine/column"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/schemas/spec"
	"pacstream/stream/decode"
	"pacstream/stream/worker"
)

// Files is a finite input, and how to go through it.
type Files struct {
	Names []string
	Open  func(name string) (io.ReadCloser, error)
	Mask  worker.Mask
	// Ticks weighs the records tick by tick, as a live run does. Without it only the final report means anything.
	Ticks bool
	// Coarse joins the ticks of a long input, the more so the more rules there are. It is enough for a chart.
	Coarse bool
	// AllowUnseen is for a few records, which may well lack a field that the rules name.
	AllowUnseen bool
	// Numbered gives records that share a line offsets of their own, as Select needs.
	Numbered bool
	// Published and Rejected are called in the order of the input. Either may be nil.
	Published func(schemas.Published)
	Rejected  func(file string, skip decode.Skip)
	// Noted, if set, is told from any goroutine of what is worth notice but stops nothing, such as a file with no record.
	Noted func(note string)

	// Held, if set, spares the passes after a Sample from reading a short input again.
	Held *Held

	// Sources has the files of the rules file's sources, by name. One that it lacks is read from its own `file`.
	Sources map[string][]string
	Look    *Look // may be nil

	skim    bool     // a sample will do
	joining *joining // of the input, if these are the files of a source
}

// A file with no time field has ticks of untimedTick records. In one whose time stands still they end at longestTick.
const untimedTick, longestTick = 64, 4096

// Weighing costs time for each tick and rule, so coarse ticks keep the product of the two about the same.
const growthTimesRules, leastGrowth = 64_000, 48

// Decide runs the monitor over the files, and returns the decider that has weighed them all.
func (f Files) Decide(ctx context.Context, m *monitor.Monitor) (*monitor.Decider, error) {
	if m.Timed() && m.Rules.Input.Time == nil {
		return nil, m.Periods.Names()[0].Errorf("a rule with per needs each record's time, and a file has no Kafka timestamps; add input: {time: FIELD}")
	}
	r := &run{monitor: m, mask: f.Mask, ticks: f.Ticks, published: f.Published, rejected: f.Rejected}
	c := r.newCutter()
	if f.Ticks {
		c.Longest, c.Timed = untimedTick, m.Rules.Input.Time != nil
		if c.Timed {
			c.Longest = longestTick
		}
		if f.Coarse {
			c.Growth = max(growthTimesRules/int64(max(len(m.Rules.Rules), 1)), leastGrowth)
		}
	}
	if err := f.join(r); err != nil {
		return nil, err
	}
	// The first chunk is kept, to suggest names from. The others are filled again.
	var first *worker.FileChunk
	spare := make(chan *worker.FileChunk, worker.InFlight()+4)
	release := func(done worker.Chunk) {
		if first == nil {
			first = done.(*worker.FileChunk)
			return
		}
		select {
		case spare <- done.(*worker.FileChunk):
		default:
		}
	}
	read := func(_ context.Context, submit func(worker.Chunk) error) error {
		return f.read(m.Rules.Input, spare, submit)
	}
	if f.skim {
		read = skimming(read, f.Held)
	} else if f.Held != nil && len(f.Held.chunks) > 0 {
		read = f.Held.read
	}
	if err := r.pass(ctx, func(ctx context.Context) error { return r.inOrder(ctx, c, read, release) }); err != nil {
		return nil, err
	}
	if f.AllowUnseen {
		return r.decider, nil
	}
	err := r.checkNames(first)
	if err != nil && first != nil && first.File.GuessedHeader() != "" {
		err = fmt.Errorf("%w\n%s", err, first.File.GuessedHeader())
	}
	return r.decider, err
}

func (f Files) read(input spec.Input, spare <-chan *worker.FileChunk, submit func(worker.Chunk) error) error {
	return f.eachFile(input, func(name string, file *decode.File) error {
		for {
			next := &worker.FileChunk{}
			select {
			case next = <-spare:
			default:
			}
			next.Name, next.File, next.Rows = name, file, column.MaxRows
			if err := file.Next(&next.Chunk); err != nil {
				return err
			}
			if err := submit(next); err != nil {
				return err
			}
		}
	})
}

// eachFile opens the files in turn. The visitor ends a file by returning io.EOF.
func (f Files) eachFile(input spec.Input, visit func(name string, file *decode.File) error) error {
	for _, name := range f.Names {
		contents, err := f.Open(name)
		if err != nil {
			return err
		}
		file, err := decode.Open(name, contents, input)
		if err == nil && f.Noted != nil {
			file.OnNote(f.Noted)
		}
		if err == nil && f.Numbered {
			file.NumberValues()
		}
		if err == nil {
			err = visit(name, file)
		}
		// Chunks outlive the visit, and even the pass. If they need the file, it is closed when they are collected.
		if file == nil || !file.ChunksReadLate() {
			contents.Close()
		}
		if err != io.EOF { //nolint:errorlint // A wrapped EOF is a file that was cut short.
			return err
		}
	}
	return nil
}
