package schemas

import "time"

// Registry is a Confluent Schema Registry.
type Registry struct {
	URL      string `yaml:"url" required:"true" short:"true"`
	User     string `yaml:"user"`
	Password Secret `yaml:"password"`
	TLS      *TLS   `yaml:"tls"`
}

// Format is the encoding of a topic's values.
type Format string

// The formats. Output is JSON or Avro.
const (
	JSON   Format = "json"
	Avro   Format = "avro"
	Vector Format = "vector"
)

// Envelope is what wraps each input record.
type Envelope string

// The envelopes.
const (
	NoEnvelope Envelope = "none"
	Connect    Envelope = "connect"
	Debezium   Envelope = "debezium"
)

// Start is where a monitor's first run begins to read.
type Start string

// The starting points.
const (
	Earliest Start = "earliest"
	Latest   Start = "latest"
)

// Input describes the records to watch.
type Input struct {
	Topics   []string   `yaml:"topics" as:"topic" unique:"true"`
	Format   Format     `yaml:"format" default:"json" choices:"json avro vector"`
	Schema   string     `yaml:"schema" as:"contents"` // a path in the file; here, the Avro schema that it holds
	Registry *Registry  `yaml:"registry"`
	Envelope Envelope   `yaml:"envelope" default:"none" choices:"none connect debezium"`
	Start    Start      `yaml:"start" default:"earliest" choices:"earliest latest"`
	Time     *EventTime `yaml:"time"`
	Missing  []string   `yaml:"missing" as:"spelling"` // nil when unset, which differs from an empty list
	Columns  []string   `yaml:"columns" unique:"true"` // the names for a table that has no header
	Decimal  string     `yaml:"decimal" choices:". ,"` // "." or ","; empty when unset
}

// EventTime names the one field that holds a record's time, or its year, month, day, hour, minute and second.
type EventTime struct {
	Fields []Text        `yaml:"fields" required:"true" short:"true" most:"6"`
	Unit   time.Duration `yaml:"unit" as:"unit"`
	Layout string        `yaml:"layout"`
}
