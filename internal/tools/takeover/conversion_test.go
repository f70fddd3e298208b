package takeover

import (
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard"
	"github.com/nodeyard/nodeyard/internal/tools/crds"
)

const oldMachine = `
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: ProxmoxMachine
metadata: {namespace: default, name: old}
spec:
  sourceNode: pve1
  templateID: 9000
  target: pve2
  full: true
  format: qcow2
  numCores: 2
  providerID: proxmox://0a1b2c3d-0000-4000-8000-000000000001
  virtualMachineID: 100
  network: {default: {bridge: vmbr0, model: virtio, mtu: 1400}}
status: {ready: true, ipAddresses: {net0: {ipv4: 192.0.2.5}}}
`

func TestTheWayBackUndoesTheConversionAndKeepsLaterEdits(t *testing.T) {
	k, was := ourKind(t, "proxmoxmachines"), parse(t, oldMachine)
	now, err := k.toStore(t.Context(), was)
	must(t, err)
	if _, has, _ := unstructured.NestedSlice(now.Object, "spec", "network", "networkDevices"); !has {
		t.Fatalf("it was converted to %v", now)
	}
	must(t, unstructured.SetNestedField(now.Object, "100", "spec", "claim", "id"))
	wanted := was.DeepCopy()
	for _, object := range []*unstructured.Unstructured{now, wanted} {
		must(t, unstructured.SetNestedField(object.Object, "edited", "spec", "description"))
		unstructured.RemoveNestedField(object.Object, "spec", "numCores")
	}
	// An interrupted revert does it a second time.
	for range 2 {
		now, err = k.unconverted(t.Context(), now, was)
		if must(t, err); !equality.Semantic.DeepEqual(now, wanted) {
			t.Errorf("got  %v\nwant %v", now, wanted)
		}
	}
}

func TestAControlPlanesVersionedReferenceFollows(t *testing.T) {
	const talos = "controlplane.cluster.x-k8s.io"
	controlPlane := parse(t, `
apiVersion: controlplane.cluster.x-k8s.io/v1alpha3
kind: TalosControlPlane
metadata: {namespace: default, name: mine}
spec: {infrastructureTemplate: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: ProxmoxMachineTemplate, name: mine}}
`)
	takeover := offline(t, "proxmox", controlPlane,
		&crds.CRD{ObjectMeta: metav1.ObjectMeta{Name: "taloscontrolplanes." + talos, Labels: map[string]string{"cluster.x-k8s.io/v1beta1": "v1alpha3"}}},
		&clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "mine"}, Spec: clusterv1.ClusterSpec{
			InfrastructureRef: clusterv1.ContractVersionedObjectReference{APIGroup: group, Kind: "ProxmoxCluster", Name: "mine"},
			ControlPlaneRef:   clusterv1.ContractVersionedObjectReference{APIGroup: talos, Kind: "TalosControlPlane", Name: "mine"},
		}})
	must(t, takeover.retargetControlPlanes(t.Context(), site{ourKind(t, "proxmoxmachinetemplates")}.shipped()))
	must(t, takeover.kube.Get(t.Context(), client.ObjectKeyFromObject(controlPlane), controlPlane))
	if version, _, _ := unstructured.NestedString(controlPlane.Object, "spec", "infrastructureTemplate", "apiVersion"); version != group+"/v1beta1" {
		t.Errorf("it refers to %s", version)
	}
}

func TestOnlyAnEarlierReleasesPolicyBlocksAConversion(t *testing.T) {
	text, err := nodeyard.Files.ReadFile("config/policy/immutable-templates.yaml")
	must(t, err)
	first, _, _ := strings.Cut(string(text), "\n---\n")
	for document, blockers := range map[string]int{first: 0, strings.ReplaceAll(first, "converting", "other"): 1} {
		policy, report := &admissionv1.ValidatingAdmissionPolicy{}, &Report{}
		must(t, yaml.Unmarshal([]byte(document), policy))
		if must(t, offline(t, "proxmox", policy).checkPolicy(t.Context(), report)); report.Findings.Count(Blocker) != blockers {
			t.Errorf("want %d blockers, got %+v", blockers, report.Findings)
		}
	}
}
