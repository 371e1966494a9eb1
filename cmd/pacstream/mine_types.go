package main

import (
	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/rulesfile"
)

// keepTypes declares the types that the printed conditions no longer imply, as when they only ask has() of a number,
// so that `check` reads the records as they were read here.
func keepTypes(typed *rulesfile.Excerpt, m *monitor.Monitor, read *lang.Types, printed []string) error {
	conditions, err := parseConditions(printed)
	if err != nil {
		return err
	}
	fields, err := m.LostTypes(read, conditions)
	for _, field := range fields {
		typed.SetType(field.Name.Value, field.Type)
	}
	return err
}

func keepLearnedTypes(typed *rulesfile.Excerpt, m *monitor.Monitor, l *schemas.Learned) error {
	printed := []string{l.When, l.Expect}
	conditions, err := parseConditions(append(printed, l.Atoms...))
	if err != nil {
		return err
	}
	read, err := m.Types(conditions)
	if err != nil {
		return err
	}
	return keepTypes(typed, m, read, printed)
}

// parseConditions passes over the empty ones.
func parseConditions(texts []string) ([]*lang.Expr, error) {
	return lang.ParseAll(lists.Without(texts, func(text string) bool { return text == "" }))
}
