package verdict

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"pacstream/engine/wire"
	"pacstream/operators"
)

// mistyping follows a group's records that need a value which is of the wrong type. Knowledge may prove every one of
// them, and a rule must not hold just because its field cannot be read. A group has none until it meets such a record.
type mistyping struct {
	trouble
	records int64
}

func (m *mistyping) raised() bool { return m != nil && m.Raised }

func (m *mistyping) code(c *wire.Codec) {
	m.trouble.code(c)
	c.Ints(&m.records)
}

// addMistyped follows add, and reports whether the trouble began.
func (g *group) addMistyped(o *Observation, tick *operators.Tick) bool {
	if g.mistyping == nil {
		g.mistyping = &mistyping{}
	}
	g.mistyping.records += o.Mistyped
	b := g.book
	return b.observe(&g.mistyping.trouble, b.test.Refuted, max(o.Counts.InScope(), o.Mistyped), o.Mistyped, b.ownFields(tick.TypeErrors)) &&
		g.mistyping.Raised
}

// ownFields returns the counts of the claim's fields alone.
func (c *Claim) ownFields(counts map[string]int64) (own map[string]int64) {
	for _, field := range c.Fields {
		operators.AddCount(&own, field, counts[field])
	}
	return own
}

// wrongTypes names the fields, each with the type that it is read as.
func (c *Claim) wrongTypes(fields []string) string {
	var named []string
	for _, field := range fields[:min(len(fields), mostNamed)] {
		if i := slices.Index(c.Fields, field); i >= 0 {
			named = append(named, fmt.Sprintf("`%s` (read as %s)", field, c.Types[i]))
		}
	}
	return english.WordSeries(named, "or")
}
