package decode

import (
	"fmt"
	"slices"
	"sync"

	"pacstream/engine/column"
	"pacstream/schemas/spec"
	"pacstream/stream/decode/internal/avro"
	"pacstream/stream/decode/internal/jsonrec"
	"pacstream/stream/decode/internal/route"
)

// records is what messages and files have in common: the tree of columns, the envelope and the readers of single records.
type records struct {
	tree     *route.Tree
	root     *route.Node
	envelope spec.Envelope
	json     *jsonrec.Reader
	avro     *avro.Reader
	vector   *vectorReader
	changes  *changes // nil unless the records are Debezium's events

	sweeper sweeper
	onDoubt func(field column.Path, offset int64) // of a no-break space

	// The record at hand goes to row Len of target, which is the batch or its Removals.
	batch, target *column.Batch
	tombstone     bool
}

// notes passes on, once each, what the user should know of an input. Goroutines share it.
type notes struct {
	tell func(string) // may be nil
	told sync.Map
}

func (n *notes) add(note string) {
	if _, told := n.told.LoadOrStore(note, true); !told && n.tell != nil {
		n.tell(note)
	}
}

func newRecords(input spec.Input, notes *notes) *records {
	r := &records{tree: route.NewTree(input.Missing), envelope: input.Envelope}
	r.root, r.tree.Keys = r.tree.Root(), jsonrec.Keys
	if input.Format == spec.Vector {
		r.envelope = spec.NoEnvelope
	}
	advised := map[*column.Field]bool{}
	r.tree.OnBase64 = func(field *column.Field) {
		if !advised[field] {
			advised[field] = true
			notes.add(fmt.Sprintf("`%s` holds strings that may be Debezium's base64 decimals, which cannot be read without their scale: "+
				"set its decimal.handling.mode to double, or to string along with input.numeric_strings: true", field.Path))
		}
	}
	r.tree.NoBreaks.Plain = input.NoBreakSpaces == spec.PlainSpaces
	if input.NoBreakSpaces == "" {
		r.tree.NoBreaks.OnDoubt = func(field column.Path, offset int64) { r.onDoubt(field, offset) }
	}
	r.onDoubt = func(field column.Path, _ int64) {
		notes.add(noBreakDoubt(field) + "; until then such values are type errors")
	}
	return r
}

func noBreakDoubt(field column.Path) string {
	return fmt.Sprintf("`%s` holds a no-break space (U+00A0 or U+202F) where a plain one may be meant, and a rule depends on which: "+
		"set input.no_break_spaces to plain if they are the same, or to distinct if they differ", field)
}

func (r *records) fromConnect() bool {
	return r.envelope == spec.Connect || r.envelope == spec.Debezium
}

func (r *records) add(index int, field column.Field) {
	root, path := r.root, field.Path
	if r.envelope == spec.Debezium {
		root, path = locateInChange(root, path)
		if len(path) == 0 && root == r.root && field.Kind == column.Keyset {
			root = root.Step(column.Step{Key: "after"})
		}
	}
	root.Add(path, index, r.adapt(field))
}

func (r *records) adapt(field column.Field) column.Field {
	if r.fromConnect() { // elsewhere it would only slow every UUID
		field.Redacted = append(slices.Clip(field.Redacted), route.UnavailableUUID)
	}
	return field
}

// prepare follows the last add.
func (r *records) prepare(input spec.Input, schema *column.Schema) {
	r.tree.AddElements(schema, r.adapt)
	if r.envelope == spec.Debezium {
		r.changes = watchChanges(r.root)
	}
	r.json = jsonrec.NewReader(r.root, r.fromConnect())
	r.json.Base64Decimals = r.changes != nil && !input.NumericStrings
	r.avro = avro.NewReader(r.root)
	r.vector = newVectorReader(r.root)
}

// begin starts a record of the batch.
func (r *records) begin(b *column.Batch) {
	r.batch = b
	r.aimAt(b)
}

func (r *records) aimAt(target *column.Batch) {
	r.target, r.tombstone = target, false
	r.tree.Bind(target)
	if r.changes != nil {
		r.changes.reset()
	}
}

// restart forgets what was read of the record at hand.
func (r *records) restart() {
	r.target.Discard()
	r.aimAt(r.batch)
}

// divert reports that the record just read is a removal that the batch keeps apart, and must now be read again.
func (r *records) divert() bool {
	if r.changes.op != removal || r.target.Removals == nil {
		return false
	}
	r.target.Discard()
	r.aimAt(r.target.Removals)
	return true
}

func (r *records) readJSON(data []byte) (rejected *route.Rejection) {
	if r.sweeper.removal && r.target == r.batch { // it need only be read again if it is kept
		r.changes.op = removal
	} else {
		r.tombstone, rejected = r.json.Read(data, r.target.Len)
	}
	switch {
	case rejected != nil || r.changes == nil:
		return rejected
	case r.divert():
		return r.readJSON(data)
	}
	return r.changes.finish(r.target.Len)
}

// readAvro returns where the record ends, or zero if that is unknown.
func (r *records) readAvro(p *avro.Program, data []byte, from int) (end int, rejected *route.Rejection) {
	end, rejected = r.avro.Read(p, data, from, r.target.Len)
	switch {
	case rejected != nil:
	case p.Masked():
		r.vector.put(r.avro.Vector, r.target.Len)
	case r.changes == nil:
	case r.divert():
		return r.readAvro(p, data, from)
	default:
		rejected = r.changes.finish(r.target.Len)
	}
	return end, rejected
}

func (r *records) readVector(data []byte) *route.Rejection { return r.vector.read(data, r.target.Len) }

// end accepts the row, or else describes the skip and returns true.
func (r *records) end(offset int64, rejected *route.Rejection, skip *Skip) bool {
	b := r.batch
	switch {
	case rejected != nil:
		*skip = Skip{Cause: Rejected, Kind: rejected.Kind, Detail: rejected.Detail}
	case r.tombstone:
		*skip = Skip{Cause: Tombstone, Kind: "tombstone", Kept: r.target != b}
	case r.changes == nil || r.changes.op == rowChange:
		b.Accept(offset)
		return false
	case r.changes.op == noChange:
		*skip = Skip{Cause: Rejected, Kind: route.NotAChange, Detail: `the record has no known "op"; for unwrapped rows, set input.envelope to connect`}
	default:
		*skip = Skip{Cause: Delete, Kind: "delete", Kept: r.target != b}
	}
	skip.Row, skip.Offset = b.Len, offset
	if !skip.Kept {
		r.target.Discard()
		return true
	}
	skip.Removal = r.target.Len
	r.target.Accept(offset)
	b.Limit(b.Len + r.target.Room()) // the records to come may all be removals
	return true
}
