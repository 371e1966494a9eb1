package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"math/big"

	"github.com/linkedin/goavro/v2"
	"google.golang.org/protobuf/encoding/protowire"
)

var (
	//go:embed orders.avsc
	orderAvroSchema string
	//go:embed orders.proto
	orderProtobufSchema string
)

var (
	ordersAsJSON     = format{name: "json", title: "JSON", settings: "format: json", encode: eachOrder(order.json)}
	ordersAsDebezium = format{name: "debezium", title: "Debezium", settings: "format: json, envelope: debezium", encode: eachOrder(order.changeEvent)}
	ordersAsAvro     = format{
		name: "avro", title: "Avro", settings: "format: avro", encode: encodeAvroOrders,
		schemaExtension: ".avsc", schema: func(workload) string { return orderAvroSchema },
	}
	ordersAsProtobuf = format{
		name: "protobuf", title: "Protobuf", settings: "format: protobuf, message: Order", encode: eachOrder(order.protobuf),
		schemaExtension: ".proto", schema: func(workload) string { return orderProtobufSchema },
	}
)

func eachOrder(encode func(order) ([]byte, error)) func(workload) ([][]byte, error) {
	return func(w workload) (values [][]byte, _ error) {
		for _, o := range w.orders {
			value, err := encode(o)
			if err != nil {
				return nil, err
			}
			values = append(values, value)
		}
		return values, nil
	}
}

func (o order) json() ([]byte, error) { return json.Marshal(o) }

// changeEvent is in the envelope of Debezium's connector for PostgreSQL, with no schema and with amounts as numbers. A
// delivery is an update, and carries the old row too.
func (o order) changeEvent() ([]byte, error) {
	op, old := "c", (*order)(nil)
	if o.Status == "delivered" {
		op, old = "u", new(o)
		old.Status = "shipped"
	}
	before, err := json.Marshal(old)
	if err != nil {
		return nil, err
	}
	after, err := o.json()
	const event = `{"before":%s,"after":%s,"source":{"version":"3.0.8.Final","connector":"postgresql","name":"shop","ts_ms":%[3]d,"snapshot":"false",` +
		`"db":"shop","schema":"public","table":"orders","txId":%d,"lsn":%d,"xmin":null},"transaction":null,"op":%q,"ts_ms":%d}`
	return fmt.Appendf(nil, event, before, after, o.CreatedAt, o.CreatedAt>>12, o.CreatedAt>>4, op, o.CreatedAt+120), err
}

func encodeAvroOrders(w workload) ([][]byte, error) {
	codec, err := goavro.NewCodec(orderAvroSchema)
	if err != nil {
		return nil, err
	}
	return eachOrder(func(o order) ([]byte, error) { return codec.BinaryFromNative(nil, o.avro()) })(w)
}

// avro returns the order as goavro takes it.
func (o order) avro() map[string]any {
	amount := func(c cents) *big.Rat { return big.NewRat(int64(c), 100) }
	optional := func(present bool, branch string, value any) any {
		if !present {
			return nil
		}
		return goavro.Union(branch, value)
	}
	text := func(s string) any { return optional(s != "", "string", s) }
	var items []any
	for _, i := range o.Items {
		items = append(items, map[string]any{"sku": i.SKU, "qty": i.Qty, "price": amount(i.Price)})
	}
	return map[string]any{
		"order_id": o.ID, "created_at": o.CreatedAt.time(), "shipped_at": optional(o.ShippedAt != 0, "long.timestamp-millis", o.ShippedAt.time()),
		"status": o.Status, "channel": o.Channel, "country": o.Country, "currency": o.Currency,
		"customer": map[string]any{"id": o.Customer.ID, "email": text(o.Customer.Email)}, "items": items,
		"subtotal": amount(o.Subtotal), "tax": optional(o.Tax != 0, "bytes.decimal", amount(o.Tax)), "shipping": amount(o.Shipping), "total": amount(o.Total),
		"coupon": text(o.Coupon), "tracking_id": text(o.TrackingID), "note": text(o.Note),
	}
}

func (o order) protobuf() ([]byte, error) {
	m := message(nil).text(1, o.ID).time(2, o.CreatedAt).time(3, o.ShippedAt).
		text(4, o.Status).text(5, o.Channel).text(6, o.Country).text(7, o.Currency).
		nested(8, message(nil).integer(1, o.Customer.ID).text(2, o.Customer.Email))
	for _, i := range o.Items {
		m = m.nested(9, message(nil).text(1, i.SKU).integer(2, int64(i.Qty)).amount(3, i.Price))
	}
	return m.amount(10, o.Subtotal).amount(11, o.Tax).amount(12, o.Shipping).amount(13, o.Total).
		text(14, o.Coupon).text(15, o.TrackingID).text(16, o.Note), nil
}

// A message is in Protobuf's wire format. Its methods append a field, unless the value is zero.
type message []byte

func (m message) nested(field protowire.Number, value message) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m message) text(field protowire.Number, value string) message {
	if value == "" {
		return m
	}
	return m.nested(field, message(value))
}

func (m message) integer(field protowire.Number, value int64) message {
	if value == 0 {
		return m
	}
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

func (m message) amount(field protowire.Number, value cents) message {
	if value == 0 {
		return m
	}
	return protowire.AppendFixed64(protowire.AppendTag(m, field, protowire.Fixed64Type), math.Float64bits(float64(value)/100))
}

func (m message) time(field protowire.Number, value instant) message {
	if value == 0 {
		return m
	}
	return m.nested(field, message(nil).integer(1, value.time().Unix()).integer(2, int64(value.time().Nanosecond())))
}
