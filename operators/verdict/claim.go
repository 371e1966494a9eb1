// Package verdict turns counts into states, verdicts and incidents. Every operator that certifies a share of the
// records keeps its claims in a Ledger, so that all of them mean the same by holds and violated.
package verdict

import (
	"fmt"

	"pacstream/engine/confidence"
	"pacstream/engine/wire"
	"pacstream/schemas"
)

// Claim is something said to be true of a share of the records.
type Claim struct {
	// Rule gives the name, the target and the settings. Its formulas are not read here.
	Rule schemas.Rule
	// Hash covers all that the evidence depends on. A claim whose hash changes is retired and starts afresh.
	Hash uint64
	// By and Show are the names of the rule's group and show fields.
	By, Show []string
	// Fields are those whose masking can leave a record unknown.
	Fields []string
	// Undescribed are the fields that must be met in some record before the claim is decided, since they may be typos.
	Undescribed []string
	// UsesKnowledge says that observations come with their counts without knowledge.
	UsesKnowledge bool
}

// HashText is the claim's hash as output shows it.
func (c *Claim) HashText() string { return fmt.Sprintf("%016x", c.Hash) }

func (c *Claim) invariant() bool { return c.Rule.Validity == 1 }

// alpha splits the chance of error between the four one-sided tests.
func (c *Claim) alpha() float64 { return (1 - c.Rule.Confidence) / 4 }

// Needed is the number of proved records in a row after which a rule with no groups holds.
func Needed(rule schemas.Rule) int64 {
	claim := Claim{Rule: rule}
	if claim.invariant() {
		return 1
	}
	return confidence.NewThreshold(1 - rule.Validity).Needed(claim.alpha())
}

// Counts are outcomes, with the unknown records told apart by what they may hide. Without `when` each may hide either.
type Counts struct {
	schemas.Outcomes
	MayFail int64 // unknown records that some completion puts in scope and makes false
	MayPass int64 // unknown records that some completion puts in scope and makes true
}

func (c Counts) plus(sign int64, other Counts) Counts {
	c.Proved += sign * other.Proved
	c.Refuted += sign * other.Refuted
	c.Unknown += sign * other.Unknown
	c.OutOfScope += sign * other.OutOfScope
	c.MayFail += sign * other.MayFail
	c.MayPass += sign * other.MayPass
	return c
}

// evidence brackets the failure rate among the records in scope. The upper side counts each record that may fail and
// only those that surely pass; the lower side does the reverse.
func (c Counts) evidence() confidence.Evidence {
	mayFail := c.Refuted + c.MayFail
	return confidence.Evidence{
		Refuted:  confidence.Sample{N: float64(c.Refuted + c.Proved + c.MayPass), K: float64(c.Refuted)},
		Unproved: confidence.Sample{N: float64(mayFail + c.Proved), K: float64(mayFail)},
	}
}

func (c Counts) bounds(alpha float64) schemas.Validity {
	low, high := c.evidence().Validity(alpha)
	return schemas.Validity{Low: low, High: high}
}

// observed judges an invariant: it speaks of these very records, so its bounds are plain shares.
func (c Counts) observed() (confidence.Finding, schemas.Validity) {
	e := c.evidence()
	shares := schemas.Validity{High: 1 - e.Refuted.K/max(e.Refuted.N, 1)}
	if e.Unproved.N > 0 {
		shares.Low = 1 - e.Unproved.K/e.Unproved.N
	}
	switch {
	case c.Refuted > 0:
		return confidence.Violated, shares
	case c.Unknown > 0:
		return confidence.CannotTell, shares
	case c.Proved > 0:
		return confidence.Holds, shares
	}
	return confidence.Undecided, shares
}

func (c *Counts) code(w *wire.Codec) {
	w.Ints(&c.Proved, &c.Refuted, &c.Unknown, &c.OutOfScope, &c.MayFail, &c.MayPass)
}

// Observation is what one tick holds for one group of a claim.
type Observation struct {
	Key                      Key
	Counts, WithoutKnowledge Counts
	Contradictions           int64
	Masked                   []int64 // for each of the claim's Fields, the unknown records in which it is masked
	Samples                  []Sample
}
