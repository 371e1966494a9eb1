package web

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"pacstream/schemas"
	"pacstream/stream/live"
)

// fixed is a monitor that always gives the same answers.
type fixed struct {
	Monitor
	broken bool
	health live.Health
}

func only(m Monitor) http.Handler { return Routes(func() []Monitor { return []Monitor{m} }, false) }

func (fixed) Name() string { return "fixed" }

func (f fixed) Health(context.Context) live.Health { return f.health }

func (f fixed) StatusJSON(context.Context) (io.Reader, error) {
	if f.broken {
		return nil, errors.New("no broker")
	}
	return bytes.NewReader(schemas.Marshal(schemas.Status{Records: 7})), nil
}

func TestStatusIsReadOnlyLocalAndHonest(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var broken atomic.Bool
	go func() {
		_ = Serve(t.Context(), listener, Routes(func() []Monitor { return []Monitor{fixed{broken: broken.Load()}} }, false))
	}()
	for _, c := range []struct {
		method, host string
		broken       bool
		code         int
		body         string
	}{
		{"GET", "localhost:1", false, http.StatusOK, `"records":7`},
		{"GET", "[::1]", true, http.StatusServiceUnavailable, "no broker"},
		{"GET", "rebound.example", false, http.StatusForbidden, "loopback"},
		{"POST", "", false, http.StatusMethodNotAllowed, ""},
	} {
		broken.Store(c.broken)
		request, _ := http.NewRequest(c.method, "http://"+listener.Addr().String()+"/api/status", nil)
		request.Host = c.host
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if response.StatusCode != c.code || !strings.Contains(string(body), c.body) {
			t.Errorf("%+v: %d %s", c, response.StatusCode, body)
		}
	}
}
