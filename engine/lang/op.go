package lang

// Op is the kind of an expression.
type Op uint8

// The kinds of expression. And, Or and Xor take two or more arguments. In and NotIn take the value and then the
// list; Exactly, AtMost and AtLeast the count and then the conditions.
const (
	True Op = iota
	False
	Number
	String
	Time
	Duration
	Field

	Negate
	Add
	Subtract
	Multiply
	Divide

	Equal
	NotEqual
	Less
	LessEqual
	Greater
	GreaterEqual
	In
	NotIn

	Not
	And
	Xor
	Or
	Implies
	Iff

	Has
	Matches
	Exactly
	AtMost
	AtLeast

	Call    // of any other Function
	Element // a Variable, or a field within it

	// The quantifiers that remain after grounding are those over arrays.
	Forall
	Exists
	Distinct
	Count
	Sum

	// Surely and SurelyKnowing are true where bounds on a record's masked values make their condition true, without the
	// knowledge and with it. They are never masked. Only the engine writes them.
	Surely
	SurelyKnowing
)

// trait is something that several kinds of expression have in common.
type trait uint16

const (
	isConstant trait = 1 << iota
	isNamed
	isArithmetic
	isComparison
	isOrdering
	isNegative
	isConnective
	isCardinality
	isQuantifier
	isColumn
)

var operators = [...]struct {
	spelling string
	level    int
	traits   trait
}{
	True:     {"true", operandLevel, isConstant},
	False:    {"false", operandLevel, isConstant},
	Number:   {"", operandLevel, isConstant},
	String:   {"", operandLevel, isConstant},
	Time:     {"timestamp", operandLevel, isConstant},
	Duration: {"", operandLevel, isConstant},
	Field:    {"", operandLevel, isNamed | isColumn},
	Element:  {"", operandLevel, isNamed},

	Negate:   {"-", negateLevel, isArithmetic},
	Add:      {"+", sumLevel, isArithmetic},
	Subtract: {"-", sumLevel, isArithmetic},
	Multiply: {"*", productLevel, isArithmetic},
	Divide:   {"/", productLevel, isArithmetic},

	Equal:        {"=", comparisonLevel, isComparison},
	NotEqual:     {"!=", comparisonLevel, isComparison | isNegative},
	Less:         {"<", comparisonLevel, isComparison | isOrdering},
	LessEqual:    {"<=", comparisonLevel, isComparison | isOrdering},
	Greater:      {">", comparisonLevel, isComparison | isOrdering},
	GreaterEqual: {">=", comparisonLevel, isComparison | isOrdering},
	In:           {"in", comparisonLevel, isComparison},
	NotIn:        {"not in", comparisonLevel, isComparison | isNegative},

	Not:     {"not", notLevel, isConnective},
	And:     {"and", andLevel, isConnective},
	Xor:     {"xor", xorLevel, isConnective},
	Or:      {"or", orLevel, isConnective},
	Implies: {"->", impliesLevel, isConnective},
	Iff:     {"<->", iffLevel, isConnective},

	Has:     {"has", operandLevel, 0},
	Matches: {"matches", operandLevel, isColumn},
	Exactly: {"exactly", operandLevel, isCardinality},
	AtMost:  {"at_most", operandLevel, isCardinality},
	AtLeast: {"at_least", operandLevel, isCardinality},
	Call:    {"", operandLevel, isColumn},

	Forall:   {"forall", operandLevel, isQuantifier | isColumn},
	Exists:   {"exists", operandLevel, isQuantifier | isColumn},
	Distinct: {"distinct", operandLevel, isQuantifier | isColumn},
	Count:    {"count", operandLevel, isQuantifier | isColumn},
	Sum:      {"sum", operandLevel, isQuantifier | isColumn},

	Surely:        {"surely", operandLevel, isColumn},
	SurelyKnowing: {"surely_knowing", operandLevel, isColumn},
}

var opposites = map[Op]Op{
	Equal: NotEqual, NotEqual: Equal, In: NotIn, NotIn: In,
	Less: GreaterEqual, GreaterEqual: Less, Greater: LessEqual, LessEqual: Greater,
}

func (op Op) is(t trait) bool { return operators[op].traits&t != 0 }

func (op Op) named() bool { return op.is(isNamed) }

// Constant reports whether the expression is a literal.
func (op Op) Constant() bool { return op.is(isConstant) }

// Arithmetic reports whether the expression is +, -, * or /.
func (op Op) Arithmetic() bool { return op.is(isArithmetic) }

// Comparison reports whether the expression compares values.
func (op Op) Comparison() bool { return op.is(isComparison) }

// Ordering reports whether a comparison is <, <=, > or >=.
func (op Op) Ordering() bool { return op.is(isOrdering) }

// Negative reports whether a comparison is != or not in.
func (op Op) Negative() bool { return op.is(isNegative) }

// Connective reports whether the expression is not, and, xor, or, -> or <->.
func (op Op) Connective() bool { return op.is(isConnective) }

// Cardinality reports whether the expression is exactly, at_most or at_least.
func (op Op) Cardinality() bool { return op.is(isCardinality) }

// Quantifier reports whether the expression ranges over an array.
func (op Op) Quantifier() bool { return op.is(isQuantifier) }

// Column reports whether a batch holds the expression's values: it is a field, or is derived from fields. Reasoning
// treats it as a field whose name is its spelling.
func (op Op) Column() bool { return op.is(isColumn) }

// Accepts reports whether a comparison, or the opposite of a Negative one, holds of values in the given order.
func (op Op) Accepts(order int) bool {
	switch {
	case order < 0:
		return op == Less || op == LessEqual
	case order > 0:
		return op == Greater || op == GreaterEqual
	}
	return op != Less && op != Greater
}
