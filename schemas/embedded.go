package schemas

import (
	"embed"
	"io/fs"
	"reflect"
)

//go:embed released/*.avsc
var released embed.FS

// EarlierAvroSchemas returns the schemas with which earlier releases wrote such a record. Topics may still hold those.
func EarlierAvroSchemas(record Published) (schemas []string) {
	names, _ := fs.Glob(released, "released/"+reflect.TypeOf(record).Name()+".*.avsc") // the pattern is sound
	for _, name := range names {
		text, _ := released.ReadFile(name) // it is embedded
		schemas = append(schemas, string(text))
	}
	return schemas
}

// StoredSchema is the Avro envelope around every stored record. Its first field is the format's version.
//
//go:embed Stored.avsc
var StoredSchema string

// ValuesSchema holds the JSON Schema of each form of value in a rules file. The schema of its keys is made from the
// tags of Rules whenever it is asked for, so no copy of it can fall behind.
//
//go:embed values.schema.json
var ValuesSchema string

// MaskedExample is the Avro schema of a masked vector.
//
//go:embed MaskedExample.avsc
var MaskedExample string
