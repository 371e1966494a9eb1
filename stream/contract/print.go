package contract

import (
	"cmp"
	"fmt"
	"strings"

	"pacstream/schemas"
	"pacstream/stream/rulesfile"
)

var (
	wordStart    = lazyRegexp(`(\p{Ll})(\p{Lu})`)
	notInRule    = lazyRegexp(`[^\pL\pN_.]+`)
	notInMonitor = lazyRegexp(`[^\w.-]+`)
)

// names hands out each name once.
type names map[string]int

func (taken names) unique(wanted, separator string) string {
	name := wanted
	for taken[name] > 0 {
		taken[wanted]++
		name = fmt.Sprint(wanted, separator, taken[wanted])
	}
	taken[name] = 1
	return name
}

// ruleName is such as items.price-max-length.
func (c *check) ruleName() string {
	keyword := strings.ToLower(wordStart().ReplaceAllString(strings.ReplaceAll(c.keyword, "_", "-"), "$1-$2"))
	subject := strings.NewReplacer("[].", ".", "[]", "-item", "[keys]", "-key").Replace(c.subject)
	return cmp.Or(c.name, strings.Trim(notInRule().ReplaceAllString(subject+"-"+keyword, "-"), "-"))
}

func (d *draft) print(source string) string {
	out := &strings.Builder{}
	fmt.Fprintf(out, "# Imported from %s, %s.\n", schemas.Visible(strings.ToValidUTF8(source, "?")), d.format)
	if len(d.omitted) > 0 {
		out.WriteString("# Not carried over:\n")
	}
	for _, o := range d.omitted {
		fmt.Fprintf(out, "#   %s\n", strings.ToValidUTF8(o.String(), "?"))
	}
	printKey(out, "", "name", monitorName(d.name))
	if d.topic != "" {
		printKey(out, "input:\n  ", "topics", d.topic)
	}
	d.printRelated(out)
	d.printFields(out)
	if len(d.checks) == 0 {
		out.WriteString("# No check became a rule, so this file only looks for rules in the data.\nmine: {}\n")
		return out.String()
	}
	out.WriteString("rules:\n")
	taken := names{schemas.KnowledgeRule: 1}
	for _, c := range d.checks {
		const margin = "    "
		printKey(out, "  - ", "name", taken.unique(c.ruleName(), "-"))
		printKey(out, margin, "description", strings.TrimSpace(c.description))
		printKey(out, margin, "owner", strings.TrimSpace(c.owner))
		printKey(out, margin, "when", c.when.text)
		printKey(out, margin, "expect", c.expect.text)
		printKey(out, margin, "validity", cmp.Or(c.validity, "100%"))
		printKey(out, margin+"labels:\n  "+margin, "severity", c.severity)
	}
	return out.String()
}

// monitorName keeps what Kafka allows in the name of a topic.
func monitorName(name string) string {
	const longest = 100
	name = notInMonitor().ReplaceAllString(name, "-")
	return strings.Trim(name[:min(len(name), longest)], "-.")
}

func (d *draft) printFields(out *strings.Builder) {
	if len(d.fields) > 0 {
		out.WriteString("fields:\n")
	}
	for _, name := range d.fields {
		switch f, key := d.declared[name], rulesfile.SpellKey(name); {
		case f.layout != "":
			fmt.Fprintf(out, "  %s:\n    type: %s\n    layout: %s\n", key, f.fieldType, rulesfile.Spell(f.layout))
		case f.fieldType == "" && d.mayBeText[name]:
			fmt.Fprintf(out, "  %s: string\n", key)
		default:
			fmt.Fprintf(out, "  %s: %s\n", key, cmp.Or(f.fieldType, "{}"))
		}
	}
}

// printKey prints nothing for an empty value.
func printKey(out *strings.Builder, before, key, value string) {
	if value != "" {
		fmt.Fprintf(out, "%s%s: %s\n", before, key, rulesfile.Spell(value))
	}
}
