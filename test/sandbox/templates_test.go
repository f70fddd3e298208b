package sandbox_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox"
	"github.com/nodeyard/nodeyard/test/support/reference"
)

// wantFitToLast checks what every flavor of ours must bring, once its cluster is up.
func (u user) wantFitToLast(manifest string) {
	u.Helper()
	u.wantAllHealthChecked()
	u.wantApplyingAgainChangesNothing(manifest)
}

func TestLongOurDNSTemplateNeedsOnlyItsRequiredVariables(t *testing.T) {
	long(t)
	t.Parallel()
	u := userOfShared(t, "dns")
	manifest := u.applyFlavor("maas", "dns", `for role in CONTROL_PLANE WORKER; do for what in MINCPU MINMEMORY RESOURCEPOOL TAG; do unset ${role}_MACHINE_$what; done; done
		unset MAAS_DNS_DOMAIN`)
	u.awaitAvailable("dns", 2)
	u.wantFitToLast(manifest)

	// The health check replaces a machine whose host was taken away. Only its time-out is cut short.
	lost := u.sh("kubectl get -n $NS maasmachines -l %s -o jsonpath='{.items[0].metadata.name} {.items[0].spec.systemID}'", clusterv1.MachineDeploymentNameLabel)
	name, host, _ := strings.Cut(lost, " ")
	u.maas(http.MethodPost, "machines/"+host+"/?op=release", nil)
	u.sh(`kubectl patch -n $NS machinehealthcheck dns-md-0 --type json -p '[{"op":"replace","path":"/spec/checks/unhealthyMachineConditions/0/timeoutSeconds","value":1}]'`)
	u.await(name+" to go", func() bool { return !u.get(name, &infrav1.MaasMachine{}) })
	u.forceApply(manifest)
	u.awaitAvailable("dns", 2)
	u.deleteAll()
}

func TestLongOurKubeVIPTemplateNeedsNoAdminKey(t *testing.T) {
	long(t)
	t.Parallel()
	u := userOfShared(t, "vip")
	manifest := u.applyFlavor("maas-kube-vip", "vip", "MAAS_API_KEY=$MAAS_NON_ADMIN_API_KEY MAAS_ZONES='az2, az3'")
	u.awaitAvailable("vip", 2)
	u.wantFitToLast(manifest)
	cluster := &infrav1.MaasCluster{}
	u.awaitCondition(cluster, "vip", infrav1.APIServerAvailableCondition, infrav1.AvailableReason)
	if cluster.Spec.Claim != nil || cluster.Spec.ControlPlaneEndpoint.Host != u.sh("echo $CONTROL_PLANE_ENDPOINT_IP") || len(cluster.Status.FailureDomains) != 2 {
		t.Errorf("want the user's address, no claim and two zones, got %+v", cluster)
	}
	u.deleteAll()
}

func published(u user, version string) string {
	u.Helper()
	return sandbox.ShellQuote(reference.Path(u.T, "maas/capmaas/"+version+"/cluster-template.yaml"))
}

func TestSpectroCloudsTemplateWorksUnchanged(t *testing.T) {
	t.Parallel()
	u := userOfShared(t, "published")
	u.sh("clusterctl generate cluster published -n $NS --from %s | kubectl apply -f -", published(u, "v0.9.0"))
	u.awaitAvailable("published", 2)
	u.deleteAll()
}

func TestLongSpectroCloudsV1alpha4ObjectsGiveRunningMachines(t *testing.T) {
	long(t)
	t.Parallel()
	u := userOfShared(t, "v1alpha4")
	// Cluster API no longer serves v1alpha4 itself, so its own objects come from the later template.
	var documents []string
	for version, wantMaas := range map[string]bool{"v0.2.0": true, "v0.9.0": false} {
		rendered := strings.Split(u.sh("CLUSTER_NAME=old clusterctl generate yaml --from %s", published(u, version)), "\n---\n")
		documents = append(documents, slices.DeleteFunc(rendered, func(d string) bool { return strings.Contains(d, "\nkind: Maas") != wantMaas })...)
	}
	manifest := strings.Join(documents, "\n---\n")
	if count := strings.Count(manifest, "infrastructure.cluster.x-k8s.io/v1alpha4"); count != 3 {
		t.Fatalf("the manifest has %d v1alpha4 objects, want 3", count)
	}
	u.apply(manifest)
	u.awaitAvailable("old", 2)
	if states := u.sh("kubectl get -n $NS maasmachines.v1alpha4.infrastructure.cluster.x-k8s.io -o jsonpath='{.items[*].status.machineState}'"); states != "Deployed Deployed" {
		t.Errorf("at v1alpha4 the machines are %q", states)
	}
	u.deleteAll()
}

// Simulated guests run no commands, so only `make test-guest` runs the script.
func TestLongOurUbuntuTemplatesInstallTheMachinesVersion(t *testing.T) {
	long(t)
	t.Parallel()
	for flavor, version := range map[string]string{"maas-ubuntu": "$KUBERNETES_VERSION", "proxmox-ubuntu": "{{ ds.meta_data.kubernetes_version }}"} {
		t.Run(flavor, func(t *testing.T) {
			u := userOfShared(t, flavor)
			manifest := u.applyFlavor(flavor, "stock", "CONTROL_PLANE_ENDPOINT_IP=198.18.0.31")
			u.awaitAvailable("stock", 2)
			u.wantFitToLast(manifest)
			for secret := range strings.FieldsSeq(u.sh("kubectl get -n $NS machines -o jsonpath='{.items[*].spec.bootstrap.dataSecretName}'")) {
				u.wantText(u.sh("kubectl get -n $NS secret %s -o jsonpath={.data.value} | base64 -d", secret), u.sh(`echo "install-kubernetes %s"`, version), "apt-mark hold")
			}
			u.deleteAll()
		})
	}
}
