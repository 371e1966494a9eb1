package decode

import (
	"errors"
	"regexp"
	"slices"

	"pacstream/stream/decode/internal/jsonrec"
	"pacstream/stream/decode/internal/route"
)

var errColumnar = errors.New(`the file is one JSON object that looks like a whole table, as pandas writes it: ` +
	`save it with orient="records"; or, if it is one record, put it between [ and ]`)

// columnarStart matches a table that is keyed by row numbers, or has its names apart from its data.
var columnarStart = regexp.MustCompile(`^\{\s*("[^"]*"\s*:\s*\{\s*"0"\s*:|"0"\s*:\s*\{|"(columns|index)"\s*:\s*\[|"schema"\s*:\s*\{\s*"fields"\s*:\s*\[\s*\{\s*"name")`)

// isColumnar reports whether the start of a file, which may be all of it, belongs to a single object that holds a table.
// Where the name promises a record on each line, it takes more than members of one shape to say so.
func isColumnar(start []byte, whole, namedLines bool) bool {
	switch {
	case len(start) == 0 || start[0] != '{', whole && jsonrec.Validate(start) != nil, !whole && valueLength(start) >= 0:
		return false
	case columnarStart.Match(start):
		return true
	case namedLines:
		return false
	}
	var first []string
	members := 0
	for _, value := range jsonrec.Members(start) {
		labels := rowLabels(value)
		if len(labels) == 0 || members > 0 && !slices.Equal(labels, first) {
			return false
		}
		first, members = labels, members+1
	}
	return members > 1
}

// rowLabels returns the keys of an object, or a blank for each element of an array.
func rowLabels(value []byte) (labels []string) {
	switch value[0] {
	case '{':
		for key := range jsonrec.Members(value) {
			labels = append(labels, string(key))
		}
	case '[':
		for range jsonrec.Elements(value) {
			labels = append(labels, "")
		}
	}
	return labels
}

// readsNested reports whether some field lies within a member of the record, which shows that the user expects such a record.
func readsNested(root *route.Node) bool {
	for _, member := range root.Members {
		if !member.Leaf() {
			return true
		}
	}
	return false
}
