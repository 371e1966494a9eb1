package decode

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pacstream/stream/decode/internal/jsonrec"
	"pacstream/stream/decode/internal/route"
)

// maxVector bounds the variable numbers of a vector that is made from a document.
const maxVector = 1 << 20

// vectorReader reads masked vectors as the fields x1, x2, ….
type vectorReader struct {
	root      *route.Node
	variables []route.Element // indexed from 0, ascending
	symbols   []byte
	document  []byte
}

// variable returns i for the name xi, or 0.
func variable(name string) int {
	digits, _ := strings.CutPrefix(name, "x")
	if i, err := strconv.Atoi(digits); err == nil && i > 0 && name == "x"+strconv.Itoa(i) {
		return i
	}
	return 0
}

func newVectorReader(root *route.Node) *vectorReader {
	v := &vectorReader{root: root}
	for name, node := range root.Members {
		if i := variable(name); i > 0 {
			v.variables = append(v.variables, route.Element{Index: i - 1, Node: node})
		}
	}
	slices.SortFunc(v.variables, func(a, b route.Element) int { return a.Index - b.Index })
	return v
}

// read takes 01*1, the same in quotes, or a JSON array.
func (v *vectorReader) read(data []byte, row int) *route.Rejection {
	symbols := bytes.TrimSpace(data)
	switch last := len(symbols) - 1; {
	case last < 0:
		return route.Reject(route.MalformedVector, "the record is empty")
	case last > 0 && symbols[0] == '"' && symbols[last] == '"':
		symbols = symbols[1:last]
	case symbols[0] == '[':
		if rejected := jsonrec.Validate(symbols); rejected != nil {
			return rejected
		}
		v.symbols = v.symbols[:0]
		for element := range jsonrec.Elements(symbols) {
			v.symbols = append(v.symbols, symbolOf(element))
		}
		symbols = v.symbols
	}
	for i, symbol := range symbols {
		if !isSymbol[symbol] {
			return route.Reject(route.MalformedVector, "x%d is not 0, 1 or masked", i+1)
		}
	}
	v.put(symbols, row)
	return nil
}

var isSymbol = [256]bool{'0': true, '1': true, '*': true}

// symbolOf returns the symbol for a JSON value, or zero.
func symbolOf(value []byte) byte {
	switch string(value) {
	case "0", "false", `"0"`, "0.0":
		return '0'
	case "1", "true", `"1"`, "1.0":
		return '1'
	case "null", `"*"`:
		return '*'
	}
	return 0
}

func (v *vectorReader) put(symbols []byte, row int) {
	route.PutSymbols(v.variables, row, symbols)
	if v.root.HasDocument() {
		v.document = appendVariables(v.document[:0], symbols)
		v.root.PutDocument(row, v.document)
	}
}

// appendVariables appends a vector's document.
func appendVariables(dst, symbols []byte) []byte {
	dst = append(dst, '{')
	for i, symbol := range symbols {
		dst = appendSymbol(append(strconv.AppendInt(append(separate(dst), `"x`...), int64(i+1), 10), `":`...), symbol)
	}
	return append(dst, '}')
}

func appendSymbol(dst []byte, symbol byte) []byte {
	if symbol == '*' {
		return append(dst, "null"...)
	}
	return append(dst, symbol)
}

// appendVector appends the string for a document's fields x1, x2, ….
func appendVector(dst, document []byte) ([]byte, error) {
	from := len(dst)
	for key, value := range jsonrec.Members(document) {
		i := variable(jsonrec.Unquote(key))
		if i == 0 {
			continue
		}
		symbol := symbolOf(value)
		if symbol == 0 || i > maxVector {
			return dst, fmt.Errorf("x%d does not fit a vector, which holds up to %d values that are 0, 1 or masked", i, maxVector)
		}
		for len(dst) < from+i {
			dst = append(dst, '*')
		}
		dst[from+i-1] = symbol
	}
	if len(dst) == from {
		return dst, errors.New("a vector needs fields named x1, x2 and so on")
	}
	return dst, nil
}
