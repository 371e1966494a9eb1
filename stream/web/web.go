// Package web serves the dashboard, status, health and metrics of running monitors over HTTP.
package web

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/dashboard"
	"pacstream/stream/live"
	"pacstream/stream/rulesfile"
)

// Monitor is a monitor of this process.
type Monitor interface {
	dashboard.Source
	Name() string
	StatusJSON(context.Context) (io.Reader, error)
	Ask(context.Context, schemas.Question) (*schemas.Reply, error)
	Health(context.Context) live.Health
}

// statusTimeout turns an unreachable cluster into an answer, so that a broken monitor looks broken.
const statusTimeout = 20 * time.Second

// Routes serves the monitors that there are at the time of each request. If they are listed, the first page lists
// them, and each has its addresses under /monitors/NAME. Otherwise there is one, and it has them at the top.
func Routes(monitors func() []Monitor, listed bool) http.Handler {
	mux, prefix, home := http.NewServeMux(), "", ""
	mux.Handle("GET /metrics", metrics(monitors))
	if listed {
		prefix, home = "/monitors/{name}", "../../"
		mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { dashboard.ServeList(w, r, list(r, monitors())) })
		mux.HandleFunc("GET /-/healthy", func(w http.ResponseWriter, r *http.Request) { probeAll(w, r, monitors(), http.StatusOK) })
		mux.HandleFunc("GET /-/ready", func(w http.ResponseWriter, r *http.Request) {
			probeAll(w, r, monitors(), http.StatusServiceUnavailable)
		})
	}
	handle := func(path string, serve func(http.ResponseWriter, *http.Request, Monitor)) {
		mux.HandleFunc("GET "+prefix+path, func(w http.ResponseWriter, r *http.Request) {
			all := monitors()
			i := slices.IndexFunc(all, func(m Monitor) bool { return !listed || m.Name() == r.PathValue("name") })
			if i < 0 {
				http.Error(w, "no such monitor runs here", http.StatusNotFound)
				return
			}
			serve(w, r, all[i])
		})
	}
	handle("/{$}", func(w http.ResponseWriter, r *http.Request, m Monitor) {
		dashboard.Serve(w, r, m, presentStalls(look(r, m)), home)
	})
	// A restart mends no stall, so a liveness probe must not fail for one.
	handle("/-/healthy", probe(http.StatusOK))
	handle("/-/ready", probe(http.StatusServiceUnavailable))
	handle("/api/status", serveStatus)
	handle("/api/ask", serveAnswer)
	return mux
}

func serveStatus(w http.ResponseWriter, r *http.Request, m Monitor) {
	ctx, cancel := context.WithTimeout(r.Context(), statusTimeout)
	defer cancel()
	document, err := m.StatusJSON(ctx)
	if err != nil {
		http.Error(w, "cannot read the monitor's state: "+err.Error(), http.StatusServiceUnavailable)
		return
	}
	sendsJSON(w)
	_, _ = io.Copy(w, document)
}

func sendsJSON(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
}

// askEach asks all monitors at once, so that one whose cluster hangs costs the others nothing.
func askEach[T any](monitors []Monitor, ask func(Monitor) T) []T {
	answers := make([]T, len(monitors))
	var asking sync.WaitGroup
	for i, m := range monitors {
		asking.Go(func() { answers[i] = ask(m) })
	}
	asking.Wait()
	return answers
}

func list(r *http.Request, monitors []Monitor) []dashboard.Listed {
	ctx, cancel := context.WithTimeout(r.Context(), 2*healthTimeout)
	defer cancel()
	return askEach(monitors, func(m Monitor) dashboard.Listed {
		entry := dashboard.Listed{Name: m.Name(), Link: "monitors/" + url.PathEscape(m.Name()) + "/", Stalls: presentStalls(look(r, m))}
		err := m.Inspect(ctx, func(_ *monitor.Monitor, status *operators.Report) { entry.Status = status.Status })
		if err != nil && len(entry.Stalls) == 0 {
			entry.Stalls = []string{"its state cannot be read: " + err.Error()}
		}
		return entry
	})
}

// Serve answers requests until the context ends.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	if address, ok := listener.Addr().(*net.TCPAddr); ok && address.IP.IsLoopback() {
		handler = localOnly(handler)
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

func serveAnswer(w http.ResponseWriter, r *http.Request, m Monitor) {
	question := schemas.Question{Condition: r.FormValue("condition")}
	var err error
	if validity := r.FormValue("validity"); validity != "" {
		question.Validity, err = rulesfile.ParseShare(validity)
	}
	if err != nil || question.Condition == "" {
		http.Error(w, "give a condition, and perhaps a validity, as in ?condition=paid&validity=0.95", http.StatusBadRequest)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), statusTimeout)
	defer cancel()
	switch answer, err := m.Ask(ctx, question); {
	case errors.Is(err, live.ErrQuestion):
		http.Error(w, err.Error(), http.StatusBadRequest)
	case err != nil:
		http.Error(w, "cannot read the monitor's state: "+err.Error(), http.StatusServiceUnavailable)
	default:
		sendsJSON(w)
		_, _ = w.Write(schemas.Marshal(answer))
	}
}
