//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"pacstream/engine/must"
	"pacstream/schemas"
)

func TestStartUpNamesTheTroubleAndNeverThePassword(t *testing.T) {
	const password = "correct-horse"
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-512", "monitor", password), kfake.SeedTopics(1, "orders"))
	must.Pass(t, err)
	defer cluster.Close()
	rules := filepath.Join(t.TempDir(), "orders.yaml")
	must.Pass(t, os.WriteFile(rules, fmt.Appendf(nil, `
kafka: {brokers: %q, sasl: {mechanism: scram-sha-512, user: monitor, password: "${PASSWORD}"}}
input: {topics: "${TOPIC:-orders}"}
rules: [{name: ok, expect: ok}]`, cluster.ListenAddrs()[0]), 0o600))

	p := startProcess(t, rules, "PASSWORD="+password)
	status := p.awaitStatus(func(s *schemas.Status) bool { return !s.Progress.UpdatedAt.IsZero() })
	p.end(syscall.SIGTERM)
	if strings.Contains(p.logged()+string(schemas.Marshal(status)), password) {
		t.Error("the password is in the log or the status")
	}
	wantRefusal := func(cause string, environment ...string) {
		p := startProcess(t, rules, environment...)
		<-p.exited
		if log := p.logged(); p.command.ProcessState.ExitCode() != 2 || !strings.Contains(log, cause) || strings.Contains(log, password) {
			t.Errorf("want %q, got %s", cause, log)
		}
	}
	wantRefusal("login", "PASSWORD=not-"+password)
	wantRefusal(`"odrers"`, "PASSWORD="+password, "TOPIC=odrers")
	cluster.Close()
	wantRefusal("unreachable", "PASSWORD="+password)
}
