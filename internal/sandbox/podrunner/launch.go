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
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/process"
)

// accessDir is the folder, below a Pod's own, that holds its kubeconfig.
const accessDir = "kubeconfig"

// errNoCells keeps kubemark from running. No flag keeps it from serving the kubelet's API, and the
// host's /var/log with it, to anyone on all interfaces.
var errNoCells = errors.New("this system does not allow the Linux namespaces that keep kubemark's kubelet API off the network, so the sandbox does not run kubemark: " +
	"use the runtime InProcess (KUBEMARK_RUNTIME=InProcess for the template), or allow user namespaces and restart the sandbox")

// probeCells tries one out, because some systems grant a namespace without the right to set it up.
func (r *Runner) probeCells() error {
	// The process dies with the thread that started it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cell := Cell{Root: filepath.Join(r.Dir, "probe"), Program: os.DevNull, Address: r.PodRange.Addr().Next()}
	defer os.RemoveAll(cell.Root) //nolint:errcheck // The next start removes it.
	var output bytes.Buffer
	command, err := r.startInCell(cell, &output)
	if err == nil {
		err = command.Wait()
	}
	if err != nil {
		log.Printf("kubemark cannot have namespaces of its own: %v: %s", err, &output)
		return errNoCells
	}
	return nil
}

// writeAccess gives the Pod in the folder root its kubeconfig.
func writeAccess(root string, a access) error {
	return a.write(filepath.Join(root, accessDir), "/"+accessDir, "http://"+process.Loopback(cellGatewayPort))
}

// child is a started process.
type child struct {
	*exec.Cmd
	gateway *http.Server
}

// Wait also closes the Cell's listener, which would keep its network namespace alive.
func (c child) Wait() error {
	defer c.gateway.Close()
	return c.Cmd.Wait()
}

// start runs kubemark. The process dies with the calling thread.
func (r *Runner) start(cell Cell, output io.Writer) (child, error) {
	cell.Args = slices.Concat(cell.Args, []string{"--kubeconfig=" + filepath.Join("/", accessDir, kubeconfigFile)})
	return r.startInCell(cell, output)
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
