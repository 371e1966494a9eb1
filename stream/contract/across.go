package contract

import (
	"errors"
	"strings"
)

// reference is a foreign key.
type reference struct {
	table        string
	ours, theirs []place
}

var errAcross = errors.New("a rule sees one record")

func allThere(places []place) condition {
	parts := make([]condition, len(places))
	for i, p := range places {
		parts[i] = p.has()
	}
	return and(parts...)
}

// addUnique passes the records in which the guard is false.
func (d *draft) addUnique(c check, guard condition, _ []place) { d.add(c, guard, errAcross) }

// addReference passes the records that lack a part of the key, as SQL does.
func (d *draft) addReference(c check, r reference) {
	c.reference = &r
	d.add(c, allThere(r.ours), errAcross)
}

func (d *draft) printReferences(*strings.Builder) {}
