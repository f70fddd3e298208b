package sandbox_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/sandbox"
	"github.com/nodeyard/nodeyard/test/support/reference"
)

func TestLongTakingOverFromIONOS(t *testing.T)      { takeOver(t, ionos, 2) }
func TestLongTakingOverFromIONOS07(t *testing.T)    { takeOver(t, ionos07, 2) }
func TestLongTakingOverFromSpectro(t *testing.T)    { takeOver(t, spectro, 3) }
func TestLongTakingOverFromHivelocity(t *testing.T) { takeOver(t, caphv, 3) }

// handover is one cluster on its way through docs/migrate/takeover.md. The cluster has its back end's name.
type handover struct {
	oldProvider
	size int
	// backups is backupDir, quoted for the shell.
	backupDir, backups string
	// These are what the old provider left.
	lives             map[string]instanceLife
	machines, objects string
}

func takeOver(t *testing.T, p oldProvider, size int) {
	t.Helper()
	long(t)
	t.Parallel()
	reference.Path(t, p.crds)
	h := &handover{oldProvider: p, size: size, backupDir: t.TempDir()}
	h.backups = sandbox.ShellQuote(h.backupDir)
	userOfNewSandbox(t, "from "+p.backend).live([]step{
		{"the old provider has a running cluster", h.build},
		{"the check lists the steps, and the switch waits for them", h.prepare},
		{"the switch", func(u user) { h.switchOver(u, "first") }},
		{"every machine is adopted, and none is disturbed", h.adopt},
		{"the way back gives the old provider its objects as they were", h.revert},
		{"it can be taken over again", func(u user) { h.switchOver(u, "second"); h.adopt(u) }},
		{"it scales", h.scale},
		{"it deletes cleanly", h.delete},
	})
}

// build has Nodeyard make the cluster, since the old provider cannot run here, and then removes every trace of that.
func (h *handover) build(u user) {
	u.sh("clusterctl generate yaml --from ../../examples/%s.yaml | kubectl create -f -", h.backend)
	u.awaitNodes(h.backend, map[string]int{h.backend: h.size})
	u.awaitClaimsAtRest()
	u.setClusterPaused(h.backend, true)

	kinds := manager.Kinds(slices.DeleteFunc(slices.Clone(manager.Backends), func(b manager.Backend) bool { return b.Name != h.backend }))
	machines := u.machineObjects()
	clusters, err := kinds.Clusters[0].List(u.Context(), u.kube)
	u.must(err)
	templates, err := kinds.Templates[0].List(u.Context(), u.kube)
	u.must(err)

	u.sh("nodeyard sandbox down")
	h.unmark(u, machines)
	u.sh("nodeyard sandbox up; nodeyard sandbox fault stop-manager; kubectl delete nodeyardreservations --all")
	u.installOldCRDs(h.oldProvider)
	// The client has learnt Nodeyard's versions.
	u = newUser(u.T, u.folder, u.namespace)
	cluster := u.storeOld(h.oldProvider, "Cluster", clusters[0], h.cluster(clusters[0]))
	for _, template := range templates {
		u.storeOld(h.oldProvider, "MachineTemplate", template, "spec: {template: {spec: {"+h.templateSpec+"}}}")
	}
	for _, machine := range machines {
		if stored := u.storeOld(h.oldProvider, "Machine", machine, h.machine(machine)); h.backend == ionos.backend {
			u.holdAddress(stored.GetName(), internalIP(machine), stored)
		}
	}
	h.leaveCredentials(u, cluster)

	u.setClusterPaused(h.backend, false)
	u.awaitHeartbeats(h.backend, h.size, cluster.GetCreationTimestamp().Time)
	u.awaitAvailable(h.backend, h.size)
	u.installOldManager(h.oldProvider)
	if h.backend == spectro.backend {
		u.sh(copySecret, "nodeyard-system", "maas-credentials", h.namespace, "capmaas-manager-bootstrap-credentials")
		u.sh("kubectl delete secret -n nodeyard-system maas-credentials; kubectl label secrets -n %s --all clusterctl.cluster.x-k8s.io= cluster.x-k8s.io/provider=infrastructure-maas", h.namespace)
	}
	h.lives, h.machines = u.livesByID(h.backend), u.machineUIDs()
	if marked := u.instanceLives(); len(h.lives) != h.size || len(marked) > 0 {
		u.Fatalf("want %d instances without a mark, got %v, and with one %v", h.size, h.lives, marked)
	}
}

