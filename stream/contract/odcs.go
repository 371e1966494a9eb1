package contract

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pacstream/engine/lang"
	"pacstream/stream/rulesfile"
)

// The keys that are translated or that only describe, at each level of an ODCS contract.
const (
	odcsContractKeys words = "apiVersion kind id name version status tenant tags domain dataProduct description authoritativeDefinitions " +
		"schema servers slaProperties slaDefaultElement team roles support price customProperties contractCreatedTs"
	odcsElementKeys words = "id name physicalName physicalType logicalType businessName description authoritativeDefinitions tags " +
		"customProperties synonyms deprecated quality properties relationships "
	odcsTableKeys    = odcsElementKeys + "dataGranularityDescription"
	odcsPropertyKeys = odcsElementKeys + "logicalTypeOptions required unique enum items primaryKey primaryKeyPosition partitioned " +
		"partitionKeyPosition classification encryptedName criticalDataElement examples semanticType " +
		"transformSourceObjects transformLogic transformDescription"
)

// odcsReader translates one object of a contract's schema.
type odcsReader struct {
	*draft
	owner      string
	table      table
	elements   map[string]odcsElement // each property of each table, by both kinds of reference
	primaryKey []odcsElement
}

// odcsElement is a table or a property.
type odcsElement struct {
	*rulesfile.Value
	table         *rulesfile.Value
	place, parent place
	arrays        []place // around it, outermost first
}

func (e odcsElement) property(v *rulesfile.Value) odcsElement {
	return odcsElement{v, e.table, e.place.member(physicalName(v)), e.place, e.arrays}
}

func (e odcsElement) items() odcsElement {
	return odcsElement{e.Get("items"), e.table, e.place.each(), place{}, append(slices.Clip(e.arrays), e.place)}
}

func physicalName(v *rulesfile.Value) string {
	return cmp.Or(text(v.Get("physicalName")), text(v.Get("name")))
}

var topicName = lazyRegexp(`^[\w.-]+$`)

const longestTopicName = 249

func (d *draft) readODCS(root *rulesfile.Value) error {
	if version := text(root.Get("apiVersion")); !strings.HasPrefix(version, "v3.") {
		return root.Errorf("apiVersion is %q, and only version 3 of ODCS is read, such as v3.1.0", version)
	}
	d.format, d.optionalFields = "an ODCS contract", true
	d.omitOthers(root, odcsContractKeys)
	for _, server := range d.objects(root, "servers") {
		d.omit(server, "server "+text(server.Get("server")), "say where the records are, and in what format, under kafka and input")
	}
	for _, level := range d.objects(root, "slaProperties") {
		d.omit(level, "service level "+text(level.Get("property")), "it is about the service, and not about a record")
	}
	r := &odcsReader{draft: d, owner: odcsOwner(root.Get("team")), elements: map[string]odcsElement{}}
	var tables []table
	for _, t := range d.objects(root, "schema") {
		tables = append(tables, table{text(t.Get("name")), t})
		r.index(odcsElement{Value: t, table: t}, text(t.Get("name")), "schema/"+text(t.Get("id")))
	}
	var err error
	r.table, err = d.choose(root, tables)
	if err != nil {
		return err
	}
	t := odcsElement{Value: r.table.Value, table: r.table.Value}
	if name := physicalName(t.Value); text(t.Get("physicalType")) == "topic" && topicName().MatchString(name) && len(name) <= longestTopicName {
		d.topic = name
	}
	d.omitOthers(t.Value, odcsTableKeys)
	r.readParts(t)
	r.addPrimaryKey()
	return nil
}

// odcsOwner names the members who are owners now, or else the team.
func odcsOwner(team *rulesfile.Value) string {
	var owners []string
	for _, member := range asList(cmp.Or(team.Get("members"), team)) {
		if strings.EqualFold(text(member.Get("role")), "owner") && !isSet(member.Get("dateOut")) {
			owners = append(owners, text(member.Get("username")))
		}
	}
	return cmp.Or(strings.Join(owners, ", "), text(team.Get("name")))
}

func (r *odcsReader) index(e odcsElement, byName, byID string) {
	for _, v := range asList(e.Get("properties")) {
		name, id := byName+"."+text(v.Get("name")), byID+"/properties/"+text(v.Get("id"))
		r.elements[name], r.elements[id] = e.property(v), e.property(v)
		r.index(e.property(v), name, id)
	}
}

// checkAt starts a check of an element.
func (r *odcsReader) checkAt(e odcsElement, at *rulesfile.Value, keyword string) check {
	return check{at: at, keyword: keyword, subject: e.place.field(), description: text(e.Get("description")), owner: r.owner}
}

