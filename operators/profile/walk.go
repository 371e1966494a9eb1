package profile

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"pacstream/engine/column"
)

const (
	longestCategory = 64 // bytes; a longer value is free text
	longestTuple    = 4  // a longer array is a list, whose places mean nothing
	deepest         = 8
)

// walker counts the values at each place of some records. The zero value has seen none.
type walker struct {
	Summary
	root  branch
	place int64
	// visitor, if it is set, takes each value in place of the summary.
	visitor func(at *branch, value *gjson.Result)
}

// branch is a place in a record.
type branch struct {
	field
	below map[column.Step]*branch
	// Records mostly list their members in one order, so the last record predicts the next step.
	first, next *branch
	column      *Column // of a table
}

// step returns a branch below, which the guess leads to afterwards.
func (b *branch) step(step column.Step, guess **branch) *branch {
	if to := *guess; to != nil && to.path[len(b.path)] == step {
		return to
	}
	*guess = b.below[step]
	if *guess == nil {
		step.Key = strings.Clone(step.Key)
		if b.below == nil {
			b.below = map[column.Step]*branch{}
		}
		*guess = &branch{field: field{path: append(slices.Clip(b.path), step)}}
		b.below[step] = *guess
	}
	return *guess
}

func (w *walker) record(document string) {
	w.Records++
	if root := gjson.Parse(document); root.IsObject() {
		w.place = 0
		w.visit(root, &w.root)
	}
}

func (w *walker) visit(node gjson.Result, at *branch) {
	guess := &at.first
	descend := func(key, member gjson.Result) bool {
		below := at.step(column.Step{Key: key.Str, Index: int(key.Num), Element: key.Type == gjson.Number}, guess)
		guess = &below.next
		switch {
		case member.Type == gjson.JSON && len(below.path) < deepest:
			w.visit(member, below)
		case member.Type == gjson.JSON:
		case w.visitor != nil:
			w.visitor(below, &member)
		default:
			w.scalar(&member, &below.field)
		}
		return true
	}
	if node.IsObject() || node.Get("#").Int() <= longestTuple {
		node.ForEach(descend)
	}
}

func (w *walker) scalar(node *gjson.Result, f *field) {
	w.place++
	if node.Type == gjson.Null {
		return
	}
	if f.present == 0 {
		f.place, f.values, w.fields = w.place, map[string]*int64{}, append(w.fields, f)
	}
	f.present, f.place = f.present+1, min(f.place, w.place)
	text := node.Raw
	if node.Type == gjson.String {
		text = node.Str
	}
	if len(text) > longestCategory {
		return
	}
	if count := f.values[text]; count != nil {
		*count++
	} else {
		f.values[strings.Clone(text)] = new(int64(1))
	}
}

// finish ends the walk.
func (w *walker) finish() *Summary {
	for _, f := range w.fields {
		f.buckets = map[float64]int64{}
		for text, count := range f.values {
			f.classify(strings.TrimSpace(text), *count)
		}
	}
	return &w.Summary
}
