// Package process runs the sandbox's programs, and restarts them as a kubelet would.
package process

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	restartDelay = time.Second
	maxDelay     = 10 * time.Second
	// maxLogBytes is the size above which a log starts anew when its program does.
	maxLogBytes = 32 << 20
)

// Spec says what to run.
type Spec struct {
	Name string
	Path string
	Args []string
	// Env is the whole environment: nothing of the user's leaks in.
	Env []string
	// Dir is its working folder, if not the sandbox's.
	Dir string
	// LogDir gets the file Name.log.
	LogDir string
	// Grace is how long the program has to exit after SIGTERM. With none it is killed outright.
	Grace time.Duration
}

// Process is a program that is kept running.
type Process struct {
	Spec
	stop context.CancelFunc
	done chan struct{}

	mu      sync.Mutex
	current *os.Process
	exits   int
}

// Start runs a program until Stop is called.
func Start(spec Spec) *Process {
	ctx, stop := context.WithCancel(context.Background())
	p := &Process{Spec: spec, stop: stop, done: make(chan struct{})}
	go p.supervise(ctx)
	return p
}

// Stop ends the program for good, and waits for that.
func (p *Process) Stop() {
	p.stop()
	<-p.done
}

// Kill makes the program crash. It is restarted.
func (p *Process) Kill() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current != nil {
		_ = p.current.Kill() // It fails only if the program has just exited by itself.
	}
}

// State returns the program's PID, which is zero if it is not running, and how often it has exited.
func (p *Process) State() (pid, exits int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current == nil {
		return 0, p.exits
	}
	return p.current.Pid, p.exits
}

// Await polls ready until it succeeds. It gives up on a program that keeps exiting.
func (p *Process) Await(ctx context.Context, ready func(context.Context) error) error {
	const interval, maxExits = 100 * time.Millisecond, 3
	for {
		err := ready(ctx)
		if err == nil {
			return nil
		}
		if _, exits := p.State(); exits >= maxExits || ctx.Err() != nil {
			return fmt.Errorf("%s did not become ready (%w); %s ends with:\n%s", p.Name, err, p.logPath(), p.logTail())
		}
		select {
		case <-ctx.Done():
		case <-time.After(interval):
		}
	}
}

func (p *Process) supervise(ctx context.Context) {
	defer close(p.done)
	// The kernel sends the parent-death signal when the starting thread ends, not the process.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for delay := restartDelay; ctx.Err() == nil; delay = min(2*delay, maxDelay) {
		started := time.Now()
		p.run(ctx)
		if time.Since(started) > maxDelay {
			delay = restartDelay
		}
		select {
		case <-ctx.Done():
		case <-time.After(delay):
		}
	}
}

func (p *Process) run(ctx context.Context) {
	defer p.set(nil)
	log, err := OpenLog(p.logPath())
	if err != nil {
		fmt.Fprintf(os.Stderr, "cannot run %s: %v\n", p.Name, err)
		return
	}
	defer log.Close()

	command := exec.CommandContext(ctx, p.Path, p.Args...)
	command.Dir, command.Env, command.Stdout, command.Stderr = p.Dir, append([]string{}, p.Env...), log, log
	// If the sandbox crashes, nothing that it started lives on.
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if p.Grace > 0 {
		command.Cancel, command.WaitDelay = func() error { return command.Process.Signal(syscall.SIGTERM) }, p.Grace
	}
	if err = command.Start(); err == nil {
		p.set(command.Process)
		err = command.Wait()
	}
	fmt.Fprintf(log, "--- %s ended: %v\n", p.Name, err)
}

// OpenLog opens a log for one more run of its program.
func OpenLog(path string) (*os.File, error) {
	mode := os.O_CREATE | os.O_RDWR | os.O_APPEND
	if info, err := os.Stat(path); err == nil && info.Size() > maxLogBytes {
		mode |= os.O_TRUNC
	}
	return os.OpenFile(path, mode, 0o600)
}

// SocketPair returns the two ends of a connection, one of them for a child to inherit.
func SocketPair() (a, b *os.File, err error) {
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(ends[0]), "socket"), os.NewFile(uintptr(ends[1]), "socket"), nil
}

func (p *Process) set(current *os.Process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current = current; current == nil {
		p.exits++
	}
}

func (p *Process) logPath() string { return filepath.Join(p.LogDir, p.Name+".log") }

func (p *Process) logTail() string {
	const lines = 8
	data, _ := os.ReadFile(p.logPath())
	all := strings.Split(strings.TrimSpace(string(data)), "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}
