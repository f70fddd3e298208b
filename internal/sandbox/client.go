package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/kubeconfig"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/sandbox/openshift"
)

// ErrNotRunning is returned by everything that needs a running sandbox.
var ErrNotRunning = errors.New("no sandbox is running")

var errNoAnswer = errors.New("the sandbox does not answer: it is starting, stopping or stuck")

const (
	pollInterval = 100 * time.Millisecond
	// stopTimeout exceeds the time that two managers are given to exit, one after the other.
	stopTimeout = 2*managerGrace + 20*time.Second
	callTimeout = time.Minute
)

func call[Reply, Request any](ctx context.Context, f Folder, name string, request Request) (Reply, error) {
	return callWithin[Reply](ctx, f, callTimeout, name, request)
}

func callWithin[Reply, Request any](ctx context.Context, f Folder, timeout time.Duration, name string, request Request) (Reply, error) {
	var reply Reply
	body, err := json.Marshal(request)
	if err != nil {
		return reply, err
	}
	httpRequest, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://sandbox/"+name, bytes.NewReader(body))
	if err != nil {
		return reply, err
	}
	web := http.Client{Timeout: timeout, Transport: &http.Transport{DisableKeepAlives: true, DialContext: f.dial}}
	response, err := web.Do(httpRequest)
	switch {
	case err != nil && f.running():
		return reply, errors.Join(ctx.Err(), errNoAnswer)
	case err != nil:
		return reply, fmt.Errorf("%w in %s: start one with `nodeyard sandbox up`, or pass --dir", ErrNotRunning, f)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return reply, errors.New("the running sandbox was started by an older nodeyard, which cannot do that: restart the sandbox with this nodeyard")
	}
	if response.StatusCode != http.StatusOK {
		message, _ := io.ReadAll(response.Body)
		return reply, errors.New(strings.TrimSpace(string(message)))
	}
	return reply, json.NewDecoder(response.Body).Decode(&reply)
}

func (f Folder) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	folder, err := os.Open(string(f))
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return new(net.Dialer).DialContext(ctx, "unix", socketPath(folder))
}

// Status describes the running sandbox.
func (f Folder) Status(ctx context.Context) (Status, error) {
	return call[Status](ctx, f, "status", nothing{})
}

// awaitStatus waits for a sandbox that someone else is starting.
func (f Folder) awaitStatus(ctx context.Context) (Status, error) {
	var status Status
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (_ bool, err error) {
		if status, err = f.Status(ctx); errors.Is(err, errNoAnswer) {
			return false, nil
		}
		return true, err
	})
	return status, err
}

// Environ returns this process's environment as it would be after sourcing the sandbox's env file.
func (f Folder) Environ(ctx context.Context) ([]string, error) {
	variables, err := call[[]Variable](ctx, f, "variables", nothing{})
	environ := append(os.Environ(), "PATH="+f.path("bin")+":"+os.Getenv("PATH"))
	for _, variable := range variables {
		environ = append(environ, variable.Name+"="+variable.Value)
	}
	return environ, err
}

// Inventory returns the simulators' own view.
func (f Folder) Inventory(ctx context.Context) (Inventory, error) {
	return call[Inventory](ctx, f, "inventory", nothing{})
}

// Fault applies one of Faults.
func (f Folder) Fault(ctx context.Context, name, target string) error {
	_, err := call[nothing](ctx, f, "fault", faultRequest{Name: name, Target: target})
	return err
}

// BootstrapTalos tells a simulated Talos machine to found etcd. The machine is named as for a fault,
// or by its address.
func (f Folder) BootstrapTalos(ctx context.Context, machine string) error {
	_, err := call[nothing](ctx, f, "talos-bootstrap", machine)
	return err
}

// Second starts the second management cluster unless it runs, and returns an admin's kubeconfig for it.
func (f Folder) Second(ctx context.Context, progress io.Writer) ([]byte, error) {
	status, err := f.Status(ctx)
	if err != nil {
		return nil, err
	}
	if !status.Second {
		fmt.Fprintln(progress, "Starting the second management cluster")
	}
	if _, err := callWithin[nothing](ctx, f, startTimeout+callTimeout, "second", nothing{}); err != nil {
		return nil, err
	}
	return os.ReadFile(f.secondKubeconfig())
}

