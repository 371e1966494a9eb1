package draft

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"pacstream/schemas"
)

const (
	// An equation is tried on this many records before it is tried on the sample.
	probes = 16
	// The search takes as many fields at a time as keeps it within so many equations, and tries so many on the sample.
	mostEquations, mostTried = 4_000_000, 20_000
	mostTerms                = 7
	floatNoise               = 1e-6
)

// tolerances allow for the noise of floating point, and for parts that were each rounded to cents.
var tolerances = []float64{floatNoise, 0.005, 0.01, 0.02, 0.03}

// quantity is a field that may be in an equation.
type quantity struct {
	*field
	probed [probes]float64
	// tolerance is small beside its values, so that it matters in any equation that it is in.
	tolerance float64
}

type term struct {
	index int
	sign  float64
}

// sumSearch looks for signed fields that add up to zero, the fewest first.
type sumSearch struct {
	*drafter
	quantities []quantity
	terms      []term
	tried      int
	basis      [][]float64 // of the equations found, in echelon form
	implied    atMost
}

// suggestSums suggests sums and products, and returns the orders that follow from the sums.
func (d *drafter) suggestSums(fields []*field) atMost {
	s := &sumSearch{drafter: d, implied: atMost{}}
	if !d.wants(schemas.SumRule) || d.table.records < fewestTogether {
		return s.implied
	}
	s.probe(fields)
	count := len(s.quantities)
	equations := float64(count) // of one term, whose sign is free
	for size := 2; size <= min(mostTerms, count); size++ {
		equations *= 2 * float64(count-size+1) / float64(size)
		if equations > mostEquations {
			break
		}
		d.searched += equations
		s.extend(size, 0, &[probes]float64{}, math.Inf(1))
	}
	s.findProducts()
	return s.implied
}

// probe picks the records that have most numbers other than zero.
func (s *sumSearch) probe(fields []*field) {
	rows, richness := make([]int, s.table.records), make([]int, s.table.records)
	for row := range rows {
		rows[row] = row
		for _, f := range fields {
			if math.Abs(f.numbers[row]) > 0 {
				richness[row]++
			}
		}
	}
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(richness[b], richness[a]) })
	for _, f := range fields {
		values := f.ascending()
		if len(values) < fewestTogether {
			continue
		}
		rare := max(len(values)/500, sightings)
		q := quantity{field: f, tolerance: min(max(-values[rare], values[len(values)-1-rare])/50, slices.Max(tolerances))}
		for i := range q.probed {
			// Half are ordinary records, since the richest may be the odd ones.
			q.probed[i] = f.numbers[[]int{rows[i], i}[i%2]]
		}
		if q.tolerance >= floatNoise {
			s.quantities = append(s.quantities, q)
		}
	}
}

// extend adds terms, from the given field on, until there are so many.
func (s *sumSearch) extend(size, from int, partial *[probes]float64, tolerance float64) {
	for index := from; index <= len(s.quantities)-size+len(s.terms); index++ {
		q := &s.quantities[index]
		for _, sign := range [...]float64{1, -1} {
			if sign < 0 && len(s.terms) == 0 {
				continue
			}
			s.terms = append(s.terms, term{index, sign})
			if len(s.terms) < size {
				sum := *partial
				for i := range sum {
					sum[i] += sign * q.probed[i]
				}
				s.extend(size, index+1, &sum, min(tolerance, q.tolerance))
			} else if cancels(partial, &q.probed, sign, min(tolerance, q.tolerance)) {
				s.trySum(min(tolerance, q.tolerance))
			}
			s.terms = s.terms[:len(s.terms)-1]
		}
	}
}

func cancels(a, b *[probes]float64, sign, tolerance float64) bool {
	const mostMisses = 2
	hits, misses := 0, 0
	for i := 0; i < probes && misses <= mostMisses; i++ {
		if gap := math.Abs(a[i] + sign*b[i]); gap <= tolerance+floatNoise {
			hits++
		} else if !math.IsNaN(gap) {
			misses++
		}
	}
	return misses <= mostMisses && hits > misses
}

// fit returns the least tolerance, up to the given one, within which a gap is zero in the sample.
func (s *sumSearch) fit(most float64, fields []*field, gap func(row int) float64) (tolerance float64, ok bool) {
	s.tried++
	for _, tolerance := range tolerances {
		together, failed := 0, 0
		for row := 0; row < s.table.records && float64(failed) <= s.table.slack*float64(s.table.records); row++ {
			size := math.Abs(gap(row))
			if !math.IsNaN(size) {
				together++
			}
			if size > tolerance+floatNoise {
				failed++
			}
		}
		if tolerance <= most && together >= fewestTogether && float64(failed) <= s.table.slack*float64(together) {
			return tolerance, !slices.ContainsFunc(fields, func(f *field) bool { return !matters(f, tolerance, gap) })
		}
	}
	return 0, false
}

