package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"

	"pacstream/schemas/spec"
)

func mechanism(config spec.Kafka) (sasl.Mechanism, error) {
	login := config.SASL
	if login == nil {
		return nil, nil
	}
	switch login.Mechanism {
	case "plain":
		return plain.Mechanism{Username: login.User, Password: login.Password.Reveal()}, nil
	case spec.OAuthBearer:
		source, err := clientCredentials(login)
		return &bearerLogin{source: source, extensions: login.Extensions}, err
	case spec.AWSMSKIAM:
		if config.TLS == nil {
			return nil, errors.New("the mechanism aws-msk-iam needs TLS: set kafka.tls to true")
		}
		return &bearerLogin{source: mskIAM(login.Region)}, nil
	}
	hash, ok := map[string]scram.Algorithm{"scram-sha-256": scram.SHA256, "scram-sha-512": scram.SHA512}[login.Mechanism]
	if !ok {
		return nil, fmt.Errorf("SASL mechanism %q is not known", login.Mechanism)
	}
	m, err := scram.Mechanism(hash, login.User, login.Password.Reveal())
	if err != nil {
		// The library's error quotes the password.
		return nil, errors.New("the SASL user or password has a character that SCRAM forbids, such as a line break")
	}
	return m, nil
}

func (c *Client) connect(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, fmt.Errorf("unreachable: %w", err)
	}
	if c.tls == nil {
		return &brokerConn{Conn: conn}, nil
	}
	config := c.tls.Clone()
	if config.ServerName == "" {
		config.ServerName, _, _ = net.SplitHostPort(address)
	}
	secure := tls.Client(conn, config)
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("TLS handshake failed: %w", err)
	}
	return &brokerConn{Conn: secure}, nil
}

// brokerConn checks the first byte that it is sent. That is the top of a small length from a broker, while
// kafka-go would take a web server's greeting for the size of an array and allocate gigabytes.
type brokerConn struct {
	net.Conn
	checked bool
}

func (c *brokerConn) Read(p []byte) (int, error) {
	const tlsAlert = 0x15
	n, err := c.Conn.Read(p)
	if n > 0 && !c.checked {
		switch p[0] {
		case 0:
			c.checked = true
		case tlsAlert:
			return 0, errors.New("it expects TLS: set kafka.tls")
		default:
			return 0, errors.New("what answers there is not Kafka")
		}
	}
	return n, err
}

// explain names the likely cause of a failed exchange.
func (c *Client) explain(address string, err error) error {
	bearer, hasToken := c.login.(*bearerLogin)
	switch {
	case errors.Is(err, ErrDenied): // by a token server
		return err
	case errors.Is(err, kafkago.SASLAuthenticationFailed) && hasToken:
		return bearer.explainRefusal(address)
	case errors.Is(err, kafkago.SASLAuthenticationFailed):
		return fmt.Errorf("%w: broker %s refused the login: check the SASL user, password and mechanism", ErrDenied, address)
	case errors.Is(err, kafkago.UnsupportedSASLMechanism), errors.Is(err, kafkago.IllegalSASLState):
		return fmt.Errorf("%w: broker %s refused the login: it does not offer SASL %s", ErrDenied, address, c.login.Name())
	case errors.Is(err, kafkago.UnsupportedVersion):
		return fmt.Errorf("broker %s is older than Kafka 2.5", address)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		secured := "expects TLS"
		if c.tls != nil {
			secured = "expects other TLS settings"
		}
		login := "expects a SASL login"
		if c.login != nil {
			login = "refused the login"
		}
		err = fmt.Errorf("it closed the connection, as it does when it stops, %s or %s: %w", secured, login, err)
	}
	return transient{fmt.Errorf("broker %s: %w", address, err)}
}
