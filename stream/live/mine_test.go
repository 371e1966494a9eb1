package live

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"pacstream/schemas"
)

func TestTwoInstancesLearnAClauseOnceAndWithdrawItOnce(t *testing.T) {
	t.Parallel()
	const rules = "mine: {validity: 95%}"
	c, random := newCluster(t, 2), rand.New(rand.NewPCG(1, 1))
	first := c.start(rules)
	c.start(rules)
	feedUntil := func(implies bool, clauses int) {
		first.await(func(status *schemas.Status) bool {
			records := make([]*kgo.Record, 300)
			for i := range records {
				a, b := random.IntN(2) == 0, random.IntN(2) == 0
				records[i] = &kgo.Record{Partition: int32(i % 2), Value: fmt.Appendf(nil, `{"a":%v,"b":%v}`, a, b || a && implies)}
			}
			c.send(records...)
			return len(status.Clauses) == clauses
		})
	}
	feedUntil(true, 1)
	feedUntil(false, 0)
	events := parse[schemas.Event](t, c.consume(".events", 2))
	if len(events) != 2 || events[0].Type != "clause_learned" || events[1].Clause.Rule != "a -> b" || events[1].Clause.Reason != schemas.Broken {
		t.Errorf("published %+v", events)
	}
}
