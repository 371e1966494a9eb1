package worker

import (
	"time"

	"pacstream/engine/column"
	"pacstream/operators"
	"pacstream/operators/related"
	"pacstream/stream/tick"
)

// Route makes the program's jobs feed the monitor's joins, if it has any. Call it before the first job.
func (p *Program) Route(routing related.Routing) { p.routing = routing }

func (p *Program) newExtractor(schema *column.Schema) *related.Extractor {
	if p.monitor.Related == nil || p.routing.Partitions == 0 {
		return nil
	}
	return p.monitor.Related.NewExtractor(p.monitor.Source, schema, p.routing)
}

// exactTime is in microseconds. Where `time` is set, nothing stands in for a record's own.
func (w *worker) exactTime(b *column.Batch, row int) int64 {
	switch r := w.time; {
	case len(r.columns) == 0 && w.job.Chunk.Source().Partition == operators.NoPartition:
		return related.Timeless
	case len(r.columns) == 0:
		return tick.NoTime
	}
	switch milliseconds := w.time.timeOf(b, row); {
	case milliseconds == tick.NoTime:
		return tick.NoTime
	case len(w.time.columns) == 1:
		return int64(b.Columns[w.time.columns[0]].Numbers[row])
	default:
		return milliseconds * 1000
	}
}

// readExactTimes needs the worker's times to be the Kafka timestamps still.
func (w *worker) readExactTimes() {
	if w.extractor == nil {
		return
	}
	exact := w.extractor.Times[:w.batch.Len]
	switch {
	case len(w.time.columns) == 1:
		c := &w.batch.Columns[w.time.columns[0]]
		for row := range exact {
			exact[row] = tick.NoTime
			if t := c.Numbers[row]; c.States[row]&column.Observed == column.Observed && t >= 1000*earliestTime && t <= 1000*latestTime {
				exact[row] = int64(t)
			}
		}
	case len(w.time.columns) > 1:
		for row := range exact {
			exact[row] = w.exactTime(w.batch, row)
		}
	case w.job.Chunk.Source().Partition == operators.NoPartition:
		for row := range exact {
			exact[row] = related.Timeless
		}
	default:
		for row, t := range w.times[:len(exact)] {
			if t != tick.NoTime {
				t *= 1000
			}
			exact[row] = t
		}
	}
}

// markLate needs the cutter.
func (w *worker) markLate(s operators.Span) {
	x, m := w.extractor, w.program.monitor
	if front := w.cutter.Fronts[w.job.Chunk.Source()]; x != nil && front != nil {
		front.Pass(x.Times[s.From:s.To], x.Late[s.From:s.To], m.Related.Sources[m.Source].Lateness, time.Now().UnixMicro())
	}
}

func (w *worker) extract(s tick.Stretch) {
	if w.extractor == nil {
		return
	}
	part := tick.Part{Stretch: s}
	stretch := related.Stretch{Batch: w.batch, Rows: s.Span, Removals: removalSpans([]tick.Part{part})[0], Rejected: rejectedIn(part), TimeOf: w.exactTime}
	w.result.Rows = append(w.result.Rows, w.extractor.Extract(stretch))
}
