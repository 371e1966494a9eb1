package live

import (
	"encoding/binary"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/linkedin/goavro/v2"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"pacstream/engine/must"
	"pacstream/schemas"
)

func TestARegistryThatIsDownMakesNoDeadLetters(t *testing.T) {
	registry := srfake.New()
	defer registry.Close()
	var down atomic.Bool
	var refusals atomic.Int64
	proxy := httputil.NewSingleHostReverseProxy(must.Get(url.Parse(registry.URL())))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			refusals.Add(1)
			http.Error(w, "down", http.StatusServiceUnavailable)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	defer front.Close()

	// The second version reorders the fields and drops one.
	versions := []string{
		`{"type":"record","name":"R","fields":[{"name":"a","type":"int"},{"name":"b","type":"int"},{"name":"c","type":"int"}]}`,
		`{"type":"record","name":"R","fields":[{"name":"b","type":"int"},{"name":"a","type":"int"}]}`,
	}
	var records []*kgo.Record
	for i := range 200 {
		schema := versions[i%2]
		id, _, err := registry.RegisterSchema("input-value", sr.Schema{Schema: schema})
		must.Pass(t, err)
		framing := binary.BigEndian.AppendUint32([]byte{0}, uint32(id))
		records = append(records, &kgo.Record{Value: must.Get(must.Get(goavro.NewCodec(schema)).BinaryFromNative(framing, map[string]any{"a": 2, "b": 1, "c": 0}))})
	}
	c := newCluster(t, 1)
	monitor := c.start("input: {topics: NAME, format: avro, registry: " + front.URL + "}\noutput: {format: avro, registry: " + front.URL + "}\n" +
		"rules: [{name: order, expect: a > b}, {name: dropped, expect: has(c)}]")
	down.Store(true)
	c.send(records...)
	c.await("a retry", func() bool { return refusals.Load() >= 2 })
	down.Store(false)
	if s := monitor.awaitRecords(200); s.Rejected != 0 || s.Rules[0].Proved != 200 || s.Rules[1].Refuted != 100 {
		t.Errorf("%+v", s)
	}

	value := c.consume(".verdicts", 1)[0].Value
	registered, _ := registry.GetSchema(c.name+".verdicts-value", 1)
	if id := binary.BigEndian.Uint32(value[1:]); value[0] != 0 || int(id) != registered.ID {
		t.Fatalf("framed as %x", value[:5])
	}
	verdict, _, err := must.Get(goavro.NewCodec(registered.Schema.Schema)).NativeFromBinary(value[5:])
	must.Pass(t, err)
	if verdict.(map[string]any)["state"] != string(schemas.Violated) {
		t.Errorf("%v", verdict)
	}
	monitor.stop()
}
