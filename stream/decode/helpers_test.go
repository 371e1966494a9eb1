package decode

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"pacstream/engine/column"
	"pacstream/engine/must"
	"pacstream/schemas/spec"
	"pacstream/stream/sharedtest"
)

// fields builds a schema from words such as a.b[2]:number. The word :document is the whole record.
func fields(words string) *column.Schema {
	var schema column.Schema
	for word := range strings.FieldsSeq(words) {
		name, kind, _ := strings.Cut(word, ":")
		var field column.Field
		if kind == "size" {
			kind = column.Size.String()
		}
		for field.Kind.String() != kind {
			field.Kind++
		}
		for _, step := range strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '[' }) {
			if index, err := strconv.Atoi(strings.TrimSuffix(step, "]")); err == nil {
				field.Path = append(field.Path, column.Step{Index: index, Element: true})
			} else if step == "]" {
				field.Path = append(field.Path, column.Step{Each: true})
			} else {
				field.Path = append(field.Path, column.Step{Key: strings.NewReplacer("+", " ", "·", ".").Replace(step)})
			}
		}
		schema.Add(field)
	}
	return &schema
}

var maskedStates = map[column.State]string{column.Unnamed: "-", column.Null: "null", column.Redacted: "redacted", column.Wrong: "wrong"}

// describe shows a row's cells between bars. An unnamed one is a dash.
func describe(b *column.Batch, row int) string {
	cells := make([]string, len(b.Columns))
	for i := range b.Columns {
		c := &b.Columns[i]
		name, masked := maskedStates[c.States[row]]
		switch {
		case masked:
			cells[i] = name
		case c.Kind == column.Presence, c.Path.InElements():
			cells[i] = "there"
		case c.Kind.IsList():
			for m := c.Members(row); m.From < m.To; m.From++ {
				cells[i] += "[" + describe(c.Elements, m.From) + "]"
			}
		case c.Kind == column.Boolean:
			cells[i] = strconv.FormatBool(c.States[row] == column.True)
		case c.Kind == column.Time && c.States[row] != column.Long && !math.IsInf(c.Numbers[row], 0):
			cells[i] = time.UnixMicro(int64(c.Numbers[row])).UTC().Format(time.RFC3339Nano)
		case c.Kind.Numeric(), c.Kind == column.Size:
			cells[i] = string(c.AppendDigits(nil, row))
		default:
			cells[i] = string(c.Bytes(row))
		}
	}
	return strings.Join(cells, "|")
}

// messages decodes one message at a time.
type messages struct {
	t testing.TB
	*Decoder
	batch *column.Batch
}

func newMessages(t testing.TB, input spec.Input, schema *column.Schema) messages {
	t.Helper()
	decoder, err := must.Get(NewFormat(input)).NewDecoder(schema)
	if err != nil {
		t.Fatal(err)
	}
	return messages{t, decoder, column.NewBatch(schema)}
}

// message returns the row, or else the skip or the error behind an exclamation mark.
func (m messages) message(message Message) string {
	if m.batch.Full() {
		m.batch.Reset()
	}
	skip, err := m.Decode(context.Background(), &message, m.batch)
	switch {
	case err != nil:
		return "!error: " + err.Error()
	case skip != nil:
		return "!" + skip.Kind + ": " + skip.Detail
	}
	return describe(m.batch, m.batch.Len-1)
}

// value decodes the bytes both alone and with others behind them, which decoders may look at but never heed.
func (m messages) value(value string) string {
	got := m.message(Message{Value: slices.Clip([]byte(value))})
	for _, behind := range []string{"\x00", "\x02", "1"} {
		if again := m.message(Message{Value: []byte(value + strings.Repeat(behind, 32))[:len(value)]}); again != got && !strings.HasPrefix(got, "!error") {
			return fmt.Sprintf("%s alone, but %s before %q", got, again, behind)
		}
	}
	return got
}

// matches compares rows whole, and skips and errors by their start.
func matches(got, want string) bool {
	return got == want || strings.HasPrefix(want, "!") && strings.HasPrefix(got, want)
}

// expect takes pairs of a value and its outcome.
func (m messages) expect(pairs ...string) {
	m.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got := m.value(pair[0]); !matches(got, pair[1]) {
			m.t.Errorf("%.200q:\n got %.300s\nwant %.300s", pair[0], got, pair[1])
		}
	}
}

// eachBatch reads a whole file.
func eachBatch(name string, contents []byte, input spec.Input, schema *column.Schema, visit func(*column.Batch, []Skip)) error {
	file, err := Open(name, bytes.NewReader(contents), input)
	if err != nil {
		return err
	}
	reader, err := file.NewReader(schema)
	if err != nil {
		return err
	}
	batch := column.NewBatch(schema)
	for chunk := new(Chunk); ; {
		if err := file.Next(chunk); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		reader.Start(chunk)
		for more := true; more; {
			var skips []Skip
			batch.Reset()
			skips, more, err = reader.Read(batch)
			if err != nil {
				return err
			}
			visit(batch, skips)
		}
	}
}

// readFile returns a file's rows and skips in order, and then its error.
func readFile(name, contents string, input spec.Input, schema *column.Schema) (rows []string) {
	err := eachBatch(name, []byte(contents), input, schema, func(b *column.Batch, skips []Skip) {
		for row := 0; row <= b.Len; row++ {
			for ; len(skips) > 0 && skips[0].Row == row; skips = skips[1:] {
				rows = append(rows, fmt.Sprintf("!%d: %s: %s", skips[0].Offset, skips[0].Kind, skips[0].Detail))
			}
			if row < b.Len {
				rows = append(rows, describe(b, row))
			}
		}
	})
	if err != nil {
		rows = append(rows, "!"+err.Error())
	}
	return rows
}

func expectRows(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.EqualFunc(got, want, matches) {
		t.Errorf("rows (-want +got):\n%.2000s", cmp.Diff(want, got))
	}
}

// sample returns a file of the shared data, which not every checkout has beside it.
func sample(t testing.TB, path string) string {
	t.Helper()
	return sharedtest.Read(t, "data/"+path)
}

// roundTrip checks that a file's documents, encoded for a topic, decode to the file's own rows.
func roundTrip(t *testing.T, name, contents string, input spec.Input, words string) {
	t.Helper()
	schema := fields(words)
	encoder := must.Get(must.Get(NewFormat(input)).NewEncoder())
	decoder := newMessages(t, input, schema)
	var got []string
	err := eachBatch(name, []byte(contents), input, fields(":document "+words), func(b *column.Batch, _ []Skip) {
		for row := range b.Len {
			got = append(got, decoder.value(string(must.Get(encoder.Encode(nil, b.Columns[0].Bytes(row), nil)))))
		}
	})
	if err != nil || len(got) == 0 {
		t.Fatalf("%d rows: %v", len(got), err)
	}
	expectRows(t, got, slices.DeleteFunc(readFile(name, contents, input, schema), func(row string) bool { return row[0] == '!' })...)
}
