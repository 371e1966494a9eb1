package main

import (
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"pacstream/stream/broker"
)

func brokerCommand() *cobra.Command {
	var address string
	var topicFlags []string
	command := &cobra.Command{
		Use:     "broker",
		Short:   "Run an in-memory Kafka broker on loopback, for trying things out",
		Example: "  pacstream broker --topic orders:4",
		Args:    arguments(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			topics, err := parseTopics(topicFlags)
			if err != nil {
				return err
			}
			return untilStopped(command, func(ctx context.Context) error {
				b, err := broker.Start(address, topics)
				if err != nil {
					return err
				}
				defer b.Close()
				slog.Info("the broker is ready, and keeps nothing when it stops")
				fmt.Fprintln(command.OutOrStdout(), b.Addr())
				<-ctx.Done()
				return nil
			})
		},
	}
	command.Flags().StringVar(&address, "listen", "127.0.0.1:9092", "listen at `ADDR`, which must be on loopback")
	command.Flags().StringArrayVar(&topicFlags, "topic", nil, "create a topic, as `NAME:PARTITIONS`; may be repeated")
	return command
}

func parseTopics(flags []string) (map[string]int, error) {
	const mostPartitions = 10_000
	topics := map[string]int{}
	for _, flag := range flags {
		name, count, given := strings.Cut(flag, ":")
		partitions, err := strconv.Atoi(count)
		if !given {
			partitions, err = 1, nil
		}
		if name == "" || err != nil || partitions < 1 || partitions > mostPartitions {
			return nil, fmt.Errorf("--topic %s: write a name and from 1 to %d partitions, such as orders:4", flag, mostPartitions)
		}
		topics[name] = partitions
	}
	return topics, nil
}
