package sandbox_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/nodeyard/nodeyard/internal/sandbox"
)

const (
	prepareProxmox = `https://pve1.sandbox.invalid:8006 --ca-file "$NODEYARD_SANDBOX/simulators/ca.crt"`
	prepareMAAS    = `"$MAAS_ENDPOINT" --host metal-01,metal-02,metal-03`
	createMine     = "nodeyard create cluster mine --yes --registry registry.sandbox.invalid/mine "
	oneMember      = "--control-plane-machines 1 "
	vmAddresses    = "--addresses 198.18.64.20-198.18.64.29"
)

func TestLongAnEmptyProxmoxBecomesASelfManagedCluster(t *testing.T) {
	long(t)
	n := newNewcomer(t, "empty proxmox")
	n.prepare("proxmox", prepareProxmox)
	n.createDespiteInterruptions(createMine+"--workers 1 "+vmAddresses, 4, mishaps{inDeleteHalf: n.crashBootstrap})
	n.scaleWorkers(2)
	n.wantSelfManaged(5)
	hosts := strings.Fields(n.kubectl("get machines -l cluster.x-k8s.io/control-plane -o jsonpath={.items[*].spec.failureDomain}"))
	if slices.Sort(hosts); !slices.Equal(hosts, []string{"pve1", "pve2", "pve3"}) {
		t.Errorf("the members are on %v", hosts)
	}

	// The sandbox's own management cluster stands in for the guide's temporary one.
	n.sh("cd %s\n%s%s", sandbox.ShellQuote(n.home), commandsIn(t, "guides/self-managed.md", "--to-directory"), commandsIn(t, "guides/self-managed.md", "kubectl delete cluster"))
	if left := n.inventory().Instances; len(left) > 0 {
		t.Errorf("the guide's deletion has left %+v", left)
	}
}

func TestLongAnEmptyMAASBecomesASelfManagedCluster(t *testing.T) {
	long(t)
	n := newNewcomer(t, "empty maas")
	n.prepare("maas", prepareMAAS)
	const line = createMine + oneMember + "--workers 1 --endpoint 198.18.0.10"
	n.createDespiteInterruptions(line, 2, mishaps{beforeMove: func() {
		n.sh("nodeyard sandbox fault api-down maas")
		_, ended := n.start(line)
		if err := <-ended; err == nil {
			t.Fatal("the cluster was moved, although it cannot reach MAAS")
		}
		n.wantText(strings.Join(strings.Fields(textOf(n.outputFile())), " "), "cannot reach the back end", "503", "nothing was moved")
		if clusters := n.kubectl("get clusters -o name"); clusters != "" {
			t.Fatalf("the new cluster has %s", clusters)
		}
		n.sh("nodeyard sandbox fault api-up maas")
	}})
	n.scaleWorkers(2)
	n.wantSelfManaged(3)
}

func TestLongAnEmptyMixedSiteBecomesASelfManagedCluster(t *testing.T) {
	long(t)
	n := newNewcomer(t, "empty mixed")
	n.prepare("proxmox", prepareProxmox)
	n.prepare("maas", prepareMAAS)
	n.createDespiteInterruptions(createMine+oneMember+"--on mixed --workers 1 "+vmAddresses, 2, mishaps{})

	// The only worker has the managers that run on no control-plane machine, and they must outlive it.
	before := n.kubectl("get maasmachines -o jsonpath={..claim.mark}")
	n.kubectl("delete machines -l cluster.x-k8s.io/deployment-name --timeout " + patience.String())
	n.wantSelfManaged(2)
	if after := n.kubectl("get maasmachines -o jsonpath={..claim.mark}"); before == "" || after == "" || after == before {
		t.Errorf("the MAAS worker had the mark %q, and has %q", before, after)
	}
}

// mishaps are further trouble, each of which may be nil.
type mishaps struct {
	beforeMove func()
	// inDeleteHalf comes while neither cluster manages the machines.
	inDeleteHalf func()
}

