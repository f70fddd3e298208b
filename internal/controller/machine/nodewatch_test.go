package machine

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
)

//nolint:forbidigo // The fake client needs a real kind, and any will do.
func TestANodeWakesTheMachinesThatItMayBelongTo(t *testing.T) {
	newMachine := func(name, cluster, hostname, address string) client.Object {
		machine := &infrav1.MaasMachine{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: cluster}}}
		machine.Binding().ProviderID = "maas:///Zone/" + name
		machine.SharedStatus().Addresses = []clusterv1.MachineAddress{{Type: clusterv1.MachineHostName, Address: hostname}, {Type: clusterv1.MachineInternalIP, Address: address}}
		return machine
	}
	scheme := runtime.NewScheme()
	if err := infrav1.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	kube := fake.NewClientBuilder().WithScheme(scheme).WithIndex(&infrav1.MaasMachine{}, nodeIndex, nodeKeysOfMachine).WithObjects(
		newMachine("a", "ours", "Host-A", "192.0.2.1"), newMachine("b", "ours", "host-b", "192.0.2.2"), newMachine("c", "other", "host-a", "192.0.2.2")).Build()
	r := &Reconciler{Controller: scope.NewController(scope.Environment{Client: kube})}
	r.Kind.NewList = func() client.ObjectList { return &infrav1.MaasMachineList{} }

	for _, c := range []struct {
		name, providerID, address string
		want                      []string
	}{
		{"renamed", "maas:///Zone/b", "192.0.2.9", []string{"b"}},
		{"host-a", "", "192.0.2.9", []string{"a"}},
		{"renamed", "", "192.0.2.2", []string{"b"}},
		{"host-a", "", "192.0.2.2", []string{"a", "b"}},
		{"stranger", "other:///1", "192.0.2.2", nil},
	} {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: c.name}, Spec: corev1.NodeSpec{ProviderID: c.providerID}}
		node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: c.address}}
		var woken []string
		for _, request := range r.machinesOf(t.Context(), client.ObjectKey{Namespace: "team", Name: "ours"}, node) {
			woken = append(woken, request.Name)
		}
		if slices.Sort(woken); !slices.Equal(slices.Compact(woken), c.want) {
			t.Errorf("%+v wakes %v", c, woken)
		}
	}
}