// addEach demands a condition in every element of the arrays around.
func (r *odcsReader) addEach(e odcsElement, c check, expect condition, problem error) {
	for _, array := range slices.Backward(e.arrays) {
		expect = implies(array.has(), array.forall(expect))
	}
	r.add(c, expect, problem)
}

// onValue is addEach for a check that passes on null.
func (r *odcsReader) onValue(e odcsElement, key *rulesfile.Value, expect condition, problem error) {
	r.addEach(e, r.checkAt(e, key, key.Value), implies(e.place.has(), expect), problem)
}

// readParts reads what both tables and properties have.
func (r *odcsReader) readParts(e odcsElement) {
	for _, v := range r.objects(e.Value, "properties") {
		if physicalName(v) == "" {
			r.omit(v, "property", "it needs a name")
		} else {
			r.readProperty(e.property(v))
		}
	}
	for _, v := range r.objects(e.Value, "quality") {
		r.readQuality(e, v)
	}
	for _, v := range r.objects(e.Value, "relationships") {
		c := r.checkAt(e, v, "relationship")
		if foreignKey, err := r.foreignKey(e, v); err != nil {
			r.add(c, never, err)
		} else {
			r.addReference(c, foreignKey)
		}
	}
}

func (r *odcsReader) readProperty(e odcsElement) {
	r.omitOthers(e.Value, odcsPropertyKeys)
	if r.isOn(e, "required") {
		r.addEach(e, r.checkAt(e, e.Member("required").Key, "required"), implies(e.parent.has(), e.place.has()), nil)
	}
	r.readType(e)
	if enum := e.Member("enum"); isSet(enum.Value) {
		var values []*rulesfile.Value
		for _, entry := range asList(enum.Value) {
			values = append(values, cmp.Or(entry.Get("value"), entry))
		}
		spelled, err := constants(values, r.typeOf(e.place))
		r.onValue(e, enum.Key, among(e.place.String(), spelled), err)
	}
	if r.isOn(e, "unique") {
		r.addUnique(r.checkAt(e, e.Member("unique").Key, "unique"), e.place.has(), []place{e.place})
	}
	if r.isOn(e, "primaryKey") {
		r.primaryKey = append(r.primaryKey, e)
	}
	if items := e.Member("items"); is(items.Value, "object") {
		r.readProperty(e.items())
	} else if isSet(items.Value) {
		r.omit(items.Key, "items", errNoObject.Error())
	}
	r.readParts(e)
}

func (r *odcsReader) isOn(e odcsElement, key string) bool {
	on, err := flag(e.Get(key), false)
	if err != nil {
		r.omit(e.Member(key).Key, key, err.Error())
	}
	return on
}

// addPrimaryKey demands each part of the key, unless `required` has spoken for it.
func (r *odcsReader) addPrimaryKey() {
	var key []place
	for _, e := range r.primaryKey {
		key = append(key, e.place)
		if !isSet(e.Get("required")) {
			r.addEach(e, r.checkAt(e, e.Member("primaryKey").Key, "required"), e.place.has(), nil)
		}
	}
	if len(key) > 0 {
		r.addUnique(r.checkAt(odcsElement{Value: r.table.Value}, r.primaryKey[0].Member("primaryKey").Key, "primaryKey"), allThere(key), key)
	}
}

func (r *odcsReader) foreignKey(e odcsElement, relationship *rulesfile.Value) (foreignKey reference, err error) {
	if kind := cmp.Or(text(relationship.Get("type")), "foreignKey"); kind != "foreignKey" {
		return foreignKey, errors.New("only a foreignKey becomes a rule")
	}
	from := r.table.Value
	foreignKey.ours = []place{e.place}
	if e.place.isRecord() {
		from, foreignKey.ours, err = r.properties(relationship.Get("from"), "")
		if err != nil {
			return foreignKey, err
		}
	}
	other, theirs, err := r.properties(relationship.Get("to"), "")
	if err != nil {
		return foreignKey, err
	}
	if from != r.table.Value || len(foreignKey.ours) != len(theirs) {
		return foreignKey, errors.New("it needs as many properties of this table as of the other")
	}
	foreignKey.table, foreignKey.theirs = physicalName(other), theirs
	return foreignKey, nil
}

// properties resolves references, which must lead into one table.
func (r *odcsReader) properties(references *rulesfile.Value, prefix string) (table *rulesfile.Value, places []place, err error) {
	for _, name := range asList(references) {
		e, found := r.elements[prefix+strings.TrimLeft(name.Value, "#/")]
		if !found || table != nil && e.table != table {
			return nil, nil, fmt.Errorf("%s is not a property of this contract, in one table with the rest", lang.Quote(lang.Shorten(name.Value, 80)))
		}
		table, places = e.table, append(places, e.place)
	}
	if table == nil {
		return nil, nil, errors.New("it names no property")
	}
	return table, places, nil
}
