// Package schemas holds the published contracts: the rules file, and the records that a monitor writes.
package schemas

import "time"

// Rules is a rules file with its variables expanded, its referenced files read and its defaults filled in.
type Rules struct {
	Name      string        `yaml:"name"`
	Kafka     Kafka         `yaml:"kafka"`
	Input     Input         `yaml:"input"`
	Output    Output        `yaml:"output"`
	Tick      time.Duration `yaml:"tick"`
	Fields    []Field       `yaml:"fields"` // a mapping in the file, kept in its order
	Knowledge []Formula     `yaml:"knowledge"`
	Rules     []Rule        `yaml:"rules"`
}

// Kafka says how to reach the cluster.
type Kafka struct {
	Brokers        []string      `yaml:"brokers"`
	TLS            *TLS          `yaml:"tls"`
	SASL           *SASL         `yaml:"sasl"`
	SessionTimeout time.Duration `yaml:"session_timeout"`
}

// TLS holds paths of PEM files. With no CA the system's roots are trusted; Cert and Key make it mutual.
type TLS struct {
	CA         string `yaml:"ca"`
	Cert       string `yaml:"cert"`
	Key        string `yaml:"key"`
	ServerName string `yaml:"server_name"`
}

// SASL is a login. Mechanism is plain, scram-sha-256 or scram-sha-512.
type SASL struct {
	Mechanism string `yaml:"mechanism"`
	User      string `yaml:"user"`
	Password  Secret `yaml:"password"`
}

// Registry is a Confluent Schema Registry.
type Registry struct {
	URL      string `yaml:"url"`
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
	Topics   []string   `yaml:"topics"`
	Format   Format     `yaml:"format"`
	Schema   string     `yaml:"schema"` // a path in the file; here, the Avro schema that it holds
	Registry *Registry  `yaml:"registry"`
	Envelope Envelope   `yaml:"envelope"`
	Start    Start      `yaml:"start"`
	Time     *EventTime `yaml:"time"`
	Missing  []string   `yaml:"missing"` // nil when unset, which differs from an empty list
	Columns  []string   `yaml:"columns"` // the names for a table that has no header
	Decimal  string     `yaml:"decimal"` // "." or ","; empty when unset
}

// EventTime names the one field that holds a record's time, or its year, month, day, hour, minute and second.
type EventTime struct {
	Fields []Text        `yaml:"fields"`
	Unit   time.Duration `yaml:"unit"`
	Layout string        `yaml:"layout"`
}

// Output names the topics that a monitor publishes.
type Output struct {
	Format   Format        `yaml:"format"`
	Registry *Registry     `yaml:"registry"`
	Verdicts string        `yaml:"verdicts"`
	Stats    string        `yaml:"stats"`
	Events   string        `yaml:"events"`
	Rejected string        `yaml:"rejected"`
	Every    time.Duration `yaml:"every"`
}

// Field declares what is known of one field. Type is empty, boolean, number, integer, string, timestamp or duration.
type Field struct {
	Name     Text          `yaml:"-"`
	Type     string        `yaml:"type"`
	Values   []Literal     `yaml:"values"`
	Min      *Literal      `yaml:"min"`
	Max      *Literal      `yaml:"max"`
	Redacted []string      `yaml:"redacted"`
	Unit     time.Duration `yaml:"unit"`
	Layout   string        `yaml:"layout"`
}

// Literal is a constant exactly as it was typed.
type Literal struct {
	Text
	Quoted bool // so it is a string, even if it looks like a number or a Boolean
}

// Formula is a condition in the rule language, or the contents of a DIMACS file.
type Formula struct {
	Text
	DIMACS bool
}

// Rule is a claim about a share of the records.
type Rule struct {
	Name        Text              `yaml:"name"`
	When        *Formula          `yaml:"when"`
	Expect      Formula           `yaml:"expect"`
	Validity    float64           `yaml:"validity"`
	Confidence  float64           `yaml:"confidence"`
	By          []Text            `yaml:"by"`
	MaxGroups   int               `yaml:"max_groups"`
	Tick        time.Duration     `yaml:"tick"`
	Hold        time.Duration     `yaml:"hold"`
	NoDataAfter time.Duration     `yaml:"no_data_after"` // zero is off
	AlertOn     []State           `yaml:"alert_on"`
	Show        []Text            `yaml:"show"`
	Labels      map[string]string `yaml:"labels"`
	Refuted     string            `yaml:"refuted"` // a topic for each refuted record; empty is off
}
