package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

// An acrossPeer's heap has so many megabytes, and so many more for each million orders, besides its young generation.
type acrossPeer struct {
	name, job              string
	fetch                  int
	old, perMillion, young int
}

// The fast heaps hold all that a run promotes, so it needs no full collection. The small one holds the live state of the
// leaner peer, some 120 bytes an id, and a fifth more.
var (
	fastAcrossPeers = []acrossPeer{
		{"Kafka Streams", "StreamsJob", 1 << 20, 300, 220, 1500},
		{"Flink", "FlinkJob", 4 << 20, 300, 220, 1500},
	}
	smallAcrossPeer = acrossPeer{"Flink", "FlinkJob", 4 << 20, 250, 130, 250}
)

// across judges orders by their payments and by earlier orders, exactly once, beside Kafka Streams and Flink.
func across(ctx context.Context, l *lab) ([]line, error) {
	s, err := l.openShop(ctx, l.records)
	if err != nil {
		return nil, err
	}
	sides := []side{l.judging(ctx, s.orders)}
	if !l.quick {
		warmUp, err := l.openShop(ctx, min(l.records, 1_000_000))
		if err != nil {
			return nil, err
		}
		peers := fastAcrossPeers
		if l.smallHeaps {
			peers = append(slices.Clip(peers), smallAcrossPeer)
		}
		for _, peer := range peers {
			sides = append(sides, l.judgingPeer(ctx, peer, warmUp, s))
		}
	}
	results, err := l.race(sides...)
	if err != nil {
		return nil, err
	}
	const title = "across records"
	split := min(1+len(fastAcrossPeers), len(results))
	fast, small := results[:split], slices.Concat(results[:1], results[split:])
	lines := []line{cpuPerRecord.versus(title, fast, 3), memory.versus(title, fast, 5)}
	if l.smallHeaps {
		lines = append(lines, cpuPerRecord.versus(title+", small heap", small, 3), memory.versus(title+", small heap", small, 5))
	}
	return lines, nil
}

// judging is a new monitor, from its launch until every rule has counted every order.
func (l *lab) judging(ctx context.Context, t topic) side {
	return side{"pacstream run", func() (sample, error) {
		m, err := l.startMonitor(ctx, t)
		if err != nil {
			return sample{}, err
		}
		defer m.stop()
		finish := watch(m.cmd.Process.Pid)
		var st status
		err = m.await(250*time.Millisecond, func() bool {
			judged := m.status(&st) == nil && len(st.Rules) > 0
			for _, rule := range st.Rules {
				judged = judged && rule.records() >= t.records
			}
			return judged
		})
		s := finish()
		if err != nil {
			return s, err
		}
		st.Records = t.records // and not the closing ones
		return st.into(s, t.records)
	}}
}

// judgingPeer starts a JVM for each run, since several such heaps would not fit side by side.
func (l *lab) judgingPeer(ctx context.Context, peer acrossPeer, warmUp, s shop) side {
	heap := peer.old + peer.perMillion*s.orders.records/1e6 + peer.young
	options := fmt.Sprintf("-Xms%dm -Xmx%[1]dm -Xmn%dm -XX:+AlwaysPreTouch -XX:+UseTransparentHugePages -Dfetch=%d", heap, peer.young, peer.fetch)
	both := func(s shop) topic {
		s.orders.name += "," + s.payments.name
		return s.orders
	}
	return side{peer.name, func() (sample, error) {
		j, _, err := l.launch(ctx, jvmPeer{peer.name, peer.job, options}, both(warmUp))
		if err != nil {
			return sample{}, err
		}
		defer j.stop()
		return j.runJob(ctx, both(s), l.name("totals"))
	}}
}

// uniqueInFile finds the repeated ids in a narrow CSV file, where reading costs least, beside DuckDB.
func uniqueInFile(ctx context.Context, l *lab) ([]line, error) {
	var lines []line
	for _, ids := range []struct {
		title, column string
		spell         func([]byte, int) []byte
	}{
		{"UUIDs", "UUID", orderID},
		{"serial numbers", "BIGINT", func(dst []byte, ordinal int) []byte { return strconv.AppendInt(dst, int64(ordinal), 10) }},
	} {
		path, err := l.writeIDs(ids.spell)
		if err != nil {
			return nil, err
		}
		sides := []side{l.checking(ctx, workload{rules: "rules: [{name: no-duplicates, expect: unique(order_id)}]", records: l.records}, path)}
		if !l.quick {
			sides = append(sides, l.script(ctx, "DuckDB", "peers/across_duckdb.py", path, ids.column))
		}
		results, err := l.race(sides...)
		if err := errors.Join(err, os.Remove(path)); err != nil {
			return nil, err
		}
		title := "unique in CSV, " + ids.title
		lines = append(lines, cpuPerRecord.versus(title, results, 1), memory.versus(title, results, 0))
	}
	return lines, nil
}

func (l *lab) writeIDs(spell func([]byte, int) []byte) (string, error) {
	out, err := os.Create(filepath.Join(l.scratch, l.name("ids")+".csv"))
	if err != nil {
		return "", err
	}
	w, maker := bufio.NewWriterSize(out, 1<<20), orderMaker{rand.New(rand.NewPCG(3, 3))}
	_, _ = w.WriteString("order_id,items\n") // Flush reports the errors
	for ordinal := range l.records {
		row := append(spell(w.AvailableBuffer(), maker.resent(ordinal)), ',', byte('1'+maker.IntN(6)), '\n')
		_, _ = w.Write(row)
	}
	return out.Name(), errors.Join(w.Flush(), out.Sync(), out.Close())
}
