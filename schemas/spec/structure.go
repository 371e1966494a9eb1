package spec

// Structure is a Constraint that stands as a condition on Boolean fields. Exactly one of its first three keys is set.
type Structure struct {
	ExactlyOne int    `yaml:"exactly_one" min:"1"`
	Ranking    int    `yaml:"ranking" min:"1"`
	Path       *Path  `yaml:"path"`
	Fields     []Text `yaml:"fields" unique:"true"` // x1, x2, … if empty
}
