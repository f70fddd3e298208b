// Package isolated runs a package's tests in an empty network namespace, so that a client which
// escapes the tests' own listeners reaches nothing.
package isolated

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"github.com/nodeyard/nodeyard/internal/sandbox"
)

const (
	// variable tells the second run of the test binary where it is.
	variable = "NODEYARD_TEST_NAMESPACE"
	probe    = "probe-network-namespace"
)

// It is a flag, so that a TestMain can parse the others before it calls Main.
var probing = flag.Bool(probe, false, "Only try to set up the network namespace.")

// Main is a whole TestMain. Where the system allows no namespace, it says so and runs the tests without one.
func Main(m interface{ Run() int }) {
	switch flag.Parse(); {
	case *probing:
		exitOn(sandbox.RaiseLoopback())
	case Active():
		exitOn(sandbox.RaiseLoopback())
		os.Exit(m.Run())
	case sandbox.CanIsolate(os.Args[0], "-"+probe):
		exitOn(runAgain())
	default:
		fmt.Println("this system allows no network namespace, so the tests run without one")
		os.Exit(m.Run())
	}
}

// Active reports whether the tests run in the namespace.
func Active() bool { return os.Getenv(variable) != "" }

func runAgain() error {
	// Pdeathsig fires when the thread that started the child ends.
	runtime.LockOSThread()
	tests := exec.Command(os.Args[0], os.Args[1:]...) //nolint:noctx // It has the tests' own time limit.
	tests.Env, tests.Stdout, tests.Stderr = append(os.Environ(), variable+"=true"), os.Stdout, os.Stderr
	tests.SysProcAttr = sandbox.Isolation()
	tests.SysProcAttr.Pdeathsig = syscall.SIGKILL
	return tests.Run()
}

func exitOn(err error) {
	if failed, ok := errors.AsType[*exec.ExitError](err); ok && failed.Exited() {
		os.Exit(failed.ExitCode())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
