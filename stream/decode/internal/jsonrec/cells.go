package jsonrec

import (
	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// Cells reads JSON scalars as columns would, for the encoders of other formats.
type Cells map[column.Kind]*route.Cell

// Read returns a column of the kind with the value in row 0, or nil if that kind cannot read it. The column is valid
// until the next call.
func (cells Cells) Read(kind column.Kind, value []byte) *column.Column {
	cell := cells[kind]
	if cell == nil {
		cell = route.NewCell(kind, nil)
		cells[kind] = cell
	}
	switch value[0] {
	case '"':
		cell.String(0, Text(value))
	case 't', 'f':
		cell.Bool(0, value[0] == 't')
	default:
		cell.Decimal(0, value)
	}
	if c := cell.Take(); c.States[0]&column.Observed == column.Observed {
		return c
	}
	return nil
}
