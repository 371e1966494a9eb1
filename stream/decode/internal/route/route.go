// Package route leads the values of a record to the columns that read them. It is what the decoders of all formats
// share: a tree of the paths that are read, logical types, documents, limits and the causes of rejection.
package route

import (
	"iter"
	"slices"

	"pacstream/engine/column"
)

// Tree holds the columns of one decoder, arranged under any number of roots.
type Tree struct {
	// Ambiguous is the last field to meet a value that could be read in more than one way.
	Ambiguous *column.Field
	Ambiguity column.Ambiguity
	// OnBase64 is told of each field that is not read as a number because of Node.SuspectBase64.
	OnBase64 func(*column.Field)
	// NoBreaks goes to each batch that is bound.
	NoBreaks column.NoBreaks

	// Keys yields the keys of the object in a document.
	Keys func(document []byte) iter.Seq[[]byte]
	// Documents says that some node needs its values rendered.
	Documents bool

	base64  bool
	missing []string
	writers []*column.Writer
	records level
	spare   *[cellCount]float64 // takes the numbers of nodes that only note presence
}

// level is the part of a tree that writes to one batch: that of the records, or that of a list's elements.
type level struct {
	columns []int // of each writer
	writers []*column.Writer
	nodes   []*Node
	lists   []*list
	left    *int // as for the list that the level belongs to; nil for the records

	batch *column.Batch
	page  int // the first of the MaxRows rows that the nodes' short ways reach
}

// NewTree returns a tree with no columns, given the input's spellings of a missing value.
func NewTree(missing []string) *Tree { return &Tree{missing: missing} }

// Root returns a new node that no path leads to.
func (t *Tree) Root() *Node { return t.newNode(&t.records) }

func (t *Tree) newNode(l *level) *Node {
	n := &Node{tree: t, level: l}
	l.nodes = append(l.nodes, n)
	return n
}

// Writers returns the writers of all columns.
func (t *Tree) Writers() []*column.Writer { return t.writers }

// Bind directs all writing to the batch.
func (t *Tree) Bind(b *column.Batch) {
	if b != t.records.batch {
		t.records.bind(b, 0)
		b.NoBreaks = t.NoBreaks
	}
}

func (l *level) bind(b *column.Batch, page int) {
	l.batch, l.page = b, page
	for i, w := range l.writers {
		w.Column = &b.Columns[l.columns[i]]
	}
	for _, n := range l.nodes {
		n.bind()
	}
}

// Node is a place in a record that some column reads, or that lies on the way to one.
type Node struct {
	// A decoder may call PutNumber itself for any column.Small integer, or for any float64 but NaN and the infinities.
	TakesIntegers, TakesFractions bool
	boolean                       bool // its one column is a Boolean
	onlyPresence                  bool
	takesTimes                    bool // PutNumber takes microseconds since 1970

	states, presence *[cellCount]column.State
	numbers          *[cellCount]float64
	text             *column.Column // if strings need no coercion
	masks            column.Lengths

	Members  map[string]*Node
	Elements []Element        // by ascending index
	Each     *Node            // takes every element, in a row of its own: see StartArray
	Flat     map[string]*Node // the nodes further down, by names such as a.b[2], which tables use
	// Reshape, if set, rewrites the node's document.
	Reshape func(dst, document []byte) []byte
	// OnString, if set, sees each string, and OnNested is told of each object or array. Such a node needs no column.
	OnString func(row int, text []byte)
	OnNested func(row int)

	tree        *Tree
	level       *level
	array, keys *list
	readsArray  bool
	writers     []*column.Writer
	documents   []*column.Writer // those among the writers
	below       []*column.Writer
	scratch     []byte
	folded      map[string][]byte // the keys that have accents or spaces, by their column.Folded form
}

// Element is a place in an array.
type Element struct {
	Index int
	Node  *Node
}

