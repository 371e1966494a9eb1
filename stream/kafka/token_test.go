package kafka

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"pacstream/schemas/spec"
)

var bearerGreeting = regexp.MustCompile("^n,,\x01auth=Bearer ([^\x01]+)\x01(.*)\x01$")

// bearerCluster imitates brokers that ask for OAUTHBEARER.
func bearerCluster(t *testing.T, accepts func(token, extensions string) bool, options ...kfake.Opt) []string {
	cluster := fakeCluster(t, options...)
	cluster.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		switch response := request.ResponseKind().(type) {
		case *kmsg.SASLHandshakeResponse:
			return response, nil, request.(*kmsg.SASLHandshakeRequest).Mechanism == "OAUTHBEARER"
		case *kmsg.SASLAuthenticateResponse:
			if parts := bearerGreeting.FindStringSubmatch(string(request.(*kmsg.SASLAuthenticateRequest).SASLAuthBytes)); parts == nil || !accepts(parts[1], parts[2]) {
				response.SASLAuthBytes = []byte(`{"status":"invalid_token"}`)
			}
			return response, nil, true
		}
		return nil, nil, false
	})
	return cluster.ListenAddrs()
}

func oauthLogin(t *testing.T, serve http.HandlerFunc) *spec.SASL {
	server := httptest.NewServer(serve)
	t.Cleanup(server.Close)
	return &spec.SASL{
		Mechanism: spec.OAuthBearer, TokenURL: spec.NewSecret(server.URL + "/token?key=" + url.QueryEscape(password)), ClientID: "monitor",
		ClientSecret: spec.NewSecret(password), Scope: "read write", Audience: "kafka", Extensions: map[string]string{"pool": "p", "cluster": "c"},
	}
}

// issuing numbers its tokens, and fails while it is down.
func issuing(issued *atomic.Int32, seconds int, down *atomic.Bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		user, secret, _ := r.BasicAuth()
		switch {
		case down.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case user != "monitor" || secret != url.QueryEscape(password) || r.FormValue("grant_type") != "client_credentials" ||
			r.FormValue("scope") != "read write" || r.FormValue("audience") != "kafka":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			w.Header().Set("Content-Type", "application/json")
			_, _ = fmt.Fprintf(w, `{"access_token":"token-%d","expires_in":%d}`, issued.Add(1), seconds)
		}
	}
}

func TestConnectionsMoveOnToARenewedToken(t *testing.T) {
	t.Parallel()
	var issued atomic.Int32
	var renewed atomic.Bool
	brokers := bearerCluster(t, func(token, extensions string) bool {
		renewed.CompareAndSwap(false, token != "token-1")
		return extensions == "cluster=c\x01pool=p\x01"
	})
	w := secured(t, spec.Kafka{Brokers: brokers, SASL: oauthLogin(t, issuing(&issued, 1, new(atomic.Bool)))})
	p := w.topic(1)
	w.eventually("a connection has a new token", func() bool { return w.settled(p) == 0 && renewed.Load() })
}

func TestATokenServesWhileItsServerIsDownAndIsReplacedIfRevoked(t *testing.T) {
	t.Parallel()
	var issued atomic.Int32
	var down, revoked atomic.Bool
	brokers := bearerCluster(t, func(token, _ string) bool { return token != "token-1" || !revoked.Load() })
	w := secured(t, spec.Kafka{Brokers: brokers, SASL: oauthLogin(t, issuing(&issued, 3600, &down))})
	down.Store(true)
	w.client.retireConnections()
	p := w.topic(1)
	down.Store(false)
	revoked.Store(true)
	w.client.retireConnections()
	w.ok(w.client.Append(w.ctx, messages(p, "a")))
	if issued.Load() < 2 {
		t.Errorf("%d tokens were issued", issued.Load())
	}
}

func TestTokenTroubleIsNamedWithoutAnySecret(t *testing.T) {
	t.Parallel()
	brokers := bearerCluster(t, func(string, string) bool { return false })
	answer := func(status int, body string) *spec.SASL {
		return oauthLogin(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
			_, _ = w.Write([]byte(strings.ReplaceAll(body, "SECRET", password)))
		})
	}
	for want, login := range map[string]*spec.SASL{
		"401 Unauthorized (invalid_client): check client_id": answer(401, `{"error":"invalid_client","error_description":"SECRET"}`),
		"400 Bad Request:":       answer(400, `{"error":"SECRET"}`),
		"307 Temporary Redirect": answer(307, ``),
		"not an OAuth token":     answer(200, `<html>SECRET`),
		"refused the token":      answer(200, `{"access_token":"SECRET"}`),
		"is unreachable":         oauthLogin(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
	} {
		_, err := Dial(t.Context(), spec.Kafka{Brokers: brokers, SASL: login})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "horse") {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}
