//go:build unix

package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"pacstream/engine/must"
	"pacstream/stream/kafka/kafkatest"
)

// awaitPage waits until a page of a process with several monitors has the status, and matches the pattern.
func (p *process) awaitPage(path string, status int, pattern string) {
	p.t.Helper()
	address := strings.TrimPrefix(p.awaitLog(`monitors=http://\S+`), "monitors=")
	await(p.t, fmt.Sprint(path, " to give ", status, " and ", pattern), func() bool {
		response := must.Get(http.Get(address + path))
		defer response.Body.Close()
		return response.StatusCode == status && regexp.MustCompile(pattern).Match(must.Get(io.ReadAll(response.Body)))
	})
}

func TestAFolderOfMonitors(t *testing.T) {
	brokers, folder := kafkatest.Brokers(t), t.TempDir()
	topic, client := newTopic(t, brokers, 2)
	write := func(file, input, rule string) {
		text := fmt.Sprintf("name: %s-%s\nkafka: {brokers: %q}\ninput: {topics: %s}\ntick: 50ms\nrules: [{name: r, validity: 100%%, expect: %s}]\n",
			topic, file[:1], strings.Join(brokers, ","), input, rule)
		must.Pass(t, os.WriteFile(filepath.Join(folder, file), []byte(text), 0o600))
	}
	under := func(letter string) string { return "monitors/" + topic + "-" + letter + "/" }
	write("a.yaml", topic, "n > 0")
	write("b.yml", topic, "n > 1")
	write("c.yaml", topic+"-later", "n > 0")
	write("d.yaml", topic, "n >")
	write("a2.yaml", topic, "n > 5")
	write("e.test.yaml", topic, "n >")
	write(".f.yaml", topic, "n >")
	must.Pass(t, client.ProduceSync(t.Context(), kgo.StringRecord(`{"n":1}`)).FirstErr())
	p := startProcess(t, folder)

	p.awaitPage(under("a")+"api/status", 200, `"state":"holds"`)
	p.awaitPage(under("b")+"api/status", 200, `"state":"violated"`)
	p.awaitPage(strings.TrimSuffix(under("b"), "/"), 200, `href="\.\./\.\./"`)
	p.awaitPage(under("c")+"-/ready", 503, "not running.*never creates an input topic")
	p.awaitPage("-/ready", 200, `a2.yaml: \S+a.yaml has the name.*\n.*d.yaml:5:.*\n.*-a: ok\n.*-b: ok\n.*-c: stalled.*\n$`)
	p.awaitPage("", 200, `(?s)`+under("b")+`.*`+under("c")+`.*`+under("a"))
	p.awaitPage("metrics", 200, `(?s)records_total\{monitor="\S+-a"\} 1.*records_total\{monitor="\S+-b"\} 1.*stalled\{cause="stopped",monitor="\S+-c"\} 1`)
	p.awaitLog(`msg=deciding monitor=\S+-a `)
	p.awaitLog(`msg="stopped; the other monitors go on" monitor=\S+-c `)

	// The one that failed starts without help, once its topic is there.
	must.Get(kadm.NewClient(client).CreateTopic(t.Context(), 1, -1, nil, topic+"-later"))
	p.awaitPage(under("c")+"-/ready", 200, "ok")

	write("a.yaml", topic, "n >")
	write("c.yaml", topic+"-later", "m > 0, by: [edited]")
	write("d.yaml", topic, "n > 0")
	must.Pass(t, os.Remove(filepath.Join(folder, "a2.yaml")))
	must.Pass(t, os.Remove(filepath.Join(folder, "b.yml")))
	p.signal(syscall.SIGHUP)
	p.awaitLog(`msg="not reloaded.* monitor=\S+-a `)
	p.awaitLog(`msg=reloaded monitor=\S+-c`)
	p.awaitPage(under("d")+"api/status", 200, `"state":"holds"`)
	p.awaitPage(under("b"), 404, "no such monitor")
	p.awaitPage("-/ready", 200, `^\S+-a: ok\n\S+-c: ok\n\S+-d: ok\n$`)
	if status := p.end(syscall.SIGTERM); status != 0 {
		t.Errorf("exit status %d after SIGTERM", status)
	}
}

