package rulesfile

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"pacstream/schemas/spec"
)

// ParseShare reads a share from a command line as a rules file would: 30% or 0.3.
func ParseShare(text string) (float64, error) {
	share, err := parseShare(text)
	if err != nil {
		return 0, fmt.Errorf("it %w", err)
	}
	if share < 0 || share > 1 {
		return 0, fmt.Errorf("%s is not between 0%% and 100%%", text)
	}
	return share, nil
}

// ParseBrokers reads a list of brokers from a command line as a rules file would.
func ParseBrokers(text string) ([]string, error) {
	brokers, err := parseBrokers(text)
	return strings.Split(brokers, ","), err
}

// ParseDuration reads a length of time from a command line as a rules file would: 90s, 24h or 7d.
func ParseDuration(text string) (time.Duration, error) {
	duration, err := parseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("it %w", err)
	}
	return duration, nil
}

// ReadFlags reads a block from a command line, with the defaults and checks that it has in a file. Flags holds the values
// of each key; a key that takes a mapping has them as NAME=VALUE. Errors start with the flag.
func ReadFlags[Block any](command string, flags map[string][]string) (block Block, err error) {
	typed := func(place, value string) *node {
		return &node{span: span{Text: spec.Text{Value: value, File: place, Marks: []spec.Mark{{Line: 1, Column: 1}}}, quoted: true}, shape: scalar}
	}
	root := typed(command, "")
	root.shape = mapping
	for _, k := range keysOf(reflect.TypeOf(block)) {
		values, set := flags[k.name]
		if !set {
			continue
		}
		place, of := "--"+strings.ReplaceAll(k.name, "_", "-"), reflect.TypeOf(block).Field(k.index).Type
		value := typed(place, values[0])
		if of.Kind() == reflect.Slice {
			_, named := flagged(of.Elem(), "key")
			value.shape = list
			if named {
				value.shape = mapping
			}
			for _, text := range values {
				name, rest, found := strings.Cut(text, "=")
				if named && !found {
					return block, value.Errorf("write NAME=VALUE, not %q", text)
				}
				value.items, value.entries = append(value.items, typed(place, text)), append(value.entries, entry{typed(place, name), typed(place, rest)})
			}
		}
		root.entries = append(root.entries, entry{typed(place, k.name), value})
	}
	r := reader{files: map[string]string{}}
	err = r.read(root, reflect.ValueOf(&block).Elem(), key{name: command})
	return block, err
}