// copySecret is the manual's command.
const copySecret = `kubectl get secret -n %s %s -o yaml |
  kubectl patch --local -f - -o yaml --type json -p '[{"op":"replace","path":"/metadata","value":{"namespace":"%s","name":"%s"}}]' |
  kubectl create -f -`

func (h *handover) leaveCredentials(u user, cluster metav1.Object) {
	if h.backend == spectro.backend {
		u.sh(`kubectl patch secret maas-credentials --type merge -p '{"metadata":{"finalizers":null}}'; kubectl delete secret maas-credentials`)
		return
	}
	u.sh(`kubectl patch secret %s-credentials --type merge -p '{"metadata":{"finalizers":["%s/secret"],"ownerReferences":[{"apiVersion":"%s/%s","kind":"%sCluster","name":%q,"uid":%q}]}}'`,
		h.backend, cluster.GetFinalizers()[0], infraGroup, h.version, h.kindPrefix, cluster.GetName(), cluster.GetUID())
}

// heldElsewhere is the next free address of the range, but for an IPAddress of some other machine's.
const heldElsewhere = "198.18.64.13"

// holdAddress leaves an answered IPAddressClaim. Its owner, if any, is named as it was before the old provider's last upgrade.
func (u user) holdAddress(name, address string, owner metav1.Object) {
	u.Helper()
	owners := ""
	if owner != nil {
		owners = fmt.Sprintf("{apiVersion: %s/v1alpha1, kind: ProxmoxMachine, name: %s, uid: %s, controller: true}", infraGroup, owner.GetName(), owner.GetUID())
	}
	_, err := u.try(strings.NewReplacer("NAME", name+"-net0-00-inet", "OWNERS", owners, "POOL", "{apiGroup: ipam.cluster.x-k8s.io, kind: InClusterIPPool, name: proxmox-v4-icip}").Replace(`
apiVersion: ipam.cluster.x-k8s.io/v1beta2
kind: IPAddressClaim
metadata: {name: NAME, ownerReferences: [OWNERS]}
spec: {poolRef: POOL}
---
apiVersion: ipam.cluster.x-k8s.io/v1beta2
kind: IPAddress
metadata: {name: NAME}
spec: {claimRef: {name: NAME}, poolRef: POOL, prefix: 20, gateway: 198.18.64.1, address: `+address+`}
`), fmt.Sprintf(`kubectl create -f -; kubectl patch ipaddressclaim %[1]s --subresource status --type merge -p '{"status":{"addressRef":{"name":"%[1]s"}}}'`, name+"-net0-00-inet"))
	u.must(err)
}

func (u user) machineUIDs() string {
	u.Helper()
	return u.sh(`kubectl get machines,machinesets -o jsonpath='{.items[*].metadata.uid} {.items[*].metadata.deletionTimestamp}'`)
}

