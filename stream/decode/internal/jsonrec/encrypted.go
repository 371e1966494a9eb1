package jsonrec

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// maxSchemaSteps bounds the walk through a JSON Schema, whose references can lead to one part in exponentially many ways.
const maxSchemaSteps = 100_000

// FindEncrypted returns the typing that redacts the encrypted properties of a JSON Schema. References holds the schemas
// that it refers to, by name. Encrypts is given a property's path, such as $.card.number, and its tags.
func FindEncrypted(schema string, references map[string]string, encrypts func(path string, tags []string) bool) (*Typing, error) {
	w := schemaWalk{documents: map[string]json.RawMessage{"": []byte(schema)}, encrypts: encrypts, open: map[string]*Typing{}}
	for name, text := range references {
		w.documents[name] = []byte(text)
	}
	root := newTyping()
	return root, w.walk([]byte(schema), "", root, "$", nil)
}

type schemaWalk struct {
	documents map[string]json.RawMessage
	encrypts  func(path string, tags []string) bool
	open      map[string]*Typing // by the references that are being followed
	steps     int
}

func newTyping() *Typing { return &Typing{members: map[string]*Typing{}} }

// keyword returns the zero value for one that is absent or of another shape.
func keyword[T any](schema map[string]json.RawMessage, name string) (value T) {
	_ = json.Unmarshal(schema[name], &value)
	return value
}

func (w *schemaWalk) walk(text json.RawMessage, document string, into *Typing, path string, tags []string) error {
	w.steps++
	if w.steps > maxSchemaSteps {
		return errors.New("it is too large to find its encrypted fields")
	}
	var schema map[string]json.RawMessage
	_ = json.Unmarshal(text, &schema) // true and false are schemas too, with no keywords
	tags = slices.Concat(tags, keyword[[]string](schema, "confluent:tags"))
	if w.encrypts(path, tags) {
		into.logical.Meaning = route.Encrypted
	}
	var problems []error
	for name, property := range keyword[map[string]json.RawMessage](schema, "properties") {
		if into.members[name] == nil {
			into.members[name] = newTyping()
			into.members[string(column.Folded([]byte(name)))] = into.members[name] // as rules spell it
		}
		problems = append(problems, w.walk(property, document, into.members[name], path+"."+name, nil))
	}
	if items := schema["items"]; items != nil {
		if into.each == nil {
			into.each = newTyping()
		}
		problems = append(problems, w.walk(items, document, into.each, path, tags))
	}
	for _, combinator := range []string{"allOf", "anyOf", "oneOf"} {
		for _, part := range keyword[[]json.RawMessage](schema, combinator) {
			problems = append(problems, w.walk(part, document, into, path, tags))
		}
	}
	if reference := keyword[string](schema, "$ref"); reference != "" {
		problems = append(problems, w.follow(reference, document, into, path, tags))
	}
	return cmp.Or(problems...)
}

func (w *schemaWalk) follow(reference, document string, into *Typing, path string, tags []string) error {
	name, pointer, _ := strings.Cut(reference, "#")
	document = cmp.Or(name, document)
	if outer := w.open[document+"#"+pointer]; outer != nil {
		if outer != into {
			into.recurs = outer
		}
		return nil
	}
	target := w.documents[document]
	for _, step := range strings.Split(pointer, "/")[1:] {
		step, _ = url.PathUnescape(step)
		target = child(target, strings.NewReplacer("~1", "/", "~0", "~").Replace(step))
	}
	if target == nil || pointer != "" && pointer[0] != '/' {
		return fmt.Errorf("its encrypted fields cannot be found, as the reference %q cannot be followed", reference)
	}
	w.open[document+"#"+pointer] = into
	defer delete(w.open, document+"#"+pointer)
	return w.walk(target, document, into, path, tags)
}

func child(parent json.RawMessage, step string) json.RawMessage {
	var elements []json.RawMessage
	if i, err := strconv.Atoi(step); err == nil && json.Unmarshal(parent, &elements) == nil && uint(i) < uint(len(elements)) {
		return elements[i]
	}
	var members map[string]json.RawMessage
	_ = json.Unmarshal(parent, &members) // what is no object has no members
	return members[step]
}
