package rulesfile

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"pacstream/schemas"
	"pacstream/stream/sharedtest"
)

// validator checks YAML with an independent implementation of JSON Schema, which also checks the schema itself.
func validator(t *testing.T, schema *Schema) func(file string) error {
	parse := func(json []byte) any {
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(json))
		if err != nil {
			t.Fatal(err)
		}
		return document
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", parse(schemas.Marshal(schema))); err != nil {
		t.Fatal(err)
	}
	compiled := compiler.MustCompile("schema.json")
	return func(file string) error {
		root, err := parseTree("r.yaml", []byte(file))
		if err != nil {
			t.Fatal(err)
		}
		return compiled.Validate(parse([]byte(root.json())))
	}
}

func TestTheSchemaAcceptsTheReferenceCases(t *testing.T) {
	validate := validator(t, RulesSchema())
	for _, path := range sharedtest.Glob(t, "cases/*.yaml") {
		if err := validate(sharedtest.Read(t, "cases/"+filepath.Base(path))); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestTheSchemaAcceptsEveryExample(t *testing.T) {
	for _, name := range []string{"ALERTMANAGER_TOKEN", "PAGER_URL", "PAGER_KEY"} {
		t.Setenv(name, "https://example.com")
	}
	files := []string{everyKey}
	for _, pattern := range []string{"cmd/pacstream/demo/*.yaml", "bench/*.yaml", "docs/examples/*.yaml", "docs/*.md"} {
		paths, _ := filepath.Glob("../../" + pattern)
		for _, path := range paths {
			if strings.HasSuffix(path, ".yaml") {
				text, err := os.ReadFile(path)
				if err != nil {
					t.Fatal(err)
				}
				files = append(files, string(text))
				continue
			}
			for _, block := range examples(t, path) {
				// Pages also show other programs' files.
				if _, err := Parse(path, []byte(block)); err == nil {
					files = append(files, block)
				} else if filepath.Base(path) == "alerts.md" {
					t.Error(err)
				}
			}
		}
	}
	validate := validator(t, RulesSchema())
	for _, file := range files {
		if err := validate(file); err != nil {
			t.Errorf("%v\nin:\n%s", err, file)
		}
	}
	if len(files) < 6 {
		t.Errorf("only %d examples were found", len(files))
	}
	if err := validator(t, TestsSchema())(examples(t, "../../docs/testing-rules.md")[1]); err != nil {
		t.Error(err)
	}
}

func TestTheSchemaAndTheReaderRefuseTheSameMistakes(t *testing.T) {
	validate := validator(t, RulesSchema())
	for _, file := range []string{
		"rule: []", "rules: [{name: a}]", "tick: 5", "input: {format: xml}", "fields: {a: {type: float}}", "fields: [a]",
		withRule + "validity: 99", withRule + "alert_on: [holds]", withRule + "max_groups: 0", withRule + "hold: soon",
		withRule + "refuted: a b", "kafka: {sasl: {mechanism: plain, user: u, password: typed}}", "alerts: {webhooks: [{name: w, url: nowhere}]}",
	} {
		if _, err := Parse("r.yaml", []byte(file)); err == nil || validate(file) == nil {
			t.Errorf("%q: the reader says %v, and the schema %v", file, err, validate(file))
		}
	}
}
