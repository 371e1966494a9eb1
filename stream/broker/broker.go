// Package broker runs a Kafka broker inside the process, for the demo, for trying things out and for quick tests.
// It keeps everything in memory and asks for no login, so it listens on loopback only.
package broker

import (
	"fmt"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
)

// Broker is a running embedded broker.
type Broker struct{ cluster *kfake.Cluster }

// Start listens on a loopback host:port (port 0 picks a free one) and creates topics, given with their partition counts.
func Start(listen string, topics map[string]int) (*Broker, error) {
	address, err := net.ResolveTCPAddr("tcp", listen)
	if err != nil {
		return nil, fmt.Errorf("embedded broker: %w", err)
	}
	if !address.IP.IsLoopback() {
		return nil, fmt.Errorf("the embedded broker has no login, so it listens only on loopback, such as 127.0.0.1:9092, not on %q", listen)
	}
	options := []kfake.Opt{
		kfake.NumBrokers(1),
		kfake.DefaultNumPartitions(1),
		kfake.GroupMinSessionTimeout(100 * time.Millisecond),
		kfake.ListenFn(func(network, _ string) (net.Listener, error) {
			listener, err := net.Listen(network, address.String())
			return patientListener{listener}, err
		}),
	}
	for name, partitions := range topics {
		if partitions < 1 || partitions > maxPartitions {
			return nil, fmt.Errorf("topic %q needs 1 to %d partitions, not %d", name, maxPartitions, partitions)
		}
	}
	cluster, err := kfake.NewCluster(options...)
	if err != nil {
		return nil, fmt.Errorf("embedded broker: %w", err)
	}
	for name, partitions := range topics {
		// What people try out is often old data, which retention would delete at once.
		if err := cluster.CreateTopic(name, int32(partitions), map[string]string{"retention.ms": "-1"}); err != nil {
			cluster.Close()
			return nil, fmt.Errorf("embedded broker: topic %q: %w", name, err)
		}
	}
	return &Broker{cluster}, nil
}

const maxPartitions = 10_000

// Addr returns the host:port that clients connect to.
func (b *Broker) Addr() string { return b.cluster.ListenAddrs()[0] }

// Close stops the broker and drops its data.
func (b *Broker) Close() { b.cluster.Close() }
