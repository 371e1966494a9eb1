//go:build unix

package dashboard_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"pacstream/engine/must"
	"pacstream/stream/broker"
	"pacstream/stream/kafka/kafkatest"
)

const brokerVariable = "PACSTREAM_TEST_BE_A_BROKER"

// TestMain lets the test binary be a broker, until its input is closed.
func TestMain(m *testing.M) {
	if os.Getenv(brokerVariable) == "" {
		m.Run()
		return
	}
	fmt.Println(must.Get(broker.Start("127.0.0.1:0", nil)).Addr())
	must.Get(io.Copy(io.Discard, os.Stdin))
}

// ownBroker is a process that belongs to one test. Hung, it keeps its connections and answers nothing.
type ownBroker struct {
	address      string
	hang, resume func()
}

// startBroker starts Apache Kafka if the tests may, and else the embedded broker.
func startBroker(t *testing.T) ownBroker {
	if os.Getenv("PACSTREAM_TEST_APACHE_PORT") != "" {
		apache := kafkatest.NewApache(t)
		apache.Start(1)
		return ownBroker{apache.Brokers[0], func() { apache.Do("signal", "1", "STOP") }, func() { apache.Do("signal", "1", "CONT") }}
	}
	command := exec.Command(must.Get(os.Executable()))
	command.Env = append(os.Environ(), brokerVariable+"=1")
	must.Get(command.StdinPipe())
	output := must.Get(command.StdoutPipe())
	must.Pass(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	signal := func(s syscall.Signal) func() { return func() { must.Pass(t, command.Process.Signal(s)) } }
	return ownBroker{strings.TrimSpace(must.Get(bufio.NewReader(output).ReadString('\n'))), signal(syscall.SIGSTOP), signal(syscall.SIGCONT)}
}
