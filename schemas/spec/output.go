package spec

import "time"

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

// Off is the Output.Rejected that keeps no dead letters.
const Off = "off"
