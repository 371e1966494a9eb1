package monitor_test

import (
	"fmt"
	"testing"

	"pacstream/engine/must"
	"pacstream/operators/monitor"
	"pacstream/stream/rulesfile"
)

// BenchmarkLoadDomain compiles a count over a domain, as a rule and as knowledge.
func BenchmarkLoadDomain(b *testing.B) {
	for _, use := range []struct{ name, text string }{
		{"rule", `rules: [{name: r, expect: "count(i in d, w[i]) = 1"}]`},
		{"knowledge", `knowledge: ["count(i in d, w[i]) = 1"]` + "\n" + `rules: [{name: r, expect: "not w[1]"}]`},
	} {
		for _, members := range []int{1000, 4000, 10_000} {
			b.Run(fmt.Sprint(use.name, "/", members), func(b *testing.B) {
				text := fmt.Appendf(nil, "domains: {d: 1..%d}\n%s", members, use.text)
				for b.Loop() {
					must.Get(monitor.New(must.Get(rulesfile.Parse("r.yaml", text))))
				}
			})
		}
	}
}
