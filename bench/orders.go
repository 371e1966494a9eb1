package main

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

//go:embed orders.yaml
var orderRules string

// An order is a made-up record of about 500 bytes as JSON. A zero value in an optional field is absent.
type order struct {
	ID         string   `json:"order_id"`
	CreatedAt  instant  `json:"created_at"`
	ShippedAt  instant  `json:"shipped_at,omitzero"`
	Status     string   `json:"status"`
	Channel    string   `json:"channel"`
	Country    string   `json:"country"`
	Currency   string   `json:"currency"`
	Customer   customer `json:"customer"`
	Items      []item   `json:"items"`
	Subtotal   cents    `json:"subtotal"`
	Tax        cents    `json:"tax,omitzero"`
	Shipping   cents    `json:"shipping"`
	Total      cents    `json:"total"`
	Coupon     string   `json:"coupon,omitzero"`
	TrackingID string   `json:"tracking_id,omitzero"`
	Note       string   `json:"note,omitzero"`
}

type customer struct {
	ID    int64  `json:"id"`
	Email string `json:"email,omitzero"`
}

type item struct {
	SKU   string `json:"sku"`
	Qty   int32  `json:"qty"`
	Price cents  `json:"price"`
}

// cents is an amount that is not negative.
type cents int64

func (c cents) MarshalJSON() ([]byte, error) { return fmt.Appendf(nil, "%d.%02d", c/100, c%100), nil } //nolint:unparam // The interface asks for an error.

// An instant is in milliseconds since 1970.
type instant int64

func (i instant) time() time.Time { return time.UnixMilli(int64(i)).UTC() }

func (i instant) MarshalText() ([]byte, error) { //nolint:unparam // The interface asks for an error.
	return i.time().AppendFormat(nil, "2006-01-02T15:04:05.000Z"), nil
}

// distinctOrders are repeated as often as a run needs.
const distinctOrders = 100_000

// orderWorkload has a fifth as many records as that of the flights.
func (l *lab) orderWorkload(f format) (workload, error) {
	w := workload{name: "orders", rules: orderRules, records: l.records / 5, format: f, partitions: 4}
	maker := orderMaker{rand.New(rand.NewPCG(1, 1))}
	created := time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)
	for range min(w.records, distinctOrders) {
		created = created.Add(time.Duration(maker.IntN(60_000)) * time.Millisecond)
		o := maker.order(instant(created.UnixMilli()))
		if maker.chance(0.03) {
			maker.spoil(&o)
		}
		w.orders = append(w.orders, o)
	}
	return w, nil
}

type orderMaker struct{ *rand.Rand }

func (m orderMaker) chance(share float64) bool { return m.Float64() < share }

func (m orderMaker) pick(choices ...string) string { return choices[m.IntN(len(choices))] }

func (m orderMaker) order(created instant) order {
	o := order{
		ID:        fmt.Sprintf("%08x-%04x-4%03x-%04x-%012x", m.Uint32(), m.IntN(1<<16), m.IntN(1<<12), 0x8000+m.IntN(1<<14), m.Int64N(1<<48)),
		CreatedAt: created,
		Status:    m.pick("placed", "paid", "shipped", "delivered"),
		Channel:   m.pick("web", "web", "web", "app", "app", "marketplace"),
		Country:   m.pick("US", "US", "US", "DE", "DE", "GB", "GB", "FR", "ES", "IT", "NL", "PL", "SE", "JP", "BR"),
		Currency:  m.pick("EUR", "USD", "GBP"),
		Customer:  m.customer(),
		Items:     m.items(),
	}
	if m.chance(0.04) {
		o.Status = "cancelled"
	}
	if o.Status == "shipped" || o.Status == "delivered" {
		o.ShippedAt = created + instant(m.ExpFloat64()*float64(20*time.Hour/time.Millisecond))
		o.TrackingID = fmt.Sprintf("1Z%016X", m.Uint64())
	}
	for _, i := range o.Items {
		o.Subtotal += cents(i.Qty) * i.Price
	}
	if o.Subtotal < 50_00 {
		o.Shipping = 4_99
	}
	o.Tax = o.Subtotal * cents(5+m.IntN(20)) / 100
	o.Total = o.Subtotal + o.Tax + o.Shipping
	if m.chance(0.01) {
		o.Tax = 0
	}
	if m.chance(0.15) {
		o.Coupon = m.pick("WELCOME10", "SPRING-2026", "FREESHIP")
	}
	if m.chance(0.7) {
		o.Note = m.note()
	}
	return o
}

func (m orderMaker) customer() customer {
	c := customer{ID: 1 + m.Int64N(5_000_000)}
	if m.chance(0.98) {
		c.Email = fmt.Sprintf("%s.%s%d@%s", m.pick("ana", "bartholomew", "chen", "dmitri", "fatima", "jo"),
			m.pick("garcia", "ito", "kowalski", "okonkwo", "smith"), m.IntN(1000), m.pick("example.com", "mail.example.org", "shop.example.net"))
	}
	return c
}

// items are one to six, and for one order in a hundred up to sixty.
func (m orderMaker) items() []item {
	count := 1 + min(m.IntN(6), m.IntN(6))
	if m.chance(0.01) {
		count = 7 + m.IntN(54)
	}
	items := make([]item, count)
	for i := range items {
		sku := fmt.Sprintf("%c%c-%05d", 'A'+m.IntN(26), 'A'+m.IntN(26), m.IntN(100_000))
		items[i] = item{sku, int32(1 + m.ExpFloat64()), cents(99 + m.ExpFloat64()*25_00)}
	}
	return items
}

var (
	plainWords = strings.Fields(`please leave the parcel with a neighbour or behind gate if nobody is home ring twice, call before delivery
		gift wrap and no invoice second floor office closes at 5pm fragile thanks birthday present do not bend`)
	unusualWords = []string{"Straße", "café", "señor", "Łódź", "ありがとう", "🎁", `"urgent"`, "thanks!\n"}
)

// note has, in about one of three, a word that is not ASCII or that JSON must escape.
func (m orderMaker) note() string {
	words := make([]string, 3+m.IntN(22))
	for i := range words {
		words[i] = m.pick(plainWords...)
		if m.chance(0.03) {
			words[i] = m.pick(unusualWords...)
		}
	}
	return strings.Join(words, " ")
}

// spoil breaks some rule, so that equal counts show that a peer has each rule right.
func (m orderMaker) spoil(o *order) {
	faults := []func(){
		func() { o.ID = strings.ToUpper(o.ID) },
		func() { o.Customer.Email = strings.Replace(o.Customer.Email, "@", " at ", 1) },
		func() { o.Customer.ID = 0 },
		func() { o.Total++ },
		func() { o.Tax = o.Subtotal },
		func() { o.Total = 0 },
		func() { o.Shipping = 9_99 },
		func() { o.Items[0].Qty = 0 },
		func() { o.Items = append(o.Items, o.Items[0]) },
		func() { o.Status = "unknown" },
		func() { o.Currency = "eur" },
		func() { o.Channel = "phone" },
		func() { o.ShippedAt = o.CreatedAt - 1 },
		func() { o.CreatedAt /= 2 },
		func() { o.TrackingID = "" },
	}
	faults[m.IntN(len(faults))]()
}
