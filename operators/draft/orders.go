package draft

import (
	"cmp"
	"math"
	"slices"

	"pacstream/engine/column"
	"pacstream/engine/lists"
	"pacstream/schemas"
)

const (
	// mostRelated bounds the fields among which relations are sought.
	mostRelated = 48
	// A relation needs this many sampled records that show all its fields.
	fewestTogether = 30
	// An order is worth stating if independent fields would break it in this share of the records.
	leastByChance = 0.02
)

func (d *drafter) suggestRelations() {
	if !d.wants(schemas.SumRule) && !d.wants(schemas.OrderRule) {
		return
	}
	var quantities, epochs, times []*field
	for _, f := range d.table.described() {
		switch {
		case f.numbers == nil || f.Identifier || len(f.Counts) < 2 || f.isDatePart():
		case f.Kind != column.Number:
			times = append(times, f)
		case f.calendar:
			epochs = append(epochs, f)
		default:
			quantities = append(quantities, f)
		}
	}
	quantities = lists.First(quantities, mostRelated)
	implied := d.suggestSums(quantities)
	for _, fields := range [][]*field{times, epochs, quantities} {
		d.suggestOrders(lists.First(fields, mostRelated), implied)
	}
}

// atMost lists, for a field, those that are known to be no less.
type atMost map[*field][]*field

func (known atMost) implies(a, b *field) bool {
	reached := []*field{a}
	for i := 0; i < len(reached); i++ {
		for _, above := range known[reached[i]] {
			if !slices.Contains(reached, above) {
				reached = append(reached, above)
			}
		}
	}
	return slices.Contains(reached, b)
}

// suggestOrders suggests a <= b, the least likely first, unless it follows from the others.
func (d *drafter) suggestOrders(fields []*field, known atMost) {
	type order struct {
		a, b     *field
		byChance float64
	}
	var orders []order
	for _, a := range fields {
		for _, b := range fields {
			if chance := d.table.orderByChance(a, b); chance >= leastByChance {
				orders = append(orders, order{a, b, chance})
			}
		}
	}
	d.searched += float64(len(fields) * len(fields))
	// The nearer two fields are, the likelier independence is to swap them, so the links of a chain come first.
	slices.SortStableFunc(orders, func(x, y order) int { return cmp.Compare(y.byChance, x.byChance) })
	for _, o := range orders {
		if known.implies(o.a, o.b) || !d.wants(schemas.OrderRule) {
			continue
		}
		if 2*min(o.a.shown, o.b.shown) > d.table.records { // A field that is seldom there links nothing.
			known[o.a] = append(known[o.a], o.b)
		}
		name := o.a.name + "-at-most-" + o.b.name
		if o.a.calendar {
			name = o.a.name + "-not-after-" + o.b.name
		}
		for _, f := range []*field{o.a, o.b} {
			if f.spelledTime {
				f.Kind, f.spelledTime = column.Time, false
			}
		}
		d.add(schemas.OrderRule, name, o.a.name+" <= "+o.b.name, o.a, o.b).byChance = o.byChance
	}
}

// orderByChance returns the share of records in which a would exceed b if they were paired at random, or 0 unless
// a <= b holds of the sample.
func (t *table) orderByChance(a, b *field) float64 {
	var together []int
	failed := 0
	for row := 0; a != b && row < t.records; row++ {
		if math.IsNaN(a.numbers[row] + b.numbers[row]) {
			continue
		}
		together = append(together, row)
		if a.numbers[row] > b.numbers[row] {
			failed++
		}
		if float64(failed) > t.slack*float64(t.records) {
			return 0
		}
	}
	if len(together) < fewestTogether || float64(failed) > t.slack*float64(len(together)) {
		return 0
	}
	swapped := 0
	for i, row := range together { // The sample is in random order.
		if a.numbers[row] > b.numbers[together[(i+1)%len(together)]] {
			swapped++
		}
	}
	if swapped < sightings+4*failed {
		return 0
	}
	return float64(swapped) / float64(len(together))
}
