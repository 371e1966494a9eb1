package related

import (
	"maps"
	"math/big"
	"slices"
	"strings"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
)

const (
	// MostMembers bounds the work for one record under a hot key. The latest so many members are seen, and the rest are not.
	MostMembers = 10_000
	// mostCounted takes its place where a len is compared with a greater number.
	mostCounted = 1 << 20
)

// Uses is what one rule asks of other records. It is empty for a rule that is about one record.
type Uses struct {
	plan       *Plan
	conditions []*lang.Expr
	byName     map[string]*use
	lookups    map[string]*lang.Expr // by the first key of their paths
	guards     []string              // the fields that has() asks for around the place at hand
	err        error
}

type use struct {
	*collection
	needs int // how many of the latest sure members settle all that is asked
	// A further member may turn a refuted record into one that is not, or a proved one.
	helps, harms bool
	// A rule that asks for unique(id) only where has(id) takes an absent id for no value, and not for a hidden one.
	unguarded bool
}

// direction says how the rule's truth follows that of a part.
type direction int

const (
	against direction = iota - 1
	eitherWay
	along
)

// UsesOf finds the uses of a rule, whose `when` may be nil.
func (p *Plan) UsesOf(when, expect *lang.Expr) (*Uses, error) {
	u := &Uses{plan: p, conditions: []*lang.Expr{expect}}
	if when != nil {
		u.conditions = append(u.conditions, when)
		u.walk(when, eitherWay)
		u.guard(when)
	}
	u.walk(expect, along)
	return u, u.err
}

// Key is the same for the rules that share a Join, and is empty for a rule that needs none.
func (u *Uses) Key() string { return strings.Join(slices.Sorted(maps.Keys(u.byName)), "\n") }

func (u *Uses) note(c *collection, needs int, d direction) {
	if u.byName == nil {
		u.byName, u.lookups = map[string]*use{}, map[string]*lang.Expr{}
	}
	if u.byName[c.name] == nil {
		u.byName[c.name] = &use{collection: c}
	}
	own := u.byName[c.name]
	own.needs, own.helps, own.harms = max(own.needs, needs), own.helps || d != against, own.harms || d != along
	own.unguarded = own.unguarded || c.at.Value != "" ||
		slices.ContainsFunc(c.ours, func(part column.Field) bool { return !slices.Contains(u.guards, lang.FieldName(part.Path)) })
}

func (u *Uses) walk(e *lang.Expr, d direction) {
	switch {
	case e.Lookup != nil:
		u.lookup(e, d)
	case e.Op == lang.Not:
		u.walk(e.Args[0], -d)
	case e.Op == lang.Implies:
		outer := len(u.guards)
		u.walk(e.Args[0], -d)
		u.guard(e.Args[0])
		u.walk(e.Args[1], d)
		u.guards = u.guards[:outer]
	case e.Op == lang.And || e.Op == lang.Or:
		u.walkAll(e.Args, d)
	case e.Op == lang.Exists:
		u.quantifier(e, d, 1)
		u.walkAll(e.Body, d)
	case e.Op == lang.Forall:
		u.quantifier(e, -d, MostMembers)
		u.walkAll(e.Body, d)
	case e.Op == lang.Distinct:
		u.quantifier(e, -d, MostMembers)
		u.walkAll(e.Body, eitherWay)
	case e.Op.Quantifier():
		u.quantifier(e, eitherWay, MostMembers)
		u.walkAll(e.Body, eitherWay)
	case e.Op.Comparison() && len(e.Args) == 2 && e.Args[0].Op == lang.Count && e.Args[1].Value != nil:
		u.compare(e.Op, e.Args[0], e.Args[1].Value, 1, d)
	case e.Op.Comparison() && len(e.Args) == 2 && e.Args[1].Op == lang.Count && e.Args[0].Value != nil:
		u.compare(e.Op, e.Args[1], e.Args[0].Value, -1, d)
	default:
		u.walkAll(e.Args, eitherWay)
	}
}

func (u *Uses) guard(premise *lang.Expr) {
	if premise.Op == lang.Has || premise.Calls("shown") {
		u.guards = append(u.guards, premise.Args[0].String())
	}
	for i := 0; premise.Op == lang.And && i < len(premise.Args); i++ {
		u.guard(premise.Args[i])
	}
}

func (u *Uses) walkAll(parts []*lang.Expr, d direction) {
	for _, part := range parts {
		u.walk(part, d)
	}
}

