package kafka

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"pacstream/schemas/spec"
	"pacstream/stream/tlsfiles"
)

const password = "correct horse"

// identity makes a self-signed certificate for loopback, as a client's files and as a server that demands it.
func identity(t *testing.T) (spec.TLS, *tls.Config) {
	w := world{TB: t}
	public, private, err := ed25519.GenerateKey(nil)
	w.ok(err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, DNSNames: []string{"kafka.test"}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	w.ok(err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	w.ok(err)
	save := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		w.ok(os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	files := spec.TLS{CA: save("CERTIFICATE", certificate), Cert: save("CERTIFICATE", certificate), Key: save("PRIVATE KEY", key)}
	server, err := tlsfiles.Load(&files)
	w.ok(err)
	server.ClientCAs, server.ClientAuth = server.RootCAs, tls.RequireAndVerifyClientCert
	return files, server
}

func login(mechanism, password string) *spec.SASL {
	return &spec.SASL{Mechanism: mechanism, User: "monitor", Password: spec.NewSecret(password)}
}

func secured(t *testing.T, config spec.Kafka) *world {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	t.Cleanup(cancel)
	w := &world{TB: t, ctx: ctx, brokers: config.Brokers}
	w.client = w.dial(config)
	return w
}

func TestEveryLoginOverMutualTLS(t *testing.T) {
	for _, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
		t.Run(mechanism, func(t *testing.T) {
			t.Parallel()
			files, server := identity(t)
			cluster := fakeCluster(t, kfake.TLS(server), kfake.EnableSASL(), kfake.Superuser(strings.ToUpper(mechanism), "monitor", password))
			w := secured(t, spec.Kafka{Brokers: cluster.ListenAddrs(), TLS: &files, SASL: login(mechanism, password)})
			w.relay(numbered(2), func() {})
			w.shared(1, w.join(w.client, w.membership(1)))
		})
	}
}

func TestDialNamesTheTrouble(t *testing.T) {
	t.Parallel()
	files, server := identity(t)
	stranger, _ := identity(t)
	open := fakeCluster(t).ListenAddrs()
	encrypted := fakeCluster(t, kfake.TLS(server)).ListenAddrs()
	guarded := fakeCluster(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "monitor", "other"), kfake.Superuser("SCRAM-SHA-256", "monitor", "other")).ListenAddrs()
	web := httptest.NewServer(http.NotFoundHandler())
	defer web.Close()
	greeter := greet(t, "HTTP/1.1 400 Bad Request\r\n\r\n")
	alerter := greet(t, "\x15\x03\x03\x00\x02\x02\x50")
	misadvertised := fakeCluster(t)
	misadvertised.ControlKey(int16(kmsg.Metadata), func(request kmsg.Request) (kmsg.Response, error, bool) {
		misadvertised.KeepControl()
		response := request.ResponseKind().(*kmsg.MetadataResponse)
		response.Brokers = []kmsg.MetadataResponseBroker{{Host: "127.0.0.1", Port: int32(greeter.Port)}}
		return response, nil, true
	})
	// Nothing listens at this end of a connection, and unlike a closed port, no other test can be given it.
	held, err := net.Dial("tcp", open[0])
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	gone := []string{held.LocalAddr().String()}

	for want, config := range map[string]spec.Kafka{
		"no Kafka brokers":          {},
		"unreachable":               {Brokers: gone},
		"is not Kafka":              {Brokers: []string{greeter.String()}},
		"set kafka.tls":             {Brokers: []string{alerter.String()}},
		"advertised.listeners":      {Brokers: misadvertised.ListenAddrs()},
		"expects TLS":               {Brokers: encrypted},
		"TLS handshake failed":      {Brokers: []string{web.Listener.Addr().String()}, TLS: &files},
		"unknown authority":         {Brokers: encrypted, TLS: &stranger},
		"not elsewhere.test":        {Brokers: encrypted, TLS: &spec.TLS{CA: files.CA, ServerName: "elsewhere.test"}},
		"holds no PEM certificate":  {Brokers: open, TLS: &spec.TLS{CA: files.Key}},
		"tls.cert and tls.key":      {Brokers: open, TLS: &spec.TLS{Cert: files.Cert, Key: stranger.Key}},
		"expects a SASL login":      {Brokers: guarded},
		"refused the login":         {Brokers: guarded, SASL: login("plain", password)},
		" refused the login":        {Brokers: guarded, SASL: login("scram-sha-256", password)},
		"character that SCRAM":      {Brokers: guarded, SASL: login("scram-sha-256", password+"\n")},
		`mechanism "kerberos" is n`: {Brokers: guarded, SASL: login("kerberos", password)},
	} {
		_, err := Dial(t.Context(), config)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), password) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}

