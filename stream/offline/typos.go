package offline

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"pacstream/engine/column"
	"pacstream/engine/spelling"
	"pacstream/stream/decode"
	"pacstream/stream/worker"
)

// checkNames fails if the rules name a field that no record had, which is most likely a typo or a rename.
// The first chunk, if there is one, serves to suggest another name.
func (r *run) checkNames(first *worker.FileChunk) error {
	var problems []error
	var known []string
	const mostShown = 10
	unseen := r.decider.Unseen()
	for i, name := range unseen {
		if len(problems) == mostShown {
			return errors.Join(append(problems, fmt.Errorf("and %d more fields are in no record", len(unseen)-i))...)
		}
		place := r.monitor.Locate(name)
		if place == "" {
			if err := r.monitor.Misdeclared(name); err != nil {
				problems = append(problems, err)
			}
			continue
		}
		if known == nil && first != nil {
			known = fieldNames(first)
		}
		advice := spelling.Advice(name, known, "`%s`", "if the name is right and the field is always absent, list it under fields")
		problems = append(problems, fmt.Errorf("%s: no record has the field `%s`; %s", place, name, advice))
	}
	return errors.Join(problems...)
}

// fieldNames lists the fields of the chunk's first records. It only serves a suggestion, so trouble shortens the list.
func fieldNames(c *worker.FileChunk) []string {
	if columns := c.File.Columns(); columns != nil {
		return columns
	}
	schema := &column.Schema{}
	document := schema.Add(column.Field{Kind: column.Document})
	reader, err := c.File.NewReader(schema)
	if err != nil {
		return nil
	}
	batch := column.NewBatch(schema)
	reader.Start(&c.Chunk)
	_, _, _ = reader.Read(batch)
	names := map[string]bool{}
	for row := range batch.Len {
		leaves, _ := decode.Leaves(batch.Columns[document].Bytes(row))
		for _, leaf := range leaves {
			for depth := range leaf {
				names[leaf[:depth+1].String()] = true
			}
			leaf = slices.Clone(leaf)
			for depth, step := range leaf {
				if step.Element {
					leaf[depth] = column.Step{Each: true}
				}
				names[leaf[:depth+1].String()] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}
