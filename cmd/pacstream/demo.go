package main

import (
	"context"
	"embed"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/broker"
	"pacstream/stream/live"
	"pacstream/stream/offline"
	"pacstream/stream/output"
	"pacstream/stream/rulesfile"
	"pacstream/stream/web"
)

//go:embed demo/birdstrikes.yaml demo/birdstrikes.csv.gz
var demoFiles embed.FS

const (
	demoRules = "demo/birdstrikes.yaml"
	demoData  = "demo/birdstrikes.csv.gz"
	demoIntro = `Streaming 10,000 wildlife strikes on aircraft through an embedded Kafka broker.
(Data: US Federal Aviation Administration, 1990 to 2002, public domain.)
The speed is missing from 28% of the reports, and more often as the years go by. The rules:
`
)

func demoCommand() *cobra.Command {
	var serve bool
	command := &cobra.Command{
		Use:     "demo",
		Short:   "Stream real data through an embedded broker and print the verdicts",
		Example: "  pacstream demo\n  pacstream demo --serve",
		Args:    arguments(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			return untilStopped(command, func(ctx context.Context) error { return runDemo(ctx, command, serve) })
		},
	}
	command.Flags().BoolVar(&serve, "serve", false, "keep the broker and the monitor running, and serve the dashboard")
	command.Annotations = map[string]string{quietly: "true"}
	registerListen(command)
	return command
}

func runDemo(ctx context.Context, command *cobra.Command, serve bool) error {
	out := command.OutOrStdout()
	text, err := demoFiles.ReadFile(demoRules)
	if err != nil {
		return err
	}
	rules, err := rulesfile.Parse(demoRules, text)
	if err != nil {
		return err
	}
	m, err := monitor.New(rules)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s\n%s\n", demoIntro, text)

	b, err := broker.Start("127.0.0.1:0", map[string]int{rules.Input.Topics[0]: 1})
	if err != nil {
		return err
	}
	defer b.Close()
	rules.Kafka.Brokers = []string{b.Addr()}
	files := offline.Files{Names: []string{demoData}, Open: func(name string) (io.ReadCloser, error) { return demoFiles.Open(name) }}
	produced, err := files.Produce(ctx, m)
	if err != nil {
		return err
	}
	running, err := live.NewHost().Connect(ctx, m)
	if err != nil {
		return err
	}
	defer running.Close()

	ctx, finish := context.WithCancel(ctx)
	defer finish()
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error { return running.Run(ctx) })
	tasks.Go(func() error {
		defer finish()
		if err := showDemo(ctx, out, m, running, produced); err != nil || !serve {
			return err
		}
		listener, err := listen(command)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "\nOpen the dashboard at http://%s/\nKafka is at %s. Ctrl-C stops both.\n", listener.Addr(), b.Addr())
		return web.Serve(ctx, listener, web.Routes(func() []web.Monitor { return []web.Monitor{running} }, false))
	})
	return tasks.Wait()
}

func awaitsCause(s schemas.Standing) bool { return s.Incident != nil && s.Incident.Cause == nil }

// showDemo waits until every record is weighed and every incident has its cause, and prints the verdicts as a consumer of the topic gets them.
func showDemo(ctx context.Context, out io.Writer, m *monitor.Monitor, running *live.Monitor, records int64) error {
	status, err := running.Status(ctx)
	for err == nil && (status.Records < records || slices.ContainsFunc(status.Rules, awaitsCause)) {
		time.Sleep(50 * time.Millisecond)
		status, err = running.Status(ctx)
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Verdicts, read back from the topic %s:\n\n", m.Rules.Output.Verdicts)
	tail := output.Tail{Rules: m.Rules, Topics: []string{m.Rules.Output.Verdicts}, Show: func(record []byte) error { return printRecord(out, record) }}
	if err := tail.Run(ctx); err != nil {
		return err
	}
	fmt.Fprint(out, "\nWhere the rules stand at the end:\n\n")
	if err := printStatus(out, &operators.Report{Status: status}); err != nil {
		return err
	}
	for _, s := range status.Rules {
		if s.Incident != nil && err == nil {
			fmt.Fprint(out, "\nThe monitor looked for where the failures are, and names values only of the fields in show and segments:\n\n")
			err = printCause(out, s.Name, s.Incident.Cause)
		}
	}
	return err
}
