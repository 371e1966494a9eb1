package kafka

import "slices"

// A batch is small if it has fewer records and bytes than these. Decoders are fastest on long runs, and copying such a
// batch costs less than a run of its own.
const smallRecords, smallBytes = 64, 32 << 10

// spareBytes follow a gathered run, since decoders look ahead.
const spareBytes = 64

// Gatherer joins small batches. The zero value is ready, for one goroutine.
type Gatherer struct {
	part Scanner
	data []byte
}

// Gather puts the small batches at the front into one run of s, within the limits that Scan takes, and returns how many
// they were. It stops before a batch with anything wrong, which is for Start and Scan to report.
func (g *Gatherer) Gather(s *Scanner, batches []Batch, records, bytes int) (taken int) {
	r := &s.Run
	r.Len, r.HasHeaders, g.data = 0, false, g.data[:0]
	for ; taken < len(batches) && len(g.data) < bytes; taken++ {
		b := &batches[taken]
		if b.Records >= smallRecords || len(b.data) >= smallBytes || r.Len+b.Records > min(records, RunRecords) || !g.scanWhole(b, bytes) {
			break
		}
		part, shift := &g.part.Run, uint32(len(g.data))
		for i := range part.Len {
			n := r.Len + i
			r.From[n], r.To[n], s.starts[n] = part.From[i]+shift, part.To[i]+shift, g.part.starts[i]+shift
			r.Offsets[n], r.Timestamps[n] = part.Offsets[i], part.Timestamps[i]
		}
		r.Len, r.HasHeaders, g.data = r.Len+part.Len, r.HasHeaders || part.HasHeaders, append(g.data, part.Data...)
	}
	g.data = slices.Grow(g.data, spareBytes)
	r.Data, s.starts[r.Len], s.at, s.left, s.err = g.data, uint32(len(g.data)), len(g.data), 0, nil
	return taken
}

// scanWhole reports whether all of a batch is sound, wanted, and in the part's run.
func (g *Gatherer) scanWhole(b *Batch, bytes int) bool {
	s := &g.part
	if b.Records == 0 || s.Start(b) != nil || len(s.Run.Data) > bytes || s.Scan(b.Records, bytes) != b.Records || s.at != len(s.Run.Data) {
		return false
	}
	for i, headers := range s.Run.To[:b.Records] {
		if s.Run.HasHeaders || s.Run.Data[headers] != 0 {
			s.Select(i)
			s.Headers()
		}
	}
	return s.err == nil
}
