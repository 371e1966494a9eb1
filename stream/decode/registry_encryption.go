package decode

import (
	"regexp"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"
)

// encryption returns what tells, from a field's full name and the tags that the schema's text gives it, whether a rule
// has producers encrypt it. It returns nil if there is no such rule.
func encryption(schema sr.Schema) func(name string, tags []string) bool {
	if schema.SchemaRuleSet == nil {
		return nil
	}
	var encrypted []string
	var everything bool // a rule with no tags applies to every field
	for _, rule := range schema.SchemaRuleSet.DomainRules {
		if rule.Type == "ENCRYPT" && !rule.Disabled && rule.Mode != sr.SchemaRuleModeRead {
			encrypted, everything = append(encrypted, rule.Tags...), everything || len(rule.Tags) == 0
		}
	}
	if encrypted == nil && !everything {
		return nil
	}
	isEncrypted := func(tag string) bool { return slices.Contains(encrypted, tag) }
	var names []*regexp.Regexp
	if schema.SchemaMetadata != nil {
		for pattern, tags := range schema.SchemaMetadata.Tags {
			if slices.ContainsFunc(tags, isEncrypted) {
				names = append(names, regexp.MustCompile("^"+wildcards.Replace(regexp.QuoteMeta(pattern))+"$"))
			}
		}
	}
	return func(name string, tags []string) bool {
		return everything || slices.ContainsFunc(tags, isEncrypted) ||
			slices.ContainsFunc(names, func(pattern *regexp.Regexp) bool { return pattern.MatchString(name) })
	}
}

// wildcards turns those of the registry's metadata, once quoted, into a regular expression. Only ** crosses a dot.
var wildcards = strings.NewReplacer(`\*\*`, ".*", `\*`, "[^.]*", `\?`, "[^.]")
