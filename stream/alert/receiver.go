package alert

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"pacstream/schemas/spec"
	"pacstream/stream/tlsfiles"
)

// longestPause bounds the wait between two attempts to reach a receiver.
const longestPause = 30 * time.Second

func newBackOff(longest time.Duration) *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, RandomizationFactor: 0.25, Multiplier: 2, MaxInterval: longest}
}

// retry repeats an attempt, ever more slowly, until it succeeds or the context ends.
func retry(ctx context.Context, attempt func() error) error {
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, attempt() },
		backoff.WithBackOff(newBackOff(longestPause)), backoff.WithMaxElapsedTime(0))
	return err
}

// signal wakes the goroutine that waits on a channel with room for one, and never waits itself.
func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// Receiver is one address that takes alerts.
type Receiver struct {
	// Name is alertmanager/N or webhook/NAME. It stands for the address, which may be a secret.
	Name string
	// Sent and Failed count requests, and Failing says that the latest one failed.
	Sent, Failed atomic.Int64
	Failing      atomic.Bool
	// Dropped counts the verdicts that a webhook would not take.
	Dropped atomic.Int64
	// Backlog is the number of verdicts, or of changed alerts, that are queued for the receiver.
	Backlog atomic.Int64

	url         spec.Secret
	header      map[string]spec.Secret
	client      *http.Client
	concurrency int // the most requests at once
}

func newReceiver(name string, url spec.Secret, auth *spec.Auth, files *spec.TLS, timeout time.Duration, concurrency int) (*Receiver, error) {
	config, err := tlsfiles.Load(files)
	if err != nil {
		return nil, fmt.Errorf("alerts: %s: %w", name, err)
	}
	r := &Receiver{Name: name, url: url, concurrency: concurrency, header: map[string]spec.Secret{}, client: &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, IdleConnTimeout: 90 * time.Second, MaxIdleConnsPerHost: concurrency},
		Timeout:   timeout,
		// Following one would hand the credentials to another address, or turn the POST into a GET that "succeeds".
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	switch {
	case auth == nil:
	case auth.User == "":
		r.header["Authorization"] = spec.NewSecret("Bearer " + auth.Token.Reveal())
	default:
		r.header["Authorization"] = spec.NewSecret("Basic " + base64.StdEncoding.EncodeToString([]byte(auth.User+":"+auth.Password.Reveal())))
	}
	return r, nil
}

// post returns the status of the answer, or 0 if there was none, and whether the receiver took the body.
// The id, if any, lets it drop repeats.
func (r *Receiver) post(ctx context.Context, body []byte, id string) (status int, taken bool) {
	status, problem := r.request(ctx, body, id)
	if problem == "" {
		r.Sent.Add(1)
		if r.Failing.Swap(false) {
			slog.InfoContext(ctx, "alerts are delivered again", "receiver", r.Name)
		}
		return status, true
	}
	if ctx.Err() == nil {
		r.Failed.Add(1)
		r.Failing.Store(true)
		slog.WarnContext(ctx, "cannot deliver alerts", "receiver", r.Name, "error", problem)
	}
	return status, false
}

// request returns what went wrong, in words of our own: Go's errors quote the address, and an answer may echo it.
func (r *Receiver) request(ctx context.Context, body []byte, id string) (status int, problem string) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url.Reveal(), bytes.NewReader(body))
	if err != nil {
		return 0, "the URL is not valid"
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "pacstream")
	if id != "" {
		request.Header.Set("Idempotency-Key", id)
	}
	for name, value := range r.header {
		request.Header.Set(name, value.Reveal())
	}
	response, err := r.client.Do(request)
	if err != nil {
		return 0, describe(err)
	}
	defer response.Body.Close()
	const mostRead = 64 << 10 // so that the connection can be used again
	_, _ = io.CopyN(io.Discard, response.Body, mostRead)
	status = response.StatusCode
	switch status / 100 {
	case 2:
		return status, ""
	case 3:
		return status, fmt.Sprintf("HTTP %d: redirects are not followed; give the final URL", status)
	default:
		return status, fmt.Sprintf("HTTP %d %s", status, http.StatusText(status))
	}
}

func describe(err error) string {
	var system *os.SyscallError
	switch {
	case errors.As(err, new(*net.DNSError)):
		return "the host name cannot be resolved"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return "the server's certificate is not trusted, has expired or is for another host; see tls.ca and tls.server_name"
	case errors.Is(err, http.ErrSchemeMismatch):
		return "the URL says https, but the server speaks plain HTTP"
	case errors.As(err, &system):
		return system.Error()
	case os.IsTimeout(err):
		return "no answer within the timeout"
	}
	return "the connection broke, the TLS handshake failed, or the answer was not HTTP"
}
