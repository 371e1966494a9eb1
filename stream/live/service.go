package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"pacstream/engine/lists"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/schemas"
)

// Service runs a monitor for each of some rules files, and outlives changes to them.
type Service struct {
	Host *Host
	// List returns the paths of the files, and Load compiles one. Both are called at the start and on each reload.
	List func() ([]string, error)
	Load func(path string) (*monitor.Monitor, error)
	// Renames lets a reload change the name in a file, which stops one monitor and starts another.
	Renames bool
	// Started is called when a monitor that was not running has passed its start-up checks.
	Started func(ctx context.Context, name string)

	mutex  sync.Mutex
	hosted map[string]*Hosted // by name
	failed chan struct{}
}

// Hosted is a monitor of a service, whether or not it runs.
type Hosted struct {
	name, path string
	updates    chan update
	stop       func()

	mutex   sync.Mutex
	running *Monitor
	stopped error // why there is none
}

// update is a rules file as it was read at some time.
type update struct {
	compiled *monitor.Monitor
	err      error
	loaded   time.Time
}

var errStarting = errors.New("it is starting")

// Monitors lists them by name.
func (s *Service) Monitors() []*Hosted {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.SortedFunc(maps.Values(s.hosted), func(a, b *Hosted) int { return strings.Compare(a.name, b.name) })
}

// Run goes on until the context ends, or until every monitor has failed. One that fails while others run is tried again.
func (s *Service) Run(ctx context.Context, reloads <-chan os.Signal) error {
	s.failed = make(chan struct{}, 1)
	ctx, cancel := context.WithCancel(ctx)
	defer func() {
		cancel()
		s.replace(nil)
	}()
	if err := s.reload(ctx); err != nil {
		return err
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-reloads:
			if err := s.reload(ctx); err != nil {
				slog.Error("not reloaded; the old rules keep running", "error", err)
			}
		case <-s.failed:
			if err := s.allFailed(); err != nil {
				return err
			}
		}
	}
}

