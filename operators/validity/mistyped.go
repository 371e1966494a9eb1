package validity

import "slices"

// countMistyped counts the records that have a value of the wrong type in one of the rule's fields, and that their
// other values do not settle by three-valued logic. It overwrites the counter's scratch bitmaps.
func (c *counter) countMistyped(i, index int) {
	fields := c.columns[i].masks
	if !slices.ContainsFunc(fields, func(field int) bool { return c.batch.Columns[field].Wrong.Any(0, c.batch.Len) }) {
		return
	}
	bare, words := c.judge.WithoutKnowledge(i), (c.batch.Len+63)/64
	for w := range words {
		c.unknown[w] = bare.CanFail[w]&(bare.CanPass[w]|bare.CanSkip[w]) | bare.CanPass[w]&bare.CanSkip[w]
	}
	if !c.rules[i].outdoes || !c.yardstick.Reasoned(i, c.unknown, c.masked) {
		clear(c.masked[:words])
	}
	for w := range words {
		var wrong uint64
		for _, field := range fields {
			wrong |= c.batch.Columns[field].Wrong[w]
		}
		c.masked[w] = wrong & (c.unknown[w] | c.masked[w])
	}
	c.count(index, c.masked)
}
