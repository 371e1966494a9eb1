package live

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

func TestDensityRunsThroughKafka(t *testing.T) {
	c := newCluster(t, 2)
	rules := "output: {format: avro}\ndensity: [{name: d, fields: [a, b], queries: [b given a], fill: true, every: 100ms}]"
	c.send(repeat(300, 0, `{"a":true,"b":true}`)...)
	c.send(repeat(300, 1, `{"a":false,"b":false}`)...)
	first := c.start(rules)
	first.await(func(s *schemas.Status) bool { return len(s.Density) > 0 && s.Density[0].Records == 600 })
	first.stop()

	c.send(repeat(1, 0, `{"a":true,"b":false}`)...)
	c.send(repeat(1, 1, `{"a":true}`)...)
	e := c.start(rules).await(func(s *schemas.Status) bool { return s.Density[0].Records == 602 }).Density[0]
	if *e.Queries[0].Probability < 0.99 || e.Sampled != 602 || e.Improbable != 1 || e.LeastProbable[0].Offset != 300 || e.Filled[0].Filled["b"] != "true" {
		t.Errorf("%s", schemas.Marshal(e))
	}
}
