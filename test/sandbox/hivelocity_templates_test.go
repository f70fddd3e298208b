package sandbox_test

import (
	"strings"
	"testing"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox"
	simhivelocity "github.com/nodeyard/nodeyard/internal/sandbox/sim/hivelocity"
	"github.com/nodeyard/nodeyard/test/support/reference"
)

// behindBalancer gives a test a simulated load balancer of its own.
const behindBalancer = "CONTROL_PLANE_ENDPOINT_HOST=$NS." + simhivelocity.BalancerDomain

// wantKubernetesInstalled looks at what the devices were given, since simulated guests run no commands.
func (u user) wantKubernetesInstalled() {
	u.Helper()
	for secret := range strings.FieldsSeq(u.sh("kubectl get -n $NS machines -o jsonpath='{.items[*].spec.bootstrap.dataSecretName}'")) {
		u.wantText(u.sh("kubectl get -n $NS secret %s -o jsonpath={.data.value} | base64 -d", secret), "install-kubernetes {{ ds.meta_data.kubernetes_version }}", "apt-mark hold")
	}
}

func TestLongOurHivelocityTemplateSurvivesAnUpgrade(t *testing.T) {
	long(t)
	t.Parallel()
	u := userOfShared(t, "upgrade-hivelocity")
	from, to := u.upgradeVersions()
	const setUp = behindBalancer + " WORKER_MACHINE_COUNT=0 KUBERNETES_VERSION="
	u.applyFlavor("hivelocity", "ours", setUp+from)
	u.awaitVersion(from, 1)
	u.forceApply(u.renderFlavor("hivelocity", "ours", setUp+to))
	u.awaitVersion(to, 1)
	u.awaitNodes("ours", map[string]int{"hivelocity": 1})
	u.deleteAndWantNothingLeft("ours")
}

func TestLongAnUpgradeLeavesTheHivelocityMachineThatIsTheEndpoint(t *testing.T) {
	long(t)
	t.Parallel()
	u := userOfShared(t, "held-hivelocity")
	from, to := u.upgradeVersions()
	u.applyRendered(without(u.sh("KUBERNETES_VERSION=%s %s", from, generateHivelocityExample), "MachineDeployment"))
	u.awaitVersion(from, 1)
	first := u.hivelocityMachines()[0]
	u.sh(`kubectl patch -n $NS kubeadmcontrolplane hivelocity-control-plane --type merge -p '{"spec":{"version":"%s"}}'`, to)
	u.wantText(u.awaitCondition(&first, first.Name, infrav1.ReadyCondition, infrav1.DeletionBlockedReason), "control-plane endpoint")
	u.sh(`kubectl wait -n $NS machine %s --for 'jsonpath={.status.conditions[?(@.type=="Deleting")].reason}=WaitingForPreDrainHook' --timeout %s`, first.Name, patience)

	// The endpoint still answers from etcd, and its Node was not cordoned.
	if got := u.sh("%s get node %s -o jsonpath={.spec.unschedulable}", u.workload("hivelocity"), first.Name); got != "" {
		t.Errorf("the Node's spec.unschedulable is %s", got)
	}
	u.deleteAndWantNothingLeft("hivelocity")
}

func TestOurHivelocityTemplateTakesTheUsersEndpoint(t *testing.T) {
	t.Parallel()
	u := userOfShared(t, "hivelocity-endpoint")
	// Without a control plane and workers, it needs no device.
	u.applyRendered(without(without(u.renderFlavor("hivelocity", "ours", "CONTROL_PLANE_ENDPOINT_HOST=api.sandbox.invalid"), "KubeadmControlPlane"), "MachineDeployment"))
	cluster := &infrav1.HivelocityCluster{}
	u.awaitCondition(cluster, "ours", infrav1.EndpointReadyCondition, infrav1.ExternalEndpointReason)
	if cluster.Spec.ControlPlaneEndpoint.String() != "api.sandbox.invalid:6443" || cluster.Spec.Claim != nil {
		t.Errorf("want the user's endpoint and no claim, got %+v", cluster.Spec)
	}
	u.deleteAndWantNothingLeft("ours")
}

