package lang

import "math/big"

// maxFoldedBits bounds the numerator and denominator of a constant that arithmetic gives.
const maxFoldedBits = 4096

// Fold returns the value of arithmetic on constants. It returns nil if that names a field or divides by zero.
func (e *Expr) Fold() (*big.Rat, error) {
	if !e.Op.Arithmetic() {
		return e.Value, nil
	}
	left, err := e.Args[0].Fold()
	if err != nil {
		return nil, err
	}
	if e.Op == Negate {
		return Apply(Subtract, new(big.Rat), left), nil
	}
	right, err := e.Args[1].Fold()
	value := Apply(e.Op, left, right)
	if value != nil && max(value.Num().BitLen(), value.Denom().BitLen()) > maxFoldedBits {
		return nil, e.at.errorf("this constant takes more than %d bits", maxFoldedBits)
	}
	return value, err
}

// Apply computes Add, Subtract, Multiply or Divide. Nil stands for an undefined value, such as a division by zero gives.
func Apply(op Op, left, right *big.Rat) *big.Rat {
	switch {
	case left == nil || right == nil || op == Divide && right.Sign() == 0:
		return nil
	case op == Add:
		return new(big.Rat).Add(left, right)
	case op == Subtract:
		return new(big.Rat).Sub(left, right)
	case op == Multiply:
		return new(big.Rat).Mul(left, right)
	}
	return new(big.Rat).Quo(left, right)
}
