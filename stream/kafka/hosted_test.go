package kafka

import (
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestPreferredSettingsGiveWayToAPolicy(t *testing.T) {
	t.Parallel()
	for _, checksTrials := range []bool{true, false} {
		t.Run(fmt.Sprint("checks trials ", checksTrials), func(t *testing.T) {
			t.Parallel()
			cluster := fakeCluster(t)
			cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.CreateTopics}, Err: kerr.PolicyViolation, Count: -1, When: func(r kmsg.Request) bool {
				request := r.(*kmsg.CreateTopicsRequest)
				return (checksTrials || !request.ValidateOnly) &&
					slices.ContainsFunc(request.Topics[0].Configs, func(c kmsg.CreateTopicsRequestTopicConfig) bool { return c.Name == "max.message.bytes" })
			}})
			w := worldOn(t, cluster.ListenAddrs())
			settings := map[string]string{"max.message.bytes": "104857600", "retention.ms": "3600000"}
			w.ok(w.client.Ensure(w.ctx, Topic{Name: "a", Config: map[string]string{"cleanup.policy": "compact"}, Preferred: settings}))
			got, err := w.client.Config(w.ctx, "a")
			w.ok(err)
			if got["cleanup.policy"] != "compact" || got["max.message.bytes"] == "104857600" || (got["retention.ms"] == "3600000") != checksTrials {
				t.Errorf("got %v", got)
			}
			fails(t, w.client.Ensure(w.ctx, Topic{Name: "b", Config: settings}), nil, `"b"`, "Policy Violation")
		})
	}
}

func TestRefusedCompressionIsGivenUp(t *testing.T) {
	t.Parallel()
	for _, refusal := range []*kerr.Error{kerr.UnsupportedForMessageFormat, kerr.UnsupportedCompressionType} {
		cluster := fakeCluster(t)
		refused := cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: refusal, Count: -1, When: func(r kmsg.Request) bool {
			batch := Batch{data: r.(*kmsg.ProduceRequest).Topics[0].Partitions[0].Records}
			return codec(batch.attributes()&codecBits) == lz4Codec
		}})
		w := worldOn(t, cluster.ListenAddrs())
		p, values := w.topic(1), numbered(200)
		w.ok(w.own("owner").Commit(w.ctx, messages(p, values[:100]...)))
		w.ok(w.client.Append(w.ctx, messages(p, values[100:]...)))
		w.holds(p, values...)
		if refused.Hits() != 1 {
			t.Errorf("%d batches were refused, want 1", refused.Hits())
		}
		cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: refusal, Count: -1})
		fails(t, w.client.Append(w.ctx, messages(p, values...)), nil, p.Topic)
	}
}
