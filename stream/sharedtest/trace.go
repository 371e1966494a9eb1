package sharedtest

import (
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"testing"

	"pacstream/engine/must"
)

// Unpacked returns the lines of a gzipped file in the folder.
func Unpacked(t testing.TB, name string) []string {
	t.Helper()
	text := must.Get(io.ReadAll(must.Get(gzip.NewReader(strings.NewReader(Read(t, name))))))
	return strings.Split(strings.TrimSpace(strings.ReplaceAll(string(text), "\r", "")), "\n")
}

// Trace returns the events of a monitor's trace, such as access,1,2, as JSON with the keys event, a and b.
func Trace(t testing.TB, name string) []string {
	t.Helper()
	events := Unpacked(t, "data/traces/"+name+".log.gz")
	for i, line := range events {
		parts := append(strings.Split(line, ","), "")
		events[i] = fmt.Sprintf(`{"event":%q,"a":%q,"b":%q}`, parts[0], parts[1], parts[2])
	}
	return events
}
