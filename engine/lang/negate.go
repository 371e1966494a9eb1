package lang

var opposites = map[Op]Op{
	Equal: NotEqual, NotEqual: Equal, In: NotIn, NotIn: In,
	Less: GreaterEqual, GreaterEqual: Less, Greater: LessEqual, LessEqual: Greater,
}

// Negated returns the condition that is true just where this one is false, in its plainest spelling.
func (e *Expr) Negated() *Expr {
	if opposite, ok := opposites[e.Op]; ok {
		return node(opposite, e.at, e.Args...)
	}
	if e.Op == Not {
		return e.Args[0]
	}
	return node(Not, e.at, e)
}

// Combine returns a connective over other conditions, at this one's place. And and Or take any number of them.
func (e *Expr) Combine(op Op, args ...*Expr) *Expr {
	if op == And || op == Or {
		return join(op, e.at, args)
	}
	return node(op, e.at, args...)
}
