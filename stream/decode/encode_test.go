package decode

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/linkedin/goavro/v2"
	"pgregory.net/rapid"

	"pacstream/engine/must"
)

func TestAnEncoderKeepsNothingOfEarlierRecords(t *testing.T) {
	encoder, codec := must.Get(must.Get(NewFormat(avroInput(everything))).NewEncoder()), must.Get(goavro.NewCodec(everything))
	rapid.Check(t, func(r *rapid.T) {
		native := anything(r, 0)
		if rapid.Bool().Draw(r, "after a failure") {
			if _, err := encoder.Encode(nil, []byte(`{"i":1,"skipped":"s","l":"none"}`), nil); err == nil {
				r.Fatal("a record that does not fit was encoded")
			}
		}
		got, err := encoder.Encode(nil, must.Get(json.Marshal(plain(native))), nil)
		if err != nil {
			r.Fatal(err)
		}
		// Compared as read, since JSON does not keep the sign of a zero.
		read := func(value []byte) any { native, _, _ := codec.NativeFromBinary(value); return native }
		if diff := cmp.Diff(read(must.Get(codec.BinaryFromNative(nil, native))), read(got)); diff != "" || read(got) == nil {
			r.Fatal(diff)
		}
	})
}

func TestATimestampIsEncodedExactlyOrNotAtAll(t *testing.T) {
	for _, c := range []struct {
		unit, value string
		want        int64 // 0 for a refusal
	}{
		{"millis", "1970-01-01T00:00:01.5Z", 1500}, {"millis", "1969-12-31T23:59:59Z", -1000}, {"millis", "1970-01-01T00:00:01.0005Z", 0},
		{"micros", "9999-01-01T00:00:00.000001Z", 253370764800000001}, {"micros", "1970-01-01T00:00:00.0000015Z", 0},
		{"nanos", "1970-01-01T00:00:00.0000015Z", 1500}, {"nanos", "1970-01-01T00:00:01Z", 1e9},
	} {
		encoder := must.Get(must.Get(NewFormat(avroInput(record(`{"type":"long","logicalType":"timestamp-` + c.unit + `"}`)))).NewEncoder())
		got, err := encoder.Encode(nil, []byte(`{"v":"`+c.value+`"}`), nil)
		if (err != nil) != (c.want == 0) || err == nil && string(got) != varint(c.want) {
			t.Errorf("%s in %s: got %x, %v", c.value, c.unit, got, err)
		}
	}
}