// matters reports whether the gap closes where the field is not zero. One that nearly always is would fit any equation.
func matters(f *field, tolerance float64, gap func(row int) float64) bool {
	closed, open := 0, 0
	for row, number := range f.numbers {
		switch size := math.Abs(gap(row)); {
		case math.IsNaN(size) || math.Abs(number) <= 2*tolerance:
		case size <= tolerance+floatNoise:
			closed++
		default:
			open++
		}
	}
	return closed >= sightings*max(open, 1)
}

func (s *sumSearch) trySum(most float64) {
	news := s.reduce()
	if news == nil || s.tried >= mostTried {
		return
	}
	var fields []*field
	for _, t := range s.terms {
		fields = append(fields, s.quantities[t.index].field)
	}
	tolerance, ok := s.fit(most, fields, func(row int) (sum float64) {
		for _, t := range s.terms {
			sum += t.sign * s.quantities[t.index].numbers[row]
		}
		return sum
	})
	if ok {
		s.basis = append(s.basis, news)
		s.addSum(tolerance)
	}
}

// reduce returns what the terms say beyond the equations found, or nil if they follow from those.
func (s *sumSearch) reduce() []float64 {
	significant := func(x float64) bool { return math.Abs(x) > floatNoise }
	row := make([]float64, len(s.quantities))
	for _, t := range s.terms {
		row[t.index] = t.sign
	}
	for _, known := range s.basis {
		pivot := slices.IndexFunc(known, significant)
		factor := row[pivot] / known[pivot]
		for i := range row {
			row[i] -= factor * known[i]
		}
	}
	if !slices.ContainsFunc(row, significant) {
		return nil
	}
	return row
}

var totalName = regexp.MustCompile(`(?i)(^|[^a-z])(total|net|balance)`)

// addSum solves for the field that is alone on its side, or else is named like a total, or else comes last.
func (s *sumSearch) addSum(tolerance float64) {
	merit := func(t term) (merit int) {
		if !slices.ContainsFunc(s.terms, func(other term) bool { return other != t && other.sign == t.sign }) {
			merit += 2
		}
		if totalName.MatchString(s.quantities[t.index].key()) {
			merit++
		}
		return merit
	}
	solved := slices.MaxFunc(s.terms, func(a, b term) int { return cmp.Or(merit(a)-merit(b), a.index-b.index) })
	total := s.quantities[solved.index].field
	var added, subtracted string
	fields, negative := []*field{total}, false
	for _, t := range s.terms {
		switch f := s.quantities[t.index].field; {
		case t == solved:
		case t.sign == solved.sign:
			subtracted, fields = subtracted+" - "+f.name, append(fields, f)
		default:
			added, fields, negative = added+" + "+f.name, append(fields, f), negative || f.ascending()[0] < 0
		}
	}
	name := total.name + "-adds-up"
	if len(fields) == 2 && subtracted == "" {
		name, s.implied[total], negative = total.name+"-equals-"+fields[1].name, append(s.implied[total], fields[1]), false
	}
	for _, part := range fields[1:] {
		if subtracted == "" && !negative {
			s.implied[part] = append(s.implied[part], total)
		}
	}
	s.addEquation(name, strings.TrimSpace(strings.TrimPrefix(added+subtracted, " + ")), tolerance, fields...)
}

// addEquation offers the first field as exactly equal to the value, and as nearly so.
func (s *sumSearch) addEquation(name, value string, tolerance float64, fields ...*field) {
	exact := fields[0].name + " = " + value
	if tolerance == floatNoise {
		s.add(schemas.SumRule, name, exact, fields...)
	}
	// The wider one is for ties that floating point has tipped over.
	at := slices.Index(tolerances, tolerance)
	for _, tolerance := range tolerances[at:min(at+2, len(tolerances))] {
		near := fmt.Sprintf("abs(%s - %s) <= %s", value, fields[0].name, formatNumber(tolerance))
		s.add(schemas.SumRule, name, near, fields...).slot = exact
	}
}

func (s *sumSearch) findProducts() {
	for i, a := range s.quantities {
		for j, b := range s.quantities[:i] {
			var product [probes]float64
			for k := range product {
				product[k] = a.probed[k] * b.probed[k]
			}
			for k := range s.quantities {
				c := &s.quantities[k]
				s.searched++
				if k == i || k == j || s.tried >= mostTried || !cancels(&product, &c.probed, -1, c.tolerance) {
					continue
				}
				fields := []*field{c.field, b.field, a.field}
				tolerance, ok := s.fit(c.tolerance, fields, func(row int) float64 { return a.numbers[row]*b.numbers[row] - c.numbers[row] })
				if ok {
					s.addEquation(c.name+"-is-a-product", b.name+" * "+a.name, tolerance, fields...)
				}
			}
		}
	}
}