func (s *Service) allFailed() error {
	all := s.Monitors()
	var failures []error
	for _, h := range all {
		_, err := h.current()
		if err == nil || errors.Is(err, errStarting) {
			return nil
		}
		if len(all) > 1 {
			err = fmt.Errorf("%s: %w", h.name, err)
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// reload starts, updates and stops monitors to match the files. A file that cannot be used changes nothing.
func (s *Service) reload(ctx context.Context) error {
	paths, err := s.List()
	if err != nil {
		return err
	}
	before := map[string]*Hosted{}
	for _, h := range s.Monitors() {
		before[h.path] = h
	}
	updates, names := map[string]update{}, map[string]string{}
	for _, path := range paths {
		updates[path], names[path] = s.read(path, before[path])
	}
	// A name stays with the file that has it already.
	keeps := func(path string) bool { return before[path] != nil && before[path].name == names[path] }
	keepers := lists.Without(paths, func(path string) bool { return !keeps(path) })
	next := map[string]*Hosted{}
	for _, path := range slices.Concat(keepers, slices.DeleteFunc(paths, keeps)) {
		name, u := names[path], updates[path]
		if first := next[name]; first != nil {
			u.err = cmp.Or(u.err, fmt.Errorf("%s: %s has the name %s too; give each monitor its own", path, first.path, name))
			name = unnamed(path)
			if before[path] != nil && next[before[path].name] == nil {
				name = before[path].name
			}
		}
		h := s.hosted[name]
		if h == nil {
			h = s.start(ctx, name)
		}
		h.path, next[name] = path, h
		updates[path] = u
	}
	s.replace(next)
	for _, h := range next {
		select {
		case <-h.updates: // It is out of date.
		default:
		}
		h.updates <- updates[h.path]
	}
	return nil
}

// read loads a file, and returns the name of the monitor that it is for.
func (s *Service) read(path string, before *Hosted) (u update, name string) {
	u.compiled, u.err = s.Load(path)
	u.loaded = time.Now()
	if u.err == nil && before != nil && u.compiled.Rules.Name != before.name && !s.Renames {
		u.err = fmt.Errorf("the name changed from %s to %s, which makes it another monitor; restart to run that", before.name, u.compiled.Rules.Name)
	}
	switch {
	case u.err == nil:
		return u, u.compiled.Rules.Name
	case before != nil:
		return u, before.name
	}
	return u, unnamed(path)
}

// unnamed stands for the name of a monitor whose file cannot be used. No real name has a colon.
func unnamed(path string) string {
	return "file:" + strings.ReplaceAll(filepath.ToSlash(path), "/", ":")
}

// replace stops the monitors that are not among the next.
func (s *Service) replace(next map[string]*Hosted) {
	s.mutex.Lock()
	before := s.hosted
	s.hosted = next
	s.mutex.Unlock()
	var stopping sync.WaitGroup
	for name, h := range before {
		if next[name] == nil {
			stopping.Go(h.stop)
		}
	}
	stopping.Wait()
}

func (s *Service) start(ctx context.Context, name string) *Hosted {
	ctx, cancel := context.WithCancel(withName(ctx, name))
	done := make(chan struct{})
	h := &Hosted{name: name, updates: make(chan update, 1), stopped: errStarting, stop: func() { cancel(); <-done }}
	go func() {
		defer close(done)
		s.keepRunning(ctx, h)
	}()
	return h
}

// keepRunning starts a monitor, and starts it again after a failure: at once on a reload, and otherwise ever more rarely.
func (s *Service) keepRunning(ctx context.Context, h *Hosted) {
	pauses := s.Host.pauses(5*time.Second, 5*time.Minute)
	var u update
	var retry <-chan time.Time
	for {
		select {
		case u = <-h.updates:
			pauses.Reset()
		case <-retry:
		case <-ctx.Done():
			return
		}
		m, err := s.connect(ctx, u)
		if err == nil {
			h.set(m, nil)
			s.Started(ctx, h.name)
		}
		for m != nil {
			m, err = s.runUntilReload(ctx, h, m, &u)
		}
		if ctx.Err() != nil {
			slog.InfoContext(ctx, "stopped")
			return
		}
		h.set(nil, err)
		if s.allFailed() == nil {
			slog.ErrorContext(ctx, "stopped; the other monitors go on", "error", err)
		}
		signal(s.failed)
		retry = nil
		if u.err == nil {
			retry = time.After(pauses.NextBackOff())
		}
	}
}

func (s *Service) connect(ctx context.Context, u update) (*Monitor, error) {
	if u.err != nil {
		return nil, u.err
	}
	m, err := s.Host.Connect(ctx, u.compiled)
	if err == nil {
		m.loaded = u.loaded // Starting again does not make its rules the newest.
	}
	return m, err
}

// runUntilReload stops the running rules only once new ones have passed every start-up check, and returns those.
// It starts the same rules anew when their patterns match other topics.
func (s *Service) runUntilReload(ctx context.Context, h *Hosted, m *Monitor, running *update) (next *Monitor, err error) {
	defer m.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stopped, outdated := make(chan error, 1), make(chan struct{}, 1)
	go func() { stopped <- m.Run(ctx) }()
	go m.watchPatterns(ctx, outdated)
	for {
		select {
		case err := <-stopped:
			return nil, err
		case u := <-h.updates:
			next, err = s.connect(ctx, u)
			if err != nil {
				slog.ErrorContext(ctx, "not reloaded; the old rules keep running", "error", err)
				continue
			}
			slog.InfoContext(ctx, "reloaded")
			*running = u
		case <-outdated:
			next, err = s.connect(ctx, *running)
			if err != nil {
				m.failToMatch(err)
				slog.ErrorContext(ctx, "input.topics now matches other topics, but the old ones are still read", "error", err)
				continue
			}
			slog.InfoContext(ctx, "input.topics now matches other topics", "topics", next.monitor.Rules.Input.Topics)
		}
		h.set(next, nil)
		cancel()
		if err := <-stopped; err != nil {
			slog.WarnContext(ctx, "the old rules failed as they were being replaced", "error", err)
		}
		return next, nil
	}
}

func (h *Hosted) set(m *Monitor, stopped error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.running, h.stopped = m, stopped
}

func (h *Hosted) current() (*Monitor, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.running, h.stopped
}

// Name is the monitor's, or stands for a file that gives none that can be used.
func (h *Hosted) Name() string { return h.name }

// Health is that of the running monitor, or says why there is none.
func (h *Hosted) Health(ctx context.Context) Health {
	m, err := h.current()
	if err != nil {
		return Health{Stopped: err}
	}
	return m.Health(ctx)
}

// StatusJSON asks the running monitor.
func (h *Hosted) StatusJSON(ctx context.Context) (io.Reader, error) {
	m, err := h.current()
	if err != nil {
		return nil, err
	}
	return m.StatusJSON(ctx)
}

// Inspect asks the running monitor.
func (h *Hosted) Inspect(ctx context.Context, visit func(*monitor.Monitor, *operators.Report)) error {
	m, err := h.current()
	if err != nil {
		return err
	}
	return m.Inspect(ctx, visit)
}

// DeadLetters asks the running monitor.
func (h *Hosted) DeadLetters(ctx context.Context) ([]schemas.DeadLetter, error) {
	m, err := h.current()
	if err != nil {
		return nil, err
	}
	return m.DeadLetters(ctx)
}
