package offline

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"pacstream/engine/lists"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/operators/related"
	"pacstream/stream/decode"
	"pacstream/stream/worker"
)

// join readies a run of the files to feed the monitor's joins. That of the input also reads the sources, and judges.
func (f Files) join(r *run) error {
	m := r.monitor
	if m.Related == nil {
		return nil
	}
	r.joining = f.joining
	if m.Source == related.Input {
		if err := f.checkSources(m); err != nil {
			return err
		}
		r.joining, r.coarse = newJoining(m, f.Ticks, f.Look), f.Coarse
		r.readSource = func(ctx context.Context, source int) error {
			names, _ := f.filesOf(m.Related.Sources[source])
			files := Files{Names: names, Open: f.Open, Mask: f.Mask, AllowUnseen: f.AllowUnseen, Rejected: f.Rejected, Noted: f.Noted, joining: r.joining}
			_, err := files.Decide(ctx, m.ForSource(source, m.Rules.Input.Time != nil))
			return err
		}
	}
	for _, name := range f.Names {
		r.joining.expect(m.Source, operators.Source{Name: name, Partition: operators.NoPartition})
	}
	return nil
}

func (f Files) filesOf(source *related.Source) (names []string, given bool) {
	names, given = f.Sources[source.Name]
	if file := source.Rules.Input.File; !given && file != "" {
		return []string{file}, true
	}
	return names, given
}

func (f Files) checkSources(m *monitor.Monitor) error {
	for name := range f.Sources {
		if _, err := m.Related.SourceNamed(name); err != nil {
			return err
		}
	}
	for i, source := range m.Related.Sources {
		if _, given := f.filesOf(source); !given && i != related.Input && source.Used && (f.Look == nil || f.Look.Join.Reads(i)) {
			return source.Rules.Input.Name.Errorf("no file is given for this source; add --source %s=FILE", source.Name)
		}
	}
	return m.Related.CheckFiles()
}

// join is that of Files, for the history of topics. It gives the cutter a front for each partition.
func (h *History) join(r *run) error {
	m := r.monitor
	if m.Related == nil {
		return nil
	}
	r.joining, r.fronts = h.joining, map[operators.Source]*related.Front{}
	if m.Source == related.Input {
		if err := m.Related.CheckTopics(); err != nil {
			return err
		}
		r.joining = newJoining(m, h.Ticks, h.Look)
		r.readSource = func(ctx context.Context, source int) error {
			return h.readSource(ctx, m.ForSource(source, true), r.joining)
		}
	}
	for _, offsets := range h.ranges {
		from := worker.SourceOf(offsets.Partition)
		p := r.joining.expect(m.Source, from)
		p.From, p.To, p.Looked, r.fronts[from] = offsets.from, offsets.to, h.opened.UnixMicro(), new(related.NewFront())
	}
	if len(r.joining.origins[m.Source].Names) > related.MostTopics {
		return fmt.Errorf("rules across records read at most %d topics from one source", related.MostTopics)
	}
	return nil
}

func (h *History) readSource(ctx context.Context, m *monitor.Monitor, j *joining) error {
	source, since := m.Related.Sources[m.Source], h.since
	if source.Static() {
		_, err := tableFile(m, j, h.Rejected).Decide(ctx, m)
		return err
	}
	if reach := m.Related.Reach(m.Source); source.Table || reach > since.UnixMicro() {
		since = time.Time{}
	} else {
		since = since.Add(-time.Duration(reach)*time.Microsecond - 2*source.Lateness)
	}
	history, err := h.open(ctx, m.Rules, since)
	if err != nil {
		return err
	}
	history.Rejected, history.joining = h.Rejected, j
	decider, err := history.Decide(ctx, m)
	if err != nil {
		return err
	}
	read := decider.Totals()
	missing := -read.Records - read.Rejected - read.Tombstones - read.Deletes
	for _, p := range j.progress[m.Source] {
		missing += p.To - p.From
	}
	for _, p := range j.progress[m.Source] {
		p.Compacted = missing > 0
	}
	return nil
}

func tableFile(m *monitor.Monitor, j *joining, rejected func(string, decode.Skip)) Files {
	open := func(name string) (io.ReadCloser, error) { return os.Open(name) }
	return Files{Names: []string{m.Rules.Input.File}, Open: open, Rejected: rejected, joining: j}
}

// Table is the rows of a source that a monitor on Kafka reads from its file, by join and partition.
type Table [][][][]byte

// ReadTable reads such a source. It must have no record that cannot be read or has no key, since nothing would charge those.
func ReadTable(ctx context.Context, m *monitor.Monitor, source int, routing related.Routing) (Table, error) {
	rules := *m.Rules
	rules.Memory = 0 // All of it is wanted.
	unbounded := *m
	unbounded.Background = &operators.Background{Rules: &rules}
	j := newJoining(&unbounded, false, nil)
	j.routing = routing
	for join := range j.runs {
		j.runs[join] = make([][]storedRun, routing.Partitions)
	}
	feeder := m.ForSource(source, false)
	if _, err := tableFile(feeder, j, nil).Decide(ctx, feeder); err != nil {
		return nil, err
	}
	table := make(Table, len(j.runs))
	for join, partitions := range j.runs {
		if keyless := j.gaps[join].Keyless; keyless > 0 {
			return nil, fmt.Errorf("%s: %d of its rows have no key, or cannot be read", feeder.Rules.Input.File, keyless)
		}
		table[join] = make([][][]byte, len(partitions))
		for partition, runs := range partitions {
			table[join][partition] = lists.Map(runs, func(run storedRun) []byte { return run.data.bytes })
		}
	}
	return table, nil
}

// finishJoins follows the last record of the input.
func (r *run) finishJoins(ctx context.Context) error {
	if r.readSource == nil {
		return nil
	}
	for source := range r.monitor.Related.Sources {
		if source == related.Input || !r.joining.needs(source) {
			continue
		}
		if err := r.readSource(ctx, source); err != nil {
			return err
		}
	}
	return r.joining.judge(ctx, r)
}
