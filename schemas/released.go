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
