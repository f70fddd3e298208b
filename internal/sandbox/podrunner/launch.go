package podrunner

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/process"
)

// accessDir is the folder, below a Pod's own, that holds its kubeconfig.
const accessDir = "kubeconfig"

// probeCells tries one out, because some systems grant a namespace without the right to set it up.
func (r *Runner) probeCells() bool {
	cell := Cell{Root: filepath.Join(r.Dir, "probe"), Program: os.DevNull, Address: r.PodRange.Addr().Next()}
	defer os.RemoveAll(cell.Root) //nolint:errcheck // The next start removes it.
	var output bytes.Buffer
	command, err := r.startInCell(cell, &output)
	if err == nil {
		err = command.Wait()
	}
	if err != nil {
		log.Printf("kubemark runs without namespaces of its own, which this system refuses: %v: %s", err, &output)
	}
	return err == nil
}

// writeAccess gives the Pod in the folder root its kubeconfig.
func (r *Runner) writeAccess(root string, a access) error {
	dir := filepath.Join(root, accessDir)
	if r.hasCells() {
		return a.write(dir, "/"+accessDir, "http://"+process.Loopback(cellGatewayPort))
	}
	return a.write(dir, dir, r.Proxy)
}

// child is a started process.
type child struct {
	*exec.Cmd
	// gateway is nil outside a Cell.
	gateway *http.Server
}

// Wait also closes the Cell's listener, which would keep its network namespace alive.
func (c child) Wait() error {
	if c.gateway != nil {
		defer c.gateway.Close()
	}
	return c.Cmd.Wait()
}

// start runs kubemark, if it can in a Cell. The process dies with the calling thread.
func (r *Runner) start(cell Cell, output io.Writer) (child, error) {
	if r.hasCells() {
		cell.Args = slices.Concat(cell.Args, []string{"--kubeconfig=" + filepath.Join("/", accessDir, kubeconfigFile)})
		return r.startInCell(cell, output)
	}
	// With port 0 the kernel picks the main port, and the read-only one stays shut.
	command := exec.Command(cell.Program, slices.Concat(cell.Args, []string{ //nolint:noctx // Its worker ends it.
		"--kubeconfig=" + filepath.Join(cell.Root, accessDir, kubeconfigFile), "--kubelet-port=0", "--kubelet-read-only-port=0",
	})...)
	// Without a PATH it finds none of the host's programs, such as iptables.
	command.Env, command.Stdout, command.Stderr = []string{"HTTPS_PROXY=" + r.Proxy, "HTTP_PROXY=" + r.Proxy}, output, output
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return child{Cmd: command}, command.Start()
}

func (r *Runner) startInCell(cell Cell, output io.Writer) (child, error) {
	input, err := json.Marshal(cell)
	if err != nil {
		return child{}, err
	}
	ours, theirs, err := process.SocketPair()
	if err != nil {
		return child{}, err
	}
	defer ours.Close()
	attributes := r.Isolation
	attributes.Cloneflags, attributes.Pdeathsig = attributes.Cloneflags|syscall.CLONE_NEWNS, syscall.SIGKILL
	command := exec.Command(r.Launcher[0], r.Launcher[1:]...) //nolint:noctx // Its worker ends it.
	command.Env, command.SysProcAttr, command.ExtraFiles = []string{}, &attributes, []*os.File{theirs}
	command.Stdin, command.Stdout, command.Stderr = bytes.NewReader(input), output, output
	err = command.Start()
	theirs.Close()
	if err != nil {
		return child{}, err
	}
	listener, err := receiveListener(ours)
	if err != nil {
		return child{}, errors.Join(err, command.Process.Kill(), command.Wait())
	}
	gateway := &http.Server{Handler: r.Gateway, ReadHeaderTimeout: time.Minute}
	go func() { _ = gateway.Serve(listener) }()
	return child{command, gateway}, nil
}
