package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

// A row is one workload. To add one, write its function in a file of its own and list it below.
type row struct {
	name     string
	run      func(context.Context, *lab) ([]line, error)
	optional bool // runs only when named, or with -rows all
}

var rows = []row{
	{name: "avro", run: pipeline((*lab).flightWorkload, avroFormat, 5, 5)},
	{name: "json", run: pipeline((*lab).flightWorkload, jsonFormat, 4, 5)},
	{name: "orders-json", run: pipeline((*lab).orderWorkload, ordersAsJSON, 3, 0)},
	{name: "orders-avro", run: pipeline((*lab).orderWorkload, ordersAsAvro, 3, 0)},
	{name: "orders-protobuf", run: pipeline((*lab).orderWorkload, ordersAsProtobuf, 3, 0)},
	{name: "orders-debezium", run: pipeline((*lab).orderWorkload, ordersAsDebezium, 3, 0)},
	{name: "across", run: across},
	{name: "unique-file", run: uniqueInFile},
	{name: "orders-file", run: orderFiles},
	{name: "reasoning", run: reasoning},
	{name: "arithmetic", run: arithmetic},
	{name: "mining", run: mine},
	{name: "file", run: file},
	{name: "parquet", run: parquetFile},
	{name: "loss", run: semanticLoss},
	{name: "latency", run: latency},
	{name: "cores", run: cores, optional: true},
	{name: "records", run: growth(moreRecords), optional: true},
	{name: "rules", run: growth(moreRules), optional: true},
	{name: "groups", run: growth(moreGroups), optional: true},
	{name: "fields", run: growth(moreFields), optional: true},
	{name: "knowledge", run: growth(moreKnowledge), optional: true},
	{name: "partitions", run: growth(morePartitions), optional: true},
	{name: "batches", run: growth(singleRecordBatches), optional: true},
}

type options struct {
	flightsPath string
	records     int
	runs        int
	port        int
	smallHeaps  bool
	quick       bool
}

func main() {
	log.SetFlags(log.Ltime)
	var o options
	flag.StringVar(&o.flightsPath, "flights", "", "`path` of flights.csv.gz, the nycflights13 table")
	flag.IntVar(&o.records, "records", 10_000_000, "flights in each run; orders are a fifth as many, but as many across records")
	flag.IntVar(&o.runs, "runs", 3, "runs of each side; the table shows medians")
	flag.IntVar(&o.port, "port", 29092, "Kafka's loopback port; its controller takes this plus 1000")
	flag.BoolVar(&o.smallHeaps, "small-heaps", true, "also run the JVM peers with small heaps, which are their best in memory")
	flag.BoolVar(&o.quick, "quick", false, "only check that pacstream's side runs: a few made-up records, the embedded broker, no peers")
	names := flag.String("rows", "", "all, or some of "+strings.Join(rowNames(), ",")+" (default: the comparisons and latency)")
	flag.Parse()
	if o.quick {
		o.records, o.runs = 20_000, 1
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o, *names)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, o options, names string) error {
	if o.records < 1000 || o.runs < 1 {
		return errors.New("-records must be at least 1000, and -runs at least 1")
	}
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	l, err := openLab(ctx, o)
	if err != nil {
		return err
	}
	defer l.close()

	var lines []line
	var failures []error
	for _, r := range chosen {
		log.Printf("row %s", r.name)
		more, err := r.run(ctx, l)
		if err != nil {
			failures = append(failures, fmt.Errorf("row %s: %w", r.name, err))
		}
		lines = append(lines, more...)
		if ctx.Err() != nil {
			break
		}
	}
	if !o.quick { // figures from so few records would mislead
		printTable(os.Stdout, lines)
	}
	return errors.Join(failures...)
}

func choose(names string) ([]row, error) {
	switch names {
	case "all":
		return rows, nil
	case "":
		return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.optional }), nil
	}
	var chosen []row
	for name := range strings.SplitSeq(names, ",") {
		i := slices.Index(rowNames(), name)
		if i < 0 {
			return nil, fmt.Errorf("no row is named %q: choose from %s", name, strings.Join(rowNames(), ", "))
		}
		chosen = append(chosen, rows[i])
	}
	return chosen, nil
}

func rowNames() []string {
	var names []string
	for _, r := range rows {
		names = append(names, r.name)
	}
	return names
}
