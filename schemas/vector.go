package schemas

import _ "embed" // for the schema

// MaskedExample is the Avro schema of a masked vector.
//
//go:embed MaskedExample.avsc
var MaskedExample string