// createDespiteInterruptions stops the command in each phase, and runs it again each time.
func (n newcomer) createDespiteInterruptions(line string, machines int, also mishaps) {
	n.Helper()
	stopAt := func(at moment, signal os.Signal) {
		n.Helper()
		if !n.interrupt(line, at, signal) {
			n.Fatalf("the command was not interrupted at %q", at.name)
		}
	}
	for _, phase := range []string{"==> Discovering", "==> Checking", "Uploading"} {
		stopAt(n.printed(phase), syscall.SIGKILL)
	}
	stopAt(n.printed("Installing Cluster API"), os.Interrupt)
	stopAt(n.printed("==> Applying"), syscall.SIGKILL)
	stopAt(moment{name: "the first machine", reached: func() bool {
		inventory, err := n.folder.Inventory(n.Context())
		return err == nil && len(instancesOfMachines(inventory)) > 0
	}}, syscall.SIGKILL)

	stopAt(n.inClusterctl("init", `Waiting for cert-manager`, `provider="infrastructure-nodeyard"`), syscall.SIGKILL)
	// A moment earlier, which is too short to hit, cert-manager has its CRDs and nothing that runs.
	n.kubectl("delete deployment -n cert-manager cert-manager --cascade=foreground")
	stopAt(n.inClusterctl("init", `Creating objects provider="bootstrap-kubeadm"`, `Creating inventory entry provider="infrastructure-nodeyard"`), syscall.SIGKILL)
	made := n.machineInstances()
	if also.beforeMove != nil {
		also.beforeMove()
	}

	stopAt(n.inClusterctl("move", `Creating (Proxmox|Maas)Machine=`, "Deleting objects"), syscall.SIGKILL)
	n.wantOneManagerAtMost()
	stopAt(n.inClusterctl("move", `Deleting (Proxmox|Maas)Machine=`, "Resuming the target"), syscall.SIGKILL)
	n.wantOneManagerAtMost()
	if also.inDeleteHalf != nil {
		also.inDeleteHalf()
	}
	stopAt(n.printed("claims have arrived"), syscall.SIGKILL)
	n.wantOneManagerAtMost()
	stopAt(n.printed("Stopping the bootstrap cluster"), syscall.SIGKILL)
	n.run(line)

	n.wantSelfManaged(machines)
	if now := n.machineInstances(); !slices.Equal(now, made) {
		n.Errorf("the instances were %v before the move, and are %v", made, now)
	}
	writes := n.inventory().Writes
	if n.run(line); !maps.Equal(n.inventory().Writes, writes) {
		n.Error("a run after the end wrote to a back end")
	}
}

// instancesOfMachines leaves out what a machine or an image has besides: ISOs, templates and files.
func instancesOfMachines(inventory sandbox.Inventory) (marks []string) {
	for _, instance := range inventory.Instances {
		if !slices.Contains([]string{"template", "import", "ISO"}, instance.State) {
			marks = append(marks, instance.Mark)
		}
	}
	slices.Sort(marks)
	return marks
}

func (n newcomer) machineInstances() []string {
	n.Helper()
	inventory, err := n.folder.Inventory(n.Context())
	n.must(err)
	return instancesOfMachines(inventory)
}

func (n newcomer) scaleWorkers(count int) {
	n.Helper()
	n.kubectl(fmt.Sprintf(`patch cluster mine --type json -p '[{"op": "replace", "path": "/spec/topology/workers/machineDeployments/0/replicas", "value": %d}]'`, count))
}

func (n newcomer) wantSelfManaged(machines int) {
	n.Helper()
	if _, err := os.Stat(string(n.bootstrap())); !errors.Is(err, fs.ErrNotExist) {
		n.Fatalf("the bootstrap cluster is still there: %v", err)
	}
	if clusters := n.sh("kubectl get clusters -A -o name"); clusters != "" {
		n.Fatalf("the sandbox's own management cluster has %s", clusters)
	}
	n.inCluster().awaitAvailable("mine", machines)
	claimed := strings.Fields(n.kubectl("get proxmoxmachines,maasmachines -o jsonpath={..claim.mark}"))
	// MAAS may still be erasing a host that has been given back.
	n.await("no more instances than machines", func() bool { return len(n.machineInstances()) <= machines })
	if slices.Sort(claimed); len(claimed) != machines || !slices.Equal(claimed, n.machineInstances()) {
		n.Errorf("the cluster claims %v, and the back ends have %+v", claimed, n.inventory().Instances)
	}
	n.inventory()

	if image := n.kubectl("get deployment -n nodeyard-system nodeyard-manager -o jsonpath={..image}"); !strings.HasPrefix(image, "registry.sandbox.invalid/mine/nodeyard@sha256:") {
		n.Errorf("the manager runs %s", image)
	}
	// It is plain Cluster API, whose every part clusterctl knows as its own.
	n.wantText(n.sh(`CLUSTERCTL_DISABLE_VERSIONCHECK=true "$(nodeyard sandbox assets)/clusterctl" upgrade plan --config %s --kubeconfig %s`,
		sandbox.ShellQuote(n.state("clusterctl/clusterctl.yaml")), sandbox.ShellQuote(n.kubeconfig())),
		"Cert-Manager is already up to date", "cluster-api ", "bootstrap-kubeadm", "control-plane-kubeadm", "infrastructure-nodeyard")
}
