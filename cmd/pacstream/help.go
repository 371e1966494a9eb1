package main

import (
	"cmp"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// version is set by .ci/release. Without it, Go's own stamp names the tag or the commit.
var version string

func versionText() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return cmp.Or(version, "unknown")
	}
	return cmp.Or(version, info.Main.Version) + ", built with " + info.GoVersion
}

var completionExamples = map[string]string{
	"bash":       "  source <(pacstream completion bash)",
	"zsh":        "  source <(pacstream completion zsh)",
	"fish":       "  pacstream completion fish | source",
	"powershell": "  pacstream completion powershell | Out-String | Invoke-Expression",
}

// addHelp adds the version and shell completion, once the root has all its commands.
func addHelp(root *cobra.Command) {
	root.Version = versionText()
	root.Example = "  pacstream demo\n  pacstream check orders.yaml orders.csv\n  pacstream run orders.yaml"
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		if strings.HasPrefix(command.Use, command.Name()+" RULES") {
			command.ValidArgsFunction = completeRulesFile
		}
		if command.Name() == "completion" {
			command.Example = completionExamples["bash"]
			for _, shell := range command.Commands() {
				shell.Example = completionExamples[shell.Name()]
			}
		}
	}
}

func completeRulesFile(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return []string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt
}

func completeFlag(command *cobra.Command, flag string, choices ...string) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}
