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

	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/broker"
	"pacstream/stream/pipeline"
	"pacstream/stream/rulesfile"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func get(handler http.Handler, patience time.Duration) (int, string) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil))
	return response.Code, response.Body.String()
}

func TestEveryStallShows(t *testing.T) {
	b, err := broker.Start("127.0.0.1:0", map[string]int{"in": 1})
	check(t, err)
	defer b.Close()
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	defer registry.Close()
	rules, err := rulesfile.Parse("m.yaml", fmt.Appendf(nil, `{kafka: {brokers: %q, session_timeout: 800ms}, tick: 50ms, output: {every: 50ms},
  input: {topics: in, format: avro, registry: %q}, rules: [{name: ok, expect: ok}]}`, b.Addr(), registry.URL))
	check(t, err)
	m, err := monitor.New(rules)
	check(t, err)
	connect := func() *pipeline.Live {
		live, err := pipeline.Connect(t.Context(), m)
		check(t, err)
		t.Cleanup(live.Close)
		return live
	}
	worker, onlooker := connect(), connect()
	current := func() Monitor { return onlooker }
	await := func(status int, says, metric string) {
		t.Helper()
		for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
			code, body := get(probe(current, http.StatusServiceUnavailable), 300*time.Millisecond)
			_, scraped := get(metrics(current), 300*time.Millisecond)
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
	check(t, err)
	check(t, client.ProduceSync(ctx, &kgo.Record{Topic: "in", Value: []byte{0, 0, 0, 0, 1, 1}}).FirstErr())
	client.Close()
	await(503, "verdicts wait for in/0", `pacstream_stalled{cause="partition",monitor="m"} 1`)

	stop()
	check(t, <-stopped)
	await(503, "no instance has decided since", `pacstream_stalled{cause="decider",monitor="m"} 1`)
	if worker.Health(t.Context()).Deciding != nil {
		t.Error("an instance that has stopped deciding still reports totals")
	}

	b.Close()
	await(503, "cannot read from Kafka", `pacstream_stalled{cause="kafka",monitor="m"} 1`)
}

func TestAStalledMonitorIsAliveButNotReady(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	go func() {
		_ = Serve(t.Context(), listener, func() Monitor { return fixed{health: pipeline.Health{Undecided: true}} })
	}()
	for path, want := range map[string]int{"/-/healthy": 200, "/-/ready": 503, "/metrics": 200} {
		response, err := http.Get("http://" + listener.Addr().String() + path)
		check(t, err)
		if response.Body.Close(); response.StatusCode != want {
			t.Errorf("%s: %d, want %d", path, response.StatusCode, want)
		}
	}
}

func BenchmarkScrape(b *testing.B) {
	census := &schemas.Census{}
	for i := range 1000 {
		census.Rules = append(census.Rules, schemas.RuleCensus{Name: fmt.Sprint("rule-", i), Validity: &schemas.Validity{}})
	}
	handler := metrics(func() Monitor { return fixed{health: pipeline.Health{Deciding: &pipeline.Deciding{Census: census}}} })
	for b.Loop() {
		if code, body := get(handler, time.Minute); code != http.StatusOK {
			b.Fatal(body)
		}
	}
}
