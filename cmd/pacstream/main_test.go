package main

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"pacstream/stream/sharedtest"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"pacstream": main}) }

// TestScripts runs testdata/*.txtar. Scripts may use `status N COMMAND…`, $REPO, and $SHARED under [shared].
func TestScripts(t *testing.T) {
	shared, haveShared := sharedtest.Folder()
	repo, _ := filepath.Abs("../..")
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("SHARED", shared)
			env.Setenv("REPO", repo)
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "shared" {
				return false, errors.New("unknown condition")
			}
			return haveShared, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": expectStatus},
	})
}

func expectStatus(script *testscript.TestScript, _ bool, args []string) {
	status := 0
	var exit *exec.ExitError
	if err := script.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		status = exit.ExitCode()
	} else {
		script.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		script.Fatalf("exit status %d, want %s", status, args[0])
	}
}
