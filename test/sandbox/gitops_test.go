package sandbox_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox"
	simhivelocity "github.com/nodeyard/nodeyard/internal/sandbox/sim/hivelocity"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

// forceApply does with a rendered manifest what Flux does.
func (u user) forceApply(manifest string) {
	u.Helper()
	_, err := u.try(manifest, "kubectl apply -n $NS --server-side --force-conflicts --field-manager gitops -f -")
	u.must(err)
}

// applyFlavor returns the manifest that it applied. The shell commands of setUp come first.
func (u user) applyFlavor(flavor, cluster, setUp string) string {
	u.Helper()
	manifest := u.renderFlavor(flavor, cluster, setUp)
	u.forceApply(manifest)
	return manifest
}

func (u user) renderFlavor(flavor, cluster, setUp string) string {
	u.Helper()
	return u.sh("set -a\n%s\nclusterctl generate cluster %s -n $NS --infrastructure nodeyard --flavor %s", setUp, cluster, flavor)
}

// revision is all that applying could change in an object. The generation stands for the spec, and
// so for the claim, and also tells of a change that a controller has since undone.
type revision struct {
	UID                 types.UID
	Generation          int64
	Labels, Annotations map[string]string
	Data                map[string]string
}

// revisions covers a manifest's objects, and those that Cluster API makes of them.
func (u user) revisions(manifest string) map[string]revision {
	u.Helper()
	const made = "machines,machinedeployments,kubeadmcontrolplanes,maasclusters,proxmoxclusters,hivelocityclusters,maasmachines,proxmoxmachines,hivelocitymachines,kubemarkmachines"
	output, err := u.try(manifest, "kubectl get -n $NS "+made+" -o json; kubectl get -n $NS -f - -o json")
	u.must(err)
	revisions, decoder := map[string]revision{}, json.NewDecoder(strings.NewReader(output))
	for _, inManifest := range []bool{false, true} {
		var list struct {
			Items []struct {
				Kind     string
				Metadata metav1.ObjectMeta
				Data     map[string]string
			}
		}
		u.must(decoder.Decode(&list))
		for _, item := range list.Items {
			r := revision{UID: item.Metadata.UID, Generation: item.Metadata.Generation}
			if inManifest {
				r.Labels, r.Annotations, r.Data = item.Metadata.Labels, item.Metadata.Annotations, item.Data
			}
			revisions[item.Kind+"/"+item.Metadata.Name] = r
		}
	}
	return revisions
}

// awaitClaimsAtRest waits out the last thing that happens to a machine, the removal of its ISO.
func (u user) awaitClaimsAtRest() {
	u.Helper()
	u.await("the claims to be at rest", func() bool {
		return !slices.ContainsFunc(u.machines(), func(m anyMachine) bool {
			return m.Spec.Claim != nil && (m.Spec.Claim.BootstrapMedium != "" || m.Spec.Claim.CallInFlight != nil)
		})
	})
}

func (u user) wantApplyingAgainChangesNothing(manifest string) {
	u.Helper()
	u.awaitClaimsAtRest()
	before := u.revisions(manifest)
	for range 3 {
		u.forceApply(manifest)
	}
	if diff := cmp.Diff(before, u.revisions(manifest)); diff != "" {
		u.Errorf("applying the manifest again made changes (-before +after):\n%s", diff)
	}
}

// The flavors get the same check in their own tests, with running machines. Here a paused control
// plane saves the guests: what controllers write into a manifest's objects, they write before that.
func TestLongApplyingAnExampleAgainChangesNothing(t *testing.T) {
	long(t)
	t.Parallel()
	for _, example := range []string{"maas", "proxmox", "hivelocity", "kubemark", "mixed"} {
		t.Run(example, func(t *testing.T) {
			u := userOfShared(t, "gitops-"+example)
			const controlPlane = "\nkind: KubeadmControlPlane\nmetadata:\n"
			manifest := strings.Replace(u.sh("clusterctl generate yaml --from ../../examples/%s.yaml", example),
				controlPlane, controlPlane+"  annotations: {"+clusterv1.PausedAnnotation+": ''}\n", 1)
			u.forceApply(manifest)
			u.await("the endpoint, the owners and the workers' first revisions", func() bool {
				cluster := &clusterv1.Cluster{}
				return u.get(example, cluster) && cluster.Spec.ControlPlaneEndpoint.IsValid() &&
					u.sh("kubectl get -n $NS kubeadmcontrolplanes -o jsonpath={.items[*].metadata.ownerReferences[*].kind}") == "Cluster" &&
					u.sh(`kubectl get -n $NS machinedeployments -o go-template='{{range .items}}{{if not .metadata.annotations}}new{{end}}{{end}}'`) == ""
			})
			u.wantApplyingAgainChangesNothing(manifest)
			u.sh("kubectl delete -n $NS cluster %s --wait=false; kubectl delete -n $NS kubeadmcontrolplanes --all --wait=false", example)
			// It fails if the control plane has gone by now, and else deleteAll would notice.
			_, _ = u.try("", "kubectl annotate -n $NS kubeadmcontrolplanes --all "+clusterv1.PausedAnnotation+"-")
			u.deleteAll()
		})
	}
}

