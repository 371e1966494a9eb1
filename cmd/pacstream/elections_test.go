//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"pacstream/engine/must"
	"pacstream/schemas"
	"pacstream/stream/kafka/kafkatest"
)

// watched is an input topic of one partition, and a rules file that expects its records to be ok.
type watched struct {
	t           *testing.T
	name, rules string
	client      *kgo.Client
}

// watch gives the monitor the keys under `kafka`. Its own client talks to the given broker first.
func watch(t *testing.T, broker, kafka string, replicas ...int32) *watched {
	w := &watched{t: t, name: kafkatest.Name(t)}
	w.connect(broker)
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = []kmsg.CreateTopicsRequestTopic{{
		Topic: w.name, NumPartitions: -1, ReplicationFactor: -1, ReplicaAssignment: []kmsg.CreateTopicsRequestTopicReplicaAssignment{{Replicas: replicas}},
	}}
	_, err := request.RequestWith(t.Context(), w.client)
	must.Pass(t, err)
	w.rules = filepath.Join(t.TempDir(), w.name+".yaml")
	text := fmt.Appendf(nil, "kafka: {%s}\ninput: {topics: %s}\ntick: 100ms\nrules: [{name: ok, expect: ok}]\n", kafka, w.name)
	must.Pass(t, os.WriteFile(w.rules, text, 0o600))
	return w
}

// connect makes a new client, which knows nothing of earlier leaders.
func (w *watched) connect(broker string) {
	client, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.DefaultProduceTopic(w.name), kgo.MetadataMinAge(100*time.Millisecond),
		kgo.UnknownTopicRetries(-1), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	must.Pass(w.t, err)
	w.t.Cleanup(client.Close)
	w.client = client
}

func (w *watched) send(records int, ok bool) {
	list := make([]*kgo.Record, records)
	for i := range list {
		list[i] = kgo.StringRecord(fmt.Sprintf(`{"ok":%v}`, ok))
	}
	must.Pass(w.t, w.client.ProduceSync(w.t.Context(), list...).FirstErr())
}

// awaitPartition asks broker 1, which is the controller too.
func (w *watched) awaitPartition(leader int32, inSync int) {
	w.t.Helper()
	await(w.t, fmt.Sprintf("leader %d with %d replicas in sync", leader, inSync), func() bool {
		request := kmsg.NewPtrMetadataRequest()
		request.Topics = []kmsg.MetadataRequestTopic{{Topic: &w.name}}
		response, err := request.RequestWith(w.t.Context(), w.client.SeedBrokers()[0])
		return err == nil && slices.ContainsFunc(response.Topics[0].Partitions, func(p kmsg.MetadataResponseTopicPartition) bool {
			return p.Leader == leader && len(p.ISR) == inSync
		})
	})
}

func (p *process) awaitCounts(records, refuted, lost int64) {
	p.t.Helper()
	s := p.awaitStatus(func(s *schemas.Status) bool { return s.Records >= records && s.Progress.Lag == 0 })
	if s.Records != records || s.Rules[0].Refuted != refuted || s.Lost != lost {
		p.t.Fatalf("%d records, %d refuted and %d lost, want %d, %d and %d", s.Records, s.Rules[0].Refuted, s.Lost, records, refuted, lost)
	}
}

func TestApacheElections(t *testing.T) {
	cluster := kafkatest.NewApache(t)
	link := cluster.StartSeverable()
	kafka := fmt.Sprintf("brokers: %q, session_timeout: 6s", strings.Join(cluster.Brokers, ","))

	t.Run("a leader that is cut off", func(t *testing.T) {
		w := watch(t, cluster.Brokers[0], kafka, 3, 2)
		w.send(10, true)
		first := startProcess(t, w.rules)
		first.awaitCounts(10, 0, 0)
		first.end(syscall.SIGTERM)
		// A monitor begins by asking whichever broker answers first.
		cluster.Do("signal", "1", "STOP")
		cluster.Do("signal", "2", "STOP")
		monitor := startProcess(t, w.rules)
		time.Sleep(500 * time.Millisecond)
		cluster.Do("signal", "1", "CONT")
		cluster.Do("signal", "2", "CONT")
		w.send(10, true)
		monitor.awaitCounts(20, 0, 0)

		link.Cut(true)
		defer link.Cut(false)
		w.awaitPartition(2, 1)
		w.connect(cluster.Brokers[0])
		w.send(3000, false)
		monitor.awaitCounts(3020, 3000, 0)
	})

	t.Run("an unclean election", func(t *testing.T) {
		await(t, "broker 3 to be back", func() bool {
			client, err := kgo.NewClient(kgo.SeedBrokers(cluster.Brokers[0]))
			must.Pass(t, err)
			defer client.Close()
			brokers, _ := kadm.NewClient(client).ListBrokers(t.Context())
			return len(brokers) == 3
		})
		stopped, running := watch(t, cluster.Brokers[0], kafka, 2, 3), watch(t, cluster.Brokers[0], kafka, 2, 3)
		both, monitors := []*watched{stopped, running}, map[*watched]*process{}
		for _, w := range both {
			w.awaitPartition(2, 2)
			w.send(10, true)
			monitors[w] = startProcess(t, w.rules)
			monitors[w].awaitCounts(10, 0, 0)
		}
		cluster.Do("kill", "3")
		for _, w := range both {
			w.awaitPartition(2, 1)
			w.send(1000, true)
			monitors[w].awaitCounts(1010, 0, 0)
		}
		monitors[stopped].end(syscall.SIGTERM)
		cluster.Do("kill", "2")
		cluster.Do("restart", "3")
		for _, w := range both {
			w.awaitPartition(-1, 0)
			w.connect(cluster.Brokers[0])
			await(t, "the election", func() bool {
				results, err := kadm.NewClient(w.client).ElectLeaders(t.Context(), kadm.ElectLiveReplica, kadm.TopicsSet{w.name: {0: {}}})
				result, answered := results[w.name][0]
				return err == nil && answered && (result.Err == nil || errors.Is(result.Err, kerr.ElectionNotNeeded))
			})
			w.send(1500, false)
		}
		monitors[stopped] = startProcess(t, stopped.rules)
		for _, w := range both {
			monitors[w].awaitCounts(2510, 1500, 1000)
			var losses []schemas.Lost
			for _, r := range readCommitted(t, w.client, w.name+".events") {
				var event schemas.Event
				must.Pass(t, json.Unmarshal(r.Value, &event))
				if event.Lost != nil {
					losses = append(losses, *event.Lost)
				}
			}
			if !slices.Equal(losses, []schemas.Lost{{Topic: w.name, Records: 1000, Cause: schemas.InputTruncated}}) {
				t.Errorf("losses: %+v", losses)
			}
		}
	})
}
