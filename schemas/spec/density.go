package spec

import "time"

// Density asks for a model of the joint distribution of some fields.
type Density struct {
	Name       Text          `yaml:"name" required:"true" unique:"true"`
	Fields     []Text        `yaml:"fields" required:"true" unique:"true" most:"1000"` // or conditions on them
	Constraint *Constraint   `yaml:"constraint"`
	Queries    []Text        `yaml:"queries" most:"1000"` // "A" or "A given B"
	Improbable float64       `yaml:"improbable" as:"share" default:"0.1%" min:"0%" max:"50%"`
	Fill       bool          `yaml:"fill"`
	Sample     int           `yaml:"sample" default:"10000" min:"100" max:"100000"`
	Window     int64         `yaml:"window" default:"1000000" min:"100"`
	Every      time.Duration `yaml:"every" default:"1m" min:"1ms"`
	Show       []Text        `yaml:"show"`
}
