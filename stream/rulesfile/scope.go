package rulesfile

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"pacstream/engine/lists"
	"pacstream/schemas/spec"
)

const (
	maxMembers = 1_000_000 // of all domains together
	maxRules   = 50_000
)

var (
	memberRange = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(-?\d{1,15}) *\.\. *(-?\d{1,15})$`) })
	placeholder = regexp.MustCompile(`\{[^{}]*\}`)
	plainName   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL_][\pL\pM\pN_]*$`) })
)

// applyScope gives every condition the file's domains and relations, and writes out the rules that have a `for`.
func (r *reader) applyScope(rules *spec.Rules) error {
	sets, err := readSets(rules)
	if err != nil {
		return err
	}
	if len(sets) > 0 {
		scope := &spec.Scope{Sets: sets}
		for _, formula := range r.formulas {
			formula.Scope = scope
		}
	}
	if !slices.ContainsFunc(rules.Rules, func(rule spec.Rule) bool { return len(rule.For) > 0 }) {
		return nil
	}
	var all []spec.Rule
	places := map[string]spec.Text{}
	for _, rule := range rules.Rules {
		copies, err := copyRule(rule, sets, maxRules-len(all))
		if err != nil {
			return err
		}
		for _, c := range copies {
			if first, taken := places[c.Name.Value]; taken {
				return c.Name.Errorf("%q is already in rules, at %s", c.Name.Value, first.Locate(0))
			}
			places[c.Name.Value], all = c.Name, append(all, c)
		}
	}
	rules.Rules = all
	return nil
}

func readSets(rules *spec.Rules) (map[string][][]spec.Member, error) {
	sets := map[string][][]spec.Member{}
	add := func(name spec.Text, rows [][]spec.Member) error {
		if !plainName().MatchString(name.Value) || sets[name.Value] != nil {
			return name.Errorf("%q must be letters, digits and _, and name only one domain or relation", name.Value)
		}
		seen := map[string]bool{}
		for _, row := range rows {
			texts := lists.Map(row, func(member spec.Member) string { return strconv.Quote(member.Text) })
			key := strings.Join(texts, ", ")
			if seen[key] {
				return name.Errorf("%s lists %s twice", name.Value, key)
			}
			seen[key] = true
		}
		sets[name.Value] = rows
		return nil
	}
	room := maxMembers
	for _, domain := range rules.Domains {
		rows, err := domainRows(domain.Members, room)
		if err == nil {
			err = add(domain.Name, rows)
		}
		if err != nil {
			return nil, err
		}
		room -= len(rows)
	}
	for _, relation := range rules.Relations {
		rows := make([][]spec.Member, len(relation.Rows))
		for i, row := range relation.Rows {
			if len(row) != len(relation.Rows[0]) {
				return nil, row[0].Errorf("the first row of %s has %d members, and this one has %d", relation.Name.Value, len(relation.Rows[0]), len(row))
			}
			rows[i] = lists.Map(row, memberOf)
		}
		if err := add(relation.Name, rows); err != nil {
			return nil, err
		}
	}
	return sets, nil
}

func memberOf(l spec.Literal) spec.Member { return spec.Member{Text: l.Value, Quoted: l.Quoted} }

func domainRows(members []spec.Literal, room int) (rows [][]spec.Member, err error) {
	for _, member := range members {
		ends := memberRange().FindStringSubmatch(member.Value)
		if ends == nil || member.Quoted {
			rows = append(rows, []spec.Member{memberOf(member)})
			continue
		}
		first, _ := strconv.ParseInt(ends[1], 10, 64) // the pattern admits only what fits
		last, _ := strconv.ParseInt(ends[2], 10, 64)
		if last < first || last-first >= int64(room-len(rows)) {
			return nil, member.Errorf("a range must rise, and all domains together may have %d members", maxMembers)
		}
		for n := first; n <= last; n++ {
			rows = append(rows, []spec.Member{{Text: strconv.FormatInt(n, 10)}})
		}
	}
	return rows, nil
}

// copyRule returns the rule once for each value of the variables in its `for`.
func copyRule(rule spec.Rule, sets map[string][][]spec.Member, room int) ([]spec.Rule, error) {
	values := []map[string]spec.Member{{}}
	rule.Name.Value = placeholder.ReplaceAllStringFunc(rule.Name.Value, norm.NFC.String)
	for _, binding := range rule.For {
		variable, rows := binding.Variable.Value, sets[binding.Domain.Value]
		switch {
		case len(sets) == 0:
			return nil, binding.Domain.Errorf("declare %q under domains", binding.Domain.Value)
		case len(rows) == 0 || len(rows[0]) != 1:
			return nil, binding.Domain.Errorf("%q is not a domain; %s", binding.Domain.Value, suggest(binding.Domain.Value, slices.Sorted(maps.Keys(sets))))
		case !strings.Contains(rule.Name.Value, "{"+variable+"}"):
			return nil, rule.Name.Errorf("put {%s} in the name, so that each copy of the rule has its own", variable)
		case len(values)*len(rows) > room:
			return nil, binding.Domain.Errorf("this makes more than the limit of %d rules", maxRules)
		}
		var more []map[string]spec.Member
		for _, bound := range values {
			for _, row := range rows {
				more = append(more, maps.Clone(bound))
				more[len(more)-1][variable] = row[0]
			}
		}
		values = more
	}
	copies := slices.Repeat([]spec.Rule{rule}, len(values))
	for i, bound := range values {
		c := &copies[i]
		for _, binding := range rule.For {
			c.Name.Value = strings.ReplaceAll(c.Name.Value, "{"+binding.Variable.Value+"}", bound[binding.Variable.Value].Text)
		}
		c.Expect.Scope = &spec.Scope{Sets: sets, Bound: bound, Copies: len(values)}
		if c.When != nil {
			c.When = new(*c.When)
			c.When.Scope = c.Expect.Scope
		}
	}
	return copies, nil
}
