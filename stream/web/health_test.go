package web

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"pacstream/engine/must"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/broker"
	"pacstream/stream/live"
	"pacstream/stream/rulesfile"
)

func get(handler http.Handler, path string, patience time.Duration) (int, string) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, httptest.NewRequestWithContext(ctx, http.MethodGet, path, nil))
	return response.Code, response.Body.String()
}

func TestEveryStallShows(t *testing.T) {
	b, err := broker.Start("127.0.0.1:0", map[string]int{"in": 1})
	must.Pass(t, err)
	defer b.Close()
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	defer registry.Close()
	rules, err := rulesfile.Parse("m.yaml", fmt.Appendf(nil, `{kafka: {brokers: %q, session_timeout: 800ms}, tick: 50ms, output: {every: 50ms},
  input: {topics: in, format: avro, registry: %q}, rules: [{name: ok, expect: ok}]}`, b.Addr(), registry.URL))
	must.Pass(t, err)
	m, err := monitor.New(rules)
	must.Pass(t, err)
	connect := func() *live.Monitor {
		running := must.Get(live.NewHost().Connect(t.Context(), m))
		t.Cleanup(running.Close)
		return running
	}
	worker, onlooker := connect(), connect()
	routes := only(onlooker)
	await := func(status int, says, metric string) {
		t.Helper()
		for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
			code, body := get(routes, "/-/ready", 300*time.Millisecond)
			_, scraped := get(routes, "/metrics", 300*time.Millisecond)
			if code == status && strings.Contains(body, says) && strings.Contains(scraped, metric) {
				return
			}
			if time.Now().After(deadline) {
				t.Fatalf("got %d %q, want %d %q and %s", code, body, status, says, metric)
			}
		}
	}
	await(503, "no instance has decided yet", `pacstream_stalled{cause="decider",monitor="m"} 1`)

	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- worker.Run(ctx) }()
	await(200, "ok", `pacstream_stalled{cause="decider",monitor="m"} 0`)

	client, err := kgo.NewClient(kgo.SeedBrokers(b.Addr()))
	must.Pass(t, err)
	must.Pass(t, client.ProduceSync(ctx, &kgo.Record{Topic: "in", Value: []byte{0, 0, 0, 0, 1, 1}}).FirstErr())
	client.Close()
	await(503, "verdicts wait for in/0", `pacstream_stalled{cause="partition",monitor="m"} 1`)

	stop()
	must.Pass(t, <-stopped)
	await(503, "no instance has decided since", `pacstream_stalled{cause="decider",monitor="m"} 1`)
	if worker.Health(t.Context()).Deciding != nil {
		t.Error("an instance that has stopped deciding still reports totals")
	}

	b.Close()
	await(503, "cannot read from Kafka", `pacstream_stalled{cause="kafka",monitor="m"} 1`)
}

func TestAStalledMonitorIsAliveButNotReady(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must.Pass(t, err)
	go func() {
		_ = Serve(t.Context(), listener, only(fixed{health: live.Health{Undecided: true}}))
	}()
	for path, want := range map[string]int{"/-/healthy": 200, "/-/ready": 503, "/metrics": 200} {
		response, err := http.Get("http://" + listener.Addr().String() + path)
		must.Pass(t, err)
		response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("%s: %d, want %d", path, response.StatusCode, want)
		}
	}
}

func withRules(count int) http.Handler {
	totals := &schemas.Totals{}
	for i := range count {
		totals.Rules = append(totals.Rules, schemas.RuleTotals{Name: fmt.Sprint("rule-", i), Validity: &schemas.Validity{}})
	}
	return only(fixed{health: live.Health{Deciding: &live.Deciding{Totals: totals}}})
}

func TestOnlyLargeScrapesAreCompressed(t *testing.T) {
	for rules, want := range map[int]string{20: "", 200: "gzip"} {
		request, response := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://localhost/metrics", http.NoBody), httptest.NewRecorder()
		request.Header.Set("Accept-Encoding", "gzip")
		withRules(rules).ServeHTTP(response, request)
		if got := response.Header().Get("Content-Encoding"); response.Code != http.StatusOK || got != want {
			t.Errorf("%d rules: status %d, encoding %q", rules, response.Code, got)
		}
	}
}

func BenchmarkScrape(b *testing.B) {
	handler := withRules(1000)
	for b.Loop() {
		if code, body := get(handler, "/metrics", time.Minute); code != http.StatusOK {
			b.Fatal(body)
		}
	}
}
