package atom

import (
	"math/big"
	"slices"

	"pacstream/engine/column"
	"pacstream/engine/lists"
)

// maxCuts is the most class boundaries for which a vector comparison each beats one search for each record.
const maxCuts = 32

// scale divides a field's values at the constants that it is compared with. Cell 2i+1 is point i, and the even cells
// are the gaps around the points.
type scale struct {
	field     column.Field
	low, high *big.Rat // the range of a derived number; nil is no bound
	uses      []use
	points    []value
	classOf   []int32 // by cell
	ordered   bool    // some use is a threshold
	rising    bool    // classes rise with the values, and are few

	// All readers share one of these, according to the field's kind.
	ruler      *ruler
	dictionary *dictionary
}

type use struct {
	test      *Test
	wanted    Range
	constants []value
}

func (s *scale) cell(constant value) int {
	i, _ := slices.BinarySearchFunc(s.points, constant, value.compare)
	return 2*i + 1
}

// cut returns the first cell on the upper side of a threshold, and false for a test of equality.
func (s *scale) cut(u use) (int, bool) {
	switch {
	case u.wanted == Range{equal, greater}:
		return 0, false
	case u.wanted.From == equal || u.wanted.To == equal:
		return s.cell(u.constants[0]), true
	}
	return s.cell(u.constants[0]) + 1, true
}

// empty reports whether no value of the field's type lies in the cell.
func (s *scale) empty(cell int) bool {
	i := cell / 2
	switch {
	case s.low != nil && cell < s.cell(*newNumber(s.low)), s.high != nil && cell > s.cell(*newNumber(s.high)):
		return true
	case cell%2 == 1:
		return s.field.Integer && !s.points[i].number.IsInt()
	case i == len(s.points):
		return false
	case s.field.Kind == column.Text:
		return s.points[i].text == "" || i > 0 && s.points[i].text == s.points[i-1].text+"\x00"
	}
	return s.field.Integer && i > 0 && nextInteger(s.points[i-1].number).Cmp(s.points[i].number) >= 0
}

func nextInteger(above *big.Rat) *big.Rat {
	floor := new(big.Int).Div(above.Num(), above.Denom())
	return new(big.Rat).SetInt(floor.Add(floor, big.NewInt(1)))
}

// labels gives two cells the same label if no use tells them apart, and an empty cell -1.
func (s *scale) labels() []int {
	labels := make([]int, 2*len(s.points)+1)
	for _, u := range s.uses {
		if cut, ok := s.cut(u); ok {
			labels[cut], s.ordered = 1, true
		}
	}
	for cell := 1; cell < len(labels); cell++ {
		labels[cell] += labels[cell-1]
	}
	unused := len(labels)
	for _, u := range s.uses {
		if _, ok := s.cut(u); ok {
			continue
		}
		firstNew, split := unused, map[int]int{}
		for _, constant := range u.constants {
			if label := &labels[s.cell(constant)]; *label < firstNew {
				if split[*label] == 0 {
					split[*label], unused = unused, unused+1
				}
				*label = split[*label]
			}
		}
	}
	for cell := range labels {
		if s.empty(cell) {
			labels[cell] = -1
		}
	}
	return labels
}

// classify numbers the classes in order of their first cells, completes the tests and returns the number of classes.
func (s *scale) classify() int {
	for _, u := range s.uses {
		s.points = append(s.points, u.constants...)
	}
	for _, end := range []*big.Rat{s.low, s.high} {
		if end != nil {
			s.points = append(s.points, *newNumber(end))
		}
	}
	slices.SortFunc(s.points, value.compare)
	s.points = slices.CompactFunc(s.points, func(a, b value) bool { return a.compare(b) == 0 })
	labels := s.labels()
	runs := slices.Compact(lists.Without(labels, func(label int) bool { return label < 0 }))
	s.rising = s.field.Kind != column.Text && len(runs) <= maxCuts+1

	s.classOf = make([]int32, len(labels))
	classes, known := 0, map[int]int{}
	class := 0
	before := make([]int, len(labels)) // the number of classes that start before each cell
	for cell, label := range labels {
		before[cell] = classes
		if _, seen := known[label]; !seen && label >= 0 {
			if s.rising {
				clear(known)
			}
			known[label], classes = classes, classes+1
		}
		if label >= 0 {
			class = known[label]
		}
		s.classOf[cell] = int32(class)
	}
	for _, u := range s.uses {
		if cut, ok := s.cut(u); !ok {
			u.test.Ranges = s.rangesOf(u.constants, labels)
		} else if u.wanted.From == less {
			u.test.Ranges = []Range{{0, before[cut]}}
		} else {
			u.test.Ranges = []Range{{before[cut], classes}}
		}
	}
	s.uses = nil
	if s.field.Kind != column.Text {
		s.ruler = newRuler(s)
	} else if !s.ordered {
		s.dictionary = newDictionary(s)
	}
	return classes
}

func (s *scale) rangesOf(constants []value, labels []int) []Range {
	var classes []int
	for _, constant := range constants {
		if cell := s.cell(constant); labels[cell] >= 0 {
			classes = append(classes, int(s.classOf[cell]))
		}
	}
	slices.Sort(classes)
	var ranges []Range
	for _, class := range classes {
		if n := len(ranges); n > 0 && ranges[n-1].To >= class {
			ranges[n-1].To = class + 1
		} else {
			ranges = append(ranges, Range{class, class + 1})
		}
	}
	return ranges
}
