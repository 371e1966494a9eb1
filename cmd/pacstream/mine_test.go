//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"pacstream/engine/must"
	"pacstream/schemas"
	"pacstream/stream/kafka/kafkatest"
)

func TestRulesMinedFromATopicsHistoryRunAsTheyAre(t *testing.T) {
	const records = 3000
	brokers := kafkatest.Brokers(t)
	name, client := newTopic(t, brokers, 2)
	for i := range records {
		client.Produce(t.Context(), kgo.StringRecord(fmt.Sprintf(`{"id":"A-%d","paid":%v,"shipped":%v}`, i, i%3 > 0, i%3 > 1)), nil)
	}
	must.Pass(t, client.Flush(t.Context()))
	path := filepath.Join(t.TempDir(), name+".yaml")
	must.Pass(t, os.WriteFile(path, []byte("input: {topics: "+name+"}"), 0o600))
	mined, err := exec.Command("pacstream", "mine", "--rules", path, "--since", "1h", "--kinds", "clause,unique", "--brokers", strings.Join(brokers, ",")).Output()
	must.Pass(t, err)
	if !bytes.Contains(mined, []byte("expect: shipped -> paid\n")) || !bytes.Contains(mined, []byte("expect: unique(id, 24h)\n")) {
		t.Fatalf("mined:\n%s", mined)
	}
	must.Pass(t, os.WriteFile(path, mined, 0o600))
	status := startProcess(t, path).awaitStatus(func(s *schemas.Status) bool { return len(s.Rules) == 2 && s.Rules[1].Proved == records })
	if status.Rules[0].Refuted != 0 || status.Monitor != name+"-mined" {
		t.Errorf("%+v", status)
	}
}
