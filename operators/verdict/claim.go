// Package verdict turns counts into states, verdicts and incidents. Every operator that certifies a share of the
// records keeps its claims in a Ledger, so that all of them mean the same by holds and violated.
package verdict

import (
	"cmp"
	"fmt"
	"math"

	"pacstream/engine/column"
	"pacstream/engine/confidence"
	"pacstream/engine/wire"
	"pacstream/schemas"
	"pacstream/schemas/spec"
)

// Claim is something said to be true of a share of the records.
type Claim struct {
	// Rule gives the name, the target and the settings. Its formulas are not read here.
	Rule spec.Rule
	// Hash covers all that the evidence depends on. A claim whose hash changes is retired and starts afresh.
	Hash uint64
	// OriginalHash is the hash that the original stored format gave the claim, if that was another.
	OriginalHash uint64
	// By and Show are the names of the rule's group and show fields.
	By, Show []string
	// Fields are those whose masking can leave a record unknown.
	Fields []string
	// Types names the type of each of Fields, for a claim whose observations count Mistyped records.
	Types []string
	// Undescribed are the fields that must be met in some record before the claim is decided, since they may be typos.
	Undescribed []string
	// Scoping are the fields that `when` reads.
	Scoping []string
	// UsesKnowledge says that observations come with their counts without knowledge.
	UsesKnowledge bool
	// Independent says that observations come with their Assumed counts.
	Independent bool
	// Graded says that each record passes with a probability, so that the claim is about the mean of those.
	Graded bool
	// Watches says that the claim is only watched for violations: it is listed, and has verdicts, only during an
	// incident. Its groups are those in Watched, and no guard applies.
	Watches bool
	Watched map[Key]bool
	// Observed, if set, says for the summary what was seen that bears out a group's state. It may be empty.
	Observed func(Key, schemas.State, schemas.Reason) string
	// AcrossRecords says that the outcome of a record depends on other records.
	AcrossRecords bool
	// ProofSystem names the reasoning that the counts rest on. Empty is exact.
	ProofSystem string
}

// TypeName is an entry of a claim's Types.
func TypeName(field column.Field) string {
	if field.Integer {
		return "integer"
	}
	return field.Kind.String()
}

// HashText is the claim's hash as output shows it.
func (c *Claim) HashText() string { return fmt.Sprintf("%016x", c.Hash) }

// Settings spells out, for the hash, the settings that evidence depends on. It leaves out what only shapes the output,
// such as labels and hold, so that editing those neither loses evidence nor closes an incident.
func (c *Claim) Settings() string {
	settings := fmt.Sprintf("%q %v %v %d %q", c.Rule.Name.Value, c.Rule.Validity, c.Rule.Confidence, c.Rule.Tick, c.By)
	if len(c.By) > 0 {
		settings += fmt.Sprint(c.Rule.MaxGroups)
	}
	return settings
}

func (c *Claim) proofSystem() string { return cmp.Or(c.ProofSystem, schemas.Exact) }

func (c *Claim) invariant() bool { return c.Rule.Validity == 1 }

// alpha splits the chance of error between the four one-sided tests of each way to settle the claim.
func (c *Claim) alpha() float64 {
	if c.Independent {
		return (1 - c.Rule.Confidence) / (4 * ways)
	}
	return (1 - c.Rule.Confidence) / 4
}

// Needed is the number of proved records in a row after which a rule with no groups holds.
func Needed(rule spec.Rule) int64 {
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
	// fraction is how many more records failed than Refuted says, in units of 2^-fractionBits: at most half a record.
	fraction int64
}

const fractionBits = 32

// Graded returns the counts of one record that passes with the given probability. In a sum of such counts, proved and
// refuted are the expected numbers, rounded.
func Graded(probability float64) Counts {
	failure := Counts{fraction: int64(math.Round((1 - probability) * (1 << fractionBits)))}
	return failure.Plus(Counts{Outcomes: schemas.Outcomes{Proved: 1}})
}

// Failures is the number of refuted records, before any rounding.
func (c Counts) Failures() float64 { return float64(c.Refuted) + float64(c.fraction)/(1<<fractionBits) }

// Plus returns the sum, exactly.
func (c Counts) Plus(other Counts) Counts {
	c.add(&other)
	return c
}

func (c Counts) minus(other Counts) Counts {
	c.subtract(&other)
	return c
}

func (c *Counts) add(other *Counts) { c.addTimes(1, other) }

func (c *Counts) subtract(other *Counts) { c.addTimes(-1, other) }

func (c *Counts) addTimes(sign int64, other *Counts) {
	fraction := c.fraction + sign*other.fraction
	carry := (fraction + 1<<(fractionBits-1)) >> fractionBits
	c.Proved += sign*other.Proved - carry
	c.Refuted += sign*other.Refuted + carry
	c.Unknown += sign * other.Unknown
	c.OutOfScope += sign * other.OutOfScope
	c.MayFail += sign * other.MayFail
	c.MayPass += sign * other.MayPass
	c.fraction = fraction - carry<<fractionBits
}

// evidence brackets the failure rate among the records in scope. The upper side counts each record that may fail and
// only those that surely pass; the lower side does the reverse.
func (c *Counts) evidence() confidence.Evidence {
	mayFail, failures := c.Refuted+c.MayFail, c.Failures()
	return confidence.Evidence{
		Refuted:  confidence.Sample{N: float64(c.Refuted + c.Proved + c.MayPass), K: failures},
		Unproved: confidence.Sample{N: float64(mayFail + c.Proved), K: failures + float64(c.MayFail)},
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

// Code writes or reads the counts.
func (c *Counts) Code(w *wire.Codec) {
	w.Ints(&c.Proved, &c.Refuted, &c.Unknown, &c.OutOfScope, &c.MayFail, &c.MayPass, &c.fraction)
}

// Observation is what one tick holds for one group of a claim.
type Observation struct {
	Counts, WithoutKnowledge Counts
	Reasoned                 int64 // the settled records that three-valued logic leaves unknown
	Contradictions           int64
	Mistyped                 int64   // the records that three-valued logic leaves unknown, and in which a field is of the wrong type
	Masked                   []int64 // for each of the claim's Fields, the unknown records in which it is masked
	Samples                  []Sample
	Assumed                  *Assumed // for an independent claim
	Doubts                   Doubts   // for one across records
}
