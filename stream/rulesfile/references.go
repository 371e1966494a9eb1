package rulesfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"pacstream/engine/lists"
	"pacstream/engine/spelling"
	"pacstream/schemas/spec"
)

const passwordHint = `write "${VARIABLE}" to take it from the environment, or {file: PATH}`

func (r *reader) path(typed string) string {
	if filepath.IsAbs(typed) {
		return typed
	}
	return filepath.Join(r.folder, typed)
}

// contents returns the text of a referenced file.
func (r *reader) contents(typed string) (string, error) {
	path := r.path(typed)
	if text, ok := r.files[path]; ok {
		return text, nil
	}
	data, err := readFile(path, maxReferencedBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("does not exist; %s", missingFileHint(path))
	} else if err != nil {
		return "", fmt.Errorf("cannot be read: %w", err)
	}
	r.files[path], err = decodeText(data)
	return r.files[path], err
}

func missingFileHint(path string) string {
	files, _ := os.ReadDir(filepath.Dir(path)) // without the folder there is nothing to suggest
	names := lists.Map(files, os.DirEntry.Name)
	return spelling.Advice(filepath.Base(path), names, "%q", "paths are relative to the rules file")
}

// readReference reads the file that {name: PATH} points to.
func (r *reader) readReference(n *node, name string) (file spec.Text, err error) {
	path := reflect.ValueOf(&file.File).Elem()
	if err := r.readScalar(n.get(name), path, key{name: name, StructTag: `as:"path"`}); err != nil {
		return file, err
	}
	file.Value = r.files[file.File]
	return file, nil
}

func (n *node) isReference(name string) bool { return len(n.entries) == 1 && n.get(name) != nil }

func (r *reader) readFormula(n *node, into *spec.Formula, k key) (err error) {
	if n.isReference("not") {
		into.Negated = !into.Negated
		return r.readFormula(n.get("not"), into, k)
	}
	into.DIMACS, into.OPB = n.isReference("dimacs"), n.isReference("opb")
	if into.DIMACS || into.OPB {
		into.Text, err = r.readReference(n, n.entries[0].key.Value)
		return err
	}
	if kinds := slices.DeleteFunc([]string{"exactly_one", "ranking", "path"}, func(name string) bool { return n.get(name) == nil }); len(kinds) > 1 {
		return n.Errorf("a condition is either %s or %s, not both", kinds[0], kinds[1])
	} else if len(kinds) == 1 {
		into.Text, into.Structure = n.Text, &spec.Structure{}
		return r.read(n, reflect.ValueOf(into.Structure).Elem(), k)
	}
	r.formulas = append(r.formulas, into)
	if len(n.entries) == 1 {
		if _, ok := spelling.Nearest(n.Value, []string{"dimacs"}); ok || n.Value == "{" {
			return unknownKey(n.entries[0].key, k, []key{{name: "dimacs"}, {name: "opb"}, {name: "not"}, {name: "ranking"}, {name: "path"}, {name: "exactly_one"}})
		}
	}
	err = r.readScalar(n, reflect.ValueOf(&into.Text).Elem(), k)
	into.Value = strings.TrimRight(into.Value, blanks) // so that an error at the end stays on the last line
	return err
}

// checkWhole refuses an expression or a field name that YAML has cut short inside a string or parentheses, or that has
// a no-break space in a string.
func (n *node) checkWhole() error {
	var quote byte
	depth, noBreaks := 0, n.noBreaks
	for i := 0; i < len(n.Value); i++ {
		for ; len(noBreaks) > 0 && noBreaks[0] <= i; noBreaks = noBreaks[1:] {
			if quote != 0 && quote != '`' && strings.IndexByte(n.Value[i:], quote) >= 0 {
				return n.noBreakError(noBreaks[0], `write \u00a0 or \u202f`)
			}
		}
		switch c := n.Value[i]; {
		case quote != 0 && c == '\\':
			i++
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '"' || c == '\'' || c == '`':
			quote = c
		case c == '(':
			depth++
		case c == ')':
			depth--
		}
	}
	if !n.quoted && (n.next == '#' && quote != 0 || n.next == ',' && (quote != 0 || depth > 0)) {
		return fmt.Errorf("%s: YAML ends the value at the %q that follows; %s", n.Locate(len(n.Value)), string(n.next), quoteHint)
	}
	return nil
}

func (r *reader) readSecret(n *node, into *spec.Secret) error {
	var text spec.Text
	var err error
	switch {
	case n.isReference("file"):
		text, err = r.readReference(n, "file")
		text.Value = strings.TrimRight(text.Value, "\n")
	case n.shape == scalar && withoutVariables(n.Text) == "":
		text, err = expand(n.Text, os.LookupEnv)
	default:
		return n.Errorf("a password may not be typed into the rules file; %s", passwordHint)
	}
	*into = spec.NewSecret(text.Value)
	return err
}