// quantifier takes the number of members that settle it if its body is true of every member.
func (u *Uses) quantifier(e *lang.Expr, d direction, enough int) {
	if e.Collection() == "" {
		u.walkAll(e.Args, eitherWay)
		return
	}
	if body := e.Body[0]; body.Op != lang.True && (body.Op != lang.Element || body.Variable != e.Variable || !slices.Equal(body.Path, lang.Belongs)) {
		enough = MostMembers
	}
	u.note(u.plan.collections[e.Collection()], enough, d)
}

// compare is for a count beside a constant. Greater is the order of the two sides once the count has passed that.
func (u *Uses) compare(op lang.Op, count *lang.Expr, constant *big.Rat, greater int, d direction) {
	switch {
	case !op.Ordering() && constant.Sign() != 0:
		d = eitherWay
	case op.Accepts(greater) == op.Negative():
		d = -d
	}
	limit, _ := constant.Float64()
	u.quantifier(count, d, int(min(max(limit, 0), mostCounted))+1)
	u.walkAll(count.Body, d)
}

func (u *Uses) lookup(e *lang.Expr, d direction) {
	switch e.Lookup.Function {
	case "unique":
		c, err := u.plan.unique(e)
		if err != nil {
			u.err = err
			return
		}
		u.note(c, 1, -d)
	case "last":
		u.note(u.plan.collections[e.Lookup.Collection], 1, eitherWay)
	default:
		u.note(u.plan.collections[e.Lookup.Collection], MostMembers, eitherWay)
	}
	u.lookups[e.Path[0].Key] = e
}

// inMember splits a path that leads into a related record.
func (u *Uses) inMember(path column.Path) (c *collection, field column.Path) {
	switch e := u.lookups[path[0].Key]; {
	case path[0].Call && e.Lookup.Test != "":
		return u.plan.collections[e.Lookup.Collection], e.Lookup.Field
	case path[0].Call:
		return u.plan.collections[e.Lookup.Collection], path[1:]
	case u.byName[path[0].Key] != nil && len(path) > 2 && !slices.Equal(path[2:], lang.Belongs):
		return u.byName[path[0].Key].collection, path[2:]
	}
	return nil, nil
}

// Declarations gives the fields of related records, as the rules name them, what is declared of those records.
func Declarations(rules []*Uses) (declared []lang.Declaration) {
	seen := map[string]bool{}
	for _, u := range rules {
		for _, path := range lang.FieldsOf(u.conditions) {
			if seen[lang.FieldName(path)] {
				continue
			}
			seen[lang.FieldName(path)] = true
			c, field := u.inMember(path)
			if e := u.lookups[path[0].Key]; path[0].Call && (e.Lookup.Test != "" || c == nil) {
				place := func(int) string { return e.Place() }
				declared = append(declared, lang.Declaration{Name: lang.Source{Text: "call", Locate: place}, Path: path, Type: "boolean"})
				continue
			}
			for i := 0; c != nil && i < len(c.reading.Declared); i++ {
				d := c.reading.Declared[i]
				if own, _ := lang.ParseField(d.Name); slices.Equal(own, field) {
					d.Path = path
					declared = append(declared, d)
				}
			}
		}
	}
	return declared
}

func (u *Uses) collections() []*collection {
	return lists.Map(slices.Sorted(maps.Keys(u.byName)), func(name string) *collection { return u.byName[name].collection })
}

// Definition spells out all that the rule's evidence depends on, beyond its own text.
func (u *Uses) Definition() (parts []string) {
	parts = lists.FlatMap(u.collections(), u.plan.define)
	for _, path := range lang.FieldsOf(u.conditions) {
		if c, field := u.inMember(path); c != nil {
			parts = append(parts, c.reading.Reading([]column.Path{field})...)
		}
	}
	return parts
}

// Charge is what some records that are missing from collections mean for one rule.
type Charge struct {
	// Saving counts those that could each save a refuted record, and Breaking those that could each break a proved one.
	Saving, Breaking int64
	Keyless          int64
}

// Charge takes the gaps of the rule's join.
func (u *Uses) Charge(j *Join, gaps *Gaps) Charge {
	charge := Charge{Keyless: gaps.Keyless}
	for i, missed := range gaps.Missed {
		own := u.byName[j.collections[i].name]
		if !own.unguarded && i < len(gaps.Absent) {
			missed, charge.Keyless = missed-gaps.Absent[i], max(charge.Keyless-gaps.Absent[i], 0)
		}
		if own.helps {
			charge.Saving += missed
		}
		if own.harms {
			charge.Breaking += missed
		}
	}
	return charge
}
