package spec

import (
	"cmp"
	"errors"
	"strings"
	"time"
	"unicode"
)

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
	JSON     Format = "json"
	Avro     Format = "avro"
	Protobuf Format = "protobuf"
	Vector   Format = "vector"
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

// NoBreakSpaces says whether a no-break space in a value is the same as a plain one.
type NoBreakSpaces string

// The readings.
const (
	PlainSpaces    NoBreakSpaces = "plain"
	DistinctSpaces NoBreakSpaces = "distinct"
)

// Input describes the records to watch.
type Input struct {
	Topics   []string       `yaml:"topics" as:"pattern" unique:"true"`
	Format   Format         `yaml:"format" default:"json" choices:"json avro protobuf vector"`
	Schema   string         `yaml:"schema" as:"schema"` // a path in the file; here, the text that it holds
	Message  string         `yaml:"message"`            // which of a Protobuf schema's
	Registry *Registry      `yaml:"registry"`
	Envelope Envelope       `yaml:"envelope" default:"none" choices:"none connect debezium"`
	Start    Start          `yaml:"start" default:"earliest" choices:"earliest latest"`
	Time     *EventTime     `yaml:"time"`
	Lateness *time.Duration `yaml:"lateness"`              // nil when unset
	Missing  []string       `yaml:"missing" as:"spelling"` // nil when unset, which differs from an empty list
	Columns  []string       `yaml:"columns" unique:"true"` // the names for a table that has no header
	Decimal  string         `yaml:"decimal" choices:". ,"` // "." or ","; empty when unset

	// For rules across records. Only a source has a name or a file.
	Name Text   `yaml:"-" key:"true"`
	File string `yaml:"file" as:"location"`
	Key  []Text `yaml:"key" unique:"true"` // which makes it a table

	// How a table is written. Each is empty, zero or nil when unset.
	Delimiter string `yaml:"delimiter" as:"spelling"`
	Quote     string `yaml:"quote"`
	Escape    string `yaml:"escape"`
	Header    int    `yaml:"header" min:"1"` // the line that names the columns
	Trim      *bool  `yaml:"trim"`

	NoBreakSpaces NoBreakSpaces `yaml:"no_break_spaces" choices:"plain distinct"` // empty when unset

	NumericStrings bool `yaml:"numeric_strings"` // Debezium's strings of digits are numbers, and not base64

	SchemaFile string `yaml:"-"` // the path of Schema, if it came from a file
}

// AllowedLateness is how long after its time a record is waited for.
func (i Input) AllowedLateness() time.Duration {
	if i.Lateness == nil {
		return time.Minute
	}
	return *i.Lateness
}

// NoQuote is the Quote of a table in which quotes are text like any other.
const NoQuote = "none"

// Separator returns the character that Delimiter holds or names.
func (i Input) Separator() string {
	switch strings.ToLower(i.Delimiter) {
	case "tab", `\t`:
		return "\t"
	case "space":
		return " "
	}
	return i.Delimiter
}

// CheckTable returns the key of a table's setting that cannot be used, and why.
func (i Input) CheckTable() (key string, err error) {
	usable := func(text string) bool {
		return text == "" || len(text) == 1 && text != "\r" && text != "\n" && !unicode.In(rune(text[0]), unicode.Letter, unicode.Digit)
	}
	switch separator := i.Separator(); {
	case !usable(separator):
		return "delimiter", errors.New(`delimiter is one ASCII character that is no letter or digit, such as ";", or else tab or space`)
	case i.Quote != NoQuote && !usable(i.Quote):
		return "quote", errors.New(`quote is one ASCII character that is no letter or digit, such as "'", or else none`)
	case !usable(i.Escape):
		return "escape", errors.New(`escape is one ASCII character that is no letter or digit, such as '\'`)
	case separator != "" && (separator == cmp.Or(i.Quote, `"`) || separator == i.Escape):
		return "delimiter", errors.New("delimiter must differ from quote and escape")
	}
	return "", nil
}

// EventTime names the one field that holds a record's time, or its year, month, day, hour, minute and second.
type EventTime struct {
	Fields []Text        `yaml:"fields" required:"true" short:"true" most:"6"`
	Unit   time.Duration `yaml:"unit" as:"unit"`
	Layout string        `yaml:"layout"`
}
