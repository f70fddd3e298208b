package sandbox_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
)

// TestLongTheMaasExamplesLife has the demo start its sandbox, and goes on from where the demo ended.
func TestLongTheMaasExamplesLife(t *testing.T) {
	long(t)
	t.Parallel()
	folder := newFolder("maas example")
	t.Cleanup(func() { stopSandbox(t, folder) })
	u, output := demo(t, folder, "--example", "maas")
	u.live([]step{
		{"the demo tells of its progress and of what to do next", func(u user) { demoTells(u, output) }},
		{"the endpoint answers only while a machine is on", powerCycle},
		{"a crashed sandbox reopens whole", func(u user) { u.crashAndReopen("maas", 3) }},
		{"a scale-up survives the manager's death", scaleUp},
		{"Pods run on the workers", runPods},
		{"it scales down", scaleDown},
		{"deletion leaves nothing", deleteCluster},
	})
}

func demoTells(u user, output string) {
	u.wantText(output, "maas-control-plane-", "maas-md-0-", "is Deploying", "Cluster maas is Available", "kubectl scale machinedeployment maas-md-0 ", "nodeyard sandbox down")
	if strings.Contains(output, "\x1b") {
		u.Error("the output has terminal codes, although it went to a pipe")
	}
	u.awaitAvailable("maas", 3)
	u.wantText(u.sh("kubectl get nodeyard"), "maascluster.", "maasmachine.", "maasmachinetemplate.", "Running")
	u.wantText(u.sh("clusterctl describe cluster maas"), "KubeadmControlPlane", "3/3")
}

func powerCycle(u user) {
	machine := u.sh("kubectl get maasmachines -l %s -o jsonpath={.items[0].metadata.name}", clusterv1.MachineControlPlaneLabel)
	u.awaitCondition(&infrav1.MaasCluster{}, "maas", infrav1.APIServerAvailableCondition, infrav1.AvailableReason)
	u.sh("nodeyard sandbox fault power-off %s", machine)
	u.awaitCondition(&infrav1.MaasMachine{}, machine, infrav1.MachineDeployedCondition, "MachinePoweredOff")
	u.awaitCondition(&infrav1.MaasCluster{}, "maas", infrav1.APIServerAvailableCondition, "APIServerNotReady")
	u.sh("nodeyard sandbox fault power-on %s", machine)
	u.awaitCondition(&infrav1.MaasCluster{}, "maas", infrav1.APIServerAvailableCondition, infrav1.AvailableReason)

	// A hung machine is as silent, and MAAS sees nothing wrong.
	u.sh("nodeyard sandbox fault hang %s", machine)
	u.awaitCondition(&infrav1.MaasCluster{}, "maas", infrav1.APIServerAvailableCondition, "APIServerNotReady")
	u.awaitCondition(&infrav1.MaasMachine{}, machine, infrav1.ReadyCondition, infrav1.ReadyReason)

	u.sh("nodeyard sandbox fault api-down maas")
	u.awaitCondition(&infrav1.MaasMachine{}, machine, infrav1.BackendAvailableCondition, infrav1.BackendUnreachableReason)
	u.sh("nodeyard sandbox fault api-up maas")

	u.sh("nodeyard sandbox fault power-off %[1]s; nodeyard sandbox fault power-on %[1]s", machine)
	u.awaitCondition(&infrav1.MaasCluster{}, "maas", infrav1.APIServerAvailableCondition, infrav1.AvailableReason)
}

func (u user) status() sandbox.Status {
	u.Helper()
	var status sandbox.Status
	u.must(json.Unmarshal([]byte(u.sh("nodeyard sandbox status -o json")), &status))
	return status
}

// processes counts those that run in the sandbox's folder, as all that it starts do.
func (u user) processes() int {
	count := 0
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range all {
		if dir, _ := os.Readlink(filepath.Join(process, "cwd")); dir == string(u.folder) {
			count++
		}
	}
	return count
}

func (u user) crashAndReopen(cluster string, nodes int) {
	before, status := u.inventory(), u.status()
	if running := u.processes(); running <= len(status.Processes)+1 {
		u.Errorf("found %d processes, which leaves none for the control-plane guest", running)
	}
	u.must(syscall.Kill(status.PID, syscall.SIGKILL))
	u.await("all processes to end", func() bool { return u.processes() == 0 })
	crashed := time.Now()
	if _, err := u.try("", "nodeyard sandbox status"); err == nil {
		u.Error("status succeeds although the sandbox has crashed")
	}
	u.sh("nodeyard sandbox up")
	u.awaitHeartbeats(cluster, nodes, crashed)
	if after := u.inventory(); !slices.Equal(before.Instances, after.Instances) {
		u.Errorf("the back end held %v, and now holds %v", before.Instances, after.Instances)
	}
}

