package psdd

import (
	"context"
	"math/bits"
	"slices"

	"pacstream/engine/bitmap"
)

// The most joint values that a field may have with its one parent, and with several.
const maxPairCells, maxCells = 1 << 14, 1 << 9

// fewValues is the most for which intersecting bitmaps counts a pair of fields faster than going through the rows.
const fewValues = 6

// table holds complete rows by field, with the values that occur in each numbered from 0.
type table struct {
	columns [][]uint16
	values  []int                // how many, by field
	having  [][]bitmap.Bitmap    // the rows with each value, by field; nil if it has many
	sizes   [][fewValues]float64 // of those bitmaps
	rows    int
	counts  []float64
}

func newTable(fields [][]int, rows []Row) *table {
	t := &table{columns: make([][]uint16, len(fields)), values: make([]int, len(fields)), having: make([][]bitmap.Bitmap, len(fields)), rows: len(rows)}
	t.sizes = make([][fewValues]float64, len(fields))
	for f, variables := range fields {
		t.columns[f] = make([]uint16, len(rows))
		numbers := make([]uint16, 1<<len(variables)) // plus one
		for i, row := range rows {
			spelling := 0
			for _, variable := range variables {
				spelling = 2*spelling + int(row[variable-1])
			}
			if numbers[spelling] == 0 {
				t.values[f]++
				numbers[spelling] = uint16(t.values[f])
			}
			t.columns[f][i] = numbers[spelling] - 1
		}
		t.values[f] = max(t.values[f], 1)
		if t.values[f] <= fewValues {
			for range t.values[f] {
				t.having[f] = append(t.having[f], bitmap.New(len(rows)))
			}
			for i, value := range t.columns[f] {
				t.having[f][value].Set(i)
				t.sizes[f][value]++
			}
		}
	}
	return t
}

// contexts numbers the joint values of some fields, for each row.
type contexts struct {
	of    []uint16
	count int
}

func (t *table) noContext() contexts { return contexts{make([]uint16, t.rows), 1} }

// with returns the contexts of one more field.
func (t *table) with(c contexts, field int) contexts {
	wider := contexts{make([]uint16, t.rows), c.count * t.values[field]}
	for i, value := range t.columns[field] {
		wider.of[i] = c.of[i]*uint16(t.values[field]) + value
	}
	return wider
}

// score returns the evidence for a field having its own distribution in each context.
func (t *table) score(field int, c contexts) (total float64) {
	values := t.values[field]
	t.counts = append(t.counts[:0], make([]float64, c.count*values)...)
	for i, value := range t.columns[field] {
		t.counts[int(c.of[i])*values+int(value)]++
	}
	for counts := range slices.Chunk(t.counts, values) {
		total += evidence(counts)
	}
	return total
}

// scorePair is score for a field with one parent.
func (t *table) scorePair(field, parent int) (total float64) {
	if t.having[field] == nil || t.having[parent] == nil {
		return t.score(field, contexts{t.columns[parent], t.values[parent]})
	}
	// The last value of each field has the rows that the others leave.
	last, left := t.values[field]-1, t.sizes[field]
	for p, given := range t.having[parent][:t.values[parent]-1] {
		var counts [fewValues]float64
		counts[last] = t.sizes[parent][p]
		for value, rows := range t.having[field][:last] {
			count := 0
			for w, word := range rows {
				count += bits.OnesCount64(word & given[w])
			}
			counts[value], counts[last], left[value] = float64(count), counts[last]-float64(count), left[value]-float64(count)
		}
		total, left[last] = total+evidence(counts[:last+1]), left[last]-counts[last]
	}
	return total + evidence(left[:last+1])
}

// chowLiu grows a spanning tree of the strongest dependence (Chow and Liu, 1968), less the edges that the evidence is
// against. Each family is a field and then its parent, if any; parents come first.
func (t *table) chowLiu(ctx context.Context) (families [][]int) {
	type candidate struct {
		family      []int
		alone, gain float64
	}
	none := t.noContext()
	waiting := make([]candidate, len(t.columns))
	for f := range waiting {
		waiting[f] = candidate{family: []int{f}, alone: t.score(f, none)}
	}
	for len(waiting) > 0 && ctx.Err() == nil {
		next := 0
		for i, c := range waiting {
			if c.gain > waiting[next].gain {
				next = i
			}
		}
		parent := waiting[next].family[0]
		families, waiting = append(families, waiting[next].family), slices.Delete(waiting, next, next+1)
		for i, c := range waiting {
			if t.values[parent]*t.values[c.family[0]] > maxPairCells {
				continue
			}
			if gain := t.scorePair(c.family[0], parent) - c.alone; gain > c.gain {
				waiting[i].family, waiting[i].gain = []int{c.family[0], parent}, gain
			}
		}
	}
	return families
}

// thicken gives each field of a tree more parents, as long as they add evidence. A field's parents must already be
// neighbours of one another, so the graph stays chordal and no context is larger than a family.
func (t *table) thicken(tree [][]int) (families [][]int) {
	neighbours := make([][]int, len(t.columns))
	for _, family := range tree {
		field := family[0]
		if len(family) == 1 {
			continue
		}
		family = slices.Clone(family)
		given, candidates := t.with(t.noContext(), family[1]), slices.Clone(neighbours[family[1]])
		for most := t.score(field, given); ; {
			chosen := -1
			for _, other := range candidates {
				if given.count*t.values[other]*t.values[field] > maxCells || t.values[other] == 1 {
					continue
				}
				if score := t.score(field, t.with(given, other)); score > most {
					chosen, most = other, score
				}
			}
			if chosen < 0 {
				break
			}
			family, given = append(family, chosen), t.with(given, chosen)
			candidates = slices.DeleteFunc(candidates, func(f int) bool { return !slices.Contains(neighbours[chosen], f) })
		}
		for _, parent := range family[1:] {
			neighbours[parent], neighbours[field] = append(neighbours[parent], field), append(neighbours[field], parent)
		}
		families = append(families, family)
	}
	return families
}
