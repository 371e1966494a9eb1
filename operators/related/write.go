package related

import (
	"slices"

	"pacstream/engine/column"
)

// writeEvent writes a row to each partition that needs the record.
func (x *Extractor) writeEvent(w *joinWriter, b *column.Batch, e *event, share *Share) {
	row, judgedIn := int(e.row), nowhere
	late := !e.removal && x.Late[row]
	if x.isInput && !e.removal {
		judgedIn = x.partitionOf(w, key{low: uint32(b.Offsets[row]) * 0x9e3779b9})
	}
	missed, countsAsLate := false, late && x.isInput
	for i := range w.parts {
		p := &w.parts[i]
		p.asks = judgedIn != nowhere && e.time != Earliest && !late && p.ours.shown[row]
		if p.asks {
			p.asked = p.ours.keys[row]
			judgedIn = x.partitionOf(w, p.asked)
		}
		if !x.placeMember(w, p, b, e, late) {
			share.Gaps.miss(i, 1)
			missed, countsAsLate = true, late
			if !e.removal && p.theirs.absent(b, row) {
				addAt(&share.Gaps.Absent, i, 1)
			}
		}
	}
	if countsAsLate {
		share.Gaps.Late++
	} else if missed {
		share.Gaps.Keyless++
	}
	if judgedIn != nowhere {
		x.writeRow(w, b, e, judgedIn, true, share)
	}
	for i := range w.parts {
		for partition := 0; w.parts[i].partition == everywhere && partition < len(x.buffers); partition++ {
			x.writeRow(w, b, e, partition, false, share)
		}
		if w.parts[i].partition >= 0 {
			x.writeRow(w, b, e, w.parts[i].partition, false, share)
		}
	}
}

// placeMember finds how a record belongs to a collection. It reports false if it may belong, but cannot be placed.
func (x *Extractor) placeMember(w *joinWriter, p *partWriter, b *column.Batch, e *event, late bool) bool {
	row := int(e.row)
	var shown bool
	p.partition, p.standing = nowhere, sure
	switch {
	case p.theirs == nil || e.removal && !p.table:
		return true
	case e.removal && x.op >= 0 && string(b.Removals.Columns[x.op].Bytes(row)) == "t" && e.time != Earliest:
		p.partition, p.standing = everywhere, clearing
		return true
	case e.removal:
		p.standing = removal
		p.member, shown = p.removed.read(b.Removals, row)
	default:
		p.member, shown = p.theirs.keys[row], p.theirs.shown[row]
	}
	switch {
	case e.removal || p.where == nil || !p.outcome.CanFail.Get(row):
	case p.outcome.CanPass.Get(row):
		p.standing = possible
	case p.table: // It takes the place of a row that may have passed.
		p.standing = removal
	default:
		return true
	}
	// A table takes a late row, or it would be wrong for good.
	if !shown || e.time == Earliest || late && !p.table {
		return false
	}
	p.partition = x.partitionOf(w, p.member)
	return true
}

// writeRow writes all that one partition needs of the record at hand, and marks that as written.
func (x *Extractor) writeRow(w *joinWriter, b *column.Batch, e *event, partition int, judged bool, share *Share) {
	buffer, row := x.beginRow(partition, e.time, e.offset(b), judged), int(e.row)
	for i := range w.parts {
		p, flagsAt, flags := &w.parts[i], len(buffer), byte(0)
		buffer = append(buffer, 0)
		if judged && p.asks {
			buffer, flags = p.asked.append(buffer), asks
		}
		if p.partition == partition || p.partition == everywhere {
			if flags == asks && p.member == p.asked {
				flags |= sameKey
			} else {
				buffer = p.member.append(buffer)
			}
			flags |= isMember | byte(p.standing)
			if p.standing < removal && len(p.columns) > 0 {
				buffer, flags = p.columns.encodeSized(buffer, b, row, w.valueBytes), flags|hasValues
			}
		}
		if p.partition == partition {
			p.partition = nowhere
		}
		buffer[flagsAt] = flags
	}
	if judged {
		buffer = w.own.encodeWithin(buffer, b, row, w.valueBytes)
	}
	x.endRow(partition, buffer, share)
}

// writePlain is writeEvent for the usual record of a join that has an onlyKey: it shows that and its time, and is not late.
func (x *Extractor) writePlain(w *joinWriter, b *column.Batch, e *event, share *Share) {
	p, row := &w.parts[0], int(e.row)
	k, flags := w.onlyKey.keys[row], byte(asks|isMember|sameKey)
	switch {
	case p.theirs == nil:
		flags = asks
	case p.ours == nil:
		flags = isMember
	}
	if len(p.columns) > 0 {
		flags |= hasValues
	}
	partition := x.partitionOf(w, k)
	buffer := k.append(append(x.beginRow(partition, e.time, b.Offsets[row], x.isInput), flags))
	if len(p.columns) > 0 {
		buffer = p.columns.encodeSized(buffer, b, row, w.valueBytes)
	}
	if len(w.own) > 0 {
		buffer = w.own.encodeWithin(buffer, b, row, w.valueBytes)
	}
	x.endRow(partition, buffer, share)
}

// beginRow returns the partition's run with the header of another row.
func (x *Extractor) beginRow(partition int, time, offset int64, judged bool) []byte {
	if len(x.buffers[partition]) == 0 {
		x.buffers[partition] = base{time, offset}.append(x.buffers[partition])
	}
	first, _ := cutBase(x.buffers[partition])
	return first.appendHeader(x.buffers[partition], time, offset, judged)
}

func (x *Extractor) endRow(partition int, buffer []byte, share *Share) {
	setLength(buffer[len(x.buffers[partition]):])
	x.buffers[partition] = buffer
	if len(buffer) >= runBytes {
		share.Runs, x.buffers[partition] = append(share.Runs, Run{partition, slices.Clone(buffer)}), buffer[:0]
	}
}