// Step returns the node one step further, adding it if need be.
func (n *Node) Step(step column.Step) *Node {
	if step.Element {
		i, found := slices.BinarySearchFunc(n.Elements, step.Index, func(e Element, index int) int { return e.Index - index })
		if !found {
			n.Elements = slices.Insert(n.Elements, i, Element{step.Index, n.tree.newNode(n.level)})
		}
		return n.Elements[i].Node
	}
	if n.Members == nil {
		n.Members = map[string]*Node{}
	}
	if n.Members[step.Key] == nil {
		n.Members[step.Key] = n.tree.newNode(n.level)
		n.noteKey(step.Key)
	}
	return n.Members[step.Key]
}

// Add makes the value at the end of the path feed the column with the given index and field.
func (n *Node) Add(path column.Path, index int, field column.Field) {
	t := n.tree
	w := column.NewWriter(field, t.missing)
	w.OnAmbiguous = func(why column.Ambiguity) { t.Ambiguous, t.Ambiguity = w.Field(), why }
	t.writers = append(t.writers, w)
	n.level.writers, n.level.columns = append(n.level.writers, w), append(n.level.columns, index)

	end := n
	for _, step := range path {
		end.below = append(end.below, w)
		end = end.Step(step)
	}
	if len(path) > 1 && n.level == &t.records {
		if n.Flat == nil {
			n.Flat = map[string]*Node{}
		}
		n.Flat[path.String()] = end
		n.noteKey(path.String())
	}
	end.writers = append(end.writers, w)
	switch field.Kind {
	case column.Document:
		end.documents = append(end.documents, w)
	case column.Keyset:
		end.keys = end.addList(w, index)
	case column.List:
		end.array = end.addList(w, index)
		end.Each, end.readsArray = end.array.elements, true
	case column.Size, column.Type:
		end.readsArray = true
	}
	t.Documents = t.Documents || end.HasDocument()
}

// bind opens the short ways into a node that feeds at most one number, time or text, and at most one presence.
func (n *Node) bind() {
	n.TakesIntegers, n.TakesFractions, n.onlyPresence, n.text, n.masks = false, false, false, nil, 0
	n.takesTimes = false
	var value, presence *column.Column
	sentinels := false
	for _, w := range n.writers {
		texts, numbers := w.Masks()
		n.masks, sentinels = n.masks|texts, sentinels || numbers
		switch kind := w.Field().Kind; {
		case kind == column.Presence && presence == nil:
			presence = w.Column
		case kind == column.Boolean && len(n.writers) == 1:
			n.states, n.boolean = cells(w.Column.States[n.level.page:]), !sentinels
			return
		case (kind == column.Number || kind == column.Text || kind == column.Time) && value == nil:
			value = w.Column
		default:
			return
		}
	}
	switch {
	case len(n.writers) == 0 || n.OnString != nil:
		return
	case value == nil:
		value = presence
	case presence == nil:
		presence = value
	}
	n.states, n.presence = cells(value.States[n.level.page:]), cells(presence.States[n.level.page:])
	switch value.Kind {
	case column.Text:
		n.text = value
		return
	case column.Time:
		n.numbers, n.takesTimes = cells(value.Numbers[n.level.page:]), true
		return
	case column.Presence:
		if n.tree.spare == nil {
			n.tree.spare = new([cellCount]float64)
		}
		n.numbers, n.onlyPresence = n.tree.spare, true
	default:
		n.numbers = cells(value.Numbers[n.level.page:])
	}
	n.TakesIntegers, n.TakesFractions = !sentinels, !sentinels && !value.Integer
}

const cellCount = column.MaxRows + column.Overrun

// cells relies on the capacity that column.NewBatch gives.
func cells[T any](rows []T) *[cellCount]T { return (*[cellCount]T)(rows[:cellCount]) }

// Writers returns the writers of the columns that read this very place.
func (n *Node) Writers() []*column.Writer { return n.writers }

// HasDocument reports whether an object or array at this place must be rendered for PutDocument.
func (n *Node) HasDocument() bool { return len(n.documents) > 0 || n.keys != nil }

// Present reports whether a value has been written.
func (n *Node) Present(row int) bool {
	return len(n.writers) > 0 && n.writers[0].Column.States[row] > column.Null
}
