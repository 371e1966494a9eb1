package operators

import (
	"pacstream/engine/lang"
	"pacstream/engine/reason"
	"pacstream/schemas/spec"
)

// ParseRule parses the two conditions of a rule, of which when may be nil.
func ParseRule(when *spec.Formula, expect spec.Formula, parse func(spec.Formula) (*lang.Expr, error)) (r reason.Rule, err error) {
	if when != nil {
		r.When, err = parse(*when)
	}
	if err == nil {
		r.Expect, err = parse(expect)
	}
	return r, err
}
