package live

import (
	"testing"
	"time"

	"pacstream/engine/must"
	"pacstream/operators"
	"pacstream/stream/decode"
	"pacstream/stream/offline"
)

func TestHistoryIsFixedWhenItIsOpened(t *testing.T) {
	c := newCluster(t, 3)
	m := c.compile("rules: [{name: a, expect: ok}]")
	old := repeat(50, 0, `{"ok": false}`)
	for _, record := range old {
		record.Timestamp = time.Now().Add(-48 * time.Hour)
	}
	c.send(old...)
	c.send(append(append(repeat(9000, 0, `{"ok": true}`), repeat(700, 2, `{}`)...), repeat(1, 2, `{`)...)...)
	whole, recent := must.Get(offline.OpenHistory(t.Context(), m.Rules, time.Time{})), must.Get(offline.OpenHistory(t.Context(), m.Rules, time.Now().Add(-time.Hour)))
	defer whole.Close()
	defer recent.Close()
	c.send(repeat(10, 0, `{"ok": false}`)...)
	for _, pass := range []struct {
		*offline.History
		refuted int64
	}{{whole, 50}, {recent, 0}, {whole, 50}} {
		var rejectedAt int64
		pass.Rejected = func(_ string, skip decode.Skip) { rejectedAt = skip.Offset }
		got := must.Get(pass.Decide(t.Context(), m)).Report(operators.Whole).Rules[0].Outcomes
		if got.Proved != 9000 || got.Refuted != pass.refuted || got.Unknown != 700 || rejectedAt != 700 {
			t.Errorf("counted %+v, want %d refuted; rejected offset %d", got, pass.refuted, rejectedAt)
		}
	}
}
