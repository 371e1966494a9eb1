package mining

import (
	"math"

	"pacstream/engine/bitmap"
)

// MaxRecords is the most that a Table counts.
const MaxRecords = math.MaxUint32

// Table counts the records in which each set of up to Width items holds, and so knows the counts of every clause.
type Table struct {
	Records int64

	space  *Space
	kernel bitmap.CountKernel
	root   node
	tiles  []bitmap.Tile // of the records being added: a tile for each item, again and again
	// survivors, once the table is pruned, lists the only sets of Width atoms that it counts.
	survivors [][]int
}

// node is a set of items. It counts, and leads to, the sets with one more item that is lower than all of its own.
// A set that no record holds has no node, so masks that never occur and values that exclude each other cost nothing.
type node struct {
	counts   []uint32
	children []*node
	wanted   []int16 // in the deepest nodes of a pruned table: the only items to count
}

func newNode(lowerItems int, hasChildren bool) *node {
	n := &node{counts: make([]uint32, lowerItems)}
	if hasChildren {
		n.children = make([]*node, lowerItems)
	}
	return n
}

// NewTable returns a table of no records.
func (s *Space) NewTable(kernel bitmap.CountKernel) *Table {
	return &Table{space: s, kernel: kernel, root: *newNode(s.Items(), true)}
}

// Add counts the rows. It hands spread a number of tasks, which may run at the same time and must all have run when
// spread returns.
func (t *Table) Add(rows *Rows, spread func(tasks int, run func(task int))) {
	t.Records += rows.Records
	items := len(t.root.counts)
	if items == 0 {
		return
	}
	words := len(rows.Words) / items
	t.tiles = append(t.tiles[:0], make([]bitmap.Tile, (words+bitmap.TileWords-1)/bitmap.TileWords*items)...)
	for w := range words {
		tiles := t.tiles[w/bitmap.TileWords*items:][:items]
		for item, word := range rows.Words[w*items:][:items] {
			tiles[item][w%bitmap.TileWords] = word
		}
	}
	spread(items, func(task int) {
		item := items - 1 - task // the longest first
		scratch := make([]bitmap.Tile, t.space.Width)
		for tiles := t.tiles; len(tiles) > 0; tiles = tiles[items:] {
			t.kernel.Count(&tiles[item], tiles[item:item+1], t.root.counts[item:])
			if t.space.Width > 1 && tiles[item] != (bitmap.Tile{}) {
				t.extend(&t.root.children[item], &tiles[item], tiles[:item], scratch[2:])
			}
		}
	})
}

// InTurn runs tasks one after another.
func InTurn(tasks int, run func(task int)) {
	for task := range tasks {
		run(task)
	}
}

// extend counts the sets that add lower items to the one that holds in the given rows. There is a scratch tile for
// each further level.
func (t *Table) extend(place **node, rows *bitmap.Tile, lower, scratch []bitmap.Tile) {
	if *place == nil {
		*place = newNode(len(lower), len(scratch) > 0)
	}
	n := *place
	if n.wanted == nil {
		t.kernel.Count(rows, lower, n.counts)
	}
	for _, item := range n.wanted {
		t.kernel.Count(rows, lower[item:item+1], n.counts[item:])
	}
	onlyWanted := t.survivors != nil && len(scratch) == 1
	for item := 1; item < len(n.children); item++ {
		if n.counts[item] > 0 && (!onlyWanted || n.children[item] != nil) && bitmap.Intersect(&scratch[0], rows, &lower[item]) {
			t.extend(&n.children[item], &scratch[0], lower[:item], scratch[1:])
		}
	}
}

// varies reports whether the atom is true in some records and false in others.
func (t *Table) varies(atom int) bool {
	whereTrue := int64(t.root.counts[atom])
	return whereTrue > 0 && whereTrue+int64(t.root.counts[t.space.maskedItem(atom)]) < t.Records
}

// itemSet lists its items from the highest down.
type itemSet struct {
	items [MaxWidth]int16
	size  int16
}

func (s itemSet) with(item int) itemSet {
	at := int16(0)
	for at < s.size && s.items[at] > int16(item) {
		at++
	}
	if at < s.size && s.items[at] == int16(item) {
		return s
	}
	for i := s.size; i > at; i-- {
		s.items[i] = s.items[i-1]
	}
	s.items[at], s.size = int16(item), s.size+1
	return s
}

func (t *Table) node(items []int16) *node {
	n := &t.root
	for i := 0; i < len(items) && n != nil; i++ {
		n = n.children[items[i]]
	}
	return n
}

// countWith returns the records that hold an item and all of a set, which may have the item already.
func (t *Table) countWith(set []int16, item int16) uint32 {
	n := &t.root
	for _, other := range set {
		if other == item {
			continue
		}
		if n, item = n.children[max(item, other)], min(item, other); n == nil {
			return 0
		}
	}
	return n.counts[item]
}
