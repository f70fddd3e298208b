package sandbox_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox"
)

// remediated are the back ends, each of which has the MachineDeployment mixed-BACKEND.
var remediated = []string{"hivelocity", "kubemark", "maas", "proxmox"}

// TestLongRemediation kills the manager, so it has the sandbox to itself.
func TestLongRemediation(t *testing.T) {
	long(t)
	needsKubemarkPods(t)
	u := userOfShared(t, "remediation")
	manifest := u.draftOf(u.mixedExample())
	manifest.noticeSilenceSooner("mixed-control-plane")
	manifest.set("KubemarkMachineTemplate", "mixed-kubemark", "spec.template.spec.runtime", "Pod")
	manifest.include(rebootChecks(patience.String()))
	manifest.apply()
	u.awaitNodes("mixed", mixedMachines)
	u.live([]step{
		{"a hung machine is rebooted and kept, and fencing frees its Pod", rebootHungMachines},
		{"a paused check pauses its remediation", pauseHealthCheck},
		{"one that stays dead is rebooted once, though the manager is killed, and replaced", replaceWreckedMachines},
		{"deletion leaves nothing", func(u user) {
			u.deleteAndWantNothingLeft("mixed")
			u.wantCleanLog()
		}},
	})
}

// rebootChecks have no cool-down, since each machine fails twice. Only Proxmox's worker is fenced.
func rebootChecks(timeout string) string {
	var checks strings.Builder
	for _, backend := range remediated {
		name, version, kind, strategy := "mixed-"+backend, "v1beta1", "RebootRemediationTemplate", "retryLimit: 1, cooldown: 0s, timeout: "+timeout
		switch backend {
		case "hivelocity":
			version, kind = "v1alpha1", "HivelocityRemediationTemplate"
		case "proxmox":
			strategy += ", fencing: true"
		}
		checks.WriteString(rebootCheck("mixed", name, clusterv1.MachineDeploymentNameLabel+": "+name, version, kind, strategy))
	}
	return checks.String()
}

// remediatedWorkers returns each back end's worker, and how often its instance has booted so far.
func (u user) remediatedWorkers() (workers map[string]member, boots map[string]int) {
	u.Helper()
	workers, boots = map[string]member{}, map[string]int{}
	for _, backend := range remediated {
		workers[backend] = u.soleMember("mixed-" + backend)
		boots[backend] = u.bootsOf(workers[backend])
	}
	return workers, boots
}

func rebootHungMachines(u user) {
	workers, boots := u.remediatedWorkers()
	kubectl, admin, fenced := u.workload("mixed"), u.adminOf("mixed"), workers["proxmox"]
	spare := u.members(clusterv1.MachineControlPlaneNameLabel, "mixed-control-plane")[0].node()
	pinDatabase(u, kubectl, admin, fenced.node(), spare)
	nodes := u.nodes(kubectl)

	for _, worker := range workers {
		u.sh("nodeyard sandbox fault hang %s", worker.infra.Metadata.Name)
	}
	watchFencing(u, kubectl, admin, fenced)
	awaitDatabase(u, admin, spare)
	for backend, worker := range workers {
		u.wantRebootedAndKept(worker, boots[backend])
	}
	for name, node := range u.nodes(kubectl) {
		if node.UID != nodes[name].UID || !util.IsNodeReady(&node) || isOutOfService(&node) {
			u.Errorf("want the same Node %s, Ready and in service, got %+v and %+v", name, node.Spec, node.Status.Conditions)
		}
	}
}

// pauseHealthCheck has an outage hold the reboot back until the pause has begun.
func pauseHealthCheck(u user) {
	worker := u.soleMember("mixed-maas")
	boots, request := u.bootsOf(worker), &infrav1.RebootRemediation{}
	u.sh("nodeyard sandbox fault hang %s; nodeyard sandbox fault api-down maas", worker.infra.Metadata.Name)
	u.awaitRemediating(worker, infrav1.RebootingReason)
	u.sh("kubectl annotate -n $NS machinehealthcheck mixed-maas %s=", clusterv1.PausedAnnotation)
	u.await("the remediation to rest", func() bool {
		return u.get(worker.Name, request) && conditions.IsTrue(request, clusterv1.PausedCondition)
	})
	u.wantText(conditions.GetMessage(request, clusterv1.PausedCondition), "MachineHealthCheck mixed-maas is paused")

	writes := u.inventory().Writes
	u.sh("nodeyard sandbox fault api-up maas")
	u.await("the reboot to be called off", func() bool { return u.rebootOf(worker).Stage == infrav1.RebootDone })
	u.wantNoWritesSince(writes)
	u.sh("kubectl annotate -n $NS machinehealthcheck mixed-maas %s-", clusterv1.PausedAnnotation)
	u.wantRebootedAndKept(worker, boots)
}