func (h *handover) prepare(u user) {
	steps := []string{"not paused", "The old provider is still running", "webhooks would fail every write"}
	if h.backend == spectro.backend {
		steps = append(steps, "capmaas-system/capmaas-manager-bootstrap-credentials")
	}
	before := u.specsAndStatuses(h.oldProvider)
	report := u.check(h.oldProvider)
	u.wantFindings(report, "Step", steps...)
	if report.Switched || report.Machines != h.size || len(report.at("Blocker", "Loss")) > 0 {
		u.Errorf("the check says %+v", report)
	}
	_, err := u.try("", fmt.Sprintf("nodeyard takeover switch %s --backup %s/first", h.backend, h.backups))
	u.wantRefusal("an early switch", err, "nothing was changed")
	if after := u.specsAndStatuses(h.oldProvider); after != before || u.sh("ls %s", h.backups) != "" {
		u.Errorf("the objects went from\n%s\nto\n%s", before, after)
	}

	if h.backend == spectro.backend {
		u.sh(copySecret, h.namespace, "capmaas-manager-bootstrap-credentials", "nodeyard-system", "maas-credentials")
	}
	u.setClusterPaused(h.backend, true)
	u.removeOldProvider(h.oldProvider)
	u.wantText(u.sh("nodeyard takeover check %s", h.backend), "Everything is ready")
	h.objects = u.specsAndStatuses(h.oldProvider)
}

func (h *handover) switchOver(u user, backup string) {
	if h.converts() && backup == "first" {
		u.interruptAtSecondMachine("switch", filepath.Join(h.backupDir, backup), "nodeyardConverted")
	}
	u.Log(u.sh("nodeyard takeover switch %s --backup %s", h.backend, filepath.Join(h.backups, backup)))
	u.forgetDiscovery()
	h.wantOwnersServed(u)
	if left := u.guardedSecrets(); len(left) > 0 {
		u.Errorf("the Secrets %v have finalizers", left)
	}
	if h.backend == caphv.backend {
		_, err := u.try("", `kubectl patch hivelocitymachinetemplate hivelocity-md-0 --type merge -p '{"spec":{"template":{"spec":{"imageName":"ubuntu-22.04"}}}}'`)
		u.wantRefusal("the old manifest's image", err, "immutable")
	}
	u.wantText(u.sh("nodeyard takeover switch %s --backup %s/none", h.backend, h.backups), "already")
	u.wantText(fmt.Sprint(u.check(h.oldProvider).at("Step")), "still paused")
}

func (h *handover) converts() bool {
	return h.backend == ionos07.backend && h.version == ionos07.version
}

// wantOwnersServed looks up the owner of each IPAddressClaim and Secret, as the garbage collector does.
func (h *handover) wantOwnersServed(u user) {
	u.Helper()
	if h.backend != ionos.backend {
		return
	}
	owners := strings.Fields(u.sh(`kubectl get ipaddressclaims,secrets -o jsonpath='{range .items[*].metadata.ownerReferences[*]}{.apiVersion}/namespaces/default/{.kind}s/{.name} {end}'`))
	owners = slices.DeleteFunc(owners, func(owner string) bool { return !strings.HasPrefix(owner, infraGroup) })
	if len(owners) != h.size+1 {
		u.Errorf("want an IPAddressClaim of each machine and the cluster's Secret, got those of %v", owners)
	}
	for _, owner := range owners {
		u.sh("kubectl get --raw /apis/%s", strings.ToLower(owner))
	}
}

func (h *handover) adopt(u user) {
	u.sh("kubectl scale -n nodeyard-system deployment nodeyard-manager --replicas 1; nodeyard sandbox fault start-manager")
	u.setClusterPaused(h.backend, false)
	u.await("the check to find all adopted", func() bool {
		report := u.check(h.oldProvider)
		return report.Adopted == h.size && len(report.at("Blocker", "Step")) == 0
	})
	u.await("the status to be Nodeyard's", func() bool {
		return !slices.ContainsFunc(u.machines(), func(m anyMachine) bool { return m.Status.Phase != infrav1.MachineRunning })
	})
	u.awaitNodes(h.backend, map[string]int{h.backend: h.size})
	h.wantUndisturbed(u)
	if now := u.machineUIDs(); now != h.machines {
		u.Errorf("the Machines and MachineSets went from %s to %s", h.machines, now)
	}
}

