package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A jvmPeer is a job in peers/jvm.
type jvmPeer struct {
	name, job, options string
}

// No one heap is a peer's best in both CPU time and memory, so each runs with two. Past 1 GB they gain nothing.
// Flink gains from larger fetches.
var (
	fastPeers = []jvmPeer{
		{"Kafka Streams", "StreamsJob", "-Xms1g -Xmx1g -Xmn768m -Dfetch=1048576"},
		{"Flink", "FlinkJob", "-Xms1g -Xmx1g -Xmn768m -Dfetch=4194304"},
	}
	smallPeers = []jvmPeer{
		{"Kafka Streams", "StreamsJob", "-Xms128m -Xmx128m -Xmn96m -Dfetch=1048576"},
		{"Flink", "FlinkJob", "-Xms256m -Xmx256m -Xmn176m -Dfetch=4194304"},
	}
)

// A jvm runs one peer's job on one topic, again and again. Job.java describes what it reads and prints.
type jvm struct {
	*process
	input    topic
	commands io.Writer
	replies  *bufio.Scanner
}

// buildJava compiles a job of peers/jvm and returns its class path.
func (l *lab) buildJava(ctx context.Context, job string) (string, error) {
	if classpath, built := l.classpaths[job]; built {
		return classpath, nil
	}
	log.Printf("building %s", job)
	target := filepath.Join(l.cache, job)
	list := filepath.Join(target, "classpath")
	if _, err := output(ctx, "mvn", "--quiet", "--batch-mode", "--file", "peers/jvm/pom.xml", "-Dpeers.target="+target,
		"-P"+job, "-Dmdep.outputFile="+list, "compile", "dependency:build-classpath"); err != nil {
		return "", err
	}
	jars, err := os.ReadFile(list)
	if err != nil {
		return "", err
	}
	l.classpaths[job] = filepath.Join(target, "classes") + ":" + string(jars)
	return l.classpaths[job], nil
}

// warm starts a peer and runs its job once, untimed. The caller stops the process.
func (l *lab) warm(ctx context.Context, peer jvmPeer, t topic) (side, *process, error) {
	classpath, err := l.buildJava(ctx, peer.job)
	if err != nil {
		return side{}, nil, err
	}
	j := &jvm{input: t, process: newProcess(ctx, slices.Concat(
		[]string{"java", "-XX:+UseSerialGC", "-XX:-UseDynamicNumberOfCompilerThreads", "-XX:+ExitOnOutOfMemoryError"},
		strings.Fields(peer.options),
		strings.Fields(os.Getenv("PEER_JAVA_OPTIONS")),
		[]string{"-Djava.io.tmpdir=" + l.scratch, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", classpath},
		[]string{"peers." + peer.job, t.broker.address, t.workload.name, t.format.name, t.name},
	)...)}
	if j.commands, err = j.cmd.StdinPipe(); err != nil {
		return side{}, nil, err
	}
	replies, err := j.cmd.StdoutPipe()
	if err != nil {
		return side{}, nil, err
	}
	j.replies = bufio.NewScanner(replies)
	if err := j.start(); err != nil {
		return side{}, nil, err
	}

	log.Printf("warming up %s", peer.name)
	first, err := j.runJob(ctx, l.name("totals"))
	if err != nil {
		return side{}, nil, fmt.Errorf("%s: %w", peer.name, j.failure(err))
	}
	return side{peer.name, func() (sample, error) {
		s, err := j.runJob(ctx, l.name("totals"))
		if err != nil {
			return s, j.failure(err)
		}
		s.Memory = first.Memory // what earlier jobs leave behind in the JVM is not this job's
		return s, nil
	}}, j.process, nil
}

// runJob times a new job from its first record until its output topic accounts for the last, less any JIT compilation.
func (j *jvm) runJob(ctx context.Context, output string) (sample, error) {
	if err := j.input.broker.create(ctx, output, 1); err != nil {
		return sample{}, err
	}
	if err := j.ask(output, "reading"); err != nil {
		return sample{}, err
	}
	pid := j.cmd.Process.Pid
	before, began := cpuTime(pid)-compilerTime(pid), time.Now()

	totals, counted := counts{}, 0
	want := j.input.records * strings.Count(j.input.rules, "- name:")
	err := j.input.broker.follow(j.alive, output, func(r *kgo.Record) bool {
		number := func(i int) int { return int(binary.BigEndian.Uint64(r.Value[8*i:])) }
		latest := tally{number(0), number(1), number(2), number(3)}
		counted += latest.records() - totals[string(r.Key)].records()
		totals[string(r.Key)] = latest
		return counted >= want
	})
	if err != nil {
		return sample{}, err
	}
	s := sample{
		CPU: cpuTime(pid) - compilerTime(pid) - before, Wall: time.Since(began), Memory: peakMemory(pid),
		Records: j.input.records, Counts: totals,
	}
	return s, j.ask("stop", "stopped")
}

func (j *jvm) ask(command, reply string) error {
	if _, err := fmt.Fprintln(j.commands, command); err != nil {
		return err
	}
	defer time.AfterFunc(patience, j.cancel).Stop()
	if !j.replies.Scan() || j.replies.Text() != reply {
		return fmt.Errorf("the job printed %q instead of %q", j.replies.Text(), reply)
	}
	return nil
}
