package decode

import (
	"context"
	"encoding/binary"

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
	if registry != nil {
		for i := len(m.Headers) - 1; i >= 0; i-- {
			if id := m.Headers[i].Value; string(m.Headers[i].Key) == schemaHeader {
				if framed(id) && len(id) == frameLength || len(id) == len(schemaID{}) && id[0] == 1 {
					return d.readRegistered(ctx, id, value, 0, b.Len)
				}
				return route.Reject(route.UnknownSchema, "the header %s holds no schema id", schemaHeader), nil
			}
		}
	}
	single := len(value) >= singleLength && value[0] == 0xc3 && value[1] == 0x01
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
	id := binary.BigEndian.Uint32(value[1:])
	likelyID := 0 < id && id < 1<<24 // registries count from 1, or from 100001
	if d.format.registry != nil {
		if bare := d.avro.Fits(own, value); !bare || likelyID {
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
	case !likelyID:
	case d.avro.Fits(own, value[frameLength:]) && rejected == nil:
		rejected = route.Reject(route.UnknownSchema, "the record fits the schema both bare and in Confluent's framing; set input.registry, or use single-object encoding")
	case rejected != nil:
		rejected.Detail += "; it may be in Confluent's framing, which needs input.registry"
	}
	return rejected, nil
}

func (d *Decoder) readRegistered(ctx context.Context, frame, value []byte, from, row int) (*route.Rejection, error) {
	var id schemaID
	copy(id[:], frame)
	p := d.programs
	if id != p.lastID || p.last == nil {
		program, ok := p.cache.Get(id)
		if !ok {
			schema, rejected, err := d.format.registry.schema(ctx, id)
			if schema == nil {
				return rejected, err
			}
			program = avro.Compile(schema, p.root)
			p.cache.Add(id, program)
		}
		p.lastID, p.last = id, program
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
