package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A lab holds what rows share. Each of its functions sets its thing up on first use.
type lab struct {
	options
	scratch   string // removed at the end
	cache     string // kept, for the peers
	pacstream string // the binary, built from this checkout

	flights func() (*table, error)
	broker  func() (*broker, error)
	python  func() (string, error) // an interpreter with peers/requirements.txt

	classpaths map[string]string // of the JVM jobs that have been built

	names    int
	cleanups []func()
}

func openLab(ctx context.Context, o options) (*lab, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "pacstream-bench-")
	if err != nil {
		return nil, err
	}
	l := &lab{options: o, scratch: scratch, cache: filepath.Join(cache, "pacstream", "bench"), pacstream: filepath.Join(scratch, "pacstream")}
	l.classpaths = map[string]string{}
	l.flights = sync.OnceValues(l.readFlights)
	l.broker = sync.OnceValues(func() (*broker, error) { return l.startBroker(ctx) })
	l.python = sync.OnceValues(func() (string, error) { return l.installPython(ctx) })
	if _, err := output(ctx, "go", "-C", "..", "build", "-o", l.pacstream, "./cmd/pacstream"); err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

func (l *lab) close() {
	for _, cleanup := range slices.Backward(l.cleanups) {
		cleanup()
	}
	if err := os.RemoveAll(l.scratch); err != nil {
		log.Print(err)
	}
}

// name returns a fresh name, fit for a topic or a file.
func (l *lab) name(kind string) string {
	l.names++
	return kind + "-" + strconv.Itoa(l.names)
}

// write stores text in a fresh scratch file and returns its path.
func (l *lab) write(extension, text string) (string, error) {
	path := filepath.Join(l.scratch, l.name("file")+extension)
	return path, os.WriteFile(path, []byte(text), 0o600)
}

func (l *lab) installPython(ctx context.Context) (string, error) {
	log.Print("installing the Python peers")
	environment := filepath.Join(l.cache, "python")
	python := filepath.Join(environment, "bin", "python")
	if _, err := output(ctx, "python3", "-m", "venv", environment); err != nil {
		return "", err
	}
	_, err := output(ctx, python, "-m", "pip", "install", "--quiet", "--requirement", "peers/requirements.txt")
	return python, err
}

// output runs a command to its end and returns what it printed.
func output(ctx context.Context, command ...string) (string, error) {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", strings.Join(command, " "), err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout)), nil
}

// freeAddress returns a loopback address that nothing listens on.
func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}
