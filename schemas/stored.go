package schemas

import _ "embed"

// StoredFormat is the version of the tallies and state that a monitor keeps in Kafka.
const StoredFormat = 1

// StoredSchema is the Avro envelope around every stored record. Its first field is the format's version.
//
//go:embed Stored.avsc
var StoredSchema string
