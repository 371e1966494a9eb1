package offline

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"pacstream/engine/must"
	"pacstream/operators"
	"pacstream/schemas"
	"pacstream/stream/worker"
)

// Padding moves the ends of chunks and batches, and changes nothing that a rule reads.
func TestNeitherChunksNorWorkersChangeAResult(t *testing.T) {
	const rules = "rules: [{name: r, when: n > 10, expect: ok, validity: 90%%, hold: 3s, by: [user], max_groups: %d, show: [n]}]\n"
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	run := func(input string, ticks bool, groups, workers, padding int) (transcript []string) {
		runtime.GOMAXPROCS(workers)
		random := rand.New(rand.NewPCG(1, 1))
		var text strings.Builder
		for i := range 30_000 {
			ok := []string{"true", "false", "null", "broken"}[max(random.IntN(4+i/3000%2*900)-i/3000%2*900, 0)]
			fmt.Fprintf(&text, `{"at":%d,"n":%d,"ok":%s,"user":%d}%*s`+"\n", 1_700_000_000+i/300, random.IntN(99), ok, random.IntN(1+i/2000), padding, "")
		}
		files := inMemory("x.jsonl", text.String())
		files.Mask = worker.Mask{Share: 0.01}
		files.Ticks = ticks
		if ticks {
			files.Published = func(output schemas.Published) { transcript = append(transcript, string(schemas.Marshal(output))) }
		}
		status := must.Get(files.Decide(t.Context(), compile(t, input+fmt.Sprintf(rules, groups)))).Report(operators.Whole)
		return append(transcript, string(schemas.Marshal(status)))
	}
	for _, input := range []string{"", "input: {time: at}\n"} {
		want := run(input, true, 5, 1, 0)
		if len(want) < 10 {
			t.Fatalf("only %d outputs to compare", len(want))
		}
		if diff := cmp.Diff(want, run(input, true, 5, 4, 77)); diff != "" {
			t.Errorf("tick by tick:\n%s", diff)
		}
		// Which groups leave the overflow group depends on the ticks, so here there is room for all.
		want = run(input, true, 20, 1, 0)
		if diff := cmp.Diff(want[len(want)-1:], run(input, false, 20, 3, 31)); diff != "" {
			t.Errorf("at once:\n%s", diff)
		}
	}
}

func TestADateInPartsIsAnEventTime(t *testing.T) {
	files := inMemory("x.csv", "y,m,d,h,ok\n2013,7,4,23,0\n")
	var got []string
	files.Ticks, files.Published = true, func(output schemas.Published) { got = append(got, output.(schemas.Verdict).Window.From.String()) }
	must.Get(files.Decide(t.Context(), compile(t, "input: {time: [y, m, d, h]}\nrules: [{name: r, expect: ok, validity: 100%}]")))
	if diff := cmp.Diff([]string{"2013-07-04 23:00:00 +0000 UTC"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestVerdictsKeepTheirTimeThroughGapsAndWildTimestamps(t *testing.T) {
	text := "at,ok\n2099-01-01,1\n" + strings.Repeat("2024-05-01,1\n", 20) +
		"2024-05-02T09:00:00,0\n2099-01-01,1\n2024-05-02T09:00:01,1\n1970-01-01,1\n2024-05-02T09:00:40,0\n2024-05-02T09:06:00,1\n"
	files := inMemory("x.csv", text)
	var got []string
	files.Ticks, files.Published = true, func(output schemas.Published) {
		v := output.(schemas.Verdict)
		got = append(got, v.Window.From.Format("2006-01-02 15:04:05 ")+string(v.State))
	}
	must.Get(files.Decide(t.Context(), compile(t, "input: {time: at}\nrules: [{name: r, expect: ok, validity: 100%}]")))
	if diff := cmp.Diff([]string{"2024-05-01 00:00:00 holds", "2024-05-02 09:00:00 violated", "2024-05-02 09:06:00 holds"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAFileThatFailsHalfwayGivesNoResult(t *testing.T) {
	broken := errors.New("the disk failed")
	files := Files{Names: []string{"x.jsonl"}, Open: func(string) (io.ReadCloser, error) {
		return io.NopCloser(io.MultiReader(strings.NewReader(strings.Repeat(good+"\n", 300_000)), iotest.ErrReader(broken))), nil
	}}
	if _, err := files.Decide(t.Context(), compile(t, okRule)); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}

func TestMostlyUndecodableNeverHolds(t *testing.T) {
	files := inMemory("x.jsonl", strings.Repeat(good+"\n{\"ok\":tru}\n{\"ok\":true,}\n", 5000))
	status := must.Get(files.Decide(t.Context(), compile(t, okRule))).Report(operators.Whole)
	if s := status.Rules[0]; s.Proved != 5000 || s.State != schemas.CannotTell || !strings.Contains(s.Summary, operators.Ranked(status.RejectedBy)[0]) {
		t.Errorf("%+v", s)
	}
}

func TestAMillionUsersShareAnOverflowGroup(t *testing.T) {
	users := 1_000_000
	if testing.Short() {
		users /= 20
	}
	text := []byte("ok,user\n")
	for user := range users {
		text = fmt.Appendf(text, "1,%d\n", user)
	}
	decider := must.Get(inMemory("x.csv", string(text)).Decide(t.Context(), compile(t, "rules: [{name: r, expect: ok, by: [user]}]")))
	stored := 0
	decider.Changes(func(key string, value []byte) { stored += len(key) + len(value) })
	counters := slices.Collect(decider.Stats(schemas.Progress{}))
	overflow := counters[len(counters)-2].(schemas.Stats)
	if len(counters) != 1002 || overflow.Group != schemas.Overflow || overflow.Proved != int64(users-1000) || stored > 1<<20 {
		t.Errorf("%d counters, %d bytes of state, the last %+v", len(counters), stored, overflow.Counters)
	}
}
