//go:build unix

package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"pacstream/engine/must"
)

var (
	loopback    = regexp.MustCompile(`127\.0\.0\.1:(\d+)`)
	ownTests    = regexp.MustCompile(`(?m)^(go test|\.ci/run)\b.*$`)
	failing     = regexp.MustCompile(`(?m)^(.*?) +# exit status (\d)$`)
	startsAside = regexp.MustCompile(`(?m)^.*127\.0\.0\.1:(\d+).* &$`)
)

func fenced(page, language string) (text string) {
	for _, block := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(page, -1) {
		text += block[1]
	}
	return text
}

var portsTried atomic.Int64

// freePort looks below the ports that the system hands out, since any of those may be taken before a command listens.
func freePort(t *testing.T) string {
	const first, count = 22000, 10000
	for range count {
		address := fmt.Sprint("127.0.0.1:", first+(100*int64(os.Getpid())+portsTried.Add(1))%count)
		if listener, err := net.Listen("tcp", address); err == nil {
			must.Pass(t, listener.Close())
			return address
		}
	}
	t.Fatal("no port is free")
	return ""
}

// freePorts moves each loopback address to a port that nothing listens on, so that no command meets another's server.
func freePorts(t *testing.T, script string) string {
	moved := map[string]string{}
	for _, address := range loopback.FindAllString(script, -1) {
		moved[address] = freePort(t)
	}
	return loopback.ReplaceAllStringFunc(script, func(address string) string { return moved[address] })
}

// follow runs a page's sh blocks in one shell, and looks for the lines of its text blocks in the output, where … stands
// for anything. A command must succeed, or end as its comment `# exit status N` says. One that ends in & is given time
// to listen, as a reader would.
func follow(t *testing.T, path, folder string) {
	page, err := os.ReadFile(path)
	must.Pass(t, err)
	script := ownTests.ReplaceAllString(freePorts(t, fenced(string(page), "sh")), "")
	script = failing.ReplaceAllString(script, `status=0; $1 || status=$$?; [ $$status = $2 ]`)
	script = startsAside.ReplaceAllString(script, "$0\nuntil (: </dev/tcp/127.0.0.1/$1) 2>/dev/null; do kill -0 $$!; sleep 0.1; done")
	if !strings.Contains(script, "pacstream") {
		t.Fatal("the page has no commands")
	}

	ctx, cancel := context.WithTimeout(t.Context(), 6*time.Minute)
	defer cancel()
	log, err := os.Create(filepath.Join(t.TempDir(), "output"))
	must.Pass(t, err)
	defer log.Close()
	shell, installed := exec.CommandContext(ctx, "bash", "-ec", "trap 'echo failed: $BASH_COMMAND' ERR\n"+script), t.TempDir()
	shell.Dir, shell.Stdout, shell.Stderr, shell.SysProcAttr = folder, log, log, &syscall.SysProcAttr{Setpgid: true}
	shell.Env = append(os.Environ(), "GOBIN="+installed, fmt.Sprintf("PATH=%s:%s", installed, os.Getenv("PATH")))
	must.Pass(t, shell.Start())
	failure := shell.Wait()
	_ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL)
	output, err := os.ReadFile(log.Name())
	must.Pass(t, err)
	if failure != nil {
		t.Fatalf("%v\n%s", failure, output)
	}
	for line := range strings.Lines(fenced(string(page), "text")) {
		pattern := regexp.MustCompile(` ?… ?`).ReplaceAllString(regexp.QuoteMeta(strings.TrimSpace(line)), ".*")
		if !regexp.MustCompile(pattern).Match(output) {
			t.Errorf("no output has %q:\n%s", line, output)
		}
	}
}

func TestTheREADMEsCommands(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the program")
	}
	t.Parallel()
	follow(t, "../../README.md", "../..")
}

func TestTheTutorial(t *testing.T) {
	needProgram(t, "prometheus-alertmanager")
	needProgram(t, "curl")
	t.Parallel()
	follow(t, "../../docs/tutorial.md", t.TempDir())
}
