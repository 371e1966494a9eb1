package column

import (
	"fmt"
	"slices"
	"testing"
)

func TestDoubtsInElementsAreAllMaskedAndToldOnce(t *testing.T) {
	var schema Schema
	schema.Add(Field{Path: Path{{Key: "orders"}, {Each: true}, {Key: "tags"}, {Each: true}}, Kind: Text, Spaces: KeySpaces})
	b := NewBatch(&schema)
	var told []string
	b.NoBreaks.OnDoubt = func(field Path, offset int64) { told = append(told, fmt.Sprint(field, " at ", offset)) }
	listOf := func(b *Batch) *Column {
		return &b.Columns[slices.IndexFunc(b.Columns, func(c Column) bool { return c.Kind == List })]
	}
	orders := listOf(b)
	tags := listOf(orders.Elements)
	texts := &tags.Elements.Columns[0]
	addOrder := func(tag string) Members {
		order, row := orders.Elements.Append(), tags.Elements.Append()
		texts.PutText(row, []byte(tag))
		tags.PutMembers(order, Members{From: row, To: row + 1})
		return Members{From: order, To: order + 1}
	}
	// A sweep leaves elements that no record has, and the others in any order.
	addOrder("un\u00a0used")
	third, second, first := addOrder("c\u00a0c"), addOrder("b\u202fb"), addOrder("a a")
	for row, members := range []Members{first, second, third} {
		orders.PutMembers(row, members)
		b.Accept(int64(10 + row))
	}
	b.Seal()
	if states := texts.States[1:4]; !slices.Equal(states, []State{Wrong, Wrong, Observed}) || !slices.Equal(told, []string{"orders[].tags[] at 11"}) {
		t.Errorf("the states are %v, and it told of %q", states, told)
	}
}
