package main

import (
	"fmt"
	"log/slog"
	"os"

	"pacstream/stream/live"

	"github.com/spf13/cobra"
)

// quietly marks a command that logs only trouble, unless --log-level says otherwise.
const quietly = "quietly"

func registerLogging(root *cobra.Command) {
	var format, level string
	root.PersistentFlags().StringVar(&format, "log-format", "text", "write logs as `FORMAT`: text or json")
	root.PersistentFlags().StringVar(&level, "log-level", "info", "log from `LEVEL` up: debug, info, warn or error")
	completeFlag(root, "log-format", "text", "json")
	completeFlag(root, "log-level", "debug", "info", "warn", "error")
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		var least slog.Level
		if err := least.UnmarshalText([]byte(level)); err != nil {
			return fmt.Errorf("--log-level %s: choose debug, info, warn or error", level)
		}
		if command.Annotations[quietly] != "" && !command.Flag("log-level").Changed {
			least = slog.LevelWarn
		}
		switch options := (&slog.HandlerOptions{Level: least}); format {
		case "text":
			slog.SetDefault(slog.New(live.NamingHandler{Handler: slog.NewTextHandler(os.Stderr, options)}))
		case "json":
			slog.SetDefault(slog.New(live.NamingHandler{Handler: slog.NewJSONHandler(os.Stderr, options)}))
		default:
			return fmt.Errorf("--log-format %s: choose text or json", format)
		}
		return nil
	}
}

// reportFatal keeps standard error all JSON for a collector that was promised it.
func reportFatal(err error) {
	naming, _ := slog.Default().Handler().(live.NamingHandler)
	if _, structured := naming.Handler.(*slog.JSONHandler); structured {
		slog.Error("stopped", "error", err)
	} else {
		fmt.Fprintln(os.Stderr, "pacstream:", err)
	}
}
