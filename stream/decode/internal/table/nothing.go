package table

// spellsNothing reports, of a cell that is not empty, the spellings that a number or Boolean column takes for absent without being told.
func spellsNothing(cell []byte) bool {
	return len(cell) <= len("#N/A N/A") && startsNothing[cell[0]] && isNothing(cell)
}

var startsNothing = [256]bool{'N': true, 'n': true, '?': true, '*': true, '#': true, '\\': true, '<': true, '(': true, '[': true}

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
