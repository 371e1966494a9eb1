package operatortest

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/linkedin/goavro/v2"

	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/schemas"
)

// Conform checks what the pipeline relies on, for the operators of one rules file over the given ticks: that tallies
// merge in any order, that the decider can be restored after any step, and that all output fits its Avro contract.
// The ticks must lead to some output.
func Conform(t *testing.T, m *monitor.Monitor, ticks [][]Record) {
	t.Helper()
	run := func(scatter *rand.Rand, restarts bool) *Driver {
		d := New(t, m)
		d.Scatter = scatter
		for _, records := range ticks {
			d.Tick(records...)
			if restarts {
				d.Restart(m)
			}
		}
		return d
	}
	plain := run(nil, false)
	if len(plain.Outputs) == 0 {
		t.Fatal("the ticks led to no output, so there is nothing to compare")
	}
	for name, other := range map[string]*Driver{
		"merged in another order":   run(rand.New(rand.NewPCG(1, 2)), false),
		"restored after every step": run(nil, true),
	} {
		if diff := cmp.Diff(plain.transcript(), other.transcript()); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
	codecs := map[string]*goavro.Codec{}
	for _, output := range slices.AppendSeq(slices.Clone(plain.Outputs), plain.decider.Stats(schemas.Progress{UpdatedAt: plain.Now})) {
		if _, noValue := output.(schemas.Tombstone); noValue {
			continue
		}
		schema := output.AvroSchema()
		var err error
		if codecs[schema] == nil {
			codecs[schema], err = goavro.NewCodecForStandardJSONFull(schema)
			plain.must(err)
		}
		native, _, err := codecs[schema].NativeFromTextual(schemas.Marshal(output))
		if err == nil {
			_, err = codecs[schema].BinaryFromNative(nil, native)
		}
		if err != nil {
			t.Fatalf("%s does not fit its Avro schema: %v", schemas.Marshal(output), err)
		}
	}
}

// transcript is all that a user could see. Records about single rows have no order between rules.
func (d *Driver) transcript() []string {
	var decided, emitted []string
	for _, output := range d.Outputs {
		if _, perRow := output.(schemas.Refuted); perRow {
			emitted = append(emitted, string(schemas.Marshal(output)))
		} else {
			decided = append(decided, string(schemas.Marshal(output)))
		}
	}
	slices.Sort(emitted)
	reports := []string{string(schemas.Marshal(d.Status(operators.Latest))), string(schemas.Marshal(d.Status(operators.Whole)))}
	return slices.Concat(decided, emitted, reports)
}
