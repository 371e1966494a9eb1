package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"pacstream/operators/monitor"
	"pacstream/stream/pipeline"
	"pacstream/stream/web"
)

func runCommand() *cobra.Command {
	s := &service{}
	command := &cobra.Command{
		Use:   "run RULES",
		Short: "Monitor Kafka topics and publish verdicts",
		Long: `Monitor the input topics and publish verdicts. Start it again elsewhere to scale out.
SIGHUP reloads the rules file; SIGTERM stops cleanly.`,
		Example: "  pacstream run orders.yaml --brokers kafka-1:9092,kafka-2:9092",
		Args:    arguments(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			ctx, stop := untilStopped(command)
			defer stop()
			s.path = args[0]
			paceCollections()
			if err := s.run(ctx, command); ctx.Err() == nil {
				return err
			}
			return nil
		},
	}
	s.stream.register(command)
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

// service is a monitor that outlives reloads of its rules file.
type service struct {
	path   string
	stream streamFlags
	name   string
	live   atomic.Pointer[pipeline.Live]
}

func (s *service) run(ctx context.Context, command *cobra.Command) error {
	reloads := make(chan os.Signal, 1)
	signal.Notify(reloads, syscall.SIGHUP)
	defer signal.Stop(reloads)
	live, err := s.connect(ctx)
	if err != nil {
		return err
	}
	s.live.Store(live)
	listener, err := listen(command)
	if err != nil {
		live.Close()
		return err
	}
	slog.Info("running", "monitor", s.name, "dashboard", fmt.Sprintf("http://%s/", listener.Addr()), "status", fmt.Sprintf("http://%s/api/status", listener.Addr()))
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error {
		return web.Serve(ctx, listener, func() web.Monitor { return s.live.Load() })
	})
	tasks.Go(func() (err error) {
		for err == nil && ctx.Err() == nil {
			err = s.runUntilReload(ctx, reloads)
		}
		return err
	})
	return tasks.Wait()
}

func (s *service) connect(ctx context.Context) (*pipeline.Live, error) {
	rules, err := s.stream.load(s.path)
	if err != nil {
		return nil, err
	}
	if s.name != "" && rules.Name != s.name {
		return nil, fmt.Errorf("the name changed from %s to %s, which makes it another monitor; restart to run that", s.name, rules.Name)
	}
	s.name = rules.Name
	m, err := monitor.New(rules)
	if err != nil {
		return nil, err
	}
	return pipeline.Connect(ctx, m)
}

// runUntilReload stops the running rules only once new ones have passed every start-up check.
func (s *service) runUntilReload(ctx context.Context, reloads <-chan os.Signal) error {
	live := s.live.Load()
	defer live.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stopped := make(chan error, 1)
	go func() { stopped <- live.Run(ctx) }()
	for {
		select {
		case err := <-stopped:
			return err
		case <-reloads:
			next, err := s.connect(ctx)
			if err != nil {
				slog.Error("not reloaded; the old rules keep running", "error", err)
				continue
			}
			slog.Info("reloaded", "rules", s.path)
			s.live.Store(next)
			cancel()
			return <-stopped
		}
	}
}
