package kafka

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"pacstream/schemas/spec"
)

func fakeCluster(t testing.TB, options ...kfake.Opt) *kfake.Cluster {
	t.Helper()
	cluster, err := kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(1), kfake.GroupMinSessionTimeout(time.Millisecond)}, options...)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	return cluster
}

// unreliable is a network that loses some of the brokers' answers, by cutting or by hanging the connection.
type unreliable struct {
	mu     sync.Mutex
	random *rand.Rand
	rate   float64
}

func (u *unreliable) setRate(rate float64) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.rate = rate
}

func (u *unreliable) listen(network, address string) (net.Listener, error) {
	listener, err := net.Listen(network, address)
	return unreliableListener{listener, u}, err
}

type unreliableListener struct {
	net.Listener
	network *unreliable
}

func (l unreliableListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return unreliableConn{conn, l.network}, err
}

type unreliableConn struct {
	net.Conn
	network *unreliable
}

func (c unreliableConn) Write(answer []byte) (int, error) {
	c.network.mu.Lock()
	lost, hung := c.network.random.Float64() < c.network.rate, c.network.random.IntN(8) == 0
	c.network.mu.Unlock()
	if !lost {
		return c.Conn.Write(answer)
	}
	_, _ = c.Conn.Write(answer[:len(answer)/2])
	if !hung {
		_ = c.Close()
	}
	return len(answer), nil
}

// relay writes values one at a time, in transactions and outside them, while reading them back.
// It calls between before each, and checks that every partition has each value once.
func (w *world) relay(values []string, between func()) {
	first := w.topic(3)
	second, plain := Partition{first.Topic, 1}, Partition{first.Topic, 2}
	producer := w.own(first.Topic)
	writers, ctx := errgroup.WithContext(w.ctx)
	writers.Go(func() error {
		for _, value := range values {
			between()
			list := append(messages(first, value), messages(second, value)...)
			err := producer.Commit(ctx, list)
			// On the embedded broker, a renewal whose answer is lost fences its own producer.
			for errors.Is(err, ErrFenced) {
				if producer, err = w.client.Own(ctx, first.Topic); err == nil {
					err = producer.Commit(ctx, list)
				}
			}
			if err != nil {
				return err
			}
			if err := w.client.Append(ctx, messages(plain, value)); err != nil {
				return err
			}
		}
		return nil
	})
	defer func() { w.ok(writers.Wait()) }()
	var live []string
	w.scan(plain, 0, int64(len(values)), func(s *Scanner) { live = append(live, string(s.Value)) })
	same(w, live, values)
	for _, p := range []Partition{first, second, plain} {
		same(w, w.read(p, 0), values)
	}
}

func TestExactlyOnceThroughLostAnswersAndMovingLeaders(t *testing.T) {
	t.Parallel()
	network := &unreliable{random: rand.New(rand.NewPCG(1, 2))}
	cluster := fakeCluster(t, kfake.NumBrokers(3), kfake.ListenFn(network.listen))
	w := worldOn(t, cluster.ListenAddrs())
	w.client.patience = 200 * time.Millisecond
	network.setRate(0.05)
	w.relay(numbered(30), func() {
		cluster.ShufflePartitionLeaders()
		cluster.RehashCoordinators()
	})
}

func TestUnansweredCommitEndsTheEpoch(t *testing.T) {
	t.Parallel()
	cluster := fakeCluster(t)
	w := worldOn(t, cluster.ListenAddrs())
	p := w.topic(1)
	producer := w.own("owner")
	delayed := make(chan kmsg.Request, 1)
	cluster.ControlKey(int16(kmsg.EndTxn), func(request kmsg.Request) (kmsg.Response, error, bool) {
		delayed <- request
		return nil, errors.New("cut"), true
	})
	w.ok(producer.Commit(w.ctx, messages(p, "first")))

	// The first commit request turns up after all, in the middle of the next transaction.
	latecomer, verdict := w.franz(), make(chan int16, 1)
	cluster.ControlKey(int16(kmsg.EndTxn), func(kmsg.Request) (kmsg.Response, error, bool) {
		select {
		case request := <-delayed:
			cluster.SleepControl(func() {
				if response, err := latecomer.Request(w.ctx, request); err == nil {
					verdict <- response.(*kmsg.EndTxnResponse).ErrorCode
				}
			})
		default:
		}
		return nil, nil, false
	})
	w.ok(producer.Commit(w.ctx, messages(p, "second")))
	if code := <-verdict; code != kerr.ProducerFenced.Code && code != kerr.InvalidProducerEpoch.Code {
		t.Fatalf("the delayed commit got %v, want to be fenced", kerr.ErrorForCode(code))
	}
	w.holds(p, "first", "second")
}

