package offline

import (
	"io"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"pacstream/engine/must"
	"pacstream/operators/monitor"
	"pacstream/stream/rulesfile"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const okRule, good = "rules: [{name: ok, expect: ok}]\n", `{"ok":true}`

func compile(t testing.TB, text string) *monitor.Monitor {
	t.Helper()
	rules, err := rulesfile.Parse("test.yaml", []byte(text))
	must.Pass(t, err)
	return must.Get(monitor.New(rules))
}

func inMemory(name, contents string) Files {
	return Files{Names: []string{name}, Open: func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(contents)), nil }}
}
