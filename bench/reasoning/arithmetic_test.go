//go:build unix

package reasoning

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"pacstream/engine/column"
	"pacstream/engine/reason"
)

var (
	invoiceFields    = []string{"subtotal", "discount", "net", "tax", "weight", "shipping", "total", "paid", "due", "refund", "cost", "margin"}
	invoiceKnowledge = []string{
		"net = subtotal - discount", "total = net + tax + shipping", "due = total - paid", "margin = net - cost",
		"discount >= 0 and discount <= 0.3 * subtotal", "tax >= 0.05 * net and tax <= 0.25 * net",
		"shipping >= 2 + 0.5 * weight and shipping <= 10 + 2 * weight", "refund >= 0 and refund <= paid",
	}
	invoiceRules = []string{
		"total <= 1000", "total >= 10", "net > 0", "due >= 0", "margin >= 0.1 * net", "discount <= 0.25 * subtotal", "tax <= 200",
		"shipping <= 0.5 * net", "refund <= total", "paid <= total", "cost < subtotal", "weight <= 28", "subtotal <= 900",
		"total > 500 -> discount > 0", "refund > 0 -> due <= 0", "weight > 20 -> shipping >= 15", "tax + shipping <= 0.6 * total",
		"margin - refund >= 0 or discount = 0", "due <= 500 and paid >= 0", "total - refund >= cost",
	}
)

// numbers holds the values that each record shows.
type numbers []map[string]float64

// newInvoices makes up amounts in cents that satisfy the knowledge, and masks a fifth of them.
func newInvoices(records int) numbers {
	random := rand.New(rand.NewPCG(1, 2))
	between := func(low, high int) int { return low + random.IntN(high-low+1) }
	sometimes := func(share float64, amount int) int {
		if random.Float64() < share {
			return amount
		}
		return 0
	}
	invoices := make(numbers, records)
	for i := range invoices {
		subtotal, weight := between(500, 100_000), between(10, 3000)
		discount := sometimes(0.6, between(0, subtotal*3/10))
		net := subtotal - discount
		tax, shipping, cost := between(net/20+1, net/4), between(201+weight/2, 1000+2*weight), between(net/2, net)
		total := net + tax + shipping
		paid := total - sometimes(0.3, between(0, total))
		invoices[i] = map[string]float64{}
		for field, cents := range []int{subtotal, discount, net, tax, weight, shipping, total, paid, total - paid, sometimes(0.1, between(0, paid)), cost, net - cost} {
			if random.Float64() >= 0.2 {
				invoices[i][invoiceFields[field]] = float64(cents) / 100
			}
		}
	}
	return invoices
}

func (n numbers) prepare(t testing.TB, knowledge, rules []string) (*reason.Judge, []*column.Batch) {
	var schema column.Schema
	judge := compile(t, knowledge, rules).NewJudge(&schema)
	return judge, fill(&schema, len(n), func(c *column.Column, row, record int) {
		if value, shown := n[record][c.Path[0].Key]; shown {
			c.PutNumber(row, value)
		}
	})
}

// BenchmarkInvoices times the first pass, which eliminates, apart from the later ones.
func BenchmarkInvoices(b *testing.B) {
	invoices := newInvoices(16 * column.MaxRows)
	judge, batches := invoices.prepare(b, invoiceKnowledge, invoiceRules)
	first := cpuTime(func() { count(judge, batches, len(invoiceRules)) })
	each := measure(b, len(invoices), func() { count(judge, batches, len(invoiceRules)) })
	b.ReportMetric((first-each*float64(len(invoices)))/1e6, "ms/eliminating")
}

// BenchmarkNewPatterns has 20 rules, and so many fields that no two records mask the same ones.
func BenchmarkNewPatterns(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	inequalities := func(lines, fields int) (all []string) {
		for range lines {
			f := random.Perm(fields)
			all = append(all, fmt.Sprintf("%d * x%d + x%d <= %d * x%d + %d", 1+random.IntN(3), f[0], f[1], 1+random.IntN(3), f[2], 400+random.IntN(100)))
		}
		return all
	}
	var items, bounds []string
	for i := range 60 {
		items, bounds = append(items, fmt.Sprint("x", i)), append(bounds, fmt.Sprintf("x%d >= 0", i))
	}
	for _, c := range []struct {
		name      string
		fields    int
		knowledge []string
	}{
		{"200 inequalities on 50 fields", 50, inequalities(200, 50)},
		{"200 inequalities on 200 fields", 200, inequalities(200, 200)},
		{"30 inequalities on 24 fields", 24, inequalities(30, 24)},
		{"a sum of 60 fields", 60, append(bounds, strings.Join(items, " + ")+" <= 6000")},
	} {
		b.Run(c.name, func(b *testing.B) {
			records, rules := make(numbers, 1024), inequalities(20, c.fields)
			for i := range records {
				records[i] = map[string]float64{}
				for field := range c.fields {
					if random.Float64() >= 0.2 {
						records[i][fmt.Sprint("x", field)] = float64(random.IntN(100))
					}
				}
			}
			var judge *reason.Judge
			measure(b, len(records), func() {
				var batches []*column.Batch
				judge, batches = records.prepare(b, c.knowledge, rules)
				count(judge, batches, len(rules))
			})
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			runtime.KeepAlive(judge)
			b.ReportMetric(float64(memory.HeapAlloc)/1e6, "MB")
		})
	}
}
