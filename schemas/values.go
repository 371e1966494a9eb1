package schemas

import _ "embed"

// ValuesSchema holds the JSON Schema of each form of value in a rules file. The schema of its keys is made from the
// tags of Rules whenever it is asked for, so no copy of it can fall behind.
//
//go:embed values.schema.json
var ValuesSchema string
