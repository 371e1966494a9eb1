package reals

// Regardless returns the formula with each comparison that names a variable made false. Where the result holds, the
// formula does so whatever that variable is.
func (f *Formula) Regardless(x int) *Formula {
	return f.rewrite(func(c *Formula) *Formula {
		if c.sum.mentions(x) {
			return False
		}
		return c
	})
}
