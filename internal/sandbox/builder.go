package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/podrunner"
	"github.com/nodeyard/nodeyard/internal/sandbox/process"
	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
)

// BuilderCommand is the hidden command, below `nodeyard sandbox`, that calls ServeBuilds.
const BuilderCommand = "builder"

const (
	// sandboxFD is the builder's connection to the sandbox process.
	sandboxFD = 3
	// rebuildDelay is how long a failed build is reported before it is tried again.
	rebuildDelay = time.Minute
	// builderGrace exceeds the time that an interrupted compiler is given.
	builderGrace = 15 * time.Second
)

// spawnBuilder starts the process that builds kubemark when asked, unless it is built, and returns
// the connection to it. The sandbox process cannot do that itself: it has neither the network nor
// the user's Go settings. A request carries no data, so nothing in the sandbox can steer a build.
func spawnBuilder(self string, l launch, output *os.File) (*os.File, error) {
	input, err := json.Marshal(l.Kubemark)
	if err != nil {
		return nil, err
	}
	ours, theirs, err := process.SocketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	if _, found := l.Kubemark.Find(); found {
		return ours, nil
	}
	command := exec.Command(self, "sandbox", BuilderCommand) //nolint:noctx // It ends with the sandbox process.
	command.Dir, command.SysProcAttr, command.ExtraFiles = string(l.Folder), &syscall.SysProcAttr{Setsid: true}, []*os.File{theirs}
	command.Stdin, command.Stdout, command.Stderr = bytes.NewReader(input), output, output
	if err := command.Start(); err != nil {
		ours.Close()
		return nil, err
	}
	go func() { _ = command.Wait() }()
	return ours, nil
}

// ServeBuilds tries a build for each byte that the sandbox process sends, until one succeeds or
// the sandbox ends. Only Up starts it.
func ServeBuilds(ctx context.Context, input io.Reader) error {
	var kubemark programs.Kubemark
	if err := json.NewDecoder(input).Decode(&kubemark); err != nil {
		return errNotForUsers
	}
	syscall.CloseOnExec(sandboxFD)
	sandbox := os.NewFile(sandboxFD, "sandbox")
	requests := make(chan struct{}, 1)
	go func() {
		for request := make([]byte, 1); ; requests <- struct{}{} {
			if _, err := sandbox.Read(request); err != nil {
				// This ends ctx, and also reaches the compilers, which `go` would wait for.
				_ = syscall.Kill(-os.Getpid(), syscall.SIGINT)
				return
			}
		}
	}()
	for reports := json.NewEncoder(sandbox); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-requests:
		}
		err := kubemark.Ensure(ctx, os.Stderr)
		if err == nil {
			return reports.Encode(report{Ready: true})
		}
		_ = reports.Encode(report{Error: err.Error()}) // It fails only if the sandbox has ended.
	}
}

// builderClient is the sandbox process's side.
type builderClient struct {
	kubemark   programs.Kubemark
	connection *net.UnixConn
	// gone is closed when the builder has ended.
	gone chan struct{}

	mu       sync.Mutex
	building bool
	failure  string
	failedAt time.Time
}

func connectBuilder(kubemark programs.Kubemark) (*builderClient, error) {
	file := os.NewFile(builderFD, "builder")
	defer file.Close()
	connection, err := net.FileConn(file)
	socket, ok := connection.(*net.UnixConn)
	if !ok {
		return nil, errors.Join(errNotForUsers, err)
	}
	b := &builderClient{kubemark: kubemark, connection: socket, gone: make(chan struct{})}
	go b.listen()
	return b, nil
}

func (b *builderClient) listen() {
	defer close(b.gone)
	for reports := json.NewDecoder(b.connection); ; {
		var r report
		if reports.Decode(&r) != nil {
			return
		}
		if r.Error != "" {
			log.Print(r.Error)
		}
		// The first line says what failed, and the last one why.
		lines := strings.Split(strings.TrimSpace(r.Error), "\n")
		if len(lines) > 1 {
			lines[0] += ": " + strings.TrimSpace(lines[len(lines)-1])
		}
		b.mu.Lock()
		b.building, b.failure, b.failedAt = false, lines[0], time.Now()
		b.mu.Unlock()
	}
}

// program returns kubemark's path. Until there is one it has it built, and says how that goes.
func (b *builderClient) program() (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if path, found := b.kubemark.Find(); found {
		return path, nil
	}
	select {
	case <-b.gone:
		b.failure = "kubemark is missing, and nothing is building it"
	default:
		if !b.building && time.Since(b.failedAt) > rebuildDelay {
			_, err := b.connection.Write([]byte{0})
			b.building, b.failure = err == nil, ""
		}
	}
	if b.failure != "" {
		return "", fmt.Errorf("%s. Run `nodeyard sandbox assets --kubemark` where Go and its module proxy work; the Pod then starts by itself", b.failure)
	}
	return "", podrunner.ErrBuilding
}

// close ends the builder, and waits for that.
func (b *builderClient) close() {
	_ = b.connection.CloseWrite() // It fails only if the builder has ended.
	select {
	case <-b.gone:
	case <-time.After(builderGrace):
	}
	b.connection.Close()
}
