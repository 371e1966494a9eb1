package decode

import (
	"context"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"
)

var errReferences = fmt.Errorf("it has more than %d references", maxReferences)

// references gathers the schemas that one refers to.
type references struct {
	*registry
	texts  []string // each after those that it refers to in turn
	byName map[string]string
	seen   map[sr.SchemaReference]bool
}

func (r *references) named(name string) (text string, found bool) {
	text, found = r.byName[name]
	return text, found
}

// addAll looks in the context of the schema itself, for which a reference need not name it.
func (r *references) addAll(ctx context.Context, request schemaRequest, schema sr.SubjectSchema) error {
	subject := schema.Subject
	if len(schema.References) > 0 && subject == "" && request.id[0] == 0 && request.topic != "" {
		uses, err := r.client.SchemaVersionsByID(sr.WithParams(ctx, sr.Subject(request.subject()), sr.ShowDeleted), schema.ID)
		if err != nil && !noSuchPage(err) {
			return err
		}
		if len(uses) > 0 {
			subject = uses[0].Subject
		}
	}
	return r.add(ctx, contextOf(subject), schema.Schema)
}

// contextOf returns the prefix of a subject such as :.staging:orders-value, or nothing in the default context.
func contextOf(subject string) string {
	if !strings.HasPrefix(subject, ":.") {
		return ""
	}
	return subject[:strings.IndexByte(subject[1:], ':')+2]
}

func (r *references) add(ctx context.Context, prefix string, schema sr.Schema) error {
	for _, reference := range schema.References {
		if contextOf(reference.Subject) == "" {
			reference.Subject = prefix + reference.Subject
		}
		if r.seen[reference] {
			continue
		}
		r.seen[reference] = true
		if len(r.seen) > maxReferences {
			return errReferences
		}
		// A subject that was deleted softly still serves the schemas that refer to it.
		found, err := r.client.SchemaByVersion(sr.WithParams(ctx, sr.ShowDeleted), reference.Subject, reference.Version)
		if err != nil {
			return fmt.Errorf("subject %s, version %d: %w", reference.Subject, reference.Version, err)
		}
		if err := r.add(ctx, contextOf(reference.Subject), found.Schema); err != nil {
			return err
		}
		r.texts, r.byName[reference.Name] = append(r.texts, found.Schema.Schema), found.Schema.Schema
	}
	return nil
}
