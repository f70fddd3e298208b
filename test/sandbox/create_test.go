package sandbox_test

import (
	"bufio"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/internal/sandbox"
)

// homeScript gives a script a home directory of its own, and starts it there.
func homeScript(home, script string) string {
	return fmt.Sprintf("export NODEYARD_ASSETS=\"$(nodeyard sandbox assets)\" HOME=%s\nunset XDG_CONFIG_HOME XDG_STATE_HOME\ncd\n%s", sandbox.ShellQuote(home), script)
}

// inHome returns a function that runs scripts there.
func inHome(u user, home string) func(script string) string {
	return func(script string) string {
		u.Helper()
		output, err := u.try("", homeScript(home, script))
		if err != nil {
			u.Fatalf("%v\n%s", err, output)
		}
		return output
	}
}

func TestLongCreateClusterUsesTheCurrentManagementCluster(t *testing.T) {
	long(t)
	u, home := userOfNewSandbox(t, "create", "--empty-sites"), t.TempDir()
	run := inHome(u, home)
	run(`nodeyard prepare proxmox https://pve1.sandbox.invalid:8006 --ca-file "$NODEYARD_SANDBOX/simulators/ca.crt" --yes
		nodeyard prepare maas "$MAAS_ENDPOINT" --all-ready-hosts --yes`)
	const create = "nodeyard create cluster mine --on mixed --addresses 198.18.64.10-198.18.64.30 --control-plane-machines 1 --workers 1 --yes --timeout 20m"
	run(create + " --dry-run")
	if clusters := u.sh("kubectl get clusters -o name"); clusters != "" {
		t.Fatalf("the dry run made %s", clusters)
	}

	// A wrong checksum shows only once a host has downloaded the file.
	run(`cp mine/cluster.yaml right.yaml; sed -i 's/checksum: .*/checksum: sha256:` + strings.Repeat("a", 64) + `/' mine/cluster.yaml`)
	first := u.command(homeScript(home, "exec "+create+" 2>&1"))
	pipe, err := first.StdoutPipe()
	u.must(err)
	u.must(first.Start())
	var output string
	for lines := bufio.NewScanner(pipe); !strings.Contains(output, "Remedy: check both") && lines.Scan(); {
		output += lines.Text() + "\n"
	}
	t.Log(output)
	u.wantText(output, "Problem: ", "Remedy: check both")
	if _, err := u.try("", homeScript(home, create)); err == nil || !strings.Contains(err.Error(), "is running") {
		t.Errorf("a second copy of the command ended with %v", err)
	}
	u.must(first.Process.Kill())
	_ = first.Wait() // It was killed.

	u.wantText(run("cp right.yaml mine/cluster.yaml; mkdir elsewhere; cd elsewhere; KUBECONFIG=/dev/null "+create), "Going on with", "==> Applying", "The cluster mine is ready")
	u.awaitAvailable("mine", 2)
	if nodes := run("kubectl --kubeconfig mine/kubeconfig get nodes"); strings.Count(nodes, " Ready ") != 2 {
		t.Errorf("want two Nodes:\n%s", nodes)
	}
	if bootstraps, _ := filepath.Glob(filepath.Join(u.folder.Clusters(), "*", "*")); len(bootstraps) > 0 {
		t.Errorf("a bootstrap cluster was begun: %s", bootstraps)
	}

	// The files are plain Cluster API, and a run after the end changes nothing.
	const machines = "kubectl get machines -o name"
	before := u.sh(machines)
	u.wantText(run("kubectl apply -f mine/cluster.yaml; nodeyard doctor -f mine/cluster.yaml"), "No machine would be created, replaced or deleted")
	if again := run(create); strings.Contains(again, "Applying") || u.sh(machines) != before {
		t.Errorf("the last run changed something:\n%s", again)
	}
	run("kubectl delete -f mine/cluster.yaml --timeout " + patience.String())
	u.await("the back ends to be empty", func() bool { return len(u.inventory().Instances) == 0 })
}
