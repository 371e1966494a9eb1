package pipeline

import (
	"testing"

	"pacstream/schemas"
)

func TestLossRunsThroughKafka(t *testing.T) {
	c := newCluster(t, 2)
	c.send(repeat(500, 0, `{"scores":[0.1,0.7,0.3]}`)...)
	c.send(repeat(500, 1, `{"scores":[0.1,0.7,0.3,0.2]}`)...)
	status := c.start("loss: [{name: one, constraint: {exactly_one: 3}, probabilities: scores, validity: 95%}]").awaitRecords(1000)
	if r := status.Rules[0]; r.State != schemas.Violated || r.Unknown != 500 || status.Loss[0].Worst[0].Best != "010" {
		t.Errorf("%s", schemas.Marshal(status))
	}
	if e := parse[schemas.Event](t, c.consume(".events", 1))[0]; e.Type != "loss" || e.Loss.Name != "one" {
		t.Errorf("%+v", e)
	}
}