// pinDatabase starts a StatefulSet's Pod on one Node, and leaves its successor only another. The
// Pod tolerates a silent Node for ever, so nothing but fencing moves it. Its finalizer holds the
// fencing for the test to look at.
func pinDatabase(u user, kubectl string, admin *kubernetes.Clientset, first, next string) {
	u.sh("%s label node %s database=here", kubectl, first)
	_, err := u.try(`
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: database}
spec:
  selector: {matchLabels: {app: database}}
  template:
    metadata: {labels: {app: database}}
    spec:
      nodeSelector: {database: here}
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, operator: Exists}
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute}
      containers: [{name: database, image: none.invalid/database}]
`, kubectl+" apply -f -")
	u.must(err)
	awaitDatabase(u, admin, first)
	u.sh(`%[1]s patch pod database-0 --type merge -p '{"metadata":{"finalizers":["example.com/hold"]}}'
		%[1]s label node %[2]s database-; %[1]s label node %[3]s database=here`, kubectl, first, next)
}

func awaitDatabase(u user, admin *kubernetes.Clientset, node string) {
	u.Helper()
	u.await("the database to run on "+node, func() bool {
		pod, err := admin.CoreV1().Pods(metav1.NamespaceDefault).Get(u.Context(), "database-0", metav1.GetOptions{})
		return err == nil && pod.Spec.NodeName == node && pod.Status.Phase == corev1.PodRunning
	})
}

func watchFencing(u user, kubectl string, admin *kubernetes.Clientset, fenced member) {
	outOfService := func() bool {
		node, err := admin.CoreV1().Nodes().Get(u.Context(), fenced.node(), metav1.GetOptions{})
		u.must(err)
		return isOutOfService(node)
	}
	wantOff := func(when string) {
		if got := u.held(fenced.infra.Spec.Claim.Mark); !slices.Equal(got, []string{"stopped"}) {
			u.Fatalf("the VM is %v %s", got, when)
		}
	}
	u.await("the out-of-service taint", outOfService)
	wantOff("when its Node is tainted")
	u.await("the control plane to delete the Pod by force", func() bool {
		pod, err := admin.CoreV1().Pods(metav1.NamespaceDefault).Get(u.Context(), "database-0", metav1.GetOptions{})
		u.must(err)
		return pod.DeletionGracePeriodSeconds != nil && *pod.DeletionGracePeriodSeconds == 0
	})
	wantOff("before its Pod has left")
	if !outOfService() {
		u.Fatal("the taint went before the Pod")
	}
	u.awaitRemediating(fenced, infrav1.FencingReason)
	u.sh(`%s patch pod database-0 --type merge -p '{"metadata":{"finalizers":null}}'`, kubectl)
}

func isOutOfService(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeOutOfService })
}

// A machine that no reboot mends is the harder case for a new manager, which finds it as ill as ever.
func replaceWreckedMachines(u user) {
	u.applyRendered(rebootChecks("45s"))
	workers, boots := u.remediatedWorkers()
	began := time.Now()
	for _, worker := range workers {
		u.sh("nodeyard sandbox fault wreck %s", worker.infra.Metadata.Name)
	}
	killManagerDuringReboots(u, workers, began)

	u.await("the wrecked Machines to go", func() bool {
		return !slices.ContainsFunc(slices.Collect(maps.Values(workers)), func(m member) bool { return u.get(m.Name, &clusterv1.Machine{}) })
	})
	u.awaitNodes("mixed", mixedMachines)
	for backend, old := range workers {
		got := u.bootsOf(old) - boots[backend]
		if successor := u.soleMember("mixed-" + backend); successor.node() == old.node() {
			got-- // MAAS has installed the same host for it.
		}
		if got != 1 {
			u.Errorf("%s booted %d times, want once:\n%s", old.Name, got, u.consoleOf(old))
		}
		if left := u.held(old.infra.Spec.Claim.Mark); len(left) > 0 {
			u.Errorf("%s has left %v", old.Name, left)
		}
	}
}

// killManagerDuringReboots lets each manager live only until it has taken some reboot a stage further.
func killManagerDuringReboots(u user, workers map[string]member, began time.Time) {
	stages := func() map[string]infrav1.RebootStage {
		stages := map[string]infrav1.RebootStage{}
		for backend, worker := range workers {
			infra, found := u.infraOf(worker.Machine)
			if !found || infra.Spec.Claim == nil {
				stages[backend] = infrav1.RebootDone
				continue
			}
			// A mere request has led to no call yet.
			if reboot := infra.Spec.Claim.Reboot; reboot != nil && reboot.Since.After(began) && reboot.Stage != infrav1.RebootRequested {
				stages[backend] = reboot.Stage
			}
		}
		return stages
	}
	managerRuns := func() bool {
		status, err := u.folder.Status(u.Context())
		u.must(err)
		return slices.ContainsFunc(status.Processes, func(p sandbox.ProcessStatus) bool { return p.Name == "nodeyard-manager" && p.PID != 0 })
	}
	const kills = 3
	var left map[string]infrav1.RebootStage
	for i := range kills {
		u.await("a reboot to go on", func() bool { return managerRuns() && !maps.Equal(stages(), left) })
		u.killManager()
		left = stages()
		u.Logf("the manager died at %v", left)
		if !slices.ContainsFunc(remediated, func(backend string) bool { return left[backend] != infrav1.RebootDone }) {
			if i == 0 {
				u.Error("the manager died too late to show anything")
			}
			return
		}
	}
}
