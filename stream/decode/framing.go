package decode

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/avro"
	"pacstream/stream/decode/internal/route"
)

const (
	frameLength  = 5                   // Confluent's: a zero and a schema id
	singleLength = 10                  // the single-object encoding's: a marker and a fingerprint
	schemaHeader = "__value_schema_id" // holds such a frame, or a one and a GUID
)

// schemaID is a frame or the value of the schema header, padded with zeros.
type schemaID [17]byte

func framed(value []byte) bool { return len(value) >= frameLength && value[0] == 0 }

// likelyID reports whether a frame's id is one that a registry would give: they count from 1, or from 100001.
func likelyID(frame []byte) bool {
	id := binary.BigEndian.Uint32(frame[1:])
	return 0 < id && id < 1<<24
}

const singleMarker = "\xc3\x01"

func singleObject(value []byte) bool {
	return len(value) >= singleLength && string(value[:len(singleMarker)]) == singleMarker
}

func schemaInHeader(m *Message) (id []byte, found bool) {
	for _, h := range slices.Backward(m.Headers) {
		if string(h.Key) == schemaHeader {
			return h.Value, true
		}
	}
	return nil, false
}

func validID(id []byte) bool {
	return framed(id) && len(id) == frameLength || len(id) == len(schemaID{}) && id[0] == 1
}

// programs holds one decoder's compiled programs.
type programs struct {
	root   *route.Node
	own    *avro.Program // for Format.schema
	cache  *simplelru.LRU[schemaID, *avro.Program]
	lastID schemaID
	last   *avro.Program
}

func newPrograms(f *Format, root *route.Node) (*programs, error) {
	cache, err := simplelru.NewLRU[schemaID, *avro.Program](cachedSchemas, nil)
	p := &programs{root: root, cache: cache}
	if f.schema != nil {
		p.own = avro.Compile(f.schema, root)
	}
	return p, err
}

func (d *Decoder) decodeAvro(ctx context.Context, m *Message, b *column.Batch) (*route.Rejection, error) {
	value, own, registry := m.Value, d.format.schema, d.format.registry
	if id, found := schemaInHeader(m); found && registry != nil {
		if !validID(id) {
			return route.Reject(route.UnknownSchema, "the header %s holds no schema id", schemaHeader), nil
		}
		return d.readRegistered(ctx, id, value, 0, b.Len)
	}
	single := singleObject(value)
	switch {
	case own == nil && framed(value):
		return d.readRegistered(ctx, value[:frameLength], value, frameLength, b.Len)
	case own == nil:
		return route.Reject(route.MalformedAvro, "the record has no schema id, in its first bytes or a header; for bare records, set input.schema"), nil
	case single && own.HasFingerprint(binary.LittleEndian.Uint64(value[2:])):
		return d.readWhole(d.programs.own, value, singleLength, b.Len), nil
	case framed(value):
		return d.readFramedOrBare(ctx, value, b)
	}
	rejected := d.readWhole(d.programs.own, value, 0, b.Len)
	if rejected != nil && single {
		rejected = route.Reject(route.UnknownSchema, "the record is in single-object encoding, with another schema's fingerprint")
	}
	return rejected, nil
}

// readFramedOrBare settles a leading zero, which may be a frame's or the first field's.
func (d *Decoder) readFramedOrBare(ctx context.Context, value []byte, b *column.Batch) (*route.Rejection, error) {
	own := d.format.schema
	if d.format.registry != nil {
		if bare := d.avro.Fits(own, value); !bare || likelyID(value) {
			rejected, err := d.readRegistered(ctx, value[:frameLength], value, frameLength, b.Len)
			if rejected == nil || !bare {
				return rejected, err
			}
			b.Discard()
		}
		return d.readWhole(d.programs.own, value, 0, b.Len), nil
	}
	rejected := d.readWhole(d.programs.own, value, 0, b.Len)
	switch {
	case !likelyID(value):
	case d.avro.Fits(own, value[frameLength:]) && rejected == nil:
		rejected = route.Reject(route.UnknownSchema, "the record fits the schema both bare and in Confluent's framing; set input.registry, or use single-object encoding")
	case rejected != nil:
		rejected.Detail += "; it may be in Confluent's framing, which needs input.registry"
	}
	return rejected, nil
}

// known returns the program for a frame, or nil if it is yet to be compiled.
func (p *programs) known(frame []byte) *avro.Program {
	var id schemaID
	if copy(id[:], frame); id != p.lastID || p.last == nil {
		p.last, _ = p.cache.Get(id)
		p.lastID = id
	}
	return p.last
}

func (d *Decoder) readRegistered(ctx context.Context, frame, value []byte, from, row int) (*route.Rejection, error) {
	p := d.programs
	if p.known(frame) == nil {
		schema, rejected, err := d.format.registry.schema(ctx, p.lastID)
		if schema == nil {
			return rejected, err
		}
		p.last = avro.Compile(schema, p.root)
		p.cache.Add(p.lastID, p.last)
	}
	return d.readWhole(p.last, value, from, row), nil
}

func (d *Decoder) readWhole(p *avro.Program, value []byte, from, row int) *route.Rejection {
	end, rejected := d.readAvro(p, value, from, row)
	if rejected == nil && end < len(value) {
		return route.Reject(route.MalformedAvro, "%d bytes follow the record, so it may have another schema", len(value)-end)
	}
	return rejected
}
