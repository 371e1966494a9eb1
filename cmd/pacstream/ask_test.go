//go:build unix

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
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

func TestAskAnswersByCommandAndOverHTTP(t *testing.T) {
	const records = 3000
	brokers := kafkatest.Brokers(t)
	name, client := newTopic(t, brokers, 2)
	for i := range records {
		client.Produce(t.Context(), kgo.StringRecord(fmt.Sprintf(`{"paid":%v,"shipped":%v,"signed":%v}`, i%4 > 0, i%4 > 1, i%4 > 2)), nil)
	}
	must.Pass(t, client.Flush(t.Context()))
	path := filepath.Join(t.TempDir(), name+".yaml")
	rules := fmt.Sprintf("kafka: {brokers: [%s]}\ninput: {topics: %s}\noutput: {format: avro}\nmine: {all: true, width: 2, atoms: [paid, shipped, signed]}", strings.Join(brokers, ", "), name)
	must.Pass(t, os.WriteFile(path, []byte(rules), 0o600))
	wantPrinted := func(status int, want string, args ...string) {
		t.Helper()
		command := exec.Command("pacstream", append([]string{"ask", path}, args...)...)
		if printed, _ := command.CombinedOutput(); command.ProcessState.ExitCode() != status || !strings.Contains(string(printed), want) {
			t.Errorf("%q gives %s:\n%s", args, command.ProcessState, printed)
		}
	}
	wantPrinted(2, "has never run", "paid")
	p := startProcess(t, path)
	p.awaitStatus(func(s *schemas.Status) bool { return s.Records == records })
	wantPrinted(0, "failed on 0 of the 3,000 records", "shipped -> paid")
	wantPrinted(1, "failed on 750 of", "paid")
	wantPrinted(0, "from 2 certified clauses", "signed -> paid and shipped", "--validity", "95%")
	wantPrinted(3, "COUNTED ATOM\npaid\n", "paidd")
	wantPrinted(2, "column", "paid and")
	for _, c := range []struct {
		condition, validity string
		code                int
		body                string
	}{
		{"paid", "70%", http.StatusOK, `"state":"holds"`},
		{"paid > 3", "", http.StatusBadRequest, "cannot answer"},
		{"", "", http.StatusBadRequest, "give a condition"},
	} {
		response := must.Get(http.Get(p.awaitLog(`http://\S+/api/`) + "ask?" + url.Values{"condition": {c.condition}, "validity": {c.validity}}.Encode()))
		body := must.Get(io.ReadAll(response.Body))
		response.Body.Close()
		if response.StatusCode != c.code || !strings.Contains(string(body), c.body) {
			t.Errorf("%+v: %d %s", c, response.StatusCode, body)
		}
	}
}
