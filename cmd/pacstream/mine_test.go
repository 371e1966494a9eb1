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
		client.Produce(t.Context(), kgo.StringRecord(fmt.Sprintf(`{"paid":%v,"shipped":%v}`, i%3 > 0, i%3 > 1)), nil)
	}
	must.Pass(t, client.Flush(t.Context()))
	path := filepath.Join(t.TempDir(), name+".yaml")
	must.Pass(t, os.WriteFile(path, []byte("input: {topics: "+name+"}"), 0o600))
	mined, err := exec.Command("pacstream", "mine", "--rules", path, "--since", "1h", "--kinds", "clause", "--equal-records", "independent", "--brokers", strings.Join(brokers, ",")).Output()
	must.Pass(t, err)
	if !bytes.Contains(mined, []byte("expect: shipped -> paid\n")) || !bytes.Contains(mined, []byte("fails on 0 of 3,000")) {
		t.Fatalf("mined:\n%s", mined)
	}
	must.Pass(t, os.WriteFile(path, mined, 0o600))
	status := startProcess(t, path).awaitStatus(func(s *schemas.Status) bool { return s.Records == records })
	if len(status.Rules) != 1 || status.Rules[0].Proved != records || status.Monitor != name+"-mined" {
		t.Errorf("%+v", status)
	}
}
