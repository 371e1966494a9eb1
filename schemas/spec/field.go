package spec

import "time"

// Field declares what is known of one field. Type is empty, boolean, number, integer, string, timestamp, duration or array.
type Field struct {
	Name     Text          `yaml:"-" key:"true"`
	Type     string        `yaml:"type" short:"true" choices:"boolean number integer string timestamp duration array"`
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
