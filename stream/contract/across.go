package contract

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/stream/rulesfile"
)

// reference is a foreign key.
type reference struct {
	table        string
	ours, theirs []place
}

// collection is an entry of `related`: the rows that a foreign key leads to or, with no table, earlier copies.
type collection struct {
	reference
	name  string
	where condition
}

var (
	errInArray = errors.New("a key is a field of the record, and not of an array's elements")
	notInName  = lazyRegexp(`[^\pL\d_]+`)
)

func allThere(places []place) condition {
	parts := make([]condition, len(places))
	for i, p := range places {
		parts[i] = p.has()
	}
	return and(parts...)
}

func inArray(p place) bool { return p.path.InElements() }

func (d *draft) addAcross(c check, key []place, expect condition) {
	var problem error
	c.key = key
	if slices.ContainsFunc(key, inArray) {
		problem = errInArray
	}
	d.add(c, expect, problem)
}

func (d *draft) collect(c *check, name string, r reference) string {
	c.collection = &collection{reference: r, name: d.collections.unique(notInName().ReplaceAllString(name, "_"), "_")}
	return "len(" + c.collection.name + ")"
}

// addUnique passes the records in which the guard is false.
func (d *draft) addUnique(c check, guard condition, key []place) {
	var arguments []string
	for _, p := range key {
		arguments = append(arguments, p.field())
	}
	if c.when.text != "" { // unique would also count the copies that are out of scope
		copies := d.collect(&c, "earlier_"+strings.Join(arguments, "_"), reference{ours: key, theirs: key})
		c.collection.where = and(c.when, guard)
		d.addAcross(c, key, implies(guard, atom(copies, "= 0")))
		return
	}
	if d.Window > 0 {
		arguments = append(arguments, d.window())
	} else if len(key) > 1 && arguments[len(key)-1] == "all" {
		arguments[len(key)-1] = "`all`" // or it would be the window
	}
	d.addAcross(c, key, implies(guard, atom("unique("+strings.Join(arguments, ", ")+")")))
}

// addReference passes the records that lack a part of the key, as SQL does.
func (d *draft) addReference(c check, r reference) {
	rows := d.collect(&c, "matching_"+r.table, r)
	d.addAcross(c, r.ours, implies(allThere(r.ours), atom(rows, "> 0")))
}

func (d *draft) window() string {
	if d.Window == 0 {
		return "all"
	}
	return lang.Constant(column.Duration, big.NewRat(d.Window.Microseconds(), 1))
}

// printRelated prints `sources` and `related`. A table that is looked up by two keys makes two sources.
func (d *draft) printRelated(out *strings.Builder) {
	var sources, related strings.Builder
	sourceOf, taken := map[string]string{}, names{}
	for _, c := range d.checks {
		entry := c.collection
		if entry == nil {
			continue
		}
		var key string
		fmt.Fprintf(&related, "  %s:\n    match:\n", entry.name)
		for i, theirs := range entry.theirs {
			key += "\n      - " + rulesfile.Spell(theirs.field())
			printKey(&related, "      ", rulesfile.SpellKey(theirs.field()), entry.ours[i].field())
		}
		if entry.table == "" {
			printKey(&related, "    ", "where", entry.where.text)
			fmt.Fprintf(&related, "    before: %s\n    complete: true\n", d.window())
			continue
		}
		if sourceOf[entry.table+key] == "" {
			sourceOf[entry.table+key] = taken.unique(notInName().ReplaceAllString(entry.table, "_"), "_")
			fmt.Fprintf(&sources, "  %s:\n    key:%s\n", rulesfile.SpellKey(sourceOf[entry.table+key]), key)
		}
		printKey(&related, "    ", "from", sourceOf[entry.table+key])
	}
	if sources.Len() > 0 {
		out.WriteString("sources:  # give each its topics or file here, or a file with check --source NAME=FILE\n" + sources.String())
	}
	if related.Len() > 0 {
		out.WriteString("related:\n" + related.String())
	}
}

// declareTheirKeys has each foreign key read alike at both ends. A source would otherwise read a field as ours of that name.
func (d *draft) declareTheirKeys() {
	printed := map[string]bool{}
	for _, name := range d.fields {
		printed[name] = true
	}
	for _, c := range d.checks {
		for i := 0; c.collection != nil && c.collection.table != "" && i < len(c.key); i++ {
			ours, theirs := c.key[i].field(), c.collection.theirs[i].field()
			name := c.collection.name + "[]." + theirs
			if printed[ours] {
				d.declared[name] = d.declared[ours]
			}
			if printed[ours] || printed[theirs] {
				d.fields = append(d.fields, name)
			}
		}
	}
}
