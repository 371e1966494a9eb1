package worker

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pacstream/engine/column"
	"pacstream/engine/must"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/stream/rulesfile"
	"pacstream/stream/tick"
)

// emptyChunk has no records, and calls a function when it is read.
type emptyChunk func(context.Context)

func (emptyChunk) Source() operators.Source { return operators.Source{} }

func (c emptyChunk) open(*worker) (chunkReader, error) {
	return func(ctx context.Context, _ *column.Batch, _ []int64) ([]tick.Skip, bool, error) {
		c(ctx)
		return nil, false, nil
	}, nil
}

func newSource(t *testing.T, pool *Pool) *Source {
	m := must.Get(monitor.New(must.Get(rulesfile.Parse("m.yaml", []byte("rules: [{name: ok, expect: ok}]")))))
	program := pool.NewProgram(m, Mask{})
	t.Cleanup(program.Wait)
	return program.NewSource(&tick.Cutter{}, false)
}

func finish(j *Job) error {
	_, err := new(Collector).Collect(j)
	return err
}

func TestAProgramThatFloodsThePoolDelaysAnotherByOneJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := newPool(1)
		flood, quiet := newSource(t, pool), newSource(t, pool)
		var mutex sync.Mutex
		var order []string
		job := func(name string) emptyChunk {
			return func(context.Context) {
				time.Sleep(time.Millisecond)
				mutex.Lock()
				defer mutex.Unlock()
				order = append(order, name)
			}
		}
		var last *Job
		for range 100 {
			last = flood.Submit(t.Context(), job("flood"))
		}
		must.Pass(t, errors.Join(finish(quiet.Submit(t.Context(), job("quiet"))), finish(last)))
		if at := slices.Index(order, "quiet"); at > 2 || len(order) != 101 {
			t.Errorf("the quiet program's job was number %d of %d", at, len(order))
		}
	})
}

func TestJobsThatHangOrPanicStopNoOtherProgram(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := newPool(2)
		hanging, faulty, sound := newSource(t, pool), newSource(t, pool), newSource(t, pool)
		for range 10 {
			hanging.Submit(t.Context(), emptyChunk(func(ctx context.Context) { <-ctx.Done() }))
		}
		if err := finish(faulty.Submit(t.Context(), emptyChunk(func(context.Context) { panic("a bug") }))); !errors.Is(err, ErrBug) {
			t.Errorf("a panic gave %v", err)
		}
		began := time.Now()
		must.Pass(t, finish(sound.Submit(t.Context(), emptyChunk(func(context.Context) {}))))
		if waited := time.Since(began); waited > longestTurn {
			t.Errorf("the sound program waited %v", waited)
		}
	})
}