func TestCommitTakesThreeRequests(t *testing.T) {
	t.Parallel()
	cluster := fakeCluster(t)
	w := worldOn(t, cluster.ListenAddrs())
	list := append(messages(w.topic(1), "a"), messages(w.topic(1), "b")...)
	producer := w.own("owner")
	w.ok(producer.Commit(w.ctx, list))
	var requests atomic.Int32
	cluster.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		// kafka-go opens connections and polls for metadata at times of its own.
		if key := kmsg.Key(request.Key()); key != kmsg.Metadata && key != kmsg.ApiVersions {
			requests.Add(1)
		}
		return nil, nil, false
	})
	w.ok(producer.Commit(w.ctx, list))
	if requests.Load() != 3 {
		t.Fatalf("%d requests", requests.Load())
	}
}

func TestMemberOutOfReachGivesUpItsShareAndComesBack(t *testing.T) {
	t.Parallel()
	network := &unreliable{random: rand.New(rand.NewPCG(3, 4))}
	w := worldOn(t, fakeCluster(t, kfake.ListenFn(network.listen)).ListenAddrs())
	w.client.patience = 200 * time.Millisecond
	m := w.membership(2)
	m.SessionTimeout = 500 * time.Millisecond
	member := w.join(w.client, m)
	w.shared(2, member)
	network.setRate(1)
	w.eventually("the generation ends", func() bool { return member.current.Load() == nil })
	network.setRate(0)
	w.shared(2, member)
}

type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestLastingTroubleIsWarnedOfOnce(t *testing.T) {
	lines := make(logLines, 10)
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(lines, nil)))
	c, trouble := new(Client), errors.New("broker 127.0.0.1:9092: unreachable")
	c.warn(t.Context(), time.Now(), trouble)
	if len(lines) != 0 {
		t.Fatalf("warned at the first failure: %s", <-lines)
	}
	for range 3 {
		c.warn(t.Context(), time.Now().Add(-time.Minute), trouble)
	}
	if len(lines) != 1 || !strings.Contains(<-lines, trouble.Error()) {
		t.Fatal("want one warning that names the cause")
	}
}

func TestGivingUpNamesTheLastTrouble(t *testing.T) {
	t.Parallel()
	cluster := fakeCluster(t)
	w := worldOn(t, cluster.ListenAddrs())
	p := w.topic(1)
	ctx, cancel := context.WithCancel(w.ctx)
	defer cancel()
	attempts := 0
	cluster.ControlKey(int16(kmsg.Fetch), func(kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		attempts++
		if attempts == 2 {
			cancel()
		}
		return nil, errors.New("cut"), true
	})
	fails(t, w.client.Fetch(ctx, p, 0, Wait{}, new(Fetch)), context.Canceled, w.brokers[0])
}

func TestOneLiveSeedIsEnough(t *testing.T) {
	t.Parallel()
	cluster := fakeCluster(t, kfake.NumBrokers(2))
	w := worldOn(t, cluster.ListenAddrs()[:1])
	p := w.topic(1)
	w.ok(cluster.RemoveNode(0))
	w.ok(w.client.Append(w.ctx, messages(p, "a")))
	w.client = w.dial(spec.Kafka{Brokers: []string{w.brokers[0] + ", " + cluster.ListenAddrs()[0]}})
	same(t, w.read(p, 0), []string{"a"})
}

// Kafka refuses only the topics at fault and marks the rest as not attempted. The embedded broker refuses them all.
func TestRefusedTransactionBlamesEachTopicAtFault(t *testing.T) {
	t.Parallel()
	topics := []string{"e", "d", "c", "b", "a"}
	refusals := map[string]*kerr.Error{"b": kerr.TopicAuthorizationFailed, "d": kerr.TopicAuthorizationFailed, "e": kerr.UnknownTopicOrPartition}
	cluster := fakeCluster(t, kfake.SeedTopics(2, topics...))
	w := worldOn(t, cluster.ListenAddrs())
	asked := make(chan []string, 1)
	cluster.ControlKey(int16(kmsg.AddPartitionsToTxn), func(request kmsg.Request) (kmsg.Response, error, bool) {
		response := request.ResponseKind().(*kmsg.AddPartitionsToTxnResponse)
		var names []string
		for _, topic := range request.(*kmsg.AddPartitionsToTxnRequest).Topics {
			names = append(names, topic.Topic)
			result := kmsg.AddPartitionsToTxnResponseTopic{Topic: topic.Topic}
			for _, index := range topic.Partitions {
				code := cmp.Or(refusals[topic.Topic], kerr.OperationNotAttempted).Code
				result.Partitions = append(result.Partitions, kmsg.AddPartitionsToTxnResponseTopicPartition{Partition: index, ErrorCode: code})
			}
			response.Topics = append(response.Topics, result)
		}
		slices.Reverse(response.Topics)
		asked <- names
		return response, nil, true
	})
	var list []Message
	for index := range 2 {
		for _, topic := range topics {
			list = append(list, messages(Partition{topic, index}, "value")...)
		}
	}
	err := w.own("owner").Commit(w.ctx, list)
	fails(t, err, ErrDenied)
	same(t, strings.Split(err.Error(), "\n"), []string{
		`access denied: missing permission Write on topic "b"`, `access denied: missing permission Write on topic "d"`,
	})
	same(t, <-asked, []string{"a", "b", "c", "d", "e"})
}