func (h *handover) wantUndisturbed(u user) {
	u.Helper()
	now := u.livesByID(h.backend)
	maps.DeleteFunc(now, func(id string, _ instanceLife) bool { return h.lives[id].id == "" })
	if !maps.Equal(now, h.lives) {
		u.Errorf("the instances went from %v to %v", h.lives, now)
	}
}

func (h *handover) stopNodeyard(u user) {
	u.setClusterPaused(h.backend, true)
	u.sh("nodeyard sandbox fault stop-manager; kubectl scale -n nodeyard-system deployment nodeyard-manager --replicas 0")
	u.await("its Pods to go", func() bool { return u.sh("kubectl get pods -n nodeyard-system -o name") == "" })
}

func (h *handover) revert(u user) {
	revert := fmt.Sprintf("nodeyard takeover revert %s --backup %s/first", h.backend, h.backups)
	_, err := u.try("", revert)
	u.wantRefusal("an early revert", err, "Nodeyard is still running")
	h.stopNodeyard(u)
	if h.converts() {
		u.interruptAtSecondMachine("revert", filepath.Join(h.backupDir, "first"), "nodeyardReverting")
	}
	u.Log(u.sh("%s", revert))
	h.wantOwnersServed(u)
	if now := u.specsAndStatuses(h.oldProvider); now != h.objects {
		u.Errorf("the objects were\n%s\nand are\n%s", h.objects, now)
	}
	if stored := u.sh("kubectl get crd %smachines.%s -o jsonpath='{.status.storedVersions[*]}'", h.backend, infraGroup); stored != h.version {
		u.Errorf("the stored versions are %s", stored)
	}
	if left := append(u.guardedSecrets(), u.reserved()...); len(left) > 0 {
		u.Errorf("Nodeyard has left its hold on %v", left)
	}
	if hooks := u.sh(`kubectl get machines -o jsonpath='{.items[*].metadata.annotations}'`); strings.Contains(hooks, "/nodeyard-") {
		u.Errorf("Nodeyard has left a hook among %s", hooks)
	}
	// This fails if a field's manager is left at a version that is gone.
	u.sh(`for m in $(kubectl get %smachines -o jsonpath='{.items[*].metadata.name}'); do
  echo '{"apiVersion":"%s/%s","kind":"%sMachine","metadata":{"name":"'$m'","labels":{"applied":"yes"}}}' | kubectl apply --server-side -f -; done`, h.backend, infraGroup, h.version, h.kindPrefix)
	u.wantText(u.sh("%s", revert), "already")
}

func (h *handover) scale(u user) {
	if h.backend == ionos.backend {
		u.holdAddress("elsewhere", heldElsewhere, nil)
	}
	u.sh("kubectl scale machinedeployment %s-md-0 --replicas %d", h.backend, h.size+1)
	u.awaitNodes(h.backend, map[string]int{h.backend: h.size + 2})
	h.wantUndisturbed(u)
	addresses := map[string]bool{heldElsewhere: true}
	for _, machine := range u.machineObjects() {
		if addresses[internalIP(machine)] {
			u.Errorf("%s got %s, which was in use", machine.GetName(), internalIP(machine))
		}
		addresses[internalIP(machine)] = true
	}

	_, err := u.try("", fmt.Sprintf("nodeyard takeover revert %s --backup %s/second", h.backend, h.backups))
	u.wantRefusal("a revert with new machines", err, "would provision it again")

	u.sh(`kubectl patch machinedeployment %s-md-0 --type merge -p '{"spec":{"replicas":1,"deletion":{"order":"Oldest"}}}'`, h.backend)
	u.awaitNodes(h.backend, map[string]int{h.backend: 2})
}

func (h *handover) delete(u user) {
	u.deleteAndWantNothingLeft(h.backend)
	if left := u.livesByID(h.backend); len(left) > 0 {
		u.Errorf("%v are left", left)
	}
	u.await("the old IPAddressClaims to go", func() bool {
		return !strings.Contains(u.sh("kubectl get ipaddressclaims -o name"), "/"+h.backend)
	})
	u.wantCleanLog()
}