func TestLongOurHivelocityTemplateNeedsOnlyItsRequiredVariables(t *testing.T) {
	long(t)
	t.Parallel()
	u := userOfShared(t, "our-hivelocity")
	const setUp = "unset HIVELOCITY_API_URL HIVELOCITY_CA_CERT_BASE64 HIVELOCITY_IMAGE; " + behindBalancer
	manifest := u.applyFlavor("hivelocity", "ours", setUp)
	u.awaitNodes("ours", map[string]int{"hivelocity": 2})
	u.wantKubernetesInstalled()
	u.wantFitToLast(manifest)

	const workers = "hivelocitymachinetemplate/ours-md-0"
	u.awaitCapacity(workers, infrav1.CapacityUnknownReason)
	u.applyFlavor("hivelocity", "ours", setUp+"; WORKER_MACHINE_COUNT=0 HIVELOCITY_WORKER_CAPACITY='cpu: 8, memory: 32Gi'")
	u.awaitAvailable("ours", 1)
	u.wantText(u.awaitCapacity(workers, infrav1.FromSpecReason), "8 cores, 32768 MiB, linux/amd64")
	u.deleteAndWantNothingLeft("ours")
}

func TestLongHivelocitysTemplateWorksOnceItsImageIsCorrected(t *testing.T) {
	long(t)
	t.Parallel()
	template := sandbox.ShellQuote(reference.Path(t, "hivelocity/caphv-manifests/cluster-template.yaml"))
	u := userOfShared(t, "caphv")
	u.sh(`kubectl create -n $NS secret generic hivelocity --from-literal hivelocity="$HIVELOCITY_API_KEY"`)
	manifest := u.sh("clusterctl generate cluster theirs -n $NS --from %s", template)
	u.wantText(manifest, "infrastructure.cluster.x-k8s.io/v1alpha1\nkind: HivelocityCluster\n", "provider-id: DEVICE_ID_PREKUBEADM")
	u.applyRendered(manifest)

	cluster := &infrav1.HivelocityCluster{}
	u.wantText(u.awaitCondition(cluster, "theirs", infrav1.ReadyCondition, infrav1.EndpointFailedReason), `"ubuntu-22.04"`, "Ubuntu 22.04")
	if machines, reserved := u.hivelocityMachines(), u.reserved(); cluster.Spec.Claim != nil || len(machines)+len(reserved) > 0 {
		t.Errorf("want nothing taken, got the claim %+v, %d machines and the reservations %v", cluster.Spec.Claim, len(machines), reserved)
	}

	// Templates are immutable.
	u.sh("kubectl delete -n $NS hivelocitymachinetemplates --all")
	u.applyRendered(strings.ReplaceAll(manifest, "ubuntu-22.04", "Ubuntu 22.04"))
	u.awaitNodes("theirs", map[string]int{"hivelocity": 2})
	u.wantDeviceAsEndpoint("theirs")
	for _, machine := range u.hivelocityMachines() {
		// The template expects the vendor's cloud controller manager, so Nodeyard must stand in for it.
		u.awaitCondition(&machine, machine.Name, infrav1.NodeJoinedCondition, infrav1.NodeJoinedReason)
	}
	const old = "kubectl get -n $NS hivelocitymachines.v1alpha1.infrastructure.cluster.x-k8s.io -o jsonpath='{range .items[*]}{.status.ready} {.status.powerState} {.status.region};{end}'"
	if got := u.sh(old); got != strings.Repeat("true ON LAX2;", 2) {
		t.Errorf("at v1alpha1 the machines are %q", got)
	}
	u.deleteAndWantNothingLeft("theirs")
}
