//go:build unix

package main

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"pacstream/engine/must"
	"pacstream/stream/kafka/kafkatest"
)

const (
	loginSecret = "correct-horse"
	tokenLife   = 8 * time.Second
)

var base64URL = base64.RawURLEncoding.EncodeToString

// issueTokens serves signed JSON Web Tokens for the client `monitor`.
func issueTokens(t *testing.T, key *rsa.PrivateKey, issued *atomic.Int32) *httptest.Server {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, secret, _ := r.BasicAuth(); user != "monitor" || secret != loginSecret {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		now := time.Now()
		claims := fmt.Appendf(nil, `{"sub":"monitor","iss":"test","aud":%q,"iat":%d,"exp":%d}`, r.FormValue("audience"), now.Unix(), now.Add(tokenLife).Unix()+1)
		signed := base64URL([]byte(`{"alg":"RS256","kid":"1"}`)) + "." + base64URL(claims)
		digest := sha256.Sum256([]byte(signed))
		signature, err := rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])
		if err != nil {
			t.Error(err)
		}
		issued.Add(1)
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"access_token":"%s.%s","token_type":"Bearer","expires_in":%d}`, signed, base64URL(signature), tokenLife/time.Second)
	}))
	t.Cleanup(server.Close)
	return server
}

func (p *process) wantRefusal(causes ...string) {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(2 * time.Minute):
		p.t.Fatal("the monitor did not exit")
	}
	for _, cause := range causes {
		if log := p.logged(); p.command.ProcessState.ExitCode() != 2 || !strings.Contains(log, cause) || strings.Contains(log, loginSecret) {
			p.t.Errorf("want exit status 2 and %q", cause)
		}
	}
}

func TestApacheLogins(t *testing.T) {
	cluster := kafkatest.NewApache(t)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must.Pass(t, err)
	var issued atomic.Int32
	tokens := issueTokens(t, key, &issued)
	// The broker borrows the token server's certificate, which is for loopback.
	private, err := x509.MarshalPKCS8PrivateKey(tokens.TLS.Certificates[0].PrivateKey)
	must.Pass(t, err)
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: tokens.Certificate().Raw}))
	ca := cluster.File("ca.pem", certificate)
	keys := "file:" + cluster.File("keys.json", fmt.Sprintf(`{"keys":[{"kty":"RSA","kid":"1","alg":"RS256","e":"AQAB","n":%q}]}`, base64URL(key.N.Bytes())))
	t.Setenv("JAVA_TOOL_OPTIONS", "-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls="+keys)
	t.Setenv("SECRET", loginSecret)
	secure := fmt.Sprint("127.0.0.1:", cluster.Port+1)
	listeners := fmt.Sprintf("PLAINTEXT://127.0.0.1:%d,SASL_SSL://%s", cluster.Port, secure)
	const listener, security = "listener.name.sasl_ssl.", "org.apache.kafka.common.security."
	cluster.File("format", "--add-scram", "SCRAM-SHA-256=[name=monitor,password="+loginSecret+"]", "--add-scram", "SCRAM-SHA-512=[name=monitor,password="+loginSecret+"]")
	cluster.File("1.properties",
		fmt.Sprintf("listeners=%s,CONTROLLER://127.0.0.1:%d", listeners, cluster.Port+1000), "advertised.listeners="+listeners,
		"listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL",
		"ssl.keystore.type=PEM", "ssl.keystore.location="+cluster.File("broker.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})), certificate),
		"sasl.enabled.mechanisms=SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
		"connections.max.reauth.ms=3600000", // Without this, a connection outlives its token.
		listener+"scram-sha-256.sasl.jaas.config="+security+"scram.ScramLoginModule required;",
		listener+"scram-sha-512.sasl.jaas.config="+security+"scram.ScramLoginModule required;",
		listener+"oauthbearer.sasl.jaas.config="+security+"oauthbearer.OAuthBearerLoginModule required;",
		listener+"oauthbearer.sasl.server.callback.handler.class="+security+"oauthbearer.OAuthBearerValidatorCallbackHandler",
		"sasl.oauthbearer.jwks.endpoint.url="+keys, "sasl.oauthbearer.expected.audience=kafka", "sasl.oauthbearer.expected.issuer=test",
		"sasl.oauthbearer.clock.skew.seconds=0",
		"authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer", "super.users=User:ANONYMOUS", "allow.everyone.if.no.acl.found=true")
	cluster.Start(1)
	loggingIn := func(t *testing.T, sasl string) *watched {
		return watch(t, cluster.Brokers[0], fmt.Sprintf("brokers: %q, tls: {ca: %q}, sasl: {%s}", secure, ca, sasl), 1)
	}

	for _, mechanism := range []string{"scram-sha-256", "scram-sha-512"} {
		t.Run(mechanism, func(t *testing.T) {
			w := loggingIn(t, "mechanism: "+mechanism+", user: monitor, password: '${SECRET}'")
			w.send(10, false)
			startProcess(t, w.rules).awaitCounts(10, 10, 0)
			startProcess(t, w.rules, "SECRET=wrong").wantRefusal("refused the login")
		})
	}

	t.Run("oauthbearer", func(t *testing.T) {
		w := loggingIn(t, fmt.Sprintf("mechanism: oauthbearer, token_url: %q, token_tls: {ca: %q}, client_id: monitor, client_secret: '${SECRET}', "+
			"audience: '${AUDIENCE:-kafka}'", tokens.URL, ca))
		w.send(10, false)
		monitor, sent := startProcess(t, w.rules), int64(10)
		// The third token is issued well after the first has expired.
		for done := false; !done; sent += 10 {
			done = issued.Load() >= 3
			monitor.awaitCounts(sent, sent, 0)
			w.send(10, false)
		}
		monitor.awaitCounts(sent, sent, 0)
		if status, log := monitor.end(syscall.SIGTERM), monitor.logged(); status != 0 || strings.Contains(log, loginSecret) || strings.Contains(log, "eyJ") {
			t.Errorf("exit status %d, or a secret in the log", status)
		}
		startProcess(t, w.rules, "SECRET=wrong").wantRefusal("401", "client_secret")
		startProcess(t, w.rules, "AUDIENCE=other").wantRefusal("refused the token")
	})

	t.Run("no permission to write dead letters", func(t *testing.T) {
		w := loggingIn(t, "mechanism: scram-sha-512, user: monitor, password: '${SECRET}'")
		admin := kadm.NewClient(w.client)
		acl := kadm.NewACLs().Allow("User:monitor").Topics(w.name+".rejected").ResourcePatternType(kadm.ACLPatternLiteral).
			Operations(kadm.OpCreate, kadm.OpRead, kadm.OpDescribeConfigs)
		_, err := admin.CreateACLs(t.Context(), acl)
		must.Pass(t, err)
		await(t, "the broker to know the permissions", func() bool {
			found, _ := admin.DescribeACLs(t.Context(), acl.AllowHosts())
			return len(found) == 3 && !slices.ContainsFunc(found, func(r kadm.DescribeACLsResult) bool { return len(r.Described) == 0 })
		})
		startProcess(t, w.rules).wantRefusal(`Write on topic "` + w.name + `.rejected"`)
	})
}

func TestApacheDefaultsOnOneBrokerAreNamed(t *testing.T) {
	cluster := kafkatest.NewApache(t)
	cluster.File("1.properties", "offsets.topic.replication.factor=3", "transaction.state.log.replication.factor=3", "transaction.state.log.min.isr=2")
	cluster.Start(1)
	w := watch(t, cluster.Brokers[0], fmt.Sprintf("brokers: %q", cluster.Brokers[0]), 1)
	w.send(1, true)
	startProcess(t, w.rules).wantRefusal("transaction.state.log.replication.factor", "transaction.state.log.min.isr")
}
