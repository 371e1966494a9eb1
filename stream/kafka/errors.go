package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"
	kafkago "github.com/segmentio/kafka-go"
)

var (
	// ErrNoTopic means that a topic or partition does not exist, or no longer does.
	ErrNoTopic = errors.New("no such topic")
	// ErrReplaced means that a topic's name now belongs to a topic with another id.
	ErrReplaced = errors.New("the topic was replaced")
	// ErrDenied means a refused login or a missing permission.
	ErrDenied = errors.New("access denied")
	// ErrMisconfigured means that the cluster's settings rule out transactions or groups.
	ErrMisconfigured = errors.New("Kafka is not set up for transactions and groups") //nolint:staticcheck // a name
	// ErrFenced means that a Producer has lost its transactional id, to a newer owner or to a timeout.
	ErrFenced = errors.New("fenced")
	// ErrOutOfRange means that an offset is before the start of its partition, or after the end.
	ErrOutOfRange = errors.New("offset out of range")
	// ErrTooLarge means that one message is larger than its topic allows.
	ErrTooLarge = errors.New("message too large")
)

// transient marks an error that another attempt may not meet.
type transient struct{ error }

func (t transient) Unwrap() error { return t.error }

func isTransient(err error) bool { return errors.As(err, new(transient)) }

// missing is a broker's word that a topic does not exist. Brokers learn of changes one by one,
// so it is believed only once it has been repeated for a while.
type missing struct {
	error
	doubt time.Duration
}

const briefDoubt = 200 * time.Millisecond

func (m missing) Unwrap() error { return m.error }

// access is what a request does, in the words of Kafka's ACLs.
type access struct{ operation, kind, name string }

func onTopic(operation, topic string) access { return access{operation, "topic", topic} }

func (a access) String() string { return fmt.Sprintf("%s %q", a.kind, a.name) }

// check turns the error code of a response, and its message if it has one, into an error.
func (a access) check(code int16, message string) error {
	if code == 0 {
		return nil
	}
	cause := kafkago.Error(code)
	err := fmt.Errorf("%v: %w", a, cause)
	if message != "" {
		err = fmt.Errorf("%w (%s)", err, message)
	}
	switch cause {
	case kafkago.TopicAuthorizationFailed, kafkago.GroupAuthorizationFailed,
		kafkago.TransactionalIDAuthorizationFailed, kafkago.ClusterAuthorizationFailed:
		return fmt.Errorf("%w: missing permission %s on %v", ErrDenied, a.operation, a)
	case kafkago.ProducerFenced, kafkago.InvalidProducerEpoch, kafkago.InvalidProducerIDMapping, kafkago.InvalidTransactionState:
		return fmt.Errorf("%w: %v has a newer owner or timed out (%s)", ErrFenced, a, cause.Title())
	case kafkago.ConcurrentTransactions, kafkago.BrokerNotAvailable, kafkago.ReplicaNotAvailable, kafkago.Unknown,
		kafkago.UnknownTopicID, kafkago.InconsistentTopicID:
		return transient{err}
	}
	if cause.Temporary() {
		return transient{err}
	}
	return err
}

func (a access) incomplete() error {
	return transient{fmt.Errorf("%v: the broker left it out of its answer", a)}
}

const (
	firstPause   = 3 * time.Millisecond
	longestPause = 375 * time.Millisecond
	warnAfter    = 2 * time.Second
	warnEvery    = 10 * time.Second
)

// retry calls attempt until it succeeds, fails for good, or ctx ends.
func (c *Client) retry(ctx context.Context, attempt func() error) error {
	began := time.Now()
	var missingSince time.Time
	var last error
	pauses := backoff.ExponentialBackOff{InitialInterval: firstPause, MaxInterval: longestPause, Multiplier: 1.5, RandomizationFactor: 1.0 / 3}
	for ctx.Err() == nil {
		err := attempt()
		if err == nil {
			return nil
		}
		if errors.Is(err, ctx.Err()) {
			break
		}
		last = err
		absent, isMissing := errors.AsType[missing](err)
		switch {
		case isTransient(err):
			missingSince = time.Time{}
			c.warn(ctx, began, err)
		case isMissing && missingSince.IsZero():
			missingSince = time.Now()
		case !isMissing || time.Since(missingSince) >= absent.doubt:
			return err
		}
		sleep(ctx, pauses.NextBackOff())
	}
	if last != nil {
		return fmt.Errorf("%w, after: %s", ctx.Err(), last.Error())
	}
	return ctx.Err()
}

func (c *Client) warn(ctx context.Context, began time.Time, err error) {
	now, last := time.Now(), c.lastWarning.Load()
	failing := now.Sub(began)
	if failing >= warnAfter && now.Sub(time.Unix(0, last)) >= warnEvery && c.lastWarning.CompareAndSwap(last, now.UnixNano()) {
		slog.WarnContext(ctx, "Kafka is not answering as it should; still trying", "for", failing.Round(time.Second), "cause", err)
	}
}

// sleep reports whether ctx outlived the pause.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}
