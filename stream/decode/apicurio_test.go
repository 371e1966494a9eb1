package decode

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"pacstream/engine/must"
	"pacstream/schemas/spec"
)

func TestConfluentsSerializersThroughARealRegistry(t *testing.T) {
	url := os.Getenv("PACSTREAM_TEST_REGISTRY")
	if url == "" {
		t.Skip("needs PACSTREAM_TEST_REGISTRY; see .ci/registry")
	}
	python := exec.Command(cmp.Or(os.Getenv("PACSTREAM_TEST_PYTHON"), "python3"), "testdata/serialize.py", url, rand.Text()+"-")
	python.Stderr = os.Stderr
	var written map[string]Message
	if err := json.Unmarshal(must.Get(python.Output()), &written); err != nil {
		t.Fatal(err)
	}
	written["unknown id"] = Message{Topic: "t", Value: []byte(frame(1<<23) + "\x02")}
	written["GUID"] = Message{Topic: "t", Value: []byte{2}, Headers: []Header{{[]byte(valueSchemaHeader), []byte("\x010123456789abcdef")}}}

	const words, order = "total:number placed:timestamp note:any address.city:string ", "-12.34|2024-05-13T14:30:00Z|null|Zürich|"
	for _, c := range []struct {
		name      string
		format    spec.Format
		key, want string
	}{
		{"avro", spec.Avro, "$key.id:number", order + "7"},
		{"avro-reference", spec.Avro, "$key.id:number", order + "7"},
		{"avro-by-record", spec.Avro, "$key:string", order + "k7"},
		{"json", spec.JSON, "$key.id:number", order + "7"},
		{"json-avro-key", spec.JSON, "$key.id:number", order + "7"},
		{"protobuf", spec.Protobuf, "$key.id:number sizes[1]:number labels.a:number", order + "7|-2|3"},
		{"protobuf-nested", spec.Protobuf, "$key.id:number sizes[1]:number labels.a:number", order + "7|-2|3"},
		{"protobuf", spec.Avro, "", "!wrong format"},
		{"protobuf", spec.JSON, "", "!wrong format"},
		{"avro", spec.Protobuf, "", "!wrong format"},
		{"unknown id", spec.Avro, "", "!unknown schema: schema 8388608: the registry does not have it"},
		{"GUID", spec.Avro, "", "!unknown schema: schema 30313233-3435-3637-3839-616263646566: the registry cannot look up a GUID"},
	} {
		t.Run(c.name, func(t *testing.T) {
			input := spec.Input{Format: c.format, Registry: &spec.Registry{URL: url}}
			expectRows(t, []string{newMessages(t, input, fields(words+c.key)).message(written[c.name])}, c.want)
		})
	}
	expectRows(t, []string{
		newMessages(t, spec.Input{}, fields(words+"$key.id:number")).message(written["json"]),
		newMessages(t, spec.Input{}, fields(words)).message(written["protobuf"]),
	}, order+"7", "!wrong format")

	// What `produce` registers, with its imports, is read back by its id alone.
	folder, registry := t.TempDir(), &spec.Registry{URL: url}
	imported := rand.Text() + ".proto"
	text := proto3 + `import "` + imported + `"; message Other {} message Order { map<string, Address> addresses = 1; }`
	must.Pass(t, os.WriteFile(filepath.Join(folder, imported), []byte(proto3+`message Address { string city = 1; }`), 0o600))
	must.Pass(t, os.WriteFile(filepath.Join(folder, "order.proto"), []byte(text), 0o600))
	input := spec.Input{
		Format: spec.Protobuf, Registry: registry, Topics: []string{rand.Text()}, Schema: text, SchemaFile: filepath.Join(folder, "order.proto"), Message: "Order",
	}
	value := must.Get(must.Get(must.Get(NewFormat(input)).NewEncoder()).Encode(nil, []byte(`{"addresses":{"home":{"city":"Zürich"}}}`), nil))
	newMessages(t, spec.Input{Format: spec.Protobuf, Registry: registry}, fields("addresses.home.city:string")).expect(string(value), "Zürich")
}