func (u user) awaitHeartbeats(cluster string, nodes int, since time.Time) {
	u.Helper()
	kubectl := u.workload(cluster)
	u.await("all nodes to report again", func() bool {
		renewals, _ := u.try("", kubectl+" get leases -n kube-node-lease -o jsonpath='{.items[*].spec.renewTime}'")
		return len(slices.DeleteFunc(strings.Fields(renewals), func(text string) bool {
			renewed, _ := time.Parse(time.RFC3339Nano, text)
			return renewed.Before(since)
		})) == nodes
	})
}

func scaleUp(u user) {
	u.sh("kubectl scale machinedeployment maas-md-0 --replicas 5; kubectl scale kubeadmcontrolplane maas-control-plane --replicas 3")
	// Once right after a claim is recorded, and once while the next manager has a host deploying.
	u.await("a new claim", func() bool {
		return slices.ContainsFunc(u.maasMachines(), func(m infrav1.MaasMachine) bool { return m.Spec.Claim != nil && m.Spec.ProviderID == "" })
	})
	u.killManager()
	earlier := u.maasMachines()
	u.await("a later machine to deploy", func() bool {
		return slices.ContainsFunc(u.maasMachines(), func(m infrav1.MaasMachine) bool {
			return m.Status.MachineState != "" && !slices.ContainsFunc(earlier, func(e infrav1.MaasMachine) bool { return e.Name == m.Name })
		})
	})
	u.killManager()
	u.awaitAvailable("maas", 8)

	var claimed, held []string
	zones := map[string]bool{}
	for _, machine := range u.maasMachines() {
		claimed = append(claimed, machine.Spec.SystemID+" "+machine.Spec.Claim.Mark)
		if _, controlPlane := machine.Labels[clusterv1.MachineControlPlaneLabel]; controlPlane {
			zones[machine.Status.FailureDomain] = true
			u.awaitCondition(&machine, machine.Name, infrav1.DNSAttachedCondition, infrav1.AttachedReason)
		}
	}
	for _, instance := range u.inventory().Instances {
		if instance.State != "DNS record" {
			held = append(held, instance.ID+" "+instance.Mark)
		}
	}
	if slices.Sort(claimed); len(held) != 8 || !slices.Equal(claimed, held) {
		u.Errorf("want exactly one host for each machine: claimed %v, held %v", claimed, held)
	}
	if len(zones) != 3 {
		u.Errorf("the control plane is in %v, want three zones", zones)
	}
}

func (u user) killManager() {
	u.Helper()
	exits := func() int {
		status, err := u.folder.Status(u.Context())
		u.must(err)
		return status.Processes[slices.IndexFunc(status.Processes, func(p sandbox.ProcessStatus) bool { return p.Name == "nodeyard-manager" })].Exits
	}
	before := exits()
	u.must(u.folder.Fault(u.Context(), "kill-manager", ""))
	u.await("the manager to die", func() bool { return exits() > before })
}

// awaitPods waits until ten Pods run, and no others exist, on so many nodes.
func awaitPods(u user, kubectl string, nodes int) {
	u.Helper()
	u.await("the Deployment's Pods", func() bool {
		lines, _ := u.try("", kubectl+` get pods -o jsonpath='{range .items[*]}{.status.phase}/{.spec.nodeName} {end}'`)
		pods := slices.Sorted(strings.FieldsSeq(lines))
		return len(pods) == 10 && strings.Count(lines, "Running/") == 10 && len(slices.Compact(pods)) == nodes
	})
}

func runPods(u user) {
	kubectl := u.workload("maas")
	_, err := u.try(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 10
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      initContainers: [{name: prepare, image: none.invalid/web}]
      containers: [{name: web, image: none.invalid/web}]
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, nodeTaintsPolicy: Honor, labelSelector: {matchLabels: {app: web}}}
`, kubectl+" apply -f -")
	u.must(err)
	awaitPods(u, kubectl, 5)
	u.wantText(u.sh("%s get nodes -L topology.kubernetes.io/zone", kubectl), "az1", "az2", "az3")
}

func scaleDown(u user) {
	u.sh("kubectl scale machinedeployment maas-md-0 --replicas 2; kubectl scale kubeadmcontrolplane maas-control-plane --replicas 1")
	u.awaitAvailable("maas", 3)
	awaitPods(u, u.workload("maas"), 2)
	if held := u.inventory().Instances; len(held) != 4 {
		u.Errorf("want three hosts and the DNS record, got %v", held)
	}
}

func deleteCluster(u user) {
	u.deleteAll()
	if got := u.inventory(); len(got.Instances) != 0 || got.Calls["maas"] == 0 {
		u.Errorf("want nothing held and some calls counted, got %+v", got)
	}
	u.sh("kubectl delete secret maas-credentials --timeout %s", patience)

	log, err := os.ReadFile(filepath.Join(u.folder.Logs(), "nodeyard-manager.log"))
	u.must(err)
	// The last is the start of the bootstrap data in base64.
	for _, unwanted := range append(strings.Split(simmaas.AdminKey, ":"), "forbidden", "panic", "PRIVATE KEY", "IyMgdGVtcGxhdGU6") {
		if strings.Contains(string(log), unwanted) {
			u.Errorf("the manager's log has %q", unwanted)
		}
	}
}
