package related

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/operators"
)

// Join is the collections that some rules range over, with the values that those rules read. It is immutable.
type Join struct {
	// ID covers all that its rows and its state depend on.
	ID uint64
	// Index is its place in the plan.
	Index int
	// Host is the join whose rows and state it uses: itself, unless another holds all that it needs.
	Host *Join

	plan        *Plan
	collections []*joined
	own         []value // of the record that is judged
	deadline    int64   // after a record's time
	// divisible says that all collections go by the same fields of the record, so that the work divides by key.
	divisible bool
	places    []FieldPlace
}

// joined is a collection as one Join uses it.
type joined struct {
	*collection
	needs   int
	values  []value // of each member
	listed  bool    // some quantifier ranges over it
	lookups []*lang.Expr
}

// AddJoin takes rules whose uses have the same key, and the schema of their counter.
func (p *Plan) AddJoin(rules []*Uses, schema *column.Schema) *Join {
	j, lookups := &Join{Index: len(p.Joins), plan: p, divisible: true}, map[string]*lang.Expr{}
	for _, c := range rules[0].collections() {
		j.collections = append(j.collections, &joined{collection: c})
	}
	for _, u := range rules {
		maps.Copy(lookups, u.lookups)
		j.notePlaces(u)
	}
	for _, v := range valuesOf(schema) {
		j.addValue(v, lookups)
	}
	definition := append(describe(j.own), fmt.Sprint(p.Sources[Input].Rules.Input.Topics))
	for _, c := range j.collections {
		for _, u := range rules {
			c.needs = max(c.needs, u.byName[c.name].needs)
		}
		c.addLookups(lookups)
		c.values = sorted(c.values)
		j.deadline, j.places = max(j.deadline, c.after), append(j.places, c.places...)
		j.divisible = j.divisible && slices.Equal(describeFields(c.ours), describeFields(j.collections[0].ours))
		definition = slices.Concat(definition, p.define(c.collection), describe(c.values))
		source := p.Sources[c.source]
		source.Used, source.Table = true, source.Table || c.table
	}
	j.ID, p.Sources[Input].Used, p.Joins = operators.Hash(definition...), true, append(p.Joins, j)
	p.chooseHosts()
	return j
}

func (j *Join) notePlaces(u *Uses) {
	for _, condition := range u.conditions {
		for _, path := range condition.Fields() {
			if c, field := u.inMember(path); len(field) > 0 {
				j.places = append(j.places, FieldPlace{c.source, field.String(), condition.Locate(path)})
			}
		}
	}
}

func (j *Join) named(name string) *joined {
	if i := slices.IndexFunc(j.collections, func(c *joined) bool { return c.name == name }); i >= 0 {
		return j.collections[i]
	}
	return nil
}

// addValue finds the record that has a value: the one that is judged, or the members of a collection.
func (j *Join) addValue(v value, lookups map[string]*lang.Expr) {
	switch {
	case !j.isRelated(v.Field):
		j.own = append(j.own, v)
	case !v.Path[0].Call:
		c := j.named(v.Path[0].Key)
		c.listed = true
		c.values = append(c.values, slices.DeleteFunc(v.elements, func(e value) bool { return slices.Equal(e.Path, lang.Belongs) })...)
	case len(v.Path) > 1:
		c := j.named(lookups[v.Path[0].Key].Lookup.Collection)
		v.Path = v.Path[1:]
		c.values = append(c.values, v)
	}
}

// isRelated reports whether other records give the value of a field.
func (j *Join) isRelated(field column.Field) bool {
	path := field.Path
	isList := len(path) == 1 && field.Kind == column.List || len(path) > 1 && path[1].Each
	return len(path) > 0 && (path[0].Call || isList && j.named(path[0].Key) != nil)
}

// FromSource reports whether the value of a field comes from an entry of `sources`.
func (j *Join) FromSource(field column.Field) bool {
	path := field.Path
	return j.isRelated(field) && slices.ContainsFunc(j.collections, func(c *joined) bool {
		return c.source != Input && (c.name == path[0].Key || slices.ContainsFunc(c.lookups, func(e *lang.Expr) bool { return e.Path[0] == path[0] }))
	})
}

func (c *joined) addLookups(all map[string]*lang.Expr) {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		l := all[name].Lookup
		if name != c.name && l.Collection != c.name {
			continue
		}
		c.lookups = append(c.lookups, all[name])
		if l.Test != "" && len(l.Field) > 0 {
			c.values = append(c.values, value{Field: c.presenceOf(l.Field)})
		}
	}
}

func (c *collection) presenceOf(path column.Path) column.Field {
	field := c.reading.AsText(path)
	field.Kind = column.Presence
	return field
}

func (p *Plan) define(c *collection) []string {
	parts := []string{fmt.Sprintf("%q %d %t %d %t %d %t %q", c.name, c.source, c.hasBefore, c.before, c.hasAfter, c.after, c.complete, c.reading.Rules.Input.Topics)}
	for _, s := range []*Source{p.Sources[Input], p.Sources[c.source]} {
		times, _ := s.TimeFields() // A worker reports a name that cannot be read.
		parts = slices.Concat(parts, s.Reading(nil), describeFields(times))
	}
	return slices.Concat(parts, c.definition, describeFields(c.theirs), describeFields(c.ours))
}

// KeyFields lists the fields of the record that its collections match. Shared says that each matches the same.
func (j *Join) KeyFields() (fields []column.Path, shared bool) {
	for _, c := range j.collections {
		for _, field := range c.ours {
			if !slices.ContainsFunc(fields, func(path column.Path) bool { return slices.Equal(path, field.Path) }) {
				fields = append(fields, field.Path)
			}
		}
	}
	return fields, j.divisible
}

// Reads reports whether the join needs the rows of a source.
func (j *Join) Reads(source int) bool {
	return source == Input || slices.ContainsFunc(j.collections, func(c *joined) bool { return c.source == source })
}

// Wait is about how long after its time a record of a stream is judged. It is zero if the window has no bound.
func (j *Join) Wait() (wait time.Duration) {
	for i, s := range j.plan.Sources {
		if j.Reads(i) && j.deadline < unbounded {
			wait = max(wait, 2*s.Lateness+time.Duration(j.deadline)*time.Microsecond)
		}
	}
	return wait
}

// relevance is for how long a missing record may bear on the records that are judged. That of a table's row has no
// bound, but charges that never lapse would pile up until no rule could be violated.
func (j *Join) relevance() (length int64) {
	for _, c := range j.collections {
		length = max(length, c.before+j.plan.Sources[c.source].Lateness.Microseconds())
		if c.table {
			length = max(length, time.Hour.Microseconds())
		}
	}
	return min(length+j.deadline, unbounded)
}
