package monitor

import (
	"slices"

	"pacstream/engine/column"
	"pacstream/engine/spelling"
	"pacstream/operators"
	"pacstream/schemas/spec"
)

// suspectedTypo is a key under `fields` that nothing reads, and that is nearly the name of an undeclared field which a rule reads.
// Only the records can tell whether it is a typo.
type suspectedTypo struct {
	key   spec.Text
	path  column.Path
	meant string
}

func (m *Monitor) findTypos() (typos []suspectedTypo) {
	read := m.Validity.Undescribed()
	for _, field := range m.Rules.Fields {
		path, _ := operators.ParseField(field.Name) // the background has parsed it before
		name := path.String()
		i := slices.IndexFunc(read, func(other string) bool { return spelling.OneTypo(name, other) })
		if i >= 0 && !m.InKnowledge(name) && m.Locate(name) == "" {
			typos = append(typos, suspectedTypo{field.Name, path, read[i]})
		}
	}
	return typos
}

// Misdeclared takes a field that no record had, and fails if its key under `fields` was meant for another.
func (m *Monitor) Misdeclared(name string) error {
	for _, s := range m.typos {
		if s.path.String() == name {
			return s.key.Errorf("no record has the field `%s`, and no rule reads it; did you mean `%[2]s`? If both names are right, add `%[2]s: {}` under fields",
				name, s.meant)
		}
	}
	return nil
}
