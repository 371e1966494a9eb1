package sharedtest

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// ending notes how a test would have ended.
type ending struct {
	testing.TB
	how string
}

func (e *ending) Skip(...any)           { e.how = "skipped"; runtime.Goexit() }
func (e *ending) Fatalf(string, ...any) { e.how = "failed"; runtime.Goexit() }

func TestOnlyAnAbsentFolderSkips(t *testing.T) {
	parent := t.TempDir()
	expect := func(want string, err error) {
		t.Helper()
		e, done := &ending{TB: t}, make(chan struct{})
		go func() {
			defer close(done)
			e.how = Read(e, "a.txt")
		}()
		<-done
		if err != nil || e.how != want {
			t.Errorf("got %q, want %q (%v)", e.how, want, err)
		}
	}
	inside := filepath.Join(parent, "repository", "stream", "sharedtest")
	err := os.MkdirAll(inside, 0o700)
	t.Chdir(inside)
	expect("skipped", err)
	expect("failed", os.Mkdir(filepath.Join(parent, "shared"), 0o700))
	expect("text", os.WriteFile(filepath.Join(parent, "shared", "a.txt"), []byte("text"), 0o600))
}
