package alert

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pacstream/schemas"
)

const (
	groupLabel  = "group"
	groupPrefix = "group_"
	userPrefix  = "label_"
)

var unfitForLabels = regexp.MustCompile(`[^A-Za-z0-9_]`)

// labelsOf names the alert for one state of a verdict's rule and group. Labels are an alert's identity, so nothing
// that changes while it fires goes in them.
func labelsOf(v *schemas.Verdict, state schemas.State) map[string]string {
	labels := map[string]string{"alertname": v.Rule, "monitor": v.Monitor, "rule": v.Rule, "state": string(state)}
	add := func(name, value string) {
		free := name
		for n := 2; labels[free] != ""; n++ {
			free = name + "_" + strconv.Itoa(n)
		}
		labels[free] = value
	}
	// Alertmanager drops an empty label, so only the group's JSON tells a masked value from an empty one.
	if v.Group != schemas.NoGroup {
		labels[groupLabel] = string(v.Group)
	}
	var fields map[string]*string
	if json.Unmarshal([]byte(v.Group), &fields) == nil { // The overflow group has no fields.
		for _, field := range slices.Sorted(maps.Keys(fields)) {
			value := maskedValue
			if fields[field] != nil && *fields[field] != "" {
				value = *fields[field]
			}
			add(groupPrefix+unfitForLabels.ReplaceAllString(field, "_"), value)
		}
	}
	maps.DeleteFunc(labels, func(_, value string) bool { return value == maskedValue })
	ours := maps.Clone(labels)
	// A name that is valid as typed comes first, so that it keeps its spelling.
	for _, mended := range []bool{false, true} {
		for _, typed := range slices.Sorted(maps.Keys(v.Labels)) {
			name := unfitForLabels.ReplaceAllString(typed, "_")
			if name == "" || name[0] <= '9' || ours[name] != "" || name == groupLabel ||
				strings.HasPrefix(name, groupPrefix) || strings.HasPrefix(name+"_", "__") { // "_" would become "__2" in a clash.
				name = userPrefix + name
			}
			if value := v.Labels[typed]; value != "" && mended == (name != typed) {
				add(name, value)
			}
		}
	}
	return labels
}

// maskedValue holds the place of a group field that gets no label, so that the others' names do not depend on values.
// No value is spelled like it, since it is not UTF-8.
const maskedValue = "\xff"
