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

	"pacstream/schemas/spec"
	"pacstream/stream/decode/internal/avro"
	"pacstream/stream/decode/internal/jsonrec"
	"pacstream/stream/decode/internal/protobuf"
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
	answers *lru.Cache[schemaRequest, answer]
}

// schemaRequest names a schema. An id alone does not: each of a registry's contexts counts its own.
type schemaRequest struct {
	topic string
	key   bool // and not the value
	id    schemaID
}

func (r schemaRequest) subject() string {
	if r.key {
		return r.topic + "-key"
	}
	return r.topic + "-value"
}

// registered is a schema of the registry, of any kind.
type registered struct {
	name      string // its id or GUID
	kind      sr.SchemaType
	avro      *avro.Schema
	protobuf  *protobuf.Schema
	encrypted *jsonrec.Typing // nil unless it is a JSON Schema with a rule that encrypts
}

// rejectAs refuses a record that the schema describes, on a topic of another format.
func (s *registered) rejectAs(format spec.Format) *route.Rejection {
	kind := map[sr.SchemaType]string{sr.TypeAvro: "Avro", sr.TypeProtobuf: "Protobuf", sr.TypeJSON: "JSON"}[s.kind]
	return route.Reject(route.WrongFormat, "schema %s is %s, but input.format is %s", s.name, kind, format)
}

type answer struct {
	schema   *registered
	rejected *route.Rejection
	at       time.Time
}

func newRegistry(config *spec.Registry) (*registry, error) {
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
	r.client, err = sr.NewClient(options...)
	if err != nil {
		return nil, err
	}
	r.answers, err = lru.New[schemaRequest, answer](cachedSchemas)
	return r, err
}

// schema returns the schema, or why records with its id are rejected, or an error that is worth retrying.
func (r *registry) schema(ctx context.Context, request schemaRequest) (_ *registered, _ *route.Rejection, err error) {
	a, ok := r.answers.Get(request)
	if !ok || a.rejected != nil && time.Since(a.at) > refusalLife {
		a, err = r.ask(ctx, request)
		if err != nil {
			return nil, nil, r.explain(err)
		}
		a.at = time.Now()
		r.answers.Add(request, a)
	}
	return a.schema, a.rejected, nil
}

func (r *registry) ask(ctx context.Context, request schemaRequest) (answer, error) {
	name, found, err := r.find(ctx, request)
	schema := &registered{name: name, kind: found.Type}
	refuse := func(format string, args ...any) (answer, error) {
		return answer{rejected: route.Reject(route.UnknownSchema, "schema %s: %s", name, fmt.Sprintf(format, args...))}, nil
	}
	encrypts := encryption(found.Schema)
	switch {
	case notFound(err):
		return refuse("the registry does not have it")
	case request.id[0] != 0 && noSuchPage(err) && r.isUp(ctx):
		return refuse("the registry cannot look up a GUID; have the producer send the schema's id")
	case err != nil:
		return answer{}, err
	case found.Schema.Schema == "":
		return answer{}, errors.New("its answer holds no schema")
	case found.Type == sr.TypeJSON && encrypts == nil:
		return answer{schema: schema}, nil
	}
	references := references{registry: r, byName: map[string]string{}, seen: map[sr.SchemaReference]bool{}}
	err = references.addAll(ctx, request, found)
	if notFound(err) || errors.Is(err, errReferences) {
		return refuse("%v", err)
	} else if err != nil {
		return answer{}, err
	}
	switch found.Type {
	case sr.TypeProtobuf:
		const root = "its text"
		references.byName[root] = found.Schema.Schema
		schema.protobuf, err = protobuf.Parse(protobuf.Sources{Roots: []string{root}, Find: references.named, Encrypts: encrypts})
	case sr.TypeJSON:
		schema.encrypted, err = jsonrec.FindEncrypted(found.Schema.Schema, references.byName, encrypts)
	default:
		schema.avro, err = avro.Parse(found.Schema.Schema, references.texts...)
	}
	if err != nil {
		return refuse("%v", err)
	}
	if schema.avro != nil && encrypts != nil {
		schema.avro.MarkEncrypted(encrypts)
	}
	return answer{schema: schema}, nil
}

// find sends the topic's subject with an id, so that the registry looks in the right context. A topic whose subjects are
// named after its records has no such subject, and then the id must do alone.
func (r *registry) find(ctx context.Context, request schemaRequest) (name string, found sr.SubjectSchema, err error) {
	if request.id[0] != 0 {
		name = string(avro.AppendUUID(nil, request.id[1:]))
		found, err = r.client.SchemaByGUID(ctx, name)
		return name, found, err
	}
	found.ID = int(int32(binary.BigEndian.Uint32(request.id[1:])))
	if request.topic != "" {
		found.Schema, err = r.client.SchemaByID(sr.WithParams(ctx, sr.Subject(request.subject())), found.ID)
	}
	if request.topic == "" || notFound(err) {
		found.Schema, err = r.client.SchemaByID(ctx, found.ID)
	}
	return fmt.Sprint(found.ID), found, err
}

// notFound goes by the registry's own codes: a plain 404 comes from a proxy or a wrong URL.
func notFound(err error) bool {
	var response *sr.ResponseError
	return errors.As(err, &response) && sr.IsNotFoundError(response.ErrorCode)
}

func noSuchPage(err error) bool {
	var response *sr.ResponseError
	return errors.As(err, &response) && response.StatusCode == http.StatusNotFound
}

// isUp tells a registry that lacks one page from a wrong URL, which lacks them all.
func (r *registry) isUp(ctx context.Context) bool {
	_, err := r.client.SupportedTypes(ctx)
	return err == nil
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
func Register(ctx context.Context, config *spec.Registry, topic, schema string) (prefix []byte, err error) {
	r, err := newRegistry(config)
	if err != nil {
		return nil, err
	}
	return r.register(ctx, topic, sr.Schema{Schema: schema, Type: sr.TypeAvro})
}

// registerVersion is for a schema that others refer to.
func (r *registry) registerVersion(ctx context.Context, subject string, schema sr.Schema) (version int, err error) {
	var found sr.SubjectSchema
	_, err = r.client.RegisterSchema(ctx, subject, schema, -1, -1)
	if err == nil {
		found, err = r.client.LookupSchema(ctx, subject, schema)
	}
	if err != nil {
		return 0, fmt.Errorf("registering %s: %w", subject, r.explain(err))
	}
	return found.Version, nil
}

func (r *registry) register(ctx context.Context, topic string, schema sr.Schema) (prefix []byte, err error) {
	id, err := r.client.RegisterSchema(ctx, topic+"-value", schema, -1, -1)
	if err != nil {
		return nil, fmt.Errorf("registering the schema of %s: %w", topic, r.explain(err))
	}
	return binary.BigEndian.AppendUint32([]byte{0}, uint32(id)), nil
}