func TestLongASharedSecretSurvivesEitherCluster(t *testing.T) {
	long(t)
	t.Parallel()
	u := userOfShared(t, "gitops-shared")
	u.apply(secret("shared", "${MAAS_ENDPOINT}", "${MAAS_API_KEY}"))
	original := &corev1.Secret{}
	u.get("shared", original)
	create := func(name string) {
		u.apply(bareCluster(name, "", "credentialsRef: {name: shared}", "image: kubernetes"))
		machine := &infrav1.MaasMachine{}
		if u.awaitCondition(machine, name, infrav1.ReadyCondition, infrav1.ReadyReason); machine.Spec.Claim.SecretName != "shared" {
			t.Fatalf("%s was claimed with the Secret %q", name, machine.Spec.Claim.SecretName)
		}
	}
	remove := func(name string) {
		machine, now := &infrav1.MaasMachine{}, &corev1.Secret{}
		u.get(name, machine)
		u.sh("kubectl delete -n $NS cluster %s --timeout %s", name, patience)
		if held := u.held(machine.Spec.Claim.Mark); len(held) > 0 {
			t.Errorf("the host of %s is still %v", name, held)
		}
		// With no owner, the garbage collector cannot take it later either.
		if !u.get("shared", now) || now.UID != original.UID || !now.DeletionTimestamp.IsZero() || len(now.OwnerReferences) > 0 {
			t.Fatalf("after the deletion of %s, the Secret is %+v", name, now.ObjectMeta)
		}
	}

	create("first")
	create("second")
	remove("first")
	create("third")
	remove("third")
	if guarded := u.guardedSecrets(); !slices.Equal(guarded, []string{"shared"}) {
		t.Errorf("one cluster is left, and the Secrets in use are %v", guarded)
	}
	remove("second")
	u.await("the Secret to lose its finalizer", func() bool { return len(u.guardedSecrets()) == 0 })
	u.deleteAll()
}

// The rest are steps in the life of the mixed class's cluster, which has the sandbox to itself.

// claimedInstances returns each machine's instance and mark.
func (u user) claimedInstances() map[string]string {
	u.Helper()
	instances := map[string]string{}
	for _, machine := range u.machines() {
		instances[machine.Metadata.Name] = machine.Spec.Claim.ID + " " + machine.Spec.Claim.Mark
	}
	return instances
}

func (u user) wantNoBackendWrites(during func()) {
	u.Helper()
	u.awaitClaimsAtRest()
	before := u.inventory().Writes
	during()
	u.wantNoWritesSince(before)
}

func (c *classCluster) secretsComeAndGo(u user) {
	names := []string{c.name + "-hivelocity", c.name + "-maas", c.name + "-proxmox"}
	remove := func() { u.sh("kubectl delete -n $NS secrets %s --timeout %s", strings.Join(names, " "), patience) }
	restore := func() {
		u.forceApply(c.manifest)
		u.await("only the new Secrets to be in use", func() bool {
			return slices.Equal(u.guardedSecrets(), names) && !strings.Contains(u.sh("kubectl get -n $NS secrets -o name"), ".kept-for-")
		})
	}
	before := u.claimedInstances()
	u.wantNoBackendWrites(func() { remove(); restore() })
	if after := u.claimedInstances(); !maps.Equal(before, after) {
		u.Errorf("the machines went from %v to %v", before, after)
	}

	remove()
	c.scale(u, "proxmox", 2)
	c.scale(u, "maas", 0)
	u.await("the worker on MAAS to go", func() bool { return len(u.maasMachines()) == 0 })
	u.await("the new machine to wait for its Secret", func() bool {
		return slices.ContainsFunc(u.proxmoxMachines(), func(m infrav1.ProxmoxMachine) bool {
			return m.Spec.Claim == nil && conditions.GetReason(&m, infrav1.ReadyCondition) == infrav1.CredentialsInvalidReason
		})
	})
	// The manifest also undoes the scaling.
	restore()
	u.await("the scaling to be undone", func() bool { return len(u.maasMachines()) == 1 && len(u.proxmoxMachines()) == 2 })
	u.awaitNodes(c.name, mixedMachines)
	for _, machine := range u.machines() {
		// The manager's own credentials would do as well, and must not be what was used.
		if want := fmt.Sprintf("%s-%s", c.name, machine.backend()); machine.backend() != "kubemark" && machine.Spec.Claim.SecretName != want {
			u.Errorf("%s was claimed with the Secret %q, want %s", machine.Metadata.Name, machine.Spec.Claim.SecretName, want)
		}
	}
}

func (c *classCluster) credentialsChange(u user) {
	manager := func() sandbox.ProcessStatus {
		processes := u.status().Processes
		return processes[slices.IndexFunc(processes, func(p sandbox.ProcessStatus) bool { return p.Name == "nodeyard-manager" })]
	}
	process, before := manager(), u.claimedInstances()
	change := func(variables string) {
		c.setUp += "\n" + variables
		// By now clusterctl leaves the class out.
		u.forceApply(c.render(u))
	}

	device := &u.hivelocityMachines()[0]
	change("HIVELOCITY_API_KEY=revoked")
	u.awaitCondition(device, device.Name, infrav1.BackendAvailableCondition, infrav1.CredentialsInvalidReason)
	if !conditions.IsTrue(device, infrav1.ReadyCondition) {
		u.Errorf("a wrong key has made %s unready", device.Name)
	}
	change("HIVELOCITY_API_KEY=" + simhivelocity.SecondKey + " PROXMOX_TOKEN=$PROXMOX_POOL_TOKEN PROXMOX_SECRET=$PROXMOX_POOL_SECRET")
	u.await("the device to be seen with the other key", func() bool {
		return u.get(device.Name, device) && conditions.IsTrue(device, infrav1.BackendAvailableCondition)
	})
	u.await("the VMs' claims to pass to the other token", func() bool {
		return !slices.ContainsFunc(u.proxmoxMachines(), func(m infrav1.ProxmoxMachine) bool {
			return m.Spec.Claim.User != simproxmox.PoolToken.ID || !conditions.IsTrue(&m, infrav1.BackendAvailableCondition)
		})
	})
	if after := u.claimedInstances(); !maps.Equal(before, after) || manager() != process {
		u.Errorf("the machines went from %v to %v, and the manager from %v to %v", before, after, process, manager())
	}
}
