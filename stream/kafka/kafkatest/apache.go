package kafkatest

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// portVariable gives the first of the ports on which tests may start clusters of their own, one at a time.
// They use it and the nine after it, and as many from 1,000 higher.
const portVariable = "PACSTREAM_TEST_APACHE_PORT"

// Apache is an Apache Kafka cluster that belongs to one test. Its brokers count from 1.
type Apache struct {
	Brokers []string
	Port    int // of broker 1

	t      testing.TB
	dir    string
	script string
}

// NewApache returns a cluster that has yet to be started, or skips the test unless $PACSTREAM_TEST_APACHE_PORT is set.
func NewApache(t testing.TB) *Apache {
	t.Helper()
	port, err := strconv.Atoi(os.Getenv(portVariable))
	if err != nil {
		t.Skip("starts Apache Kafka; set " + portVariable + " as .ci/run does")
	}
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		t.Fatal(err)
	}
	return &Apache{Port: port, t: t, dir: t.TempDir(), script: filepath.Join(filepath.Dir(string(module)), ".ci", "kafka")}
}

// File writes lines to a file of the cluster's, such as the settings 1.properties, and returns its path.
func (a *Apache) File(name string, lines ...string) string {
	path := filepath.Join(a.dir, name)
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		a.t.Fatal(err)
	}
	return path
}

// Start runs so many brokers until the test ends.
func (a *Apache) Start(brokers int) {
	a.t.Cleanup(func() { a.Do("stop") })
	a.Brokers = strings.Split(a.Do("start", strconv.Itoa(a.Port), strconv.Itoa(brokers)), ",")
}

// Do runs a command of .ci/kafka on the cluster.
func (a *Apache) Do(command string, arguments ...string) string {
	a.t.Helper()
	script := exec.Command(a.script, append([]string{command, a.dir}, arguments...)...)
	script.Stderr = a.t.Output()
	out, err := script.Output()
	if err != nil {
		a.t.Fatal(err)
	}
	return strings.TrimSpace(string(out))
}

// StartSeverable starts three brokers, of which the first is the only controller. It returns broker 3's link to that.
// One replica in sync is enough, and no election is unclean unless it is asked for.
func (a *Apache) StartSeverable() *Link {
	controller, second := loopback(a.Port+1000), loopback(a.Port+1001)
	link := newLink(a.t, loopback(a.Port+1002), second)
	settings := func(broker int, more ...string) {
		a.File(fmt.Sprint(broker, ".properties"), append([]string{
			"process.roles=broker", "listeners=PLAINTEXT://" + loopback(a.Port+broker-1), "controller.quorum.voters=1@" + controller,
			"listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,LINK:PLAINTEXT",
			"min.insync.replicas=1", "transaction.state.log.min.isr=1", "auto.leader.rebalance.enable=false",
		}, more...)...)
	}
	// The link has a listener of its own, since a controller tells brokers its address, which would lead past the link.
	settings(1, "process.roles=broker,controller", "controller.listener.names=CONTROLLER,LINK",
		fmt.Sprintf("listeners=PLAINTEXT://%s,CONTROLLER://%s,LINK://%s", loopback(a.Port), controller, second),
		fmt.Sprintf("advertised.listeners=PLAINTEXT://%s,CONTROLLER://%s,LINK://%s", loopback(a.Port), controller, link.address))
	settings(2)
	settings(3, "controller.listener.names=LINK", "controller.quorum.voters=1@"+link.address)
	a.Start(3)
	return link
}

func loopback(port int) string { return fmt.Sprint("127.0.0.1:", port) }

// Link passes connections on, unless it is cut.
type Link struct {
	address string

	mu    sync.Mutex
	cut   bool
	conns []net.Conn
}

func newLink(t testing.TB, from, to string) *Link {
	listener, err := net.Listen("tcp", from)
	if err != nil {
		t.Fatal(err)
	}
	l := &Link{address: from}
	t.Cleanup(func() {
		_ = listener.Close()
		l.Cut(true)
	})
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			l.pass(near, to)
		}
	}()
	return l
}

func (l *Link) pass(near net.Conn, to string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cut {
		_ = near.Close()
		return
	}
	far, err := net.Dial("tcp", to)
	if err != nil {
		_ = near.Close()
		return
	}
	l.conns = append(l.conns, near, far)
	relay := func(dst, src net.Conn) {
		_, _ = io.Copy(dst, src)
		_ = dst.Close()
	}
	go relay(near, far)
	go relay(far, near)
}

// Cut ends the connections and refuses new ones, or mends the link.
func (l *Link) Cut(cut bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, conn := range l.conns {
		_ = conn.Close()
	}
	l.cut, l.conns = cut, nil
}
