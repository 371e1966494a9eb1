package live

import (
	"pacstream/engine/spare"
	"pacstream/engine/wire"
	"pacstream/operators/related"
	"pacstream/stream/kafka"
	"pacstream/stream/store"
)

// delivery is a message of the rows topic, from the counter of one partition.
type delivery struct {
	source, origin int
	fromStart      bool // it is of a table's first reading, which some joins may have had before
	runs           []joinRun
	gaps           []joinGaps
	// The last of a transaction has the progress, which is for these joins.
	progress *related.Progress
	joins    []uint64

	held []byte // the data of the runs, while they are gathered
}

type joinRun struct {
	join uint64
	data []byte
}

type joinGaps struct {
	join uint64
	related.Gaps
}

// heldBytes has room for the run that fills a delivery, unless that is unusually long.
const heldBytes = deliveryBytes * 3 / 2

func (d *delivery) add(join uint64, data []byte) {
	if d.held == nil {
		d.held = spare.Bytes.Take(heldBytes)
	}
	d.held = append(d.held, data...)
	d.runs = append(d.runs, joinRun{join, d.held[len(d.held)-len(data):]})
}

// encode appends the delivery's messages, and empties it.
func (d *delivery) encode(messages []kafka.Message, to kafka.Partition) []kafka.Message {
	encoded := wire.Append(spare.Bytes.Take(heldBytes), d.code)
	defer spare.Bytes.Give(encoded)
	spare.Bytes.Give(d.held)
	*d = delivery{}
	return append(messages, dense(store.Append(nil, to, "", encoded))...)
}

func (d *delivery) code(c *wire.Codec) {
	wire.Int(c, &d.source)
	wire.Int(c, &d.origin)
	c.Bool(&d.fromStart)
	wire.Slice(c, &d.runs, func(c *wire.Codec, r *joinRun) {
		c.Uint64(&r.join)
		c.Nested(&r.data)
	})
	wire.Slice(c, &d.gaps, func(c *wire.Codec, g *joinGaps) {
		c.Uint64(&g.join)
		g.Code(c)
	})
	wire.Optional(c, &d.progress, (*related.Progress).Code)
	wire.Slice(c, &d.joins, (*wire.Codec).Uint64)
}

// dense marks stored messages that are mostly hashes. They are the bulk of what is written, so a transaction recycles them.
func dense(messages []kafka.Message) []kafka.Message {
	for i := range messages {
		messages[i].Incompressible = true
	}
	return messages
}

func recycleDense(written []kafka.Message) {
	for i := range written {
		if written[i].Incompressible {
			spare.Bytes.Give(written[i].Value)
		}
	}
}
