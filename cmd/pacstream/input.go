package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"pacstream/operators/monitor"
	"pacstream/operators/wording"
	"pacstream/schemas/spec"
	"pacstream/stream/decode"
	"pacstream/stream/offline"
	"pacstream/stream/rulesfile"
	"pacstream/stream/worker"
)

// loadMonitor compiles the rules file that load reads.
func loadMonitor(path string, load func(string) (*spec.Rules, error)) (*monitor.Monitor, error) {
	rules, err := load(path)
	if err != nil {
		return nil, err
	}
	return monitor.New(rules)
}

// streamFlags are the flags of the commands that talk to Kafka.
type streamFlags struct{ brokers string }

func (f *streamFlags) register(command *cobra.Command) {
	command.Flags().StringVar(&f.brokers, "brokers", "", "Kafka brokers as `A,B`, in place of those in the rules file")
}

func (f *streamFlags) load(path string) (*spec.Rules, error) {
	rules, err := rulesfile.Load(path)
	if err != nil {
		return nil, err
	}
	if f.brokers != "" {
		if rules.Kafka.Brokers, err = rulesfile.ParseBrokers(f.brokers); err != nil {
			return nil, fmt.Errorf("--brokers: %w", err)
		}
	}
	return rules, rulesfile.RequireStream(rules)
}

// fileFlags are the flags of the commands that read files of records.
type fileFlags struct {
	mask     worker.Mask
	rejected int
	noted    sync.Map // some commands pass over their files more than once
}

func (f *fileFlags) register(command *cobra.Command) {
	command.Flags().Var((*share)(&f.mask.Share), "mask", "hide this `SHARE` of the values at random, such as 30% or 0.3, for experiments")
	command.Flags().Uint64Var(&f.mask.Seed, "seed", 1, "the seed `N` for --mask")
}

// Rejected records beyond these are counted but not listed.
const rejectionsListed = 10

func (f *fileFlags) files(names []string) offline.Files {
	open := openInput
	if found, err := findFiles(names, f.note); err != nil {
		open = func(string) (io.ReadCloser, error) { return nil, err }
	} else {
		names = found
	}
	return offline.Files{Names: names, Mask: f.mask, Open: open, Noted: f.note, Rejected: func(file string, skip decode.Skip) {
		f.rejected++
		if f.rejected <= rejectionsListed {
			fmt.Fprintf(os.Stderr, "%s:%d: rejected: %s\n", file, skip.Offset, skip.Detail)
		}
	}}
}

func (f *fileFlags) note(note string) {
	if _, again := f.noted.LoadOrStore(note, true); !again {
		fmt.Fprintln(os.Stderr, note)
	}
}

// openInput opens a file, or standard input for "-". At a terminal, long input gets a progress bar.
func openInput(name string) (io.ReadCloser, error) {
	file := os.Stdin
	if name != "-" {
		var err error
		if file, err = os.Open(name); err != nil {
			return nil, err
		}
	}
	info, err := file.Stat()
	if err == nil && info.IsDir() {
		err = fmt.Errorf("%s is a folder; name the files in it", name)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return file, nil
	}
	size := int64(-1)
	if info.Mode().IsRegular() {
		size = info.Size()
	}
	return &progress{File: file, size: size, began: time.Now()}, nil
}

// progress shows its bar only once the input has proved long.
type progress struct {
	*os.File   // for the formats that seek
	size, read int64
	began      time.Time
	bar        *progressbar.ProgressBar
}

func (p *progress) Read(buffer []byte) (int, error) {
	const patience = 300 * time.Millisecond
	n, err := p.File.Read(buffer)
	p.read += int64(n)
	if p.bar == nil && time.Since(p.began) > patience {
		p.bar = progressbar.NewOptions64(p.size, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionShowBytes(true),
			progressbar.OptionSetDescription(p.Name()), progressbar.OptionThrottle(patience/3), progressbar.OptionClearOnFinish())
	}
	if p.bar != nil {
		_ = p.bar.Set64(p.read)
	}
	return n, err
}

func (p *progress) Close() error {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
	return p.File.Close()
}

// share is a flag that is typed as in a rules file: 30% or 0.3.
type share float64

func (s *share) Set(text string) error {
	value, err := rulesfile.ParseShare(text)
	*s = share(value)
	return err
}

func (s *share) String() string {
	if *s == 0 {
		return ""
	}
	return wording.Percent(float64(*s))
}

func (*share) Type() string { return "share" }