func TestRunEndsWhenEveryMonitorHasFailed(t *testing.T) {
	for want, args := range map[string][]string{`(?s)pacstream: .*a\.yaml.*\n.*b\.yaml`: {"a.yaml", "b.yaml"}, "has no rules file": {t.TempDir()}} {
		command := exec.Command("pacstream", append([]string{"run", "--listen", "127.0.0.1:0"}, args...)...)
		if out, _ := command.CombinedOutput(); command.ProcessState.ExitCode() != 2 || !regexp.MustCompile(want).Match(out) {
			t.Errorf("%v: status %d, %s", args, command.ProcessState.ExitCode(), out)
		}
	}
}

// startBuilt runs the real program, since the test's own binary takes more memory.
func startBuilt(b *testing.B, folder string) *process {
	binary := filepath.Join(b.TempDir(), "pacstream")
	must.Pass(b, exec.Command("go", "build", "-o", binary, ".").Run())
	return startCommand(b, exec.Command(binary, "run", folder, "--listen", "127.0.0.1:0"))
}

func (p *process) residentMB() float64 {
	kilobytes := must.Get(exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(p.command.Process.Pid)).Output())
	return float64(must.Get(strconv.Atoi(strings.TrimSpace(string(kilobytes))))) * 1024 / 1e6
}

// writeRules puts a rules file for a new topic in the folder, and fills the topic.
func writeRules(b *testing.B, brokers []string, folder string, partitions int32, rules, records int, by string) {
	topic, client := newTopic(b, brokers, partitions)
	text := fmt.Sprintf("kafka: {brokers: %q}\ninput: {topics: %s}\nrules:\n", strings.Join(brokers, ","), topic)
	for rule := range rules {
		text += fmt.Sprintf("- {name: r%d, expect: n > %[1]d%s}\n", rule, by)
	}
	must.Pass(b, os.WriteFile(filepath.Join(folder, topic+".yaml"), []byte(text), 0o600))
	for i := range records {
		client.Produce(b.Context(), kgo.StringRecord(fmt.Sprintf(`{"user":"user-%d","n":%d}`, i, i*7919%20000)), nil)
	}
	must.Pass(b, client.Flush(b.Context()))
}

// BenchmarkManyUsers reports the cost of 100 rules by user, on 600,000 users in 12 partitions.
func BenchmarkManyUsers(b *testing.B) {
	folder := b.TempDir()
	writeRules(b, kafkatest.Brokers(b), folder, 12, 100, 600_000, ", by: [user]")
	p, peak := startBuilt(b, folder), 0.0
	address := p.awaitLog(`http://\S+/`)
	await(b, "the records to be weighed", func() bool {
		peak = max(peak, p.residentMB())
		response := must.Get(http.Get(address + "metrics"))
		defer response.Body.Close()
		time.Sleep(200 * time.Millisecond)
		return regexp.MustCompile(`pacstream_records_total\S+ 600000\n`).Match(must.Get(io.ReadAll(response.Body)))
	})
	p.end(syscall.SIGTERM)
	b.ReportMetric(peak, "MB")
	b.ReportMetric((p.command.ProcessState.UserTime() + p.command.ProcessState.SystemTime()).Seconds(), "cpu-s")
}

// BenchmarkIdleMonitors reports the resident memory of 20 monitors, of 10 rules on 3 partitions each, that have had
// some records and then none for half a minute.
func BenchmarkIdleMonitors(b *testing.B) {
	brokers, folder := kafkatest.Brokers(b), b.TempDir()
	for range 20 {
		writeRules(b, brokers, folder, 3, 10, 1000, "")
	}
	p := startBuilt(b, folder)
	p.awaitPage("metrics", 200, `(pacstream_records_total\S+ 1000\n){20}`)
	time.Sleep(30 * time.Second)
	b.ReportMetric(p.residentMB(), "MB")
}
