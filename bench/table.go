package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/linkedin/goavro/v2"
)

// A table is the records of a workload, repeated as often as a run needs. An empty cell is absent. No cell needs quoting.
type table struct {
	fields []field
	rows   [][]string
}

type field struct {
	name string
	kind string // the Avro type: int, boolean or string
}

// A format is an encoding of a topic's values.
type format struct {
	name     string // as the peers know it
	title    string
	settings string // of the rules file's input
	encode   func(workload) ([][]byte, error)

	schema          func(workload) string // nil if it needs none
	schemaExtension string
}

var (
	jsonFormat = format{name: "json", title: "JSON", settings: "format: json", encode: func(w workload) ([][]byte, error) { return w.table.json() }}
	avroFormat = format{
		name: "avro", title: "Avro", settings: "format: avro", encode: func(w workload) ([][]byte, error) { return w.table.avro() },
		schemaExtension: ".avsc", schema: func(w workload) string { return w.table.schema() },
	}
)

// schema makes every field nullable, as change-data-capture and most hand-written schemas do.
func (t *table) schema() string {
	var fields []string
	for _, f := range t.fields {
		fields = append(fields, fmt.Sprintf(`{"name": %q, "type": ["null", %q]}`, f.name, f.kind))
	}
	return `{"type": "record", "name": "Record", "fields": [` + strings.Join(fields, ", ") + `]}`
}

func (t *table) avro() ([][]byte, error) {
	codec, err := goavro.NewCodecForStandardJSON(t.schema())
	if err != nil {
		return nil, err
	}
	values, err := t.json()
	if err != nil {
		return nil, err
	}
	for i, text := range values {
		record, _, err := codec.NativeFromTextual(text)
		if err == nil {
			values[i], err = codec.BinaryFromNative(nil, record)
		}
		if err != nil {
			return nil, fmt.Errorf("record %d: %w", i+1, err)
		}
	}
	return values, nil
}

func (t *table) json() ([][]byte, error) {
	values := make([][]byte, len(t.rows))
	for i, row := range t.rows {
		text := []byte{'{'}
		for j, cell := range row {
			text = append(strconv.AppendQuote(text, t.fields[j].name), ':')
			switch {
			case cell == "":
				text = append(text, "null"...)
			case t.fields[j].kind == "string":
				text = strconv.AppendQuote(text, cell)
			default:
				text = append(text, cell...)
			}
			text = append(text, ',')
		}
		text[len(text)-1] = '}'
		if !json.Valid(text) {
			return nil, fmt.Errorf("record %d has a cell that does not fit its field's type", i+1)
		}
		values[i] = text
	}
	return values, nil
}

// writeCSV repeats the table to so many records in a scratch file, and returns its path.
func (l *lab) writeCSV(t *table, records int) (string, error) {
	var names []string
	for _, f := range t.fields {
		names = append(names, f.name)
	}
	lines := make([][]byte, min(records, len(t.rows)))
	for i := range lines {
		lines[i] = []byte(strings.Join(t.rows[i], ","))
	}
	return l.writeLines(".csv", []byte(strings.Join(names, ",")+"\n"), lines, records)
}

// writeLines does as much for any lines, which follow the header.
func (l *lab) writeLines(extension string, header []byte, lines [][]byte, records int) (string, error) {
	out, err := os.Create(filepath.Join(l.scratch, l.name("records")+extension))
	if err != nil {
		return "", err
	}
	w := bufio.NewWriterSize(out, 1<<20)
	_, _ = w.Write(header) // Flush reports the errors
	for i := range records {
		_, _ = w.Write(lines[i%len(lines)])
		_ = w.WriteByte('\n')
	}
	// Syncing keeps the kernel from writing the file out during a timed run.
	return out.Name(), errors.Join(w.Flush(), out.Sync(), out.Close())
}
