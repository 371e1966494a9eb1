package main

import (
	"context"
	_ "embed"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

//go:embed across.yaml
var acrossRules string

const (
	// An order comes in each millisecond, so ten million take under three hours and all stay in the window.
	// Its time is up to mostDisorder earlier.
	mostDisorder = 2000
	// The topics are partitioned neither alike nor by the order's id.
	orderPartitions, paymentPartitions = 4, 3
	// So many records of a later time end each partition. They take every side past the last deadline, and are not judged.
	closingRecords = 16
)

// A shop is a topic of orders, whose rules look into a topic of their payments.
type shop struct {
	orders, payments topic
}

// orderID is a UUID that depends only on its ordinal.
func orderID(dst []byte, ordinal int) []byte {
	var random rand.PCG
	random.Seed(uint64(ordinal), 1)
	var id [16]byte
	binary.BigEndian.PutUint64(id[:], random.Uint64()&^0xf000|0x4000)
	binary.BigEndian.PutUint64(id[8:], random.Uint64()>>2|1<<63)
	for _, part := range [][]byte{id[:4], id[4:6], id[6:8], id[8:10]} {
		dst = append(hex.AppendEncode(dst, part), '-')
	}
	return hex.AppendEncode(dst, id[10:])
}

// resent returns the ordinal of the order that one in a hundred repeats, from between ten seconds and an hour before, and else its own.
func (m orderMaker) resent(ordinal int) int {
	const least, most = 10_000, 3_600_000
	if earlier := ordinal - least - m.IntN(min(ordinal+1, most)); m.chance(0.01) && earlier >= 0 {
		return earlier
	}
	return ordinal
}

// A till makes orders and their payments. It gives the distinct orders of the other rows new ids and times.
type till struct {
	orderMaker
	models  []order
	encoded [][]byte
	unsent  map[instant][][]byte // payments, by their second
}

func (t *till) order(model, id int, at instant) []byte {
	const idAt, timeAt = len(`{"order_id":"`), len(`{"order_id":"01234567-0123-0123-0123-0123456789ab","created_at":"`)
	value := slices.Clone(t.encoded[model])
	orderID(value[:idAt], id)
	stamp, _ := at.MarshalText()
	copy(value[timeAt:], stamp)
	return value
}

func (t *till) payment(id int, at instant, amount cents) []byte {
	value := orderID(append(make([]byte, 0, 160), `{"order_id":"`...), id)
	stamp, _ := at.MarshalText()
	value = append(append(value, `","paid_at":"`...), stamp...)
	value = append(append(value, `","method":"`...), t.pick("card", "card", "wallet", "transfer")...)
	value = fmt.Appendf(value, `","reference":"%012d"`, t.Int64N(1e12))
	if !t.chance(0.001) {
		number, _ := amount.MarshalJSON()
		value = append(append(value, `,"amount":`...), number...)
	}
	return append(value, '}')
}

// sell returns an order. A third of those that are resent have another total. Nearly all of the others will be paid,
// after three minutes on average, and a few wrongly.
func (t *till) sell(ordinal int, now instant) []byte {
	id, at := t.resent(ordinal), now-instant(t.IntN(mostDisorder))
	model := id % len(t.models)
	if id != ordinal && t.chance(1./3) {
		model = t.IntN(len(t.models))
	}
	if id == ordinal && t.chance(0.995) {
		paid, amount := now+1000+instant(t.ExpFloat64()*180_000), t.models[model].Total
		if t.chance(0.002) {
			amount++
		}
		t.unsent[paid/1000] = append(t.unsent[paid/1000], t.payment(id, paid, amount))
	}
	return t.order(model, id, at)
}

func (l *lab) openShop(ctx context.Context, orders int) (s shop, err error) {
	w, err := l.orderWorkload(ordersAsJSON)
	if err != nil {
		return s, err
	}
	t := &till{orderMaker: orderMaker{rand.New(rand.NewPCG(2, 2))}, models: w.orders, unsent: map[instant][][]byte{}}
	t.encoded, err = w.format.encode(w)
	if err != nil {
		return s, err
	}
	s.payments, err = l.emptyTopic(ctx, workload{partitions: paymentPartitions})
	if err != nil {
		return s, err
	}
	w.name, w.records, w.partitions, w.format.settings = "across", orders, orderPartitions, "format: json, time: created_at"
	w.rules = fmt.Sprintf("sources: {payments: {topics: [%s], format: json, time: paid_at}}\n%s", s.payments.name, acrossRules)
	s.orders, err = l.emptyTopic(ctx, w)
	if err != nil {
		return s, err
	}
	log.Printf("loading %d orders and their payments", orders)
	return s, s.fill(ctx, t)
}

func (s shop) fill(ctx context.Context, t *till) error {
	producer, err := s.orders.broker.producer(s.orders.name)
	if err != nil {
		return err
	}
	defer producer.Close()
	sent := kgo.AbortingFirstErrPromise(producer)
	send := func(to topic, value []byte) {
		producer.Produce(ctx, &kgo.Record{Topic: to.name, Value: value}, sent.Promise())
	}

	const hour = 3_600_000
	now := instant(time.Now().UnixMilli()/1000*1000) - instant(s.orders.records) - 3*hour
	for ordinal, end := 0, s.orders.records; ordinal < end+hour && ctx.Err() == nil; ordinal, now = ordinal+1, now+1 {
		if ordinal < end {
			send(s.orders, t.sell(ordinal, now))
		}
		if now%1000 == 0 {
			for _, payment := range t.unsent[now/1000] {
				send(s.payments, payment)
			}
			delete(t.unsent, now/1000)
		}
	}
	for i := range closingRecords * orderPartitions {
		send(s.orders, t.order(0, -1-i, now))
		send(s.payments, t.payment(-1-i, now, 0))
	}
	if err := errors.Join(sent.Err(), ctx.Err()); err != nil {
		return err
	}
	syscall.Sync() // or the kernel would write the log out during a timed run
	return nil
}
