// Package schemas holds the published contracts: the rules file, and the records that a monitor writes.
package schemas

import (
	"strings"
	"time"
)

// Rules is a rules file with its variables expanded, its referenced files read and its defaults filled in.
// The tags here are explained in stream/rulesfile.
type Rules struct {
	Name      string        `yaml:"name"`
	Kafka     Kafka         `yaml:"kafka"`
	Input     Input         `yaml:"input"`
	Output    Output        `yaml:"output"`
	Alerts    Alerts        `yaml:"alerts"`
	Tick      time.Duration `yaml:"tick" default:"1s" min:"1ms"`
	Fields    []Field       `yaml:"fields"` // a mapping in the file, kept in its order
	Domains   []Domain      `yaml:"domains"`
	Relations []Relation    `yaml:"relations"`
	Knowledge []Formula     `yaml:"knowledge"`
	Rules     []Rule        `yaml:"rules" most:"50000"`
	Loss      []Loss        `yaml:"loss" most:"100"`
	Mine      *Mine         `yaml:"mine"`
	Density   []Density     `yaml:"density" most:"100"`
	Learn     []Learn       `yaml:"learn" most:"100"`
	Masking   Masking       `yaml:"masking" choices:"any independent"`

	Places map[string]Text `yaml:"-"` // of the keys of the first two levels, and of the file under ""
}

// Place returns where a key such as "input.topics" stands, or else the nearest block around it.
func (r *Rules) Place(key string) Text {
	block, _, _ := strings.Cut(key, ".")
	for _, name := range []string{key, block} {
		if place, ok := r.Places[name]; ok {
			return place
		}
	}
	return r.Places[""]
}

// Kafka says how to reach the cluster.
type Kafka struct {
	Brokers        []string      `yaml:"brokers" as:"broker" required:"true" default:"127.0.0.1:9092"`
	TLS            *TLS          `yaml:"tls"`
	SASL           *SASL         `yaml:"sasl"`
	SessionTimeout time.Duration `yaml:"session_timeout" default:"30s" min:"100ms" max:"1h"`
}

// TLS holds paths of PEM files. With no CA the system's roots are trusted; Cert and Key make it mutual.
type TLS struct {
	CA         string `yaml:"ca" as:"path"`
	Cert       string `yaml:"cert" as:"path"`
	Key        string `yaml:"key" as:"path"`
	ServerName string `yaml:"server_name"`
}

// SASL is a login. Mechanism is plain, scram-sha-256 or scram-sha-512.
type SASL struct {
	Mechanism string `yaml:"mechanism" required:"true" choices:"plain scram-sha-256 scram-sha-512"`
	User      string `yaml:"user" required:"true"`
	Password  Secret `yaml:"password" required:"true"`
}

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

// Output names the topics that a monitor publishes.
type Output struct {
	Format   Format        `yaml:"format" default:"json" choices:"json avro"`
	Registry *Registry     `yaml:"registry"`
	Verdicts string        `yaml:"verdicts" as:"topic"`
	Stats    string        `yaml:"stats" as:"topic"`
	Events   string        `yaml:"events" as:"topic"`
	Rejected string        `yaml:"rejected" as:"topic"`
	Every    time.Duration `yaml:"every" default:"10s" min:"1ms"`
}

// Field declares what is known of one field. Type is empty, boolean, number, integer, string, timestamp or duration.
type Field struct {
	Name     Text          `yaml:"-" key:"true"`
	Type     string        `yaml:"type" short:"true" choices:"boolean number integer string timestamp duration"`
	Values   []Literal     `yaml:"values"`
	Min      *Literal      `yaml:"min"`
	Max      *Literal      `yaml:"max"`
	Redacted []string      `yaml:"redacted" as:"spelling"`
	Unit     time.Duration `yaml:"unit" as:"unit"`
	Layout   string        `yaml:"layout"`
}

// Literal is a constant exactly as it was typed.
type Literal struct {
	Text
	Quoted bool // so it is a string, even if it looks like a number or a Boolean
}

// Formula is a condition in the rule language, or the contents of a DIMACS or OPB file.
type Formula struct {
	Text
	DIMACS, OPB bool
	Negated     bool
	Scope       *Scope // nil in a file with no domains or relations
}

// Rule is a claim about a share of the records.
type Rule struct {
	Name        Text              `yaml:"name" required:"true" unique:"true"`
	For         []Binding         `yaml:"for"` // already applied: each copy is a rule of its own
	When        *Formula          `yaml:"when"`
	Expect      Formula           `yaml:"expect" required:"true"`
	Validity    float64           `yaml:"validity" as:"share" default:"99%" above:"0%" max:"100%"`
	Confidence  float64           `yaml:"confidence" as:"share" default:"99.9%" min:"50%" below:"100%"`
	Proof       *Proof            `yaml:"proof"`
	By          []Text            `yaml:"by" unique:"true"`
	MaxGroups   int               `yaml:"max_groups" default:"1000" min:"1" max:"10000000"`
	Tick        time.Duration     `yaml:"tick" min:"1ms"` // zero when unset
	Hold        time.Duration     `yaml:"hold" default:"5m"`
	NoDataAfter time.Duration     `yaml:"no_data_after" as:"optional" default:"10m" min:"1ms"` // zero is off
	AlertOn     []State           `yaml:"alert_on" default:"violated" choices:"violated cannot_tell no_data"`
	Show        []Text            `yaml:"show"`
	Labels      map[string]string `yaml:"labels" as:"spelling"`
	Refuted     string            `yaml:"refuted" as:"topic"` // a topic for each refuted record; empty is off

	// GroupsMayRest says that NoDataAfter is the default, which is for the rule as a whole and not for each group.
	GroupsMayRest bool
}
