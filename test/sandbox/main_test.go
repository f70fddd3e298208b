// Package sandbox_test uses the nodeyard binary as a user would, with real Kubernetes, Cluster API,
// clusterctl and kubectl. Most tests share one sandbox, which is replaced after a test has failed.
package sandbox_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/nodeyard/nodeyard/internal/sandbox"
	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
)

const (
	// workVariable tells the second run of this test binary where the first one built nodeyard.
	workVariable     = "NODEYARD_TEST_WORK"
	isolatedVariable = "NODEYARD_TEST_ISOLATED"
)

var binary string

func TestMain(m *testing.M) {
	flag.Parse()
	var err error
	switch work := os.Getenv(workVariable); {
	case testing.Short():
		fmt.Println("skipping the tests that need a sandbox, because of -short")
	case work == "":
		err = runIsolated()
	default:
		err = runTests(m, work)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runIsolated does what needs the network, and then runs the tests without one, so that a hole in
// the sandbox's seal reaches nothing.
func runIsolated() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT)
	defer stop()
	set, err := programs.Ensure(ctx, os.Stderr)
	if err != nil {
		return err
	}
	if err := set.Kubemark().Ensure(ctx, os.Stderr); err != nil {
		return err
	}
	prepareFirstRelease(ctx)
	work, err := os.MkdirTemp("", "nodeyard-test-")
	if err != nil {
		return err
	}
	binary = filepath.Join(work, "nodeyard")
	build := exec.CommandContext(ctx, "go", "build", "-o", binary, "../../cmd/nodeyard")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building nodeyard: %w\n%s", err, output)
	}

	tests := exec.CommandContext(ctx, os.Args[0], os.Args[1:]...)
	tests.Env, tests.Stdout, tests.Stderr = append(os.Environ(), workVariable+"="+work), os.Stdout, os.Stderr
	tests.SysProcAttr = &syscall.SysProcAttr{}
	if sandbox.CanIsolate(binary, "sandbox", sandbox.ProbeCommand) {
		tests.SysProcAttr, tests.Env = sandbox.Isolation(), append(tests.Env, isolatedVariable+"=true")
	}
	tests.SysProcAttr.Pdeathsig = syscall.SIGKILL
	err = tests.Run()

	// This happens here, because a time-out or an interrupt ends the second run without any clean-up.
	folders, _ := filepath.Glob(filepath.Join(work, "sandbox*"))
	for _, folder := range folders {
		if downErr := sandbox.Folder(folder).Down(context.Background(), true); !errors.Is(downErr, sandbox.ErrNotRunning) {
			err = errors.Join(err, downErr)
		}
	}
	if err != nil {
		return fmt.Errorf("%w; the sandboxes' logs are under %s", err, work)
	}
	return os.RemoveAll(work)
}

func runTests(m *testing.M, work string) error {
	if os.Getenv(isolatedVariable) != "" {
		if err := sandbox.RaiseLoopback(); err != nil {
			return err
		}
	}
	binary = filepath.Join(work, "nodeyard")
	if m.Run() != 0 {
		return errors.New("tests failed")
	}
	return nil
}
