package decode

import (
	"pacstream/engine/column"
	"pacstream/schemas"
	"pacstream/stream/decode/internal/avro"
	"pacstream/stream/decode/internal/jsonrec"
	"pacstream/stream/decode/internal/route"
)

// records is what messages and files have in common: the tree of columns, the envelope and a reader for each format.
type records struct {
	tree     *route.Tree
	root     *route.Node
	envelope schemas.Envelope
	json     *jsonrec.Reader
	avro     *avro.Reader
	vector   *vectorReader

	documents bool // some column is one
	sweeper   sweeper

	tombstone bool
	change    change
}

func newRecords(input schemas.Input) *records {
	r := &records{tree: route.NewTree(input.Missing), envelope: input.Envelope}
	r.root = r.tree.Root()
	if input.Format == schemas.Vector {
		r.envelope = schemas.NoEnvelope
	}
	return r
}

func (r *records) add(index int, field column.Field) {
	root, path := r.root, field.Path
	if r.envelope == schemas.Debezium {
		root, path = locateInChange(root, path)
	}
	root.Add(path, index, field)
	r.documents = r.documents || field.Kind == column.Document
}

// prepare follows the last add.
func (r *records) prepare() {
	if r.envelope == schemas.Debezium {
		r.watchChanges()
	}
	r.json = jsonrec.NewReader(r.root, r.envelope == schemas.Connect || r.envelope == schemas.Debezium)
	r.avro = avro.NewReader(r.root)
	r.vector = newVectorReader(r.root)
}

func (r *records) begin(b *column.Batch) {
	r.tree.Bind(b)
	r.tombstone, r.change = false, noChange
}

func (r *records) readJSON(data []byte, row int) (rejected *route.Rejection) {
	r.tombstone, rejected = r.json.Read(data, row)
	return rejected
}

func (r *records) readAvro(p *avro.Program, data []byte, from, row int) (end int, rejected *route.Rejection) {
	if end, rejected = r.avro.Read(p, data, from, row); rejected == nil && p.Masked() {
		r.vector.put(r.avro.Vector, row)
	}
	return end, rejected
}

// end accepts the row, or else discards it, describes the skip and returns true.
func (r *records) end(b *column.Batch, offset int64, rejected *route.Rejection, skip *Skip) bool {
	switch {
	case rejected != nil:
		*skip = Skip{Cause: Rejected, Kind: rejected.Kind, Detail: rejected.Detail}
	case r.tombstone:
		*skip = Skip{Cause: Tombstone, Kind: "tombstone"}
	case r.envelope != schemas.Debezium || r.change == rowChange:
		b.Accept(offset)
		return false
	case r.change == removal:
		*skip = Skip{Cause: Delete, Kind: "delete"}
	default:
		*skip = Skip{Cause: Rejected, Kind: route.NotAChange, Detail: `the record has no known "op"; for unwrapped rows, set input.envelope to connect`}
	}
	skip.Row, skip.Offset = b.Len, offset
	b.Discard()
	return true
}
