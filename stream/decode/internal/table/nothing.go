package table

// spellsNothing reports, of a cell that is not empty, the spellings that a number or Boolean column takes for absent without being told.
func spellsNothing(cell []byte) bool {
	return len(cell) <= int(longestNothing[cell[0]]) && isNothing(cell)
}

// longestNothing is the length of the longest such spelling that starts with each character.
var longestNothing = [256]uint8{'N': 4, 'n': 4, '?': 1, '*': 1, '#': 8, '\\': 2, '<': 6, '(': 6, '[': 6}

func isNothing(cell []byte) bool {
	switch string(cell) {
	case "NA", "N/A", "n/a", "?", "*",
		"null", "NULL", "Null", `\N`, "(null)", "(NULL)", "[null]", "[NULL]", "<null>", "<NULL>", // databases and their clients
		"NaN", "nan", "NAN", "NaT", "<NA>", "<nil>", none, // pandas, R and Go
		"#N/A", "#NA", "#N/A N/A", "#VALUE!", "#DIV/0!", "#REF!", "#NAME?", "#NUM!", "#NULL!": // spreadsheets
		return true
	}
	return false
}

// none is Python's null, but also a common category. So it is a value wherever a column is known to hold text.
const none = "None"
