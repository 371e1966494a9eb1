// Command pacstream says, with a stated confidence, whether rules hold of records that have gaps.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// exitStatus is a result that is not success and needs no message.
type exitStatus int

const (
	exitViolated exitStatus = 1
	exitError    exitStatus = 2
	exitNotShown exitStatus = 3
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "pacstream",
		Short:         "Certify rules over Kafka records whose fields are missing or redacted",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, command.CommandPath())
	})
	root.AddCommand(
		demoCommand(),
		runCommand(),
		checkCommand(),
		replayCommand(),
		mineCommand(),
		askCommand(),
		importCommand(),
		testCommand(),
		schemaCommand(),
		brokerCommand(),
		produceCommand(),
		tailCommand(),
		explainCommand(),
		whyCommand(),
		learnCommand(),
		proveCommand(),
		circuitCommand(),
	)
	registerLogging(root)
	addHelp(root)
	return root
}

// untilStopped runs a service until the first interrupt or SIGTERM, which is no error. A second one kills it.
func untilStopped(command *cobra.Command, serve func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	if err := serve(ctx); ctx.Err() == nil {
		return err
	}
	return nil
}

// arguments accepts between least and most arguments, or any number from least if most is negative.
func arguments(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return fmt.Errorf("usage: %s", command.UseLine())
		}
		return nil
	}
}

func main() {
	err := rootCommand().Execute()
	if err == nil {
		return
	}
	status := exitError
	if !errors.As(err, &status) {
		reportFatal(err)
	}
	os.Exit(int(status))
}
