package spec

// Domain is a finite set of constants, for quantifiers to range over. A member such as 1..9 stands for those integers.
type Domain struct {
	Name    Text      `yaml:"-" key:"true"`
	Members []Literal `yaml:"members" required:"true" short:"true"`
}

// Relation is a finite set of rows of constants.
type Relation struct {
	Name Text        `yaml:"-" key:"true"`
	Rows [][]Literal `yaml:"rows" required:"true" short:"true"`
}

// Binding makes a copy of a rule for each member of a domain.
type Binding struct {
	Variable Text `yaml:"-" key:"true"`
	Domain   Text `yaml:"in" required:"true" short:"true"`
}

// Member is a constant of a domain or relation, as it was typed.
type Member = struct {
	Text   string
	Quoted bool
}

// Scope holds the names in a condition that are not fields.
type Scope struct {
	Sets   map[string][][]Member // the rows of each relation; those of a domain have one member
	Bound  map[string]Member     // the variables of the rule's `for`
	Copies int                   // the number of rules that the same `for` made
}

// Proof names a proof system for a rule. A bound that is zero takes the system's default.
type Proof struct {
	System  Text `yaml:"system" required:"true" short:"true"`
	Space   int  `yaml:"space" min:"1"`
	Width   int  `yaml:"width" min:"1"`
	Terms   int  `yaml:"terms" min:"1"`
	Norm    int  `yaml:"norm" min:"1"`
	Degree  int  `yaml:"degree" min:"1"`
	Modulus int  `yaml:"modulus" min:"2"`
	Steps   int  `yaml:"steps" min:"1" max:"1000000000"`
}
