package decode

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/twmb/franz-go/pkg/sr"

	"pacstream/schemas"
	"pacstream/stream/decode/internal/avro"
	"pacstream/stream/decode/internal/route"
	"pacstream/stream/tlsfiles"
)

const (
	cachedSchemas = 1024
	maxReferences = 1000
	// refusalLife is how long an id stays unknown: a replica of the registry may learn of it later.
	refusalLife = 5 * time.Second
)

// registry is a Confluent Schema Registry, with its answers cached.
type registry struct {
	client  *sr.Client
	name    string // its URL, with no password
	answers *lru.Cache[schemaID, answer]
}

type answer struct {
	schema   *avro.Schema
	rejected *route.Rejection
	at       time.Time
}

func newRegistry(config *schemas.Registry) (*registry, error) {
	address, err := url.Parse(config.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("the schema registry's url must start with http:// or https:// and name a host")
	}
	user, password := config.User, config.Password.Reveal()
	if address.User != nil && user == "" {
		user = address.User.Username()
		password, _ = address.User.Password()
	}
	address.User = nil
	r := &registry{name: address.String()}
	options := []sr.ClientOpt{sr.URLs(r.name), sr.UserAgent("pacstream")}
	if user != "" {
		options = append(options, sr.BasicAuth(user, password))
	}
	if config.TLS != nil {
		secure, err := tlsfiles.Load(config.TLS)
		if err != nil {
			return nil, err
		}
		options = append(options, sr.DialTLSConfig(secure))
	}
	if r.client, err = sr.NewClient(options...); err != nil {
		return nil, err
	}
	r.answers, err = lru.New[schemaID, answer](cachedSchemas)
	return r, err
}

// schema returns the schema, or why records with its id are rejected, or an error that is worth retrying.
func (r *registry) schema(ctx context.Context, id schemaID) (*avro.Schema, *route.Rejection, error) {
	a, ok := r.answers.Get(id)
	if !ok || a.rejected != nil && time.Since(a.at) > refusalLife {
		var err error
		if a, err = r.ask(ctx, id); err != nil {
			return nil, nil, r.explain(err)
		}
		a.at = time.Now()
		r.answers.Add(id, a)
	}
	return a.schema, a.rejected, nil
}

func (r *registry) ask(ctx context.Context, id schemaID) (answer, error) {
	var found sr.Schema
	var name string
	var err error
	if id[0] == 0 {
		number := int32(binary.BigEndian.Uint32(id[1:]))
		name = fmt.Sprint(number)
		found, err = r.client.SchemaByID(ctx, int(number))
	} else {
		var subject sr.SubjectSchema
		name = string(avro.AppendUUID(nil, id[1:]))
		subject, err = r.client.SchemaByGUID(ctx, name)
		found = subject.Schema
	}
	refuse := func(format string, args ...any) (answer, error) {
		return answer{rejected: route.Reject(route.UnknownSchema, "schema %s: %s", name, fmt.Sprintf(format, args...))}, nil
	}
	switch {
	case notFound(err):
		return refuse("the registry does not have it")
	case err != nil:
		return answer{}, err
	case found.Schema == "":
		return answer{}, errors.New("its answer holds no schema")
	case found.Type != sr.TypeAvro:
		return refuse("it is %v, not Avro", found.Type)
	}
	references, err := r.references(ctx, found, nil, map[sr.SchemaReference]bool{})
	if notFound(err) || errors.Is(err, errReferences) {
		return refuse("%v", err)
	} else if err != nil {
		return answer{}, err
	}
	schema, err := avro.Parse(found.Schema, references...)
	if err != nil {
		return refuse("%v", err)
	}
	return answer{schema: schema}, nil
}

// notFound goes by the registry's own codes: a plain 404 comes from a proxy or a wrong URL.
func notFound(err error) bool {
	var response *sr.ResponseError
	return errors.As(err, &response) && sr.IsNotFoundError(response.ErrorCode)
}

var errReferences = fmt.Errorf("it has more than %d references", maxReferences)

// references appends the schemas that one refers to, each after those that it refers to in turn.
func (r *registry) references(ctx context.Context, schema sr.Schema, texts []string, seen map[sr.SchemaReference]bool) ([]string, error) {
	for _, reference := range schema.References {
		if seen[reference] {
			continue
		}
		if seen[reference] = true; len(seen) > maxReferences {
			return nil, errReferences
		}
		// A subject that was deleted softly still serves the schemas that refer to it.
		found, err := r.client.SchemaByVersion(sr.WithParams(ctx, sr.ShowDeleted), reference.Subject, reference.Version)
		if err != nil {
			return nil, fmt.Errorf("subject %s, version %d: %w", reference.Subject, reference.Version, err)
		}
		if texts, err = r.references(ctx, found.Schema, texts, seen); err != nil {
			return nil, err
		}
		texts = append(texts, found.Schema.Schema)
	}
	return texts, nil
}

func (r *registry) explain(err error) error {
	var response *sr.ResponseError
	switch {
	case !errors.As(err, &response):
		return fmt.Errorf("schema registry %s: %w", r.name, err)
	case response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden:
		return fmt.Errorf("schema registry %s refused the login (HTTP %d): check its user and password", r.name, response.StatusCode)
	}
	return fmt.Errorf("schema registry %s answered HTTP %d: %.200q", r.name, response.StatusCode, err.Error())
}

// Register registers an Avro schema under TOPIC-value, and returns the Confluent prefix for each message.
func Register(ctx context.Context, config *schemas.Registry, topic, schema string) (prefix []byte, err error) {
	r, err := newRegistry(config)
	if err != nil {
		return nil, err
	}
	id, err := r.client.RegisterSchema(ctx, topic+"-value", sr.Schema{Schema: schema, Type: sr.TypeAvro}, -1, -1)
	if err != nil {
		return nil, fmt.Errorf("registering the schema of %s: %w", topic, r.explain(err))
	}
	return binary.BigEndian.AppendUint32([]byte{0}, uint32(id)), nil
}
