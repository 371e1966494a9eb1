//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"pacstream/engine/must"
	"pacstream/schemas"
	"pacstream/stream/kafka/kafkatest"
)

// await polls until done. Its limit only matters when the test is about to fail.
func await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(4 * time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for", what)
		}
	}
}

// process is a real `pacstream run`.
type process struct {
	t       testing.TB
	command *exec.Cmd
	log     string
	exited  chan struct{}
}

func startProcess(t *testing.T, rules string, environment ...string) *process {
	command := exec.Command("pacstream", "run", rules, "--listen", "127.0.0.1:0")
	command.Env = append(os.Environ(), environment...)
	return startCommand(t, command)
}

func startCommand(t testing.TB, command *exec.Cmd) *process {
	p := &process{t: t, command: command, log: filepath.Join(t.TempDir(), "log"), exited: make(chan struct{})}
	log, err := os.Create(p.log)
	must.Pass(t, err)
	defer log.Close()
	p.command.Stderr = log
	must.Pass(t, p.command.Start())
	go func() {
		_ = p.command.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.end(syscall.SIGKILL)
		if t.Failed() {
			t.Logf("process %d:\n%s", p.command.Process.Pid, p.logged())
		}
	})
	return p
}

func (p *process) signal(s os.Signal) { _ = p.command.Process.Signal(s) }

// end returns the exit status.
func (p *process) end(s os.Signal) int {
	p.signal(s)
	<-p.exited
	return p.command.ProcessState.ExitCode()
}

func (p *process) logged() string {
	log, err := os.ReadFile(p.log)
	must.Pass(p.t, err)
	return string(log)
}

func (p *process) awaitLog(pattern string) (match string) {
	p.t.Helper()
	await(p.t, "the log to say "+pattern, func() bool {
		select {
		case <-p.exited:
			p.t.Fatal("the monitor exited")
		default:
		}
		match = regexp.MustCompile(pattern).FindString(p.logged())
		return match != ""
	})
	return match
}

func (p *process) awaitStatus(done func(*schemas.Status) bool) (status *schemas.Status) {
	p.t.Helper()
	await(p.t, "the status", func() bool {
		response, err := http.Get(p.awaitLog(`http://\S+/api/status`))
		must.Pass(p.t, err)
		defer response.Body.Close()
		status = &schemas.Status{}
		return json.NewDecoder(response.Body).Decode(status) == nil && done(status)
	})
	return status
}

// newTopic returns a client that produces to a new topic.
func newTopic(t testing.TB, brokers []string, partitions int32) (string, *kgo.Client) {
	name := kafkatest.Name(t)
	client, err := kgo.NewClient(kgo.SeedBrokers(brokers...), kgo.DefaultProduceTopic(name), kgo.RecordPartitioner(kgo.RoundRobinPartitioner()),
		kgo.MetadataMinAge(100*time.Millisecond), kgo.UnknownTopicRetries(-1), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	must.Pass(t, err)
	t.Cleanup(client.Close)
	_, err = kadm.NewClient(client).CreateTopic(t.Context(), partitions, -1, nil, name)
	must.Pass(t, err)
	return name, client
}

func TestReloadAndShutdown(t *testing.T) {
	brokers := kafkatest.Brokers(t)
	name, client := newTopic(t, brokers, 2)
	path := filepath.Join(t.TempDir(), name+".yaml")
	write := func(rules string) {
		text := fmt.Sprintf("kafka: {brokers: %q}\ninput: {topics: %s}\ntick: 50ms\nrules: %s\n", strings.Join(brokers, ","), name, rules)
		must.Pass(t, os.WriteFile(path, []byte(text), 0o600))
	}
	sent := int64(0)
	send := func() {
		for range 100 {
			client.Produce(t.Context(), kgo.StringRecord(`{"n":1}`), nil)
		}
		must.Pass(t, client.Flush(t.Context()))
		sent += 100
	}
	weighed := func(s *schemas.Status) bool { return s.Records >= sent }
	write("[{name: kept, expect: n > 1}, {name: edited, expect: n > 2}]")
	send()
	p := startProcess(t, path)
	before := p.awaitStatus(weighed).Rules[0]

	write("[{name: kept, expect: n >}]")
	p.signal(syscall.SIGHUP)
	p.awaitLog(`not reloaded.*\.yaml:4:`)
	send()
	if rules := p.awaitStatus(weighed).Rules; rules[0].Refuted != 200 || rules[1].Refuted != 200 {
		t.Errorf("after a broken file: %+v", rules)
	}

	write("[{name: kept, expect: n > 1}, {name: edited, expect: n > 0}]")
	p.signal(syscall.SIGHUP)
	p.awaitLog(`(?s)msg=reloaded.*msg=deciding`)
	send()
	if rules := p.awaitStatus(weighed).Rules; rules[0].Refuted != 300 || rules[0].Incident.ID != before.Incident.ID || rules[1].InScope() != 100 {
		t.Errorf("after an edit: %+v", rules)
	}
	if status := p.end(syscall.SIGTERM); status != 0 {
		t.Errorf("exit status %d after SIGTERM", status)
	}

	out, err := exec.Command("pacstream", "tail", path, "--follow=false").Output()
	must.Pass(t, err)
	if want := `^.* kept is violated.*\n.* edited is violated.*\n.* edited is retired.*\n.* edited is pending.*\n$`; !regexp.MustCompile(want).Match(out) {
		t.Errorf("verdicts:\n%s", out)
	}
}
