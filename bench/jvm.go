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

// A jvm runs one peer's job, again and again. Job.java describes what it reads and prints.
type jvm struct {
	*process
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

// launch starts a peer and runs its job once, untimed. The caller stops the process.
func (l *lab) launch(ctx context.Context, peer jvmPeer, t topic) (*jvm, sample, error) {
	classpath, err := l.buildJava(ctx, peer.job)
	if err != nil {
		return nil, sample{}, err
	}
	j := &jvm{process: newProcess(ctx, slices.Concat(
		[]string{"java", "-XX:+UseSerialGC", "-XX:-UseDynamicNumberOfCompilerThreads", "-XX:+ExitOnOutOfMemoryError"},
		strings.Fields(peer.options),
		strings.Fields(os.Getenv("PEER_JAVA_OPTIONS")),
		[]string{"-Djava.io.tmpdir=" + l.scratch, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", classpath},
		[]string{"peers." + peer.job, t.broker.address, t.workload.name, t.format.name},
	)...)}
	j.commands, err = j.cmd.StdinPipe()
	if err != nil {
		return nil, sample{}, err
	}
	replies, err := j.cmd.StdoutPipe()
	if err != nil {
		return nil, sample{}, err
	}
	j.replies = bufio.NewScanner(replies)
	if err := j.start(); err != nil {
		return nil, sample{}, err
	}

	log.Printf("warming up %s", peer.name)
	first, err := j.runJob(ctx, t, l.name("totals"))
	return j, first, err
}

// warm is launch for a peer that stays, and does the same job in each run.
func (l *lab) warm(ctx context.Context, peer jvmPeer, t topic) (side, *process, error) {
	j, first, err := l.launch(ctx, peer, t)
	if err != nil {
		return side{}, nil, fmt.Errorf("%s: %w", peer.name, err)
	}
	return side{peer.name, func() (sample, error) {
		s, err := j.runJob(ctx, t, l.name("totals"))
		s.Memory = first.Memory // what earlier jobs leave behind in the JVM is not this job's
		return s, err
	}}, j.process, nil
}

// runJob times a new job from its first record until its output topic accounts for the last, less any JIT compilation.
// A failure ends the process.
func (j *jvm) runJob(ctx context.Context, input topic, output string) (_ sample, err error) {
	defer func() {
		if err != nil {
			err = j.failure(err)
		}
	}()
	if err := input.broker.create(ctx, output, 1); err != nil {
		return sample{}, err
	}
	if err := j.ask(fmt.Sprintln(input.name, input.records, output), "reading"); err != nil {
		return sample{}, err
	}
	pid := j.cmd.Process.Pid
	before, began := cpuTime(pid)-compilerTime(pid), time.Now()

	totals, counted := counts{}, 0
	want := input.records * strings.Count(input.rules, "- name:")
	err = input.broker.follow(j.alive, output, func(r *kgo.Record) bool {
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
		Records: input.records, Counts: totals,
	}
	return s, j.ask("stop\n", "stopped")
}

func (j *jvm) ask(command, reply string) error {
	if _, err := io.WriteString(j.commands, command); err != nil {
		return err
	}
	defer time.AfterFunc(patience, j.cancel).Stop()
	if !j.replies.Scan() || j.replies.Text() != reply {
		return fmt.Errorf("the job printed %q instead of %q", j.replies.Text(), reply)
	}
	return nil
}
