package contract

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"pacstream/engine/lang"
	"pacstream/stream/rulesfile"
)

var dbtSections = []string{"models", "sources", "seeds", "snapshots"}

// The keys that are translated or that only describe, at each level of a dbt file.
const (
	dbtFileKeys   words = "version models sources seeds snapshots exposures macros groups analyses anchors"
	dbtSourceKeys words = "name description tables meta config tags database schema loader loaded_at_field quoting overrides"
	dbtTableKeys  words = "name description columns tests data_tests constraints meta config tags docs access group identifier " +
		"loaded_at_field quoting external latest_version deprecation_date"
	dbtColumnKeys words = "name description data_type quote tests data_tests constraints meta config tags policy_tags granularity"
)

// dbtReader translates one model, seed, snapshot or table of a source.
type dbtReader struct {
	*draft
	columns map[string]place // by name in lower case, since SQL ignores the case of a name with no quotes
}

func (d *draft) readDBT(root *rulesfile.Value) error {
	d.format = "a dbt file"
	d.omitOthers(root, dbtFileKeys)
	var tables []table
	sources := map[*rulesfile.Value]*rulesfile.Value{}
	for _, section := range dbtSections {
		for _, item := range d.objects(root, section) {
			if section != "sources" {
				tables = append(tables, table{text(item.Get("name")), item})
				continue
			}
			d.omitOthers(item, dbtSourceKeys)
			d.omitFromConfig(item)
			for _, t := range d.objects(item, "tables") {
				tables, sources[t] = append(tables, table{text(item.Get("name")) + "." + text(t.Get("name")), t}), item
			}
		}
	}
	t, err := d.choose(root, tables)
	if err != nil {
		return err
	}
	r := &dbtReader{d, map[string]place{}}
	r.readTable(t.Value, cmp.Or(dbtOwner(t.Value), dbtOwner(sources[t.Value])))
	return nil
}

// omitFromConfig lists the settings that are checks.
func (d *draft) omitFromConfig(v *rulesfile.Value) {
	if freshness := v.Get("config").Member("freshness"); isSet(freshness.Value) {
		d.omit(freshness.Key, "freshness", "no rule is made of this key")
	}
	if contract := v.Get("config").Member("contract"); isTrue(contract.Value.Get("enforced")) {
		d.omit(contract.Key, "contract", "the warehouse checks the columns and their data types; its constraints do become rules")
	}
}

func dbtOwner(v *rulesfile.Value) string {
	owner := cmp.Or(v.Get("config").Get("meta").Get("owner"), v.Get("meta").Get("owner"))
	return cmp.Or(text(owner), text(owner.Get("name")), text(owner.Get("email")))
}

func (r *dbtReader) readTable(t *rulesfile.Value, owner string) {
	r.omitOthers(t, dbtTableKeys)
	r.omitFromConfig(t)
	columns := r.objects(t, "columns")
	for _, c := range columns {
		if p, err := r.columnOf(c); err == nil {
			r.columns[strings.ToLower(p.path.String())] = p
			if fieldType := sqlType(text(c.Get("data_type"))); fieldType != "" {
				r.declare(p, fieldType, "")
			}
		}
	}
	for _, c := range columns {
		r.omitOthers(c, dbtColumnKeys)
		if p, err := r.columnOf(c); err != nil {
			r.omit(c, "column", err.Error())
		} else {
			r.readChecks(c, p, cmp.Or(dbtOwner(c), owner))
		}
	}
	r.readChecks(t, place{}, owner)
}

// readChecks takes a column, or the table with the record for its place.
func (r *dbtReader) readChecks(v *rulesfile.Value, p place, owner string) {
	inherited := check{subject: p.field(), description: text(v.Get("description")), owner: owner}
	for _, key := range []string{"tests", "data_tests"} {
		for _, test := range asList(v.Get(key)) {
			r.readTest(test, p, inherited)
		}
	}
	for _, constraint := range r.objects(v, "constraints") {
		r.readConstraint(constraint, p, inherited)
	}
}

var sqlTypes = map[string]words{
	"string":    "string text varchar char character nvarchar nchar uuid",
	"number":    "int integer bigint smallint tinyint int2 int4 int8 int64 number numeric bignumeric decimal float float4 float8 float64 double real",
	"boolean":   "boolean bool",
	"timestamp": "date datetime datetime2 timestamp timestamptz timestamp_ntz timestamp_tz timestamp_ltz",
}

