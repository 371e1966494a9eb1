package decode

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"pacstream/engine/must"
	"pacstream/schemas/spec"
)

func startRegistry(t *testing.T, options ...srfake.Option) (*srfake.Registry, spec.Input) {
	server := srfake.New(options...)
	t.Cleanup(server.Close)
	return server, spec.Input{Format: spec.Avro, Registry: &spec.Registry{URL: server.URL()}, Topics: []string{"orders"}}
}

func frame(id uint32) string { return string(binary.BigEndian.AppendUint32([]byte{0}, id)) }

func TestSchemaVersionsInterleave(t *testing.T) {
	server, input := startRegistry(t)
	first, second := nullable("a:int b:string"), `{"type":"record","name":"Row","fields":[{"name":"c","type":"int"},{"name":"z","aliases":["a"],"type":"double"}]}`
	server.SeedSchema("orders-value", 1, 1, sr.Schema{Schema: first})
	server.SeedSchema("orders-value", 2, 2, sr.Schema{Schema: second})
	var requests atomic.Int32
	server.Intercept(func(http.ResponseWriter, *http.Request) bool { requests.Add(1); return false })
	m := newMessages(t, input, fields("a:number b:string"))
	older, newer := encode(t, first, `{"a":{"int":1},"b":{"string":"x"}}`), encode(t, second, `{"c":0,"z":2.5}`)
	for range 3 {
		m.expect(frame(1)+older, "1|x", frame(2)+newer, "2.5|-", frame(9)+newer, "!unknown schema: schema 9: the registry does not have it",
			older, "!malformed Avro: the record has no schema id", frame(1)+older[:3], "!malformed Avro: the record is cut short")
	}
	if requests.Load() != 3 {
		t.Errorf("%d requests for three ids", requests.Load())
	}

	guid := must.Get(must.Get(sr.NewClient(sr.URLs(server.URL()))).SchemaByVersion(t.Context(), "orders-value", 2)).GUID
	for id, want := range map[string]string{
		"\x01" + string(must.Get(hex.DecodeString(strings.ReplaceAll(guid, "-", "")))): "2.5|-",
		frame(2): "2.5|-", "\x010123456789abcdef": "!unknown schema", "?": "!unknown schema",
	} {
		expectRows(t, []string{m.message(Message{Value: []byte(newer), Headers: []Header{{[]byte(valueSchemaHeader), []byte(id)}}})}, want)
	}
}

func TestSchemaReferences(t *testing.T) {
	server, input := startRegistry(t)
	server.SeedSchema("unit", 1, 1, sr.Schema{Schema: `{"type":"enum","name":"shop.Unit","symbols":["kg","lb"]}`})
	server.SeedSchema("weight", 1, 2, sr.Schema{
		Schema:     `{"type":"record","name":"Weight","namespace":"shop","fields":[{"name":"unit","type":"Unit"}]}`,
		References: []sr.SchemaReference{{Name: "shop.Unit", Subject: "unit", Version: 1}},
	})
	server.SeedSchema("orders-value", 1, 3, sr.Schema{Schema: record(`"shop.Weight"`), References: []sr.SchemaReference{{Name: "shop.Weight", Subject: "weight", Version: 1}}})
	server.SeedSchema("other", 1, 4, sr.Schema{Schema: `{}`, Type: sr.TypeJSON})
	newMessages(t, input, fields("v.unit:string")).expect(frame(3)+"\x02", "lb", frame(4)+"{}", "!wrong format: schema 4 is JSON, but input.format is avro",
		frame(1)+"\x02", "!not an object")
}

func TestRegistryTroubleIsNeverARejection(t *testing.T) {
	server, input := startRegistry(t, srfake.WithAuth("Basic bWU6cmlnaHQ="))
	server.SeedSchema("orders-value", 1, 1, sr.Schema{Schema: record(`"int"`)})
	value, failure := frame(1)+"\x02", "!error: schema registry "+server.URL()

	wrong := input
	wrong.Registry = &spec.Registry{URL: strings.Replace(server.URL(), "//", "//me:wrong@", 1)}
	newMessages(t, wrong, fields("v:number")).expect(value, failure+" refused the login")

	input.Registry.User, input.Registry.Password = "me", spec.NewSecret("right")
	m, later := newMessages(t, input, fields("v:number")), newMessages(t, input, fields("v:number"))
	for _, status := range []int{http.StatusServiceUnavailable, http.StatusNotFound} {
		server.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			http.Error(w, fmt.Sprintf(`{"error_code":%d,"message":"no such page"}`, status), status)
			return true
		})
		m.expect(value, failure+" answered HTTP")
		server.ClearInterceptors()
	}
	m.expect(value, "1")
	server.Close()
	m.expect(value, "1")
	later.expect(value, failure)
}

func TestRegistryAndSchemaTogether(t *testing.T) {
	_, input := startRegistry(t)
	input.Schema = nullable("a:int b:int s:string")
	value := must.Get(must.Get(must.Get(NewFormat(input)).NewEncoder()).Encode(nil, []byte(`{"s":"hello"}`), nil))
	prefix := must.Get(Register(t.Context(), input.Registry, "orders", input.Schema))
	bare, isFramed := strings.CutPrefix(string(value), string(prefix))
	if !isFramed || bare[0] != 0 {
		t.Fatalf("the value is %q, and the prefix %q", value, prefix)
	}
	newMessages(t, input, fields("s:string")).expect(string(value), "hello", bare, "hello")
}
