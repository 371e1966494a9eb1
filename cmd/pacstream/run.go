package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"pacstream/engine/lists"
	"pacstream/operators/monitor"
	"pacstream/stream/live"
	"pacstream/stream/web"
)

func runCommand() *cobra.Command {
	var stream streamFlags
	command := &cobra.Command{
		Use:   "run RULES...",
		Short: "Monitor Kafka topics and publish verdicts",
		Long: `Monitor the input topics and publish verdicts. Start it again elsewhere to scale out.
Each RULES is a rules file, or a folder of them. Several monitors share one process and one port.
SIGHUP reloads the files, and adds and removes monitors; SIGTERM stops cleanly.`,
		Example: "  pacstream run orders.yaml --brokers kafka-1:9092,kafka-2:9092\n  pacstream run /etc/pacstream",
		Args:    arguments(1, -1),
		RunE: func(command *cobra.Command, args []string) error {
			paceCollections(serviceGrowth)
			return untilStopped(command, func(ctx context.Context) error { return runService(ctx, command, args, &stream) })
		},
	}
	stream.register(command)
	registerListen(command)
	return command
}

func registerListen(command *cobra.Command) {
	command.Flags().String("listen", "127.0.0.1:8484", "serve the dashboard, status, metrics and health at `ADDR`; if the default is taken, a free port is used")
}

func listen(command *cobra.Command) (net.Listener, error) {
	flag := command.Flag("listen")
	listener, err := net.Listen("tcp", flag.Value.String())
	if err != nil && !flag.Changed {
		return net.Listen("tcp", "127.0.0.1:0")
	}
	return listener, err
}

func runService(ctx context.Context, command *cobra.Command, args []string, stream *streamFlags) error {
	reloads := make(chan os.Signal, 1)
	signal.Notify(reloads, syscall.SIGHUP)
	defer signal.Stop(reloads)
	listener, err := listen(command)
	if err != nil {
		return err
	}
	// A folder has a list even of one monitor, so that no address changes when a second is added.
	listed := len(args) > 1 || isFolder(args[0])
	address := fmt.Sprintf("http://%s/", listener.Addr())
	service := &live.Service{Host: live.NewHost(), Renames: listed}
	service.List = func() ([]string, error) { return rulesFiles(args) }
	service.Load = func(path string) (*monitor.Monitor, error) { return loadMonitor(path, stream.load) }
	service.Started = func(ctx context.Context, name string) {
		home := address
		if listed {
			home += "monitors/" + name + "/"
		}
		slog.InfoContext(ctx, "running", "dashboard", home, "status", home+"api/status")
	}
	monitors := func() []web.Monitor {
		return lists.Map(service.Monitors(), func(m *live.Hosted) web.Monitor { return m })
	}
	if listed {
		slog.Info("serving", "monitors", address)
	}
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error { return web.Serve(ctx, listener, web.Routes(monitors, listed)) })
	tasks.Go(func() error { return service.Run(ctx, reloads) })
	return tasks.Wait()
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// rulesFileName leaves out hidden files, such as an editor's and Kubernetes' own.
var rulesFileName, testsFileName = regexp.MustCompile(`(?i)^[^.].*\.ya?ml$`), regexp.MustCompile(`(?i)\.test\.ya?ml$`)

// rulesFiles replaces each folder with the rules files in it.
func rulesFiles(args []string) (paths []string, err error) {
	for _, arg := range args {
		if !isFolder(arg) {
			paths = append(paths, filepath.Clean(arg))
			continue
		}
		entries, err := os.ReadDir(arg)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if name := entry.Name(); rulesFileName.MatchString(name) && !testsFileName.MatchString(name) {
				paths = append(paths, filepath.Join(arg, name))
			}
		}
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s has no rules file, whose name would end in .yaml or .yml", strings.Join(args, ", "))
	}
	return lists.SortedSet(paths), nil
}
