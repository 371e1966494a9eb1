package live

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"

	"pacstream/engine/must"
	"pacstream/schemas"
)

// The groups are enough for a commit to be sent in parts.
func TestTheDeciderReportsWhatAMirrorDoes(t *testing.T) {
	const groups, rules = 3000, "rules: [{name: r, expect: ok, by: [user], max_groups: 5000, validity: 100%}]"
	c := newCluster(t, 1)
	deciding, idle := c.start(rules), must.Get(NewHost().Connect(t.Context(), c.compile(rules)))
	defer idle.Close()
	records := make([]*kgo.Record, groups)
	for i := range records {
		records[i] = kgo.StringRecord(fmt.Sprintf(`{"user":%d,"ok":%t}`, i, i%7 > 0))
	}
	c.send(records...)
	deciding.awaitRecords(groups)

	read := func(l *Monitor) (status schemas.Status, err error) {
		document, err := l.StatusJSON(t.Context())
		if err != nil {
			return status, err
		}
		text, err := io.ReadAll(document)
		if err == nil {
			err = json.Unmarshal(text, &status)
		}
		status.Progress = nil
		for _, s := range status.Rules {
			if s.Incident != nil {
				s.Incident.Cause = nil // They are still arriving.
			}
		}
		return status, err
	}
	mirrored := must.Get(read(idle))
	var readers sync.WaitGroup
	for range 3 {
		readers.Go(func() {
			if own, err := read(deciding.Monitor); err != nil || !bytes.Equal(schemas.Marshal(own), schemas.Marshal(mirrored)) {
				t.Errorf("%v %.2000s", err, cmp.Diff(mirrored, own))
			}
		})
	}
	readers.Wait()
	if len(mirrored.Rules) != groups || deciding.mirror.decider != nil {
		t.Errorf("%d groups; the instance that decides has a mirror: %t", len(mirrored.Rules), deciding.mirror.decider != nil)
	}
}
