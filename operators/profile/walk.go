package profile

import "strings"

const longestCategory = 64 // bytes; a longer value is free text

// walker counts the values at each place of some records. The zero value has seen none.
type walker struct {
	Summary
	scanner scanner
	place   int64
}

func (w *walker) record(document []byte) {
	w.Records, w.place, w.scanner.visit = w.Records+1, 0, w.count
	w.scanner.record(document)
}

func (w *walker) count(at *branch, value scalar) {
	w.place++
	if value.isNull() {
		return
	}
	if at.field == nil {
		at.field = &field{path: at.path, place: w.place, values: map[string]*int64{}}
		w.fields = append(w.fields, at.field)
	}
	f := at.field
	f.present, f.place = f.present+1, min(f.place, w.place)
	if len(value.text) > longestCategory {
		return
	}
	if count := f.values[string(value.text)]; count != nil {
		*count++
	} else {
		f.values[string(value.text)] = new(int64(1))
	}
}

// finish ends the walk.
func (w *walker) finish() *Summary {
	for _, f := range w.fields {
		f.buckets = map[float64]int64{}
		for text, count := range f.values {
			f.classify(strings.TrimSpace(text), *count)
		}
	}
	return &w.Summary
}
