package takeover

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard/internal/tools/crds"
)

const group = "infrastructure.cluster.x-k8s.io"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parse(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	must(t, err)
	object := &unstructured.Unstructured{}
	must(t, object.UnmarshalJSON(data))
	return object
}

// offline works on a management cluster in memory.
func offline(t *testing.T, backend string, objects ...client.Object) *Takeover {
	t.Helper()
	takeover, err := New(backend, func() (*rest.Config, error) { return &rest.Config{Host: "127.0.0.1:1"}, nil })
	must(t, err)
	takeover.kube, takeover.dynamic = fake.NewClientBuilder().WithScheme(takeover.kube.Scheme()).WithObjects(objects...).Build(), nil
	takeover.Progress = io.Discard
	return takeover
}

// ourKind is a kind after the switch.
func ourKind(t *testing.T, plural string, objects ...*unstructured.Unstructured) *kind {
	t.Helper()
	shipped, err := crds.Shipped("*_" + plural)
	must(t, err)
	schema, err := crds.SchemaOf(shipped[0])
	must(t, err)
	return &kind{installed: shipped[0], shipped: shipped[0], schema: schema, stored: objects, objects: objects}
}

func controlPlaneMachine(name, infraKind string) *clusterv1.Machine {
	return &clusterv1.Machine{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, Labels: map[string]string{clusterv1.MachineControlPlaneLabel: ""}},
		Spec:       clusterv1.MachineSpec{ClusterName: "mine", InfrastructureRef: clusterv1.ContractVersionedObjectReference{APIGroup: group, Kind: infraKind, Name: name}},
	}
}

// Spectro Cloud's controller sets the record to the addresses of the cluster's MaasMachines, and to nothing else.
func TestAMaasRevertIsRefusedWhileTheRecordHasAnotherBackEndsMember(t *testing.T) {
	worker := controlPlaneMachine("vm", "ProxmoxMachine")
	worker.Labels = nil
	const claim = "claim: {id: api.maas}"
	for name, c := range map[string]struct {
		spec    string
		second  *clusterv1.Machine
		refused string
	}{
		"a control-plane VM":             {claim, controlPlaneMachine("vm", "ProxmoxMachine"), "[Machine default/vm]"},
		"a worker VM":                    {claim, worker, ""},
		"only MAAS hosts":                {claim, controlPlaneMachine("second", "MaasMachine"), ""},
		"an endpoint that is the user's": {"", controlPlaneMachine("vm", "ProxmoxMachine"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			takeover := offline(t, "maas", controlPlaneMachine("host", "MaasMachine"), c.second, &clusterv1.Cluster{
				ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "mine"},
				Spec:       clusterv1.ClusterSpec{Paused: new(true), InfrastructureRef: clusterv1.ContractVersionedObjectReference{APIGroup: group, Kind: "MaasCluster", Name: "mine"}},
			})
			cluster := parse(t, "{apiVersion: "+group+"/v1beta1, kind: MaasCluster, metadata: {namespace: default, name: mine}, spec: {dnsDomain: maas, "+c.spec+"}}")
			found := site{ourKind(t, "maasmachines"), ourKind(t, "maasclusters", cluster)}
			saved := backup{crds: map[string]*crds.CRD{}, objects: map[string]*unstructured.Unstructured{"MaasCluster default/mine": cluster}}
			for _, k := range found {
				saved.crds[k.name()] = k.shipped.DeepCopy()
				saved.crds[k.name()].Spec.Names.Categories = nil
			}
			report, err := takeover.checkRevert(t.Context(), found, saved)
			must(t, err)
			refused := ""
			for _, f := range report.Findings {
				if f.Level != Blocker || !strings.Contains(f.Problem, "DNS record") {
					t.Errorf("unexpected: %+v", f)
				}
				refused += fmt.Sprint(f.Objects)
			}
			if refused != c.refused {
				t.Errorf("the revert is refused for %q, want %q", refused, c.refused)
			}
		})
	}
}

func TestOnlyClusterAPIsManagerIsRestartedAndEveryTime(t *testing.T) {
	deployment := func(provider string) *appsv1.Deployment {
		return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "system", Name: provider, Labels: map[string]string{clusterv1.ProviderNameLabel: provider}}}
	}
	core, other := deployment("cluster-api"), deployment("bootstrap-kubeadm")
	takeover := offline(t, "proxmox", core, other)
	stamps := []string{""}
	for range 2 {
		must(t, takeover.restartClusterAPI(t.Context()))
		must(t, takeover.kube.Get(t.Context(), client.ObjectKeyFromObject(core), core))
		stamp := core.Spec.Template.Annotations[restartedAnnotation]
		if slices.Contains(stamps, stamp) {
			t.Errorf("the Pod template went from %q to %q, which restarts nothing", stamps, stamp)
		}
		stamps = append(stamps, stamp)
	}
	if must(t, takeover.kube.Get(t.Context(), client.ObjectKeyFromObject(other), other)); len(other.Spec.Template.Annotations) > 0 {
		t.Errorf("another provider has %v", other.Spec.Template.Annotations)
	}

	var said strings.Builder
	takeover = offline(t, "proxmox")
	takeover.Progress = &said
	if must(t, takeover.restartClusterAPI(t.Context())); !strings.Contains(said.String(), "Restart Cluster API's manager yourself") {
		t.Errorf("without a Deployment it says %q", said.String())
	}
}

// Only Nodeyard would remove its finalizer, and its VM templates.
func TestAnImageBlocksARevert(t *testing.T) {
	report := &Report{}
	image := parse(t, "{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: ProxmoxImage, metadata: {namespace: default, name: ubuntu}}")
	must(t, offline(t, "proxmox", image).checkImages(t.Context(), report))
	if report.Findings.Count(Blocker) != 1 || report.Findings[0].Objects[0] != "ProxmoxImage default/ubuntu" {
		t.Errorf("got %+v", report.Findings)
	}
}