// sqlType returns the type under which a column is read, or nothing.
func sqlType(dataType string) string {
	name, _, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(dataType, "(", " ")), " ")
	for fieldType, spellings := range sqlTypes {
		if spellings.has(name) && !strings.HasSuffix(dataType, "]") {
			return fieldType
		}
	}
	return ""
}

func (r *dbtReader) columnOf(column *rulesfile.Value) (place, error) {
	if name := text(column.Get("name")); isTrue(column.Get("quote")) && name != "" && !hasJinja(name) {
		return place{}.member(name), nil
	}
	return r.column(text(column.Get("name")))
}

var quotedName = lazyRegexp("^(?:\"([^\"]+)\"|`([^`]+)`)$")

// column reads a name as SQL does.
func (r *dbtReader) column(name string) (p place, err error) {
	if parts := quotedName().FindStringSubmatch(name); parts != nil && !hasJinja(name) {
		return p.member(parts[1] + parts[2]), nil
	}
	if known, found := r.columns[strings.ToLower(name)]; found {
		return known, nil
	}
	for key := range strings.SplitSeq(name, ".") {
		if !sqlName().MatchString(key) {
			return p, fmt.Errorf("%s is not the name of a column", lang.Quote(lang.Shorten(name, 80)))
		}
		p = p.member(key)
	}
	return p, nil
}

func (r *dbtReader) columnList(list *rulesfile.Value) ([]place, error) {
	names, err := texts(list)
	if err != nil || len(names) == 0 {
		return nil, errors.New("it needs a list of columns")
	}
	places := make([]place, len(names))
	for i, name := range names {
		places[i], err = r.column(name)
		if err != nil {
			return nil, err
		}
	}
	return places, nil
}

func (r *dbtReader) sql(condition string) (truth, error) {
	return parseSQL(condition, func(name string) place {
		p, _ := r.column(name) // the parser passes only plain names
		return p
	})
}

var dbtRelation = lazyRegexp(`^\s*(?:ref\(\s*['"]([\w.-]+)['"]\s*\)|source\(\s*['"]([\w.-]+)['"]\s*,\s*['"]([\w.-]+)['"]\s*\))\s*$`)

// addForeignKey takes the other table as ref('name') or source('name', 'table').
func (r *dbtReader) addForeignKey(c check, ours []place, to, columns *rulesfile.Value) {
	parts := dbtRelation().FindStringSubmatch(text(to))
	theirs, err := (&dbtReader{}).columnList(&rulesfile.Value{Type: "array", Items: asList(columns)})
	switch {
	case parts == nil:
		r.add(c, never, errors.New("it needs the other table as ref('name') or source('name', 'table')"))
	case err != nil || len(theirs) != len(ours):
		r.add(c, never, errors.New("it needs the other table's columns"))
	default:
		r.addReference(c, reference{table: cmp.Or(parts[1], parts[2]+"."+parts[3]), ours: ours, theirs: theirs})
	}
}

func (r *dbtReader) readConstraint(constraint *rulesfile.Value, p place, c check) {
	c.at, c.keyword, c.name = constraint, cmp.Or(text(constraint.Get("type")), "constraint"), text(constraint.Get("name"))
	key, err := []place{p}, error(nil)
	if p.isRecord() && c.keyword != "check" {
		key, err = r.columnList(constraint.Get("columns"))
	}
	switch {
	case err != nil:
		r.add(c, never, err)
	case c.keyword == "not_null":
		r.add(c, allThere(key), nil)
	case c.keyword == "unique":
		r.addUnique(c, allThere(key), key)
	case c.keyword == "primary_key":
		r.addUnique(c, allThere(key), key)
		c.keyword, c.name = "primary_key_not_null", ""
		r.add(c, allThere(key), nil)
	case c.keyword == "foreign_key":
		r.addForeignKey(c, key, constraint.Get("to"), constraint.Get("to_columns"))
	case c.keyword == "check":
		t, err := r.sql(text(constraint.Get("expression")))
		r.add(c, t.notFalse, err)
	default:
		r.add(c, never, errors.New("no rule is made of this type of constraint"))
	}
}
