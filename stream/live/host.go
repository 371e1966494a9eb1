package live

import (
	"context"
	"log/slog"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"pacstream/operators"
	"pacstream/schemas/spec"
	"pacstream/stream/worker"
)

// Host is what the monitors of one process share: the workers, and the memory for fetches.
type Host struct {
	pool       *worker.Pool
	partitions atomic.Int64  // that are being counted
	inquiring  chan struct{} // full while a monitor looks for causes

	// A simulation replaces these.
	dial          func(context.Context, spec.Kafka) (client, error)
	runJob        func(ctx context.Context, operator string, job operators.Job) (func(*operators.Step), error)
	secret        func() [2]uint64
	snapshotEvery time.Duration
	// jitter keeps two owners who each believe in their claim from fencing each other in step.
	jitter float64
}

// NewHost returns a host for monitors on Kafka.
func NewHost() *Host {
	runJob := func(ctx context.Context, _ string, job operators.Job) (func(*operators.Step), error) { return job(ctx) }
	return &Host{
		pool: worker.NewPool(), inquiring: make(chan struct{}, 1), dial: dialKafka, runJob: runJob,
		secret: randomSecret, snapshotEvery: snapshotEvery, jitter: backoff.DefaultRandomizationFactor,
	}
}

// fetchShare divides two megabytes for each core among the partitions, so that more of them take little more memory.
func (h *Host) fetchShare() int {
	const perCore, most = 2 << 20, 8 << 20
	return min(max(runtime.GOMAXPROCS(0)*perCore/max(int(h.partitions.Load()), 1), fetchBytes), most)
}

func (h *Host) pauses(shortest, longest time.Duration) backoff.BackOff {
	return &backoff.ExponentialBackOff{InitialInterval: shortest, MaxInterval: longest, Multiplier: 2, RandomizationFactor: h.jitter}
}

type nameKey struct{}

func withName(ctx context.Context, monitor string) context.Context {
	return context.WithValue(ctx, nameKey{}, monitor)
}

// NamingHandler adds the monitor's name to whatever is logged with the context of one of its tasks.
type NamingHandler struct{ slog.Handler }

// Handle passes the record on.
func (h NamingHandler) Handle(ctx context.Context, r slog.Record) error {
	name, named := ctx.Value(nameKey{}).(string)
	if !named {
		return h.Handler.Handle(ctx, r)
	}
	return h.Handler.WithAttrs([]slog.Attr{slog.String("monitor", name)}).Handle(ctx, r)
}
