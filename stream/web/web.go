// Package web serves a running monitor's dashboard, status, health and metrics over HTTP.
package web

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"pacstream/stream/dashboard"
	"pacstream/stream/pipeline"
)

// Monitor is a running monitor.
type Monitor interface {
	dashboard.Source
	StatusJSON(context.Context) (io.Reader, error)
	Health(context.Context) pipeline.Health
}

// statusTimeout turns an unreachable cluster into an answer, so that a broken monitor looks broken.
const statusTimeout = 20 * time.Second

// Serve answers requests until the context ends. The current monitor changes when its rules are reloaded.
func Serve(ctx context.Context, listener net.Listener, current func() Monitor) error {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		m := current()
		dashboard.Serve(w, r, m, presentStalls(look(r, m)))
	})
	mux.Handle("GET /metrics", metrics(current))
	// A restart mends no stall, so a liveness probe must not fail for one.
	mux.Handle("GET /-/healthy", probe(current, http.StatusOK))
	mux.Handle("GET /-/ready", probe(current, http.StatusServiceUnavailable))
	mux.HandleFunc("GET /api/status", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), statusTimeout)
		defer cancel()
		document, err := current().StatusJSON(ctx)
		if err != nil {
			http.Error(w, "cannot read the monitor's state: "+err.Error(), http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		_, _ = io.Copy(w, document)
	})
	var handler http.Handler = mux
	if address, ok := listener.Addr().(*net.TCPAddr); ok && address.IP.IsLoopback() {
		handler = localOnly(mux)
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, BaseContext: func(net.Listener) context.Context { return ctx }}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// localOnly keeps a web page from reading a loopback status by pointing its own host name at this machine.
func localOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host, _, err := net.SplitHostPort(r.Host)
		if err != nil {
			host = strings.Trim(r.Host, "[]")
		}
		if host != "localhost" && net.ParseIP(host) == nil {
			http.Error(w, "this monitor listens on loopback, and answers only to localhost or an IP address", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
