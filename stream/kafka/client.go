// Package kafka reads and writes Kafka exactly once. It is the only importer of kafka-go.
//
// Connections, logins, version negotiation and the wire format are kafka-go's. Its Reader, Writer and ConsumerGroup
// are not used: the first returns aborted records, the second has no transactions, and the third recreates a deleted
// topic by asking about it. Requests are routed here, since kafka-go's cached metadata cannot be refreshed on demand.
// Fetches and metadata are encoded by kmsg, since kafka-go's versions of them have no topic ids.
//
// Calls retry through leader changes, restarts and cut or hung connections until their context ends, and warn through
// log/slog when that lasts. What retrying cannot mend comes back as an error.
package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/sasl"
	"github.com/twmb/franz-go/pkg/kmsg"

	"pacstream/schemas/spec"
	"pacstream/stream/tlsfiles"
)

const (
	clientID = "pacstream"
	// A connection that stays silent this much longer than its request should take counts as hung.
	defaultPatience = 10 * time.Second
)

// Client is a connection to one cluster, safe for concurrent use.
type Client struct {
	seeds       []string
	tls         *tls.Config
	login       sasl.Mechanism
	patience    time.Duration
	slowQueue   time.Duration
	lastWarning atomic.Int64 // Unix nanoseconds
	lz4Refused  atomic.Bool
	stop        context.CancelFunc // ends the background work
	background  sync.WaitGroup

	mu           sync.Mutex
	pools        map[string]*pool              // by broker address; nil once closed
	versions     map[string]map[kmsg.Key]int16 // by broker address
	brokers      []string                      // as the cluster last advertised them
	informant    string                        // the seed or broker that answers questions about the cluster
	topics       map[string]topicLeaders
	coordinators map[coordinator]string
	pollers      map[pollKind]*poller
	fetched      map[Partition]int // bytes, at the last fetch
	appenders    []*writer         // idle
}

// Dial connects, and fails at once with the cause if the cluster cannot be used.
func Dial(ctx context.Context, config spec.Kafka) (*Client, error) {
	// An entry may itself be a list, as when it comes from the environment.
	seeds := strings.Fields(strings.ReplaceAll(strings.Join(config.Brokers, " "), ",", " "))
	if len(seeds) == 0 {
		return nil, errors.New("no Kafka brokers are given")
	}
	life, stop := context.WithCancel(context.Background())
	c := &Client{
		seeds:        seeds,
		patience:     defaultPatience,
		slowQueue:    defaultSlowQueue,
		stop:         stop,
		pools:        map[string]*pool{},
		versions:     map[string]map[kmsg.Key]int16{},
		topics:       map[string]topicLeaders{},
		coordinators: map[coordinator]string{},
		pollers:      map[pollKind]*poller{},
		fetched:      map[Partition]int{},
	}
	if err := c.open(ctx, life, config); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// open makes the first connections within ctx, and starts the work that goes on for the client's life.
func (c *Client) open(ctx, life context.Context, config spec.Kafka) (err error) {
	c.tls, err = tlsfiles.Load(config.TLS)
	if err != nil {
		return err
	}
	c.login, err = mechanism(config)
	if err != nil {
		return err
	}
	if bearer, ok := c.login.(*bearerLogin); ok {
		token, err := bearer.renew(ctx)
		if err != nil {
			return fmt.Errorf("cannot get a token for Kafka: %w", err)
		}
		// A broker may cut a connection when its token expires, and kafka-go cannot log in again on the same one.
		c.background.Go(func() { bearer.keepRenewed(life, token, c.retireConnections) })
	}
	if err := c.reachAny(ctx, c.seeds); err != nil {
		return fmt.Errorf("cannot connect to Kafka: %w", err)
	}
	if err := c.reachAny(ctx, c.brokers); err != nil {
		return fmt.Errorf("cannot connect to the addresses that Kafka gives for itself (its advertised.listeners): %w", err)
	}
	first := c.informant
	c.background.Go(func() { c.keepFresh(life, first) })
	return nil
}

// reachAny tries all addresses at once, so that a dead one costs no time. The first to answer becomes the informant.
func (c *Client) reachAny(ctx context.Context, addresses []string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	failures := make([]error, len(addresses))
	var reached atomic.Bool
	var tries sync.WaitGroup
	for i, address := range addresses {
		tries.Go(func() {
			_, failures[i] = c.metadataFrom(ctx, address)
			if failures[i] == nil && reached.CompareAndSwap(false, true) {
				c.informant = address
				cancel()
			}
		})
	}
	tries.Wait()
	if reached.Load() {
		return nil
	}
	return errors.Join(failures...)
}

// Close ends the connections. Later calls fail.
func (c *Client) Close() {
	c.stop()
	c.background.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.pools {
		p.transport.CloseIdleConnections()
	}
	c.pools = nil
}

// retireConnections closes each connection as soon as it is idle. Later requests get new ones.
func (c *Client) retireConnections() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.pools {
		p.transport.CloseIdleConnections()
	}
}

