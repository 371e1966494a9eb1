// Package contract turns the checks of an ODCS data contract, a dbt schema.yml or a JSON Schema into a rules file.
// A check either becomes a rule of the same meaning, or is listed as an Omission.
package contract

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/schemas/spec"
	"pacstream/stream/rulesfile"
)

// Options say what to import.
type Options struct {
	Table  string        // one of the contract's tables; empty for the first
	Window time.Duration // how far back uniqueness looks; zero for the whole input, which only a file allows
}

// Imported is a rules file that loads, and what it leaves out.
type Imported struct {
	File    string
	Rules   int
	Omitted []Omission // in the contract's order
}

// Omission is a part of the contract that is not carried over.
type Omission struct {
	At           spec.Text
	What, Reason string
}

// String is one line, whatever the contract's text holds.
func (o Omission) String() string {
	return schemas.Visible(fmt.Sprintf("%s: %s: %s", o.At.Locate(0), schemas.Abridged(o.What), o.Reason))
}

// Import tells the contract's format from its keys, and translates it.
func Import(root *rulesfile.Value, options Options) (*Imported, error) {
	d := newDraft(options)
	d.name, _, _ = strings.Cut(filepath.Base(root.File), ".")
	var err error
	switch {
	case text(root.Get("kind")) == "DataContract":
		err = d.readODCS(root)
	case slices.ContainsFunc(dbtSections, func(key string) bool { return is(root.Get(key), "array") }):
		err = d.readDBT(root)
	case root.Get("dataContractSpecification") != nil:
		err = root.Errorf("this follows the Data Contract Specification; convert it to ODCS first")
	case looksLikeJSONSchema(root):
		err = d.readJSONSchema(root)
	default:
		err = root.Errorf("this is no ODCS contract (kind: DataContract), dbt file (models, sources, seeds or snapshots) or JSON Schema ($schema, type or properties)")
	}
	if err != nil {
		return nil, err
	}
	d.admitChecks()
	slices.SortStableFunc(d.omitted, func(a, b Omission) int {
		first, second := a.At.Marks[0], b.At.Marks[0]
		return cmp.Or(first.Line-second.Line, first.Column-second.Column)
	})
	file := d.print(root.File)
	if err := load(file); err != nil {
		return nil, fmt.Errorf("%s gives a rules file that does not load: %w", root.File, err)
	}
	return &Imported{File: file, Rules: len(d.checks), Omitted: d.omitted}, nil
}

func load(file string) error {
	rules, err := rulesfile.Parse("imported.yaml", []byte(file))
	if err == nil {
		_, err = monitor.New(rules)
	}
	return err
}

// table is one of the things that a contract describes. A rules file is about one.
type table struct {
	name string
	*rulesfile.Value
}

// choose returns the table that the options name, and lists the others.
func (d *draft) choose(root *rulesfile.Value, tables []table) (table, error) {
	if len(tables) == 0 {
		return table{}, root.Errorf("this file describes no table")
	}
	chosen := slices.IndexFunc(tables, func(t table) bool { return d.Table == "" || t.name == d.Table })
	var names []string
	for i, t := range tables {
		names = append(names, schemas.Quoted(t.name))
		if i != chosen {
			d.omit(t.Value, t.name, "a rules file is about one table; import this one with --table")
		}
	}
	if chosen < 0 {
		return table{}, root.Errorf("there is no table %q; the tables are %s", d.Table, strings.Join(names, ", "))
	}
	d.name = tables[chosen].name
	return tables[chosen], nil
}
