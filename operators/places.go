package operators

import (
	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/schemas/spec"
)

// Places knows where a block first names each field. A place is spelled only when a message needs it.
type Places map[string]func() string

// AddConditions notes the fields that the conditions name.
func (p Places) AddConditions(conditions []*lang.Expr) {
	for _, mention := range lists.FlatMap(conditions, (*lang.Expr).Mentions) {
		p.add(mention.Source(), mention.Place)
	}
}

// AddFields notes the paths that were parsed from a list of names. The last name also stands for any further paths,
// as that of an array does for its elements.
func (p Places) AddFields(paths []column.Path, names []spec.Text) {
	for i, path := range paths {
		p.add(path, func() string { return names[min(i, len(names)-1)].Locate(0) })
	}
}

func (p Places) add(path column.Path, place func() string) {
	if name := path.String(); p[name] == nil {
		p[name] = place
	}
}

// Locate returns where the field is first named, or "" if it is not.
func (p Places) Locate(field string) string {
	if place := p[field]; place != nil {
		return place()
	}
	return ""
}
