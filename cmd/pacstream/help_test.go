package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

var (
	invocation = regexp.MustCompile(`pacstream ((?:'[^']*'|"[^"]*"|[^|>)#\n])*)`)
	shellWord  = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)
)

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		if command.Short == "" || !strings.Contains(command.Example, command.CommandPath()) {
			t.Errorf("%s needs a summary and an example", command.CommandPath())
		}
		for _, line := range invocation.FindAllStringSubmatch(strings.ReplaceAll(command.Example, "\\\n", ""), -1) {
			words := shellWord.FindAllString(line[1], -1)
			for i := range words {
				words[i] = strings.Trim(words[i], `'"`)
			}
			if err := parseOnly(words); err != nil {
				t.Errorf("%s: %v", line[0], err)
			}
		}
		for _, inner := range command.Commands() {
			visit(inner)
		}
	}
	visit(rootCommand())
}

func parseOnly(words []string) error {
	command, rest, err := rootCommand().Find(words)
	if err == nil {
		err = command.ParseFlags(rest)
	}
	if err == nil {
		err = command.ValidateArgs(command.Flags().Args())
	}
	if err == nil {
		err = command.ValidateRequiredFlags()
	}
	return err
}