// WorkloadKubeconfig returns a kubeconfig that reaches a cluster through the gateway: a Cluster's,
// in either management cluster, or if there is none of that name, a simulated OpenShift cluster's.
// An empty namespace is the current one of the sandbox's kubeconfig.
func (f Folder) WorkloadKubeconfig(ctx context.Context, cluster client.ObjectKey) ([]byte, error) {
	status, err := f.Status(ctx)
	if err != nil {
		return nil, err
	}
	if cluster.Namespace == "" {
		if cluster.Namespace, err = f.currentNamespace(); err != nil {
			return nil, err
		}
	}
	config, err := f.findKubeconfig(ctx, status, cluster)
	if err != nil {
		return nil, err
	}
	for _, server := range config.Clusters {
		server.ProxyURL = status.Proxy
	}
	return clientcmd.Write(*config)
}

func (f Folder) currentNamespace() (string, error) {
	config, err := clientcmd.LoadFromFile(f.Kubeconfig())
	if err != nil {
		return "", err
	}
	namespace, _, err := clientcmd.NewDefaultClientConfig(*config, &clientcmd.ConfigOverrides{}).Namespace()
	return namespace, err
}

// homeOf returns a client for the management cluster that has a Cluster, or else for the first.
func (f Folder) homeOf(ctx context.Context, status Status, cluster client.ObjectKey) (_ client.Client, found bool, _ error) {
	kubeconfigs := []string{f.Kubeconfig()}
	if status.Second {
		kubeconfigs = append(kubeconfigs, f.secondKubeconfig())
	}
	for _, path := range kubeconfigs {
		management, err := clientOf(path)
		if err == nil {
			err = management.Get(ctx, cluster, &clusterv1.Cluster{})
		}
		if !apierrors.IsNotFound(err) {
			return management, err == nil, err
		}
	}
	first, err := f.Client()
	return first, false, err
}

func (f Folder) findKubeconfig(ctx context.Context, status Status, cluster client.ObjectKey) (*clientcmdapi.Config, error) {
	management, isCluster, err := f.homeOf(ctx, status, cluster)
	if err != nil {
		return nil, err
	}
	// The Cluster decides, not the Secret: a pool's may have the same name.
	if d, found := openshift.Find(cluster.Name); found && !isCluster {
		return f.remoteKubeconfig(d)
	}
	data, err := kubeconfig.FromSecret(ctx, management, cluster)
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("there is no kubeconfig for Cluster %s: check its name and --namespace, or wait for its control plane", cluster)
	}
	if err != nil {
		return nil, err
	}
	return clientcmd.Load(data)
}

// Down stops what Up started and waits for that. The folder stays, and Up reopens it. Unless forced,
// Down refuses while real machines are claimed.
func (f Folder) Down(ctx context.Context, force bool) error {
	if !f.running() {
		return cmp.Or(f.stopBootstrapClusters(ctx, force), ErrNotRunning)
	}
	if !force {
		_, err := call[nothing](ctx, f, "may-stop", nothing{})
		if errors.Is(err, errNoAnswer) {
			return fmt.Errorf("%w; try again, or pass --force", err)
		}
		if err != nil {
			return err
		}
	}
	if err := f.stopBootstrapClusters(ctx, force); err != nil {
		return err
	}
	// Another `up` may take the folder the moment that it is free, so wait for this very process.
	pid := f.pid()
	if !f.heldBy(pid) {
		return fmt.Errorf("another nodeyard process is still preparing the sandbox in %s: interrupt that process", f)
	}
	if err := syscall.Kill(pid, syscall.SIGTERM); err != nil {
		return err
	}
	ended := func() error {
		return wait.PollUntilContextTimeout(ctx, pollInterval, stopTimeout, true, func(context.Context) (bool, error) {
			next := f.pid()
			return !f.running() || (next != pid && f.heldBy(next)), nil
		})
	}
	switch err := ended(); {
	case err == nil || ctx.Err() != nil:
		return err
	case !force:
		return fmt.Errorf("the sandbox has not stopped within %s: try again with --force", stopTimeout)
	}
	// Its programs die with it.
	return errors.Join(syscall.Kill(pid, syscall.SIGKILL), ended())
}

func (f Folder) pid() int {
	text, _ := os.ReadFile(f.path("pid"))
	pid, _ := strconv.Atoi(string(text))
	return pid
}

// heldBy reports whether a process is this folder's sandbox. The PID file may be left from a crash,
// and its number be another process's by now.
func (f Folder) heldBy(pid int) bool {
	held, heldErr := os.Stat(fmt.Sprintf("/proc/%d/fd/%d", pid, lockFD))
	folder, folderErr := os.Stat(string(f))
	return heldErr == nil && folderErr == nil && os.SameFile(held, folder)
}
