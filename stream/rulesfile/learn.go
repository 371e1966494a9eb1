package rulesfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"pacstream/engine/column"
	"pacstream/engine/lists"
	"pacstream/schemas"
	"pacstream/schemas/spec"
	"pacstream/stream/decode"
)

// settleLearn refuses the keys of other learners, and reads the graph or the string.
func settleLearn(n *node, l *spec.Learn) (err error) {
	for _, k := range keysOf(reflect.TypeOf(*l)) {
		learners := strings.Fields(k.Get("for"))
		if typed := n.get(k.name); typed != nil && len(learners) > 0 && !slices.Contains(learners, string(l.With)) {
			return typed.Errorf("%s does not apply to the %s learner, only to: %s", k.name, l.With, strings.Join(learners, ", "))
		}
	}
	for _, needed := range map[schemas.Learner][]string{schemas.Graph: {"edges", "instance"}, schemas.String: {"text", "instance"}}[l.With] {
		if !n.has(needed) || len(n.get(needed).asList()) == 0 {
			return n.get("with").Errorf("the %s learner needs %s", l.With, needed)
		}
	}
	if chosen := slices.DeleteFunc([]string{"formula", "parameters", "intervals"}, func(key string) bool { return n.get(key) == nil }); len(chosen) > 1 {
		return n.get(chosen[1]).Errorf("%s and %s ask for different kinds of rule; keep one", chosen[0], chosen[1])
	}
	l.EdgeTable, err = readTable(l.Edges)
	if err != nil {
		return n.get("edges").Errorf("%w", err)
	}
	l.NodeTable, err = readTable(l.Nodes)
	if err != nil {
		return n.get("nodes").Errorf("%w", err)
	}
	if l.Text != "" {
		l.Contents, err = (&reader{files: map[string]string{}}).contents(l.Text)
		if err != nil {
			return n.get("text").Errorf("%s %w", l.Text, err)
		}
		l.Contents = norm.NFC.String(l.Contents)
	}
	return nil
}

// readTable returns nil for no path.
func readTable(path string) (*spec.Table, error) {
	if path == "" {
		return nil, nil
	}
	opened, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	file, err := decode.Open(path, opened, spec.Input{Missing: []string{}})
	if err != nil {
		return nil, err
	}
	table, schema := &spec.Table{File: path, Columns: file.Columns()}, &column.Schema{}
	if table.Columns == nil {
		return nil, fmt.Errorf("%s is not a CSV or TSV file with a header", path)
	}
	columns := lists.Map(table.Columns, func(name string) int { return schema.Add(column.Field{Path: column.Keys(name), Kind: column.Text}) })
	rows, err := file.NewReader(schema)
	if err != nil {
		return nil, err
	}
	batch := column.NewBatch(schema)
	var chunk decode.Chunk
	for err = file.Next(&chunk); err == nil; err = file.Next(&chunk) {
		rows.Start(&chunk)
		for more := true; more; {
			var skips []decode.Skip
			batch.Reset()
			skips, more, err = rows.Read(batch)
			if err != nil {
				return nil, err
			} else if len(skips) > 0 {
				return nil, fmt.Errorf("%s:%d: %s", path, skips[0].Offset, skips[0].Detail)
			}
			appendRows(table, batch, columns)
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return table, nil
}

func appendRows(table *spec.Table, batch *column.Batch, columns []int) {
	for row := range batch.Len {
		cells := make([]string, len(columns))
		for i, index := range columns {
			if c := &batch.Columns[index]; c.States[row] == column.Observed {
				cells[i] = string(c.Bytes(row))
			}
		}
		if slices.Max(cells) != "" { // a spreadsheet saves a blank line as commas
			table.Rows, table.Lines = append(table.Rows, cells), append(table.Lines, batch.Offsets[row])
		}
	}
}
