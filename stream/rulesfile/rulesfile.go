// Package rulesfile reads a rules file into spec.Rules. Every error starts with a file, line and column.
//
// A block of the file is a struct in schemas/spec, and its tags are all that this package needs:
//
//	yaml:"key"         the key; "-" for a field that has none
//	default:"1s"       read as if typed, when the key is not set
//	required:"true"    the key needs a value, typed or by default, and not an empty list
//	choices:"a b"      the words allowed, in any case
//	min, max           inclusive bounds, written as a user would write the value
//	above, below       exclusive bounds
//	as:"share"         a form other than the type's own: share, unit, optional (a duration or off), topic,
//	                   broker, url (of a Secret), path, contents (of the file at a path), spelling (may be empty or null),
//	                   location (a path that is not read yet), window (a duration or all), bytes
//	most:"6"           the longest list
//	unique:"true"      no item twice; on a Text in a list of blocks, no two blocks with the same one
//	short:"true"       a value or list in place of the block sets this key alone
//	for:"a b"          in an entry of learn, the learners that the key applies to
//	key:"true"         a list of these blocks is a mapping in the file, and this Text takes each key
//
// On a list, as, choices and the bounds apply to each item. A pointer to a block is nil unless its key is there, and
// also reads true and false. What involves several keys goes in settle.
package rulesfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"pacstream/schemas/spec"
)

const (
	maxFileBytes       = 8 << 20
	maxReferencedBytes = 64 << 20
)

// Load reads the rules file at path.
func Load(path string) (*spec.Rules, error) {
	data, err := readFile(path, maxFileBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot read the rules file %s: %w", path, err)
	}
	return Parse(path, data)
}

// Parse reads a rules file from data. The path gives the default name, the places in errors and the folder of
// referenced files.
func Parse(path string, data []byte) (*spec.Rules, error) {
	root, err := parseTree(path, data)
	if err != nil {
		return nil, err
	}
	rules := &spec.Rules{Places: map[string]spec.Text{"": root.Text}, Spellings: spec.Spellings{}}
	r := reader{folder: filepath.Dir(path), files: map[string]string{}, spellings: rules.Spellings}
	if err := r.read(root, reflect.ValueOf(rules).Elem(), key{name: "a rules file"}); err != nil {
		return nil, err
	}
	if err := r.applyScope(rules); err != nil {
		return nil, err
	}
	for _, block := range root.entries {
		rules.Places[block.key.Value] = block.key.Text
		for _, e := range block.value.entries {
			rules.Places[block.key.Value+"."+e.key.Value] = e.key.Text
		}
	}
	rules.Input.SchemaFile = r.schemaFile
	nameTopics(rules, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	return rules, nil
}

// readFile leaves the path out of its errors.
func readFile(path string, limit int) (data []byte, err error) {
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		data, err = io.ReadAll(io.LimitReader(file, int64(limit)+1))
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathError.Err
	}
	if len(data) > limit {
		return nil, tooLarge(limit)
	}
	return data, err
}

func tooLarge(limit int) error {
	return fmt.Errorf("the file is larger than the limit of %d MiB", limit>>20)
}

// decodeText returns UTF-8 with Unix line ends. Bytes that are not text stay as they are.
func decodeText(data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	return strings.ReplaceAll(string(data), "\r", "\n"), err
}
