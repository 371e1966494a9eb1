package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A process is a child that is running or has run.
type process struct {
	cmd    *exec.Cmd
	stderr bytes.Buffer
	exited chan struct{}
	alive  context.Context // ends when the process does, or is told to
	cancel context.CancelFunc
}

// newProcess prepares a child that ends with ctx. The caller may connect its input and output before start.
func newProcess(ctx context.Context, command ...string) *process {
	ctx, cancel := context.WithCancel(ctx)
	p := &process{cmd: exec.CommandContext(ctx, command[0], command[1:]...), exited: make(chan struct{}), alive: ctx, cancel: cancel}
	p.cmd.Stderr = &p.stderr
	p.cmd.Cancel = func() error { return p.cmd.Process.Signal(syscall.SIGTERM) }
	p.cmd.WaitDelay = 10 * time.Second
	return p
}

func (p *process) start() error {
	if err := p.cmd.Start(); err != nil {
		return err
	}
	go func() {
		_ = p.cmd.Wait() // callers read ProcessState
		close(p.exited)
		p.cancel()
	}()
	return nil
}

func (p *process) stop() {
	p.cancel()
	<-p.exited
}

// failure ends the process and adds its last words to err.
func (p *process) failure(err error) error {
	p.stop()
	said := p.stderr.Bytes()
	return fmt.Errorf("%w (%s)\n%s", err, p.cmd.ProcessState, said[max(0, len(said)-4000):])
}

// patience bounds every wait, so that a stuck side fails its row.
const patience = 10 * time.Minute

// await calls ready at each interval until it reports true.
func (p *process) await(interval time.Duration, ready func() bool) error {
	deadline := time.After(patience)
	for !ready() {
		select {
		case <-p.exited:
			return p.failure(fmt.Errorf("%s ended early", p.cmd.Args[0]))
		case <-deadline:
			return p.failure(fmt.Errorf("%s did not finish within %s", p.cmd.Args[0], patience))
		case <-time.After(interval):
		}
	}
	return nil
}

// cpuTime returns the user and system time of all of a process's threads, or 0 once it is gone.
func cpuTime(pid int) time.Duration {
	var now unix.Timespec
	if unix.ClockGettime(int32(^pid<<3|2), &now) != nil { // the clock that clock_getcpuclockid(3) names
		return 0
	}
	return time.Duration(now.Nano())
}

// compilerTime returns the CPU time of a JVM's JIT compiler threads.
func compilerTime(pid int) time.Duration {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", pid))
	var total time.Duration
	for _, thread := range threads {
		name, _ := os.ReadFile(thread + "/comm")
		if strings.Contains(string(name), "CompilerThre") {
			stat, _ := os.ReadFile(thread + "/schedstat")
			running, _, _ := strings.Cut(string(stat), " ")
			nanoseconds, _ := strconv.ParseInt(running, 10, 64)
			total += time.Duration(nanoseconds)
		}
	}
	return total
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMemory returns the most bytes that a process has had resident, or 0 once it is gone.
// The figure from wait4 would not do: it starts from the peak of the parent.
func peakMemory(pid int) int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	match := highWaterMark.FindSubmatch(status)
	if match == nil {
		return 0
	}
	kibibytes, _ := strconv.ParseInt(string(match[1]), 10, 64)
	return kibibytes << 10
}

// watch samples a process until the returned function is called. That gives its CPU time and peak memory so far, and as
// wall time the length of its busy spell: the time that the middle 60% of its CPU time took, scaled to the whole. Joining
// a group, waiting for the last tick and the look for a cause after it are thus left out: they do not grow with a backlog.
func watch(pid int) func() sample {
	stop, result := make(chan struct{}), make(chan sample)
	go func() {
		var s sample
		var times []time.Time
		var spent []time.Duration
		for stopped := false; !stopped; {
			select {
			case <-stop:
				stopped = true
			case <-time.After(10 * time.Millisecond):
			}
			s.CPU, s.Memory = max(s.CPU, cpuTime(pid)), max(s.Memory, peakMemory(pid))
			times, spent = append(times, time.Now()), append(spent, s.CPU)
		}
		from, _ := slices.BinarySearch(spent, s.CPU/5)
		to, _ := slices.BinarySearch(spent, s.CPU-s.CPU/5)
		s.Wall = times[to].Sub(times[from]) * 5 / 3
		result <- s
	}()
	return func() sample {
		close(stop)
		return <-result
	}
}

// runToEnd runs a command, and returns what it cost and what it printed. Statuses other than the accepted ones are errors.
func runToEnd(ctx context.Context, accepted []int, command ...string) (sample, []byte, error) {
	p := newProcess(ctx, command...)
	var stdout bytes.Buffer
	p.cmd.Stdout = &stdout
	began := time.Now()
	if err := p.start(); err != nil {
		return sample{}, nil, err
	}
	defer p.stop()
	finish := watch(p.cmd.Process.Pid)
	<-p.exited
	wall, state := time.Since(began), p.cmd.ProcessState
	s := finish()
	if !slices.Contains(accepted, state.ExitCode()) {
		return sample{}, nil, p.failure(fmt.Errorf("%s failed", strings.Join(command, " ")))
	}
	s.Wall, s.CPU = wall, state.UserTime()+state.SystemTime()
	return s, stdout.Bytes(), nil
}