func (c *Client) pool(address string) (*pool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pools == nil {
		return nil, errors.New("the Kafka client is closed")
	}
	if c.pools[address] == nil {
		c.pools[address] = newPool(&kafkago.Transport{
			Dial:     c.connect,
			ClientID: clientID,
			SASL:     c.login,
			// Its own metadata goes unused, so it asks rarely and about no topic.
			MetadataTTL:    time.Minute,
			MetadataTopics: []string{},
		})
	}
	return c.pools[address], nil
}

// exchange is a request that kafka-go hands a connection to, without routing it or answering it from a cache.
type exchange struct {
	protocol.Message
	version int16
	run     func(conn *protocol.Conn, version int16) (protocol.Message, error)
}

func (e *exchange) Required(versions map[protocol.ApiKey]int16) bool {
	e.version = versions[e.ApiKey()]
	return true
}

func (e *exchange) RawExchange(conn io.ReadWriter) (protocol.Message, error) {
	response, err := e.run(conn.(*protocol.Conn), e.version)
	return answer{response}, err
}

// answer hides a response's type from kafka-go, which would otherwise refresh its cache from it.
type answer struct{ protocol.Message }

// talk is one request and its response. It may call progress to show that a slow connection is not hung.
type talk func(conn *protocol.Conn, version int16, progress func()) (protocol.Message, error)

// oldestVersions are those of Kafka 2.5, the first in which a producer can move to a new epoch.
var oldestVersions = map[protocol.ApiKey]int16{protocol.Fetch: fetchByName, protocol.InitProducerId: 3}

// queues reports whether a request takes turns with others. One that the broker holds would block them, and a
// heartbeat must not wait.
func queues(key protocol.ApiKey, wait time.Duration) bool {
	switch key {
	case protocol.JoinGroup, protocol.SyncGroup, protocol.Heartbeat:
		return false
	case protocol.Fetch:
		return wait <= time.Millisecond
	default:
		return true
	}
}

// roundTrip makes one attempt, which the broker may rightly hold for as long as wait.
// After an error, run may still be running.
func (c *Client) roundTrip(ctx context.Context, address string, request protocol.Message, wait time.Duration, run talk) (protocol.Message, error) {
	pool, err := c.pool(address)
	if err != nil {
		return nil, err
	}
	if queues(request.ApiKey(), wait) {
		if err := pool.acquire(ctx, c.slowQueue); err != nil {
			return nil, err
		}
		defer pool.release()
	}
	attempt, cancel := context.WithCancel(ctx)
	defer cancel()
	patience := c.patience // an abandoned exchange must touch nothing of the client
	watchdog := time.AfterFunc(wait+patience, cancel)
	defer watchdog.Stop()

	response, err := pool.transport.RoundTrip(attempt, kafkago.TCP(address), &exchange{
		Message: request,
		run: func(conn *protocol.Conn, version int16) (protocol.Message, error) {
			if version < oldestVersions[request.ApiKey()] {
				return nil, kafkago.UnsupportedVersion
			}
			stop := context.AfterFunc(attempt, func() { _ = conn.Close() })
			response, err := run(conn, version, func() { watchdog.Reset(patience) })
			if !stop() {
				return nil, attempt.Err()
			}
			return response, err
		},
	})
	switch {
	case err == nil:
		pool.failures.Store(0)
		return response.(answer).Message, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case attempt.Err() != nil:
		err = fmt.Errorf("no answer in %v", wait+patience)
	}
	pool.fail()
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.versions, address) // It may come back as another release.
	return nil, c.explain(address, err)
}

// ask makes one attempt at an ordinary request.
func ask[Response protocol.Message](ctx context.Context, c *Client, address string, wait time.Duration, request protocol.Message) (Response, error) {
	message, err := c.roundTrip(ctx, address, request, wait, func(conn *protocol.Conn, _ int16, _ func()) (protocol.Message, error) {
		if request.ApiKey() == protocol.Heartbeat {
			// In later versions kafka-go swaps two fields of the response, and so misses every rebalance.
			return protocol.RoundTrip(conn, 0, 0, clientID, request)
		}
		return conn.RoundTrip(request)
	})
	response, _ := message.(Response)
	return response, err
}

// brokerTimeout is how long a broker may wait for its replicas or its controller before it answers.
func (c *Client) brokerTimeout() time.Duration { return c.patience / 2 }

func hostPort(host string, port int32) string { return net.JoinHostPort(host, fmt.Sprint(port)) }

func milliseconds(d time.Duration) int32 { return int32(min(d, 24*time.Hour).Milliseconds()) }
