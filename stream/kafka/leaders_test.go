package kafka

import (
	"errors"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestANewLeaderIsAskedWhetherThePositionStillHolds(t *testing.T) {
	t.Parallel()
	// The position is offset 3, after a batch of epoch 1.
	for name, test := range map[string]struct {
		epoch       int32
		end, resume int64 // resume is -1 if nothing was lost
	}{
		"the log is whole":          {1, 3, -1},
		"it goes further":           {1, 4, -1},
		"the leader cannot tell":    {-1, -1, -1},
		"it was cut short":          {1, 2, 2},
		"it lacks the epoch":        {0, 1, 1},
		"an older epoch took it up": {0, 4, 4},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := fakeCluster(t)
			w := worldOn(t, cluster.ListenAddrs())
			p := w.topic(1)
			cluster.ShufflePartitionLeaders()
			w.ok(w.client.Append(w.ctx, messages(p, "a", "b", "c")))
			var asked atomic.Int32
			cluster.ControlKey(int16(kmsg.OffsetForLeaderEpoch), func(request kmsg.Request) (kmsg.Response, error, bool) {
				cluster.KeepControl()
				if got := request.(*kmsg.OffsetForLeaderEpochRequest).Topics[0].Partitions[0]; got.CurrentLeaderEpoch != 2 || got.LeaderEpoch != 1 {
					t.Errorf("asked %+v", got)
				}
				asked.Add(1)
				response := request.ResponseKind().(*kmsg.OffsetForLeaderEpochResponse)
				response.Topics = []kmsg.OffsetForLeaderEpochResponseTopic{{Topic: p.Topic, Partitions: []kmsg.OffsetForLeaderEpochResponseTopicPartition{
					{LeaderEpoch: test.epoch, EndOffset: test.end},
				}}}
				return response, nil, true
			})
			var f Fetch
			next := func() error {
				return w.client.FetchAt(w.ctx, p, Position{Offset: f.Next, Epochs: f.Epochs}, Wait{}, &f)
			}
			w.ok(next())
			w.ok(next())
			cluster.ShufflePartitionLeaders()
			if err := next(); test.resume < 0 {
				w.ok(errors.Join(err, next()))
			} else if truncation, ok := errors.AsType[*Truncation](err); !ok || truncation.Resume != test.resume {
				t.Fatalf("got error %v, want a truncation at %d", err, test.resume)
			}
			if asked.Load() != 1 {
				t.Errorf("asked %d times about one election", asked.Load())
			}
		})
	}
}

func TestABrokerThatIsCutOffIsOverruledByTheOthers(t *testing.T) {
	t.Parallel()
	cluster := fakeCluster(t, kfake.NumBrokers(2))
	w, writer := worldOn(t, cluster.ListenAddrs()), worldOn(t, cluster.ListenAddrs())
	p, stale := w.topic(1), cluster.ListenAddrs()[0]
	w.ok(cluster.MoveTopicPartition(p.Topic, 0, 0))
	frozen, err := w.client.metadataFrom(w.ctx, stale, p.Topic)
	w.ok(err)
	w.settled(p)
	w.ok(cluster.MoveTopicPartition(p.Topic, 0, 1))
	writer.ok(writer.client.Append(w.ctx, messages(p, "a")))
	cluster.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		if cluster.CurrentNode() != 0 {
			return nil, nil, false
		}
		switch request := request.(type) {
		case *kmsg.MetadataRequest:
			return frozen.MetadataResponse, nil, len(request.Topics) > 0
		case *kmsg.FetchRequest:
			response := request.ResponseKind().(*kmsg.FetchResponse)
			response.Topics = []kmsg.FetchResponseTopic{{Topic: p.Topic, Partitions: []kmsg.FetchResponseTopicPartition{{}}}}
			return response, nil, true
		}
		return nil, nil, false
	})
	var f Fetch
	w.eventually("the record is read", func() bool {
		w.ok(w.client.Fetch(w.ctx, p, 0, Wait{}, &f))
		return f.Next == 1
	})
	if leaders, err := w.client.learn(frozen, p.Topic, frozen.Topics[0]); err != nil || leaders[0].address == stale {
		t.Errorf("the older epoch won: %+v, %v", leaders, err)
	}
}
