package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

type broker struct {
	address string
	pid     int
}

func (l *lab) startBroker(ctx context.Context) (*broker, error) {
	if l.quick {
		return l.startEmbeddedBroker(ctx)
	}
	log.Print("starting Apache Kafka")
	const script = "../.ci/kafka"
	data := filepath.Join(l.scratch, "kafka")
	l.cleanups = append(l.cleanups, func() {
		if _, err := output(context.WithoutCancel(ctx), script, "stop", data); err != nil {
			log.Print(err)
		}
	})
	address, err := output(ctx, script, "start", data, strconv.Itoa(l.port))
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(filepath.Join(data, "1", "pid"))
	if err != nil {
		return nil, err
	}
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	return &broker{address, pid}, err
}

func (l *lab) startEmbeddedBroker(ctx context.Context) (*broker, error) {
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	p := newProcess(ctx, l.pacstream, "broker", "--listen", address)
	if err := p.start(); err != nil {
		return nil, err
	}
	l.cleanups = append(l.cleanups, p.stop)
	return &broker{address, p.cmd.Process.Pid}, p.await(10*time.Millisecond, func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	})
}

func (b *broker) client(options ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append(options, kgo.SeedBrokers(b.address), kgo.MetadataMinAge(100*time.Millisecond))...)
}

// producer writes as applications ordinarily do: idempotent, lz4, stamped by the wall clock. Its batches hold up to 64 kB
// before compression, which is about what the Java client's default of 16 kB after compression comes to.
func (b *broker) producer(topic string) (*kgo.Client, error) {
	return b.client(
		kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.RoundRobinPartitioner()), kgo.ProducerLinger(5*time.Millisecond),
		kgo.ProducerBatchCompression(kgo.Lz4Compression()), kgo.ProducerBatchMaxBytes(64<<10), kgo.MaxBufferedRecords(50_000),
	)
}

// follow calls see with each committed record of a topic, until see reports that it has seen enough.
func (b *broker) follow(ctx context.Context, topic string, see func(*kgo.Record) (enough bool)) error {
	client, err := b.client(kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	if err != nil {
		return err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return fmt.Errorf("reading %s: %w", topic, err)
		}
		for record := range fetches.RecordsAll() {
			if see(record) {
				return nil
			}
		}
	}
}

func (b *broker) create(ctx context.Context, topic string, partitions int) error {
	client, err := b.client()
	if err != nil {
		return err
	}
	defer client.Close()
	_, err = kadm.NewClient(client).CreateTopic(ctx, int32(partitions), 1, nil, topic)
	return err
}

// A workload is rules, and the records to count them on.
type workload struct {
	name    string // as the peers know it
	rules   string // the fields, knowledge and rules of a rules file
	table   *table
	orders  []order // in place of a table
	records int

	format       format
	partitions   int
	singleRecord bool // each producer batch holds one record
}

// flightWorkload is the usual one, from which the others differ.
func (l *lab) flightWorkload(f format) (workload, error) {
	t, err := l.flights()
	return workload{name: "flights", rules: flightRules, table: t, records: l.records, format: f, partitions: 4}, err
}

// A topic holds the records of a workload.
type topic struct {
	workload
	name   string
	broker *broker
}

func (l *lab) emptyTopic(ctx context.Context, w workload) (topic, error) {
	b, err := l.broker()
	if err != nil {
		return topic{}, err
	}
	t := topic{w, l.name("input"), b}
	return t, b.create(ctx, t.name, w.partitions)
}

func (l *lab) load(ctx context.Context, w workload) (topic, error) {
	t, err := l.emptyTopic(ctx, w)
	if err != nil {
		return t, err
	}
	log.Printf("loading %d %s records", w.records, w.format.title)
	values, err := w.format.encode(w)
	if err != nil {
		return t, err
	}
	producer, err := t.broker.producer(t.name)
	if err != nil {
		return t, err
	}
	defer producer.Close()
	sent := kgo.AbortingFirstErrPromise(producer)
	for i := 0; i < w.records && ctx.Err() == nil; i++ {
		producer.Produce(ctx, &kgo.Record{Value: values[i%len(values)]}, sent.Promise())
		if w.singleRecord && (i+1)%w.partitions == 0 {
			_ = producer.Flush(ctx) // fails only when ctx ends
		}
	}
	if err := errors.Join(sent.Err(), ctx.Err()); err != nil {
		return t, err
	}
	syscall.Sync() // or the kernel would write the log out during a timed run
	return t, nil
}
