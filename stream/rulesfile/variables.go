package rulesfile

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"pacstream/engine/spelling"
	"pacstream/schemas/spec"
)

// variable matches ${NAME} and ${NAME:-default}. Its groups are the name, ":-" and the default.
var variable = regexp.MustCompile(`^\$\{([A-Za-z_]\w*)(?:(:-)([^{}]*))?\}`)

// expand replaces the variables in a scalar. What they hold is not expanded again.
func expand(typed spec.Text, lookup func(string) (string, bool)) (spec.Text, error) {
	if !strings.Contains(typed.Value, "${") {
		return typed, nil
	}
	var edits []spec.Edit
	for from := 0; ; {
		i := strings.Index(typed.Value[from:], "${")
		if i < 0 {
			return typed.Replace(edits), nil
		}
		at := from + i
		if i > 0 && typed.Value[at-1] == '$' {
			edits, from = append(edits, spec.Edit{From: at - 1, To: at}), at+2
			continue
		}
		match := variable.FindStringSubmatch(typed.Value[at:])
		if match == nil {
			return typed, fmt.Errorf("%s: write a variable as ${NAME} or ${NAME:-default}, and a literal ${ as $${", typed.Locate(at))
		}
		value, set := lookup(match[1])
		if match[2] != "" && value == "" {
			value = match[3]
		} else if !set {
			return typed, fmt.Errorf("%s: the variable %s is not set; %s", typed.Locate(at), match[1], unsetHint(match[1]))
		}
		from = at + len(match[0])
		edits = append(edits, spec.Edit{From: at, To: from, With: value})
	}
}

func unsetHint(name string) string {
	var names []string
	for _, pair := range os.Environ() {
		other, _, _ := strings.Cut(pair, "=")
		names = append(names, other)
	}
	return spelling.Advice(name, names, "%s", "set it in the environment")
}

// withoutVariables returns only what the file itself holds of a scalar, defaults included.
func withoutVariables(typed spec.Text) string {
	text, _ := expand(typed, func(string) (string, bool) { return "", true }) // a malformed one stays as typed
	return text.Value
}
