package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox"
)

// newcomer has an empty site, and a workstation with no kubeconfig. The sandbox is only the site:
// its own management cluster stays empty.
type newcomer struct {
	user
	home string
}

func newNewcomer(t *testing.T, name string) newcomer {
	t.Helper()
	return newcomer{userOfNewSandbox(t, name, "--empty-sites", "--run-managers"), t.TempDir()}
}

// state is a file of what `create cluster mine` keeps.
func (n newcomer) state(name string) string {
	return filepath.Join(n.folder.Clusters(), "default", "mine", name)
}

func (n newcomer) bootstrap() sandbox.Folder { return sandbox.Folder(n.state("bootstrap")) }

func (n newcomer) outputFile() string { return filepath.Join(n.home, "output") }

func textOf(path string) string {
	text, _ := os.ReadFile(path) // A file that is not there yet says nothing.
	return string(text)
}

// moment is when a command is interrupted.
type moment struct {
	name    string
	reached func() bool
	// afterwards may be nil.
	afterwards func()
}

func (n newcomer) printed(text string) moment {
	return moment{name: text, reached: func() bool { return strings.Contains(textOf(n.outputFile()), text) }}
}

// start runs one nodeyard command on the workstation. The channel gets its result.
func (n newcomer) start(line string) (*exec.Cmd, <-chan error) {
	n.Helper()
	output, err := os.Create(n.outputFile())
	n.must(err)
	defer output.Close()
	command := n.command(fmt.Sprintf(`export NODEYARD_ASSETS="$(nodeyard sandbox assets)"; unset KUBECONFIG XDG_CONFIG_HOME DOCKER_CONFIG; export HOME=%s; exec %s`, sandbox.ShellQuote(n.home), line))
	command.Dir, command.Stdout, command.Stderr = n.home, output, output
	n.must(command.Start())
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	return command, ended
}

// run is for a command that must succeed.
func (n newcomer) run(line string) {
	n.Helper()
	command, ended := n.start(line)
	defer time.AfterFunc(2*patience, func() { _ = command.Process.Signal(os.Interrupt) }).Stop()
	if err := <-ended; err != nil {
		n.Fatalf("%s: %v\n%s", line, err, textOf(n.outputFile()))
	}
	n.Logf("%s\n%s", line, textOf(n.outputFile()))
}

// interrupt signals only the command itself, and reports whether that was still running.
func (n newcomer) interrupt(line string, at moment, signal os.Signal) bool {
	n.Helper()
	began := time.Now()
	command, ended := n.start(line)
	for !at.reached() {
		select {
		case err := <-ended:
			if err == nil && at.reached() {
				return false
			}
			n.Fatalf("%s ended before %q: %v\n%s", line, at.name, err, textOf(n.outputFile()))
		case <-time.After(20 * time.Millisecond):
		}
		if time.Since(began) > patience {
			n.Fatalf("waited in vain for %q\n%s", at.name, textOf(n.outputFile()))
		}
	}
	_ = command.Process.Signal(signal) // Its result tells if it had ended.
	err := <-ended
	n.Logf("%s at %q, after %s:\n%s", signal, at.name, time.Since(began).Round(time.Second), textOf(n.outputFile()))
	if at.afterwards != nil {
		at.afterwards()
	}
	return err != nil
}

// prepare interrupts the command after its first change, unless it is quicker than that, and runs it again.
func (n newcomer) prepare(backend, arguments string) {
	n.Helper()
	line := "nodeyard prepare " + backend + " --yes " + arguments
	n.interrupt(line, moment{name: "the first change", reached: func() bool {
		inventory, err := n.folder.Inventory(n.Context())
		return err == nil && inventory.Writes[backend] > 2
	}}, syscall.SIGKILL)
	n.run(line)
}

// inClusterctl is after one line of a command of clusterctl's, and must be before another.
func (n newcomer) inClusterctl(verb, after, before string) moment {
	log, pattern := n.state("clusterctl-"+verb+".log"), regexp.MustCompile(after)
	// Until this run's clusterctl has started, the log is that of an earlier one.
	var earlier *string
	return moment{name: "clusterctl " + verb + ": " + after, reached: func() bool {
		text := textOf(log)
		if earlier == nil {
			earlier = &text
		}
		if text != *earlier {
			earlier = new("")
		}
		return text != *earlier && pattern.MatchString(text)
	}, afterwards: func() {
		if text := textOf(log); strings.Contains(text, before) {
			n.Errorf("clusterctl got as far as %q, so the interruption came too late:\n%s", before, text)
		}
	}}
}

// crashBootstrap is a power cut of the workstation.
func (n newcomer) crashBootstrap() {
	n.Helper()
	status, err := n.bootstrap().Status(n.Context())
	n.must(err)
	n.must(syscall.Kill(status.PID, syscall.SIGKILL))
	n.await("the bootstrap cluster to die", func() bool {
		_, err := n.bootstrap().Status(n.Context())
		return errors.Is(err, sandbox.ErrNotRunning)
	})
}

func (n newcomer) kubeconfig() string { return filepath.Join(n.home, "mine", "kubeconfig") }

// inCluster is the same user, whose client reaches the new cluster.
func (n newcomer) inCluster() user {
	n.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", n.kubeconfig())
	n.must(err)
	scheme := runtime.NewScheme()
	n.must(errors.Join(clusterv1.AddToScheme(scheme), infrav1.AddToScheme(scheme)))
	kube, err := client.New(config, client.Options{Scheme: scheme})
	n.must(err)
	return user{n.T, n.folder, "default", kube}
}

func (n newcomer) kubectl(arguments string) string {
	n.Helper()
	return n.sh("kubectl --kubeconfig %s %s", sandbox.ShellQuote(n.kubeconfig()), arguments)
}

// wantOneManagerAtMost fails if both clusters have the Cluster, and either would act on it.
func (n newcomer) wantOneManagerAtMost() {
	n.Helper()
	source, err := n.bootstrap().Client()
	n.must(err)
	var paused []bool
	for _, kube := range []client.Client{source, n.inCluster().kube} {
		cluster := &clusterv1.Cluster{}
		err := kube.Get(context.Background(), client.ObjectKey{Namespace: "default", Name: "mine"}, cluster)
		if n.must(client.IgnoreNotFound(err)); err == nil {
			paused = append(paused, cluster.Spec.Paused != nil && *cluster.Spec.Paused)
		}
	}
	if len(paused) == 0 || (len(paused) == 2 && (!paused[0] || !paused[1])) {
		n.Errorf("the copies of the Cluster are paused: %v", paused)
	}
}