// greet starts a server that answers every connection with the same words.
func greet(t *testing.T, words string) *net.TCPAddr {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = conn.Read(make([]byte, 4096))
			_, _ = conn.Write([]byte(words))
			_ = conn.Close()
		}
	}()
	return listener.Addr().(*net.TCPAddr)
}

func TestMissingPermissionsAreNamed(t *testing.T) {
	t.Parallel()
	allow := func(resource kmsg.ACLResourceType, name string, operation kmsg.ACLOperation) kfake.ACL {
		return kfake.ACL{Resource: resource, Name: name, Pattern: kmsg.ACLResourcePatternTypeLiteral, Operation: operation, Allow: true}
	}
	cluster := fakeCluster(t, kfake.SeedTopics(1, "seen", "writable", "hidden"), kfake.EnableSASL(), kfake.EnableACLs(),
		kfake.User("PLAIN", "monitor", password,
			allow(kmsg.ACLResourceTypeTopic, "seen", kmsg.ACLOperationDescribe),
			allow(kmsg.ACLResourceTypeTopic, "absent", kmsg.ACLOperationDescribe),
			allow(kmsg.ACLResourceTypeTopic, "writable", kmsg.ACLOperationWrite),
			allow(kmsg.ACLResourceTypeTransactionalId, "mine", kmsg.ACLOperationWrite)))
	w := secured(t, spec.Kafka{Brokers: cluster.ListenAddrs(), SASL: login("plain", password)})
	c, seen, writable := w.client, Partition{Topic: "seen"}, Partition{Topic: "writable"}
	w.ok(c.Ensure(w.ctx, Topic{Name: "seen", Partitions: 1}))

	denied := func(err error, permission string) {
		t.Helper()
		fails(t, err, ErrDenied, permission)
	}
	_, err := c.Partitions(w.ctx, "hidden")
	denied(err, `Describe on topic "hidden"`)
	_, err = c.Config(w.ctx, "seen")
	denied(err, `DescribeConfigs on topic "seen"`)
	_, err = c.Own(w.ctx, "theirs")
	denied(err, `Write on transactional id "theirs"`)
	denied(c.Ensure(w.ctx, Topic{Name: "absent"}), `Create on topic "absent"`)
	denied(c.Ensure(w.ctx, Topic{Name: "seen", Partitions: 2}), `Alter on topic "seen"`)
	w.ok(c.CheckWrite(w.ctx, "writable"))
	denied(c.CheckWrite(w.ctx, "writable", "seen", "seen"), `Write on topic "seen"`)
	denied(c.CheckWrite(w.ctx, "hidden"), `Write on topic "hidden"`)
	denied(c.Fetch(w.ctx, seen, 0, Wait{}, new(Fetch)), `Read on topic "seen"`)
	denied(c.Append(w.ctx, messages(seen, "a")), `Write on topic "seen"`)
	denied(w.own("mine").Commit(w.ctx, append(messages(writable, "a"), messages(seen, "a")...)), `Write on topic "seen"`)
	denied(c.Join(w.ctx, Membership{Group: "theirs", Topics: []string{"seen"}}, func(context.Context, *Generation) error { return nil }), `Read on group "theirs"`)
}
