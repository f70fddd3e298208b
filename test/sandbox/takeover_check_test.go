package sandbox_test

import (
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeyard/nodeyard/internal/sandbox"
	"github.com/nodeyard/nodeyard/internal/tools/crds"
	"github.com/nodeyard/nodeyard/test/support/reference"
)

// withNewField is what a later release of the old provider might add.
func withNewField(crd *apiextensionsv1.CustomResourceDefinition) {
	if crd.Spec.Names.Kind == "ProxmoxMachineTemplate" {
		spec := crds.Storage(crd).Schema.OpenAPIV3Schema.Properties["spec"].Properties["template"].Properties["spec"]
		spec.Properties["balloon"] = apiextensionsv1.JSONSchemaProps{Type: "boolean"}
	}
}

func TestLongATakeoverListsWhatWouldBeLostAndChangesNothingTillThen(t *testing.T) {
	long(t)
	t.Parallel()
	reference.Path(t, ionos.crds)
	u := userOfNewSandbox(t, "checked")
	backup := sandbox.ShellQuote(t.TempDir()) + "/backup"
	switchOver := "nodeyard takeover switch proxmox --backup " + backup
	named := func(name string) metav1.Object { return &metav1.ObjectMeta{Name: name} }

	u.live([]step{
		{"each obstacle is named", func(u user) {
			u.sh("nodeyard sandbox fault stop-manager; kubectl scale -n nodeyard-system deployment nodeyard-manager --replicas 0")
			u.installOldCRDs(ionos, withNewField)
			u = newUser(u.T, u.folder, u.namespace)
			u.storeOld(ionos, "MachineTemplate", named("new-field"), "spec: {template: {spec: {balloon: true, "+ionosVM+"}}}")
			u.storeOld(ionos, "MachineTemplate", named("vrf"), "spec: {template: {spec: {"+strings.Replace(ionosVM, "network: {", "network: {vrfs: [{name: too-long-for-a-linux-device, table: 500}], ", 1)+"}}}")
			u.storeOld(ionos, "Machine", named("half-made"), "spec: {virtualMachineID: 123, "+ionosVM+"}\nstatus: {taskRef: clone}")
			u.storeOld(ionos, "Cluster", named("foreign"), "spec: {dnsServers: [198.18.64.1], ipv4Config: {addresses: [198.18.64.20], prefix: 20, gateway: 198.18.64.1}, credentialsRef: {namespace: other, name: shared}}")
			u.apply(`
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: older}
spec:
  infrastructure: {templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: ProxmoxClusterTemplate, name: older}}
  controlPlane: {templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: older}}
`)
			u.installOldManager(ionos)
			u.sh(`kubectl delete service -n capmox-system webhook
kubectl annotate crd proxmoxclusters.%[1]s meta.helm.sh/release-name=capmox
kubectl patch crd proxmoxmachines.%[1]s --subresource status --type merge -p '{"status":{"storedVersions":["v1alpha1","v1alpha2"]}}'`, infraGroup)

			report := u.check(ionos)
			u.wantFindings(report, "Blocker", "stored as v1alpha1", "Helm can delete", "refuses spec.template.spec.network.vrfs[].name", "ProxmoxMachine default/half-made",
				"another namespace", "ProxmoxClusterTemplate at v1alpha1", "Service is gone")
			u.wantFindings(report, "Loss", "spec.template.spec.balloon")
			u.wantFindings(report, "Note", "status.taskRef")
		}},
		{"a loss must be accepted, and a file is never overwritten", func(u user) {
			u.removeOldProvider(ionos)
			u.sh(`kubectl delete proxmoxmachinetemplate/vrf proxmoxmachine/half-made proxmoxcluster/foreign clusterclass/older
kubectl annotate crd proxmoxclusters.%[1]s meta.helm.sh/release-name-
kubectl patch crd proxmoxmachines.%[1]s --subresource status --type merge -p '{"status":{"storedVersions":["v1alpha2"]}}'`, infraGroup)
			_, err := u.try("", switchOver)
			u.wantRefusal("a switch", err, "add --accept-losses")
			_, err = u.try("", "echo mine > "+backup+"; "+switchOver+" --accept-losses")
			u.wantRefusal("a switch onto a file", err, "never overwritten")
			_, err = u.try("", "nodeyard takeover revert proxmox --backup "+backup)
			u.wantRefusal("a revert from another file", err, "not a Kubernetes object")
			if u.check(ionos).Switched || u.sh("cat %[1]s; rm %[1]s", backup) != "mine" {
				u.Error("something was changed")
			}
		}},
		{"an interrupted switch is finished by the next", func(u user) {
			u.apply(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: interrupt}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [apiextensions.k8s.io], apiVersions: [v1], operations: [UPDATE], resources: [customresourcedefinitions], resourceNames: [proxmoxmachinetemplates.infrastructure.cluster.x-k8s.io]}]
  validations: [{expression: "false", message: interrupted}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: interrupt}
spec: {policyName: interrupt, validationActions: [Deny]}
`)
			awaitWritable := func(want bool) {
				u.await("the policy to be noticed", func() bool {
					_, err := u.try("", "kubectl label --dry-run=server crd proxmoxmachinetemplates."+infraGroup+" probe=1")
					return (err == nil) == want
				})
			}
			awaitWritable(false)
			_, err := u.try("", switchOver+" --accept-losses")
			u.wantRefusal("the first switch", err, "The switch is unfinished")
			u.sh("kubectl delete validatingadmissionpolicybinding interrupt")
			awaitWritable(true)
			u.wantText(u.sh("%s --accept-losses", switchOver), "Finishing an interrupted switch")
			if !u.check(ionos).Switched {
				u.Error("the switch is not finished")
			}
			u.wantText(u.sh("cat %s", backup), "balloon: true")
		}},
		{"a backup serves only its own back end", func(u user) {
			_, err := u.try("", "nodeyard takeover revert maas --backup "+backup)
			u.wantRefusal("a revert", err, "does not hold the old provider's CRD for MaasMachine")
		}},
	})
}
