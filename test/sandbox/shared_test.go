package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/nodeyard/nodeyard/internal/sandbox"
)

// shared is for the tests that need no sandbox of their own.
var shared = &sharedSandbox{stop: stopSandbox}

// sharedSandbox gives tests the same sandbox until one of them fails. A failed test may leave
// clusters, faults or a stopped manager behind, so every test that starts later gets a new sandbox.
// Parallel tests that already use the old one go on there, and the last of them stops it.
type sharedSandbox struct {
	stop func(testing.TB, sandbox.Folder)

	mu sync.Mutex
	// failures numbers the sandbox that new tests get.
	failures int
	// inUse has the number of each running test's sandbox.
	inUse map[testing.TB]int
}

// folder returns the same one for as long as the test runs. Its sandbox may not have been started yet.
func (s *sharedSandbox) folder(tb testing.TB) sandbox.Folder {
	tb.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.inUse == nil {
		s.inUse = map[testing.TB]int{}
	}
	if _, known := s.inUse[tb]; !known {
		s.inUse[tb] = s.failures
		tb.Cleanup(func() { s.release(tb) })
	}
	return sharedFolder(s.inUse[tb])
}

func (s *sharedSandbox) release(tb testing.TB) {
	tb.Helper()
	s.mu.Lock()
	number := s.inUse[tb]
	delete(s.inUse, tb)
	if tb.Failed() && number == s.failures {
		s.failures++
	}
	unused := number < s.failures && !slices.Contains(slices.Collect(maps.Values(s.inUse)), number)
	s.mu.Unlock()

	if tb.Failed() {
		tb.Logf("this test's logs are in %s", sharedFolder(number).Logs())
	}
	if unused {
		s.stop(tb, sharedFolder(number))
	}
}

func sharedFolder(number int) sandbox.Folder { return newFolder(fmt.Sprint("shared ", number)) }

// newFolder names a sandbox. The name shows up any path that reaches a shell or a URL unquoted.
func newFolder(name string) sandbox.Folder {
	return sandbox.Folder(filepath.Join(os.Getenv(workVariable), "sandbox it's "+name))
}

// stopSandbox keeps the folder, for its logs.
func stopSandbox(tb testing.TB, folder sandbox.Folder) {
	tb.Helper()
	if err := folder.Down(context.Background(), true); err != nil && !errors.Is(err, sandbox.ErrNotRunning) {
		tb.Error(err)
	}
}

// nodeyardOn runs a command that needs no env file, and returns all that it printed.
func nodeyardOn(folder sandbox.Folder, args ...string) (string, error) {
	output, err := exec.CommandContext(context.Background(), binary, append(args, "--dir", string(folder))...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("nodeyard %v: %w\n%s", args, err, output)
	}
	return string(output), nil
}

var (
	// starting keeps parallel tests from starting one sandbox twice, and guards started.
	starting sync.Mutex
	started  = map[sandbox.Folder]bool{}
)

// userOfShared works in the shared sandbox, which it starts unless a demo or another test has.
func userOfShared(t *testing.T, namespace string) user {
	t.Helper()
	folder := shared.folder(t)
	starting.Lock()
	var err error
	if !started[folder] {
		_, err = nodeyardOn(folder, "sandbox", "up")
		started[folder] = err == nil
	}
	starting.Unlock()
	check(t, err)
	return newUser(t, folder, namespace)
}

// scriptedTest stands for a test whose end and outcome another test decides.
type scriptedTest struct {
	testing.TB
	failed  bool
	cleanup func()
}

func (s *scriptedTest) Cleanup(cleanup func()) { s.cleanup = cleanup }
func (s *scriptedTest) Failed() bool           { return s.failed }

func (s *scriptedTest) end(failed bool) {
	s.failed = failed
	s.cleanup()
}

func TestTestsAfterAFailureGetANewSandbox(t *testing.T) {
	var stopped []sandbox.Folder
	s := &sharedSandbox{stop: func(_ testing.TB, folder sandbox.Folder) { stopped = append(stopped, folder) }}
	begin := func(want int) *scriptedTest {
		t.Helper()
		test := &scriptedTest{TB: t}
		if got := s.folder(test); got != sharedFolder(want) {
			t.Fatalf("a test got %s, want sandbox %d", got, want)
		}
		return test
	}
	wantStopped := func(when string, want ...sandbox.Folder) {
		t.Helper()
		if !slices.Equal(stopped, want) {
			t.Fatalf("%s, the stopped sandboxes are %v, want %v", when, stopped, want)
		}
	}

	begin(0).end(false)
	failing, beside := begin(0), begin(0)
	failing.end(true)
	later := begin(1)
	if got := s.folder(beside); got != sharedFolder(0) {
		t.Errorf("a running test was moved to %s", got)
	}
	wantStopped("while a parallel test uses the old one")
	beside.end(true)
	wantStopped("once that has failed too", sharedFolder(0))
	later.end(false)
	begin(1).end(true)
	wantStopped("after a failure with no other test", sharedFolder(0), sharedFolder(1))
}
