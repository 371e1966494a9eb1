package table

import "slices"

// spellsNothing reports, of a cell that is not empty, the spellings that a number or Boolean column takes for absent without being told.
func spellsNothing(cell []byte) bool {
	return mayBeNothing(cell[0], len(cell)) && isNothing(cell)
}

func isNothing(cell []byte) bool { return slices.Contains(nothings, string(cell)) }

var nothings = []string{
	"NA", "N/A", "n/a", "?", "*",
	"null", "NULL", "Null", `\N`, "(null)", "(NULL)", "[null]", "[NULL]", "<null>", "<NULL>", // databases and their clients
	"NaN", "nan", "NAN", "NaT", "<NA>", "<nil>", none, // pandas, R and Go
	"#N/A", "#NA", "#N/A N/A", "#VALUE!", "#DIV/0!", "#REF!", "#NAME?", "#NUM!", "#NULL!", // spreadsheets
}

// nothingLengths has, for each character, a bit for the length of each such spelling that starts with it.
var nothingLengths = func() (lengths [256]uint64) {
	for _, text := range nothings {
		lengths[text[0]] |= 1 << len(text)
	}
	return lengths
}()

func mayBeNothing(first byte, length int) bool { return nothingLengths[first]>>(length&63)&1 != 0 }

// none is Python's null, but also a common category. So it is a value wherever a column is known to hold text.
const none = "None"
