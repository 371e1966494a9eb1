package live

import (
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pacstream/engine/must"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/stream/tick"
)

// A round trip cannot tell that two fields have changed places in a layout, and many show in no report. So
// testdata/snapshot-N.fields lists the values that the recording release read into each field. When a field is
// renamed, rename it there; never change a value.

// fieldValues collects, by the last two names of its path, every value that is not zero.
type fieldValues struct {
	values  map[string][]string
	visited map[visit]bool
}

type visit struct {
	address uintptr
	of      reflect.Type
}

func (f *fieldValues) walk(part string, path []string, v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if v.IsNil() || v.Kind() == reflect.Pointer && f.visited[visit{v.Pointer(), v.Type()}] {
			return
		}
		if v.Kind() == reflect.Pointer {
			f.visited[visit{v.Pointer(), v.Type()}] = true
		}
		f.walk(part, path, v.Elem())
	case reflect.Struct:
		if of, isOperator := strings.CutPrefix(v.Type().PkgPath(), "pacstream/operators/"); isOperator && of != "verdict" && of != "profile" {
			part = strings.Fields(part)[0] + " " + of
		}
		switch v.Type().String() {
		case "time.Time":
			f.walk(part, path, v.FieldByName("ext"))
			return
		case "verdict.Claim", "confidence.Threshold", "confidence.Level": // which come from the rules file
			return
		case "kafka.Client", "http.Client": // which other goroutines use
			return
		}
		for field, value := range v.Fields() {
			if field.Anonymous {
				f.walk(part, path, value)
			} else if field.Name != "index" { // which is seeded at random
				f.walk(part, append(slices.Clip(path), field.Name), value)
			}
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			f.walk(part, path, v.Index(i))
		}
	case reflect.Map:
		for _, value := range v.Seq2() {
			f.walk(part, path, value)
		}
	case reflect.Func, reflect.Chan, reflect.UnsafePointer, reflect.Invalid:
	default:
		if name := part + " " + strings.Join(path[max(len(path)-2, 0):], "."); !v.IsZero() && v.Type().Name() != "uint8" {
			f.values[name] = append(f.values[name], fmt.Sprintf("%#v", v))
		}
	}
}

// fieldLines describes a value, without what it shares with one that has read nothing.
func fieldLines[T any](part string, read, fresh T) (lines []string) {
	visited := map[visit]bool{}
	before, after := fieldValues{map[string][]string{}, visited}, fieldValues{map[string][]string{}, visited}
	before.walk(part, nil, reflect.ValueOf(fresh))
	after.walk(part, nil, reflect.ValueOf(read))
	for _, name := range slices.Sorted(maps.Keys(after.values)) {
		values := slices.Sorted(slices.Values(after.values[name]))
		if slices.Equal(values, slices.Sorted(slices.Values(before.values[name]))) {
			continue
		}
		text := strings.Join(values, " ")
		if len(text) > 60 {
			text = fmt.Sprintf("%d values, hash %016x", len(values), operators.Hash(values...))
		}
		lines = append(lines, name+" = "+text)
	}
	return lines
}

func storedFields(t *testing.T, s snapshot, l *Monitor) (lines []string) {
	state := map[string][]byte{}
	var stored struct {
		positions []position
		starts    starts
		flushes   []tick.Flush
		progress  progress
	}
	var tallies []any
	for _, r := range s.Records {
		switch {
		case r.Value == nil || r.Topic == ".verdicts":
		case r.Topic == ".state":
			state[string(r.Key)] = bodyOf(r.Value)
		case string(r.Key) == startsKey:
			must.Pass(t, wire.Read(bodyOf(r.Value), stored.starts.code))
		case r.Topic == ".positions":
			p := position{clock: tick.NewClock(l.monitor.Rules.Tick)}
			must.Pass(t, wire.Read(bodyOf(r.Value), p.code))
			stored.positions = append(stored.positions, p)
		default:
			var f tick.Flush
			must.Pass(t, wire.Read(bodyOf(r.Value), f.Code))
			for _, e := range f.Entries {
				tallies = append(tallies, must.Get(l.monitor.Decode(e.Tally)))
			}
			stored.flushes = append(stored.flushes, f)
		}
	}
	must.Pass(t, wire.Read(state[progressKey], stored.progress.code))
	var merger tick.State
	must.Pass(t, wire.Read(state[checkpointsKey], merger.Code))
	decider, alerts := l.monitor.NewDecider(), l.newDecider(nil).alerts
	must.Pass(t, restoreOperators(decider, state))
	must.Pass(t, alerts.Restore(state))
	decider.Report(operators.Latest)
	return slices.Concat(
		fieldLines[any]("state", decider, l.monitor.NewDecider()),
		fieldLines[any]("tallies", tallies, l.monitor),
		fieldLines[any]("alerts", alerts, l.newDecider(nil).alerts),
		fieldLines[any]("counters", stored, nil),
		fieldLines[any]("decider", merger.Checkpoints, nil),
	)
}

func wantStoredFields(t *testing.T, format wire.Format, s snapshot, l *Monitor) {
	path, got := fmt.Sprintf("testdata/snapshot-%d.fields", format), storedFields(t, s, l)
	if _, err := os.Stat(path); err != nil && *record {
		must.Pass(t, os.WriteFile(path, []byte(strings.Join(got, "\n")+"\n"), 0o644))
	}
	for want := range strings.Lines(string(must.Get(os.ReadFile(path)))) {
		want = strings.TrimSpace(want)
		if !slices.Contains(got, want) {
			name, _, _ := strings.Cut(want, " = ")
			at := slices.IndexFunc(append(got, name+" = is gone"), func(line string) bool { return strings.HasPrefix(line, name+" = ") })
			t.Errorf("was read as %s\nis read as  %s", want, append(got, "nothing")[at])
		}
	}
}
