//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"pacstream/engine/must"
	"pacstream/schemas"
	"pacstream/stream/kafka/kafkatest"
)

func needProgram(t *testing.T, name string) {
	if _, err := exec.LookPath(name); err != nil {
		t.Skip(name, "is not installed")
	}
}

func fetch(t *testing.T, url string) string {
	response, err := http.Get(url)
	must.Pass(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must.Pass(t, err)
	return string(body)
}

// startAlertmanager runs a real one on loopback, with clustering off, and returns its URL.
func startAlertmanager(t *testing.T, pager string) string {
	folder := t.TempDir()
	config, logPath := filepath.Join(folder, "config.yml"), filepath.Join(folder, "log")
	must.Pass(t, os.WriteFile(config, fmt.Appendf(nil, `route: {receiver: pager, group_by: ["..."], group_wait: 0s, group_interval: 200ms}
receivers: [{name: pager, webhook_configs: [{url: %q}]}]`, pager), 0o600))
	log, err := os.Create(logPath)
	must.Pass(t, err)
	defer log.Close()
	command := exec.Command("prometheus-alertmanager", "--config.file="+config, "--storage.path="+folder,
		"--web.listen-address=127.0.0.1:0", "--cluster.listen-address=")
	command.Stderr = log
	must.Pass(t, command.Start())
	p := &process{t: t, command: command, log: logPath, exited: make(chan struct{})}
	go func() {
		_ = command.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() { p.end(syscall.SIGKILL) })
	return "http://" + p.awaitLog(`127\.0\.0\.1:[1-9]\d*`)
}

type shownAlert struct {
	Labels, Annotations map[string]string
	StartsAt, UpdatedAt time.Time
}

func TestARealAlertmanagerSeesAnAlertFireSurviveARestartAndResolve(t *testing.T) {
	needProgram(t, "prometheus-alertmanager")
	var mutex sync.Mutex
	var pages []string
	pager := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var page struct{ Status string }
		_ = json.NewDecoder(r.Body).Decode(&page)
		mutex.Lock()
		defer mutex.Unlock()
		pages = append(pages, page.Status)
	}))
	t.Cleanup(pager.Close)
	awaitPages := func(want ...string) {
		await(t, fmt.Sprint("the pages ", want), func() bool {
			mutex.Lock()
			defer mutex.Unlock()
			if len(pages) >= len(want) && !slices.Equal(pages, want) {
				t.Fatal("pages:", pages)
			}
			return len(pages) == len(want)
		})
	}
	alertmanager := startAlertmanager(t, pager.URL)
	shown := func() (alerts []shownAlert) {
		must.Pass(t, json.Unmarshal([]byte(fetch(t, alertmanager+"/api/v2/alerts")), &alerts))
		return alerts
	}

	brokers := kafkatest.Brokers(t)
	name, client := newTopic(t, brokers, 1)
	path := filepath.Join(t.TempDir(), name+".yaml")
	must.Pass(t, os.WriteFile(path, fmt.Appendf(nil, `kafka: {brokers: %q}
input: {topics: %s}
tick: 50ms
alerts: {alertmanager: {urls: %q, auth: {token: "${TOKEN}"}}}
rules: [{name: priced, expect: price > 0, by: "%s", hold: 0s, no_data_after: 300ms, labels: {on-call: shop, state: mine}}]
`, strings.Join(brokers, ","), name, alertmanager, "`sales region`"), 0o600))
	send := func(n, price int) {
		for range n {
			client.Produce(t.Context(), kgo.StringRecord(fmt.Sprintf(`{"price":%d,"sales region":"Süd"}`, price)), nil)
		}
		must.Pass(t, client.Flush(t.Context()))
	}
	p := startProcess(t, path, "TOKEN=hush")
	p.awaitLog("alerts are armed")
	send(100, 0)
	awaitPages("firing")
	fired := shown()[0]
	if l := fired.Labels; l["alertname"] != "priced" || l["state"] != "violated" || l["group_sales_region"] != "Süd" ||
		l["on_call"] != "shop" || l["label_state"] != "mine" || !strings.Contains(fired.Annotations["summary"], "is violated") {
		t.Errorf("%+v", fired)
	}

	p.awaitStatus(func(s *schemas.Status) bool { return s.Rules[0].State == schemas.NoData })
	p.end(syscall.SIGTERM)
	stopped := time.Now()
	p = startProcess(t, path, "TOKEN=hush")
	await(t, "the alert to be sent again", func() bool {
		alerts := shown()
		if len(alerts) != 1 || !alerts[0].StartsAt.Equal(fired.StartsAt) {
			t.Fatalf("after silence and a restart: %+v", alerts)
		}
		return alerts[0].UpdatedAt.After(stopped)
	})

	address := p.awaitLog(`http://[\d.:]+`)
	await(t, "readiness", func() bool { return fetch(t, address+"/-/ready") == "ok\n" })
	metrics := fetch(t, address+"/metrics")
	if !regexp.MustCompile(`pacstream_rule_open_incidents\{.*rule="priced"\} 1`).MatchString(metrics) || strings.Contains(metrics, "Süd") {
		t.Errorf("metrics:\n%s", metrics)
	}
	if strings.Contains(metrics+p.logged()+fetch(t, address+"/api/status"), "hush") {
		t.Error("the token got out")
	}
	t.Run("promtool", func(t *testing.T) { checkMetrics(t, metrics) })

	send(3000, 1)
	awaitPages("firing", "resolved")
	if alerts := shown(); len(alerts) > 0 {
		t.Errorf("%+v", alerts)
	}
}

// checkMetrics also checks that the manual's alerting rules are valid, and that it knows each metric.
func checkMetrics(t *testing.T, metrics string) {
	needProgram(t, "promtool")
	page, err := os.ReadFile("../../docs/monitoring.md")
	must.Pass(t, err)
	_, rules, _ := strings.Cut(string(page), "```yaml")
	rules, _, _ = strings.Cut(rules, "```")
	path := filepath.Join(t.TempDir(), "rules.yml")
	must.Pass(t, os.WriteFile(path, []byte(rules), 0o600))
	for _, args := range [][]string{{"check", "metrics"}, {"check", "rules", path}} {
		command := exec.Command("promtool", args...)
		command.Stdin = strings.NewReader(metrics)
		if out, err := command.CombinedOutput(); err != nil {
			t.Errorf("promtool %v: %v\n%s", args, err, out)
		}
	}
	names := regexp.MustCompile(`pacstream_\w+`)
	for _, name := range names.FindAllString(metrics, -1) {
		if !strings.Contains(string(page), name) {
			t.Errorf("the manual lacks %s", name)
		}
	}
	for _, name := range names.FindAllString(rules, -1) {
		if !strings.Contains(metrics, "TYPE "+name+" ") {
			t.Errorf("the manual's rules use %s, which is not a metric", name)
		}
	}
}
