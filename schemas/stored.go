package schemas

import _ "embed"

// StoredSchema is the Avro envelope around every stored record. Its first field is the format's version.
//
//go:embed Stored.avsc
var StoredSchema string
