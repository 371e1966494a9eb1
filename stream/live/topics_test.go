package live

import (
	"bytes"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"pacstream/engine/must"
	"pacstream/schemas"
)

const invariant = "rules: [{name: ok, expect: ok, validity: 100%}]\n"

func (c *cluster) connect(text string) error {
	m, err := NewHost().Connect(c.t.Context(), c.compile(text))
	if err == nil {
		m.Close()
	}
	return err
}

func (c *cluster) has(topic string) bool {
	c.client.PurgeTopicsFromClient(topic)
	return must.Get(kadm.NewClient(c.newClient()).ListTopics(c.t.Context())).Has(topic)
}

func TestASecondMonitorOfTheSameNameIsRefused(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	c.create(c.name+"-b", 3)
	c.create(c.name+"-c", 1)
	must.Pass(t, c.connect(okRule))
	if err := c.connect("input: {topics: NAME-b}\n" + okRule); !errors.Is(err, errNameTaken) || !strings.Contains(err.Error(), "set another name") {
		t.Errorf("got %v", err)
	}
	if c.has(c.name + ".tallies." + c.name + "-b") {
		t.Error("the second monitor made a topic")
	}
	// The two ways to move a monitor: by a run with both topics, or once its own are gone.
	must.Pass(t, c.connect("input: {topics: [NAME, NAME-b]}\n"+okRule))
	must.Pass(t, c.connect("input: {topics: NAME-b}\n"+okRule))
	c.delete(c.name)
	c.delete(c.name + "-b")
	must.Pass(t, c.connect("input: {topics: NAME-c}\n"+okRule))
}

func TestTopicsThatAreDeletedWhileItRunsAreMadeAgain(t *testing.T) {
	t.Parallel()
	for _, suffix := range []string{".verdicts", ".stats", ".rejected", ".tallies.NAME"} {
		t.Run(suffix, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, 1)
			c.send(repeat(5, 0, good)...)
			m := c.start("output: {every: 100ms}\n" + invariant)
			m.awaitRecords(5)
			topic := c.name + strings.ReplaceAll(suffix, "NAME", c.name)
			must.Get(c.admin.DeleteTopic(t.Context(), topic))
			c.await("the deletion", func() bool { return suffix != ".verdicts" && suffix != ".rejected" || !c.has(topic) })
			c.send(slices.Concat(repeat(5, 0, bad), repeat(1, 0, "{"))...)
			m.await(func(s *schemas.Status) bool { return s.Records+s.Rejected+s.Lost == 11 })
			c.send(repeat(1, 0, bad)...)
			c.consume(strings.TrimPrefix(topic, c.name), 1)
			m.await(func(s *schemas.Status) bool { return s.Rules[0].State == schemas.Violated })
			c.await("readiness", func() bool { return m.Health(t.Context()).Unpublished == nil })
		})
	}
}

func TestAMonitorWhoseStateWasDeletedRefusesToGoOn(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	c.send(repeat(5, 0, bad)...)
	m := must.Get(NewHost().Connect(t.Context(), c.compile(invariant)))
	defer m.Close()
	stopped := make(chan error, 1)
	go func() { stopped <- m.Run(t.Context()) }()
	c.wantVerdicts("ok violated")
	must.Get(c.admin.DeleteTopic(t.Context(), c.name+".state"))
	c.await("the monitor to stop", func() bool { return len(stopped) > 0 })
	if err := <-stopped; !errors.Is(err, errStateLost) {
		t.Errorf("while it ran: %v", err)
	}
	c.delete(c.name + ".state")
	if err := c.connect(invariant); !errors.Is(err, errStateLost) || !strings.Contains(err.Error(), c.name+".positions") {
		t.Errorf("at the start: %v", err)
	}
	c.delete(c.name + ".positions")
	c.delete(c.name + ".tallies." + c.name)
	c.start(invariant).awaitRecords(5)
}

func headersOf(r *kgo.Record) map[string]string {
	headers := map[string]string{}
	for _, h := range r.Headers {
		headers[h.Key] = string(h.Value)
	}
	return headers
}

func TestADeadLetterThatDoesNotFitIsCut(t *testing.T) {
	t.Parallel()
	var noise strings.Builder
	for noise.Len() < 300_000 {
		noise.WriteString(rand.Text())
	}
	for _, when := range []string{"before the start", "while it runs"} {
		t.Run(when, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, 1)
			if when == "before the start" {
				c.create(c.name+".rejected", 1, "max.message.bytes=50000")
			}
			m := c.start(okRule)
			must.Get(c.admin.AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "max.message.bytes", Value: new("50000")}}, c.name+".rejected"))
			c.await("the new limit", func() bool {
				return must.Get(m.client.Config(t.Context(), c.name+".rejected"))["max.message.bytes"] == "50000"
			})
			large := []byte(noise.String())
			c.send(&kgo.Record{Key: []byte("k"), Value: large}, &kgo.Record{Key: large, Value: []byte("{")}, kgo.StringRecord(good))
			m.awaitRecords(1)
			letters := c.consume(".rejected", 2)
			if l := letters[0]; string(l.Key) != "k" || len(l.Value) < 10_000 || !strings.HasPrefix(noise.String(), string(l.Value)) || headersOf(l)["pacstream.cut"] == "" {
				t.Errorf("%d bytes, %v", len(l.Value), headersOf(l))
			}
			if l := letters[1]; l.Key != nil || string(l.Value) != "{" || headersOf(l)["pacstream.offset"] != "1" {
				t.Errorf("%d bytes of key, %v", len(l.Key), headersOf(l))
			}
		})
	}
}

func TestABatchThatUnpacksTooLargeIsRejectedWhole(t *testing.T) {
	c := newCluster(t, 1)
	c.sendPacked(260, 1<<20)
	c.send(repeat(3, 0, good)...)
	if s := c.start(okRule).awaitRecords(3); s.Rejected != 260 {
		t.Errorf("%+v", s)
	}
	if h := headersOf(c.consume(".rejected", 1)[0]); h["pacstream.offset"] != "0" || !strings.Contains(h["pacstream.cause"], "260 records") {
		t.Errorf("%v", h)
	}
}

func TestDeadLettersAreKeptNoLongerThanTheInputOrNotAtAll(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1, "retention.ms=3600000")
	c.send(kgo.StringRecord("{"), kgo.StringRecord(good))
	off := c.start("output: {rejected: off}\n" + okRule)
	if s := off.awaitRecords(1); s.Rejected != 1 || c.has("off") || c.has(c.name+".rejected") || must.Get(off.DeadLetters(t.Context())) != nil {
		t.Errorf("with rejected: off, %d are rejected, or a topic was made", s.Rejected)
	}
	must.Pass(t, c.connect(okRule))
	if got := must.Get(off.client.Config(t.Context(), c.name+".rejected"))["retention.ms"]; got != "3600000" {
		t.Errorf("retention.ms is %s", got)
	}
}

// sendPacked writes one zstd batch of records that are all zeros.
func (c *cluster) sendPacked(records, size int) {
	var packed bytes.Buffer
	w := must.Get(zstd.NewWriter(&packed, zstd.WithEncoderLevel(zstd.SpeedFastest)))
	for i, zeros := 0, make([]byte, size); i < records; i++ {
		must.Get(w.Write(appendRecord(nil, i, &kgo.Record{Value: zeros})))
	}
	must.Pass(c.t, w.Close())
	const zstdCodec = 4
	c.sendEncoded(0, records, zstdCodec, packed.Bytes())
}
