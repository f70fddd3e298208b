package lifecycle_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/test/support/world"
)

const (
	kubeadmControlPlane = "KubeadmControlPlane"
	machineSet          = "MachineSet"
	controlPlaneAPI     = "controlplane.cluster.x-k8s.io/v1beta2"
)

// ownerGroup does the part of a MachineSet or a control plane, and of the Machine controller, each time it is asked
// to. The scenarios in test/sandbox check the same against Cluster API itself.
type ownerGroup struct {
	w          *world.World
	cluster    world.Cluster
	kind, name string
	replicas   int
	edits      []func(infrav1.Machine)
	// drainsHang keeps every deleted Machine, as a PodDisruptionBudget can.
	drainsHang bool
	made       int
	// fewest is the least number of available Machines since the group was complete.
	fewest int
}

// newOwnerGroup returns once the group is complete. The name of a control plane must start with "cp".
func newOwnerGroup(w *world.World, cluster world.Cluster, kind, name string, replicas int, edits ...func(infrav1.Machine)) *ownerGroup {
	w.T.Helper()
	g := &ownerGroup{w: w, cluster: cluster, kind: kind, name: name, replicas: replicas, edits: edits}
	if kind == machineSet {
		w.Must(w.Kube.Create(w.T.Context(), &clusterv1.MachineSet{
			ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Key.Namespace, Name: name},
			Spec:       clusterv1.MachineSetSpec{Replicas: new(int32(replicas)), Selector: metav1.LabelSelector{MatchLabels: g.selector()}},
		}))
	} else {
		w.Must(w.Kube.Create(w.T.Context(), &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": controlPlaneAPI, "kind": kind, "metadata": map[string]any{"namespace": cluster.Key.Namespace, "name": name}, "spec": map[string]any{"replicas": int64(replicas)},
		}}))
	}
	g.awaitComplete()
	g.fewest = replicas
	return g
}

func (g *ownerGroup) selector() map[string]string {
	if g.kind != machineSet {
		return map[string]string{clusterv1.ClusterNameLabel: g.cluster.Key.Name, clusterv1.MachineControlPlaneLabel: ""}
	}
	return map[string]string{clusterv1.ClusterNameLabel: g.cluster.Key.Name, clusterv1.MachineDeploymentNameLabel: g.name, clusterv1.MachineDeploymentUniqueLabel: "1"}
}

// owned has the Machines that are set aside too.
func (g *ownerGroup) owned(options ...client.ListOption) []clusterv1.Machine {
	var list clusterv1.MachineList
	g.w.Must(g.w.Kube.List(g.w.T.Context(), &list, append(options, client.InNamespace(g.cluster.Key.Namespace))...))
	return slices.DeleteFunc(list.Items, func(m clusterv1.Machine) bool {
		return len(m.OwnerReferences) == 0 || m.OwnerReferences[0].Name != g.name
	})
}

func (g *ownerGroup) machines() (machines []world.Machine) {
	for _, m := range g.owned() {
		machines = append(machines, g.cluster.Machine(m.Name))
	}
	return machines
}

func (g *ownerGroup) names() string {
	var names []string
	for _, m := range g.owned() {
		names = append(names, m.Name)
	}
	return strings.Join(names, " ")
}

// on returns the first machine on a host.
func (g *ownerGroup) on(host string) world.Machine {
	return g.machines()[slices.IndexFunc(g.machines(), func(m world.Machine) bool { return kinds.HostOf(m.Infra()) == host })]
}

func isAvailable(m clusterv1.Machine) bool {
	return m.DeletionTimestamp.IsZero() && conditions.IsTrue(&m, clusterv1.MachineAvailableCondition)
}

func (g *ownerGroup) available() int {
	return len(slices.DeleteFunc(g.owned(), func(m clusterv1.Machine) bool { return !isAvailable(m) }))
}

func (g *ownerGroup) awaitComplete() {
	g.w.T.Helper()
	g.w.Await(g.name+" to be complete", func() bool {
		g.reconcile()
		return g.available() == g.replicas && len(g.owned()) == g.replicas
	})
}

func (g *ownerGroup) isOutdated(m clusterv1.Machine) bool {
	infra := g.cluster.Machine(m.Name).Infra()
	return g.kind == kubeadmControlPlane && infra != nil && infra.GetAnnotations()[clusterv1.TemplateClonedFromNameAnnotation] != g.name
}

func (g *ownerGroup) reconcile() {
	for _, m := range g.owned() {
		g.reconcileMachine(m)
	}
	g.fewest = min(g.fewest, g.available())
	counted := g.owned(client.MatchingLabels(g.selector()))
	steadyBut := func(name string) bool {
		return g.kind == machineSet || !slices.ContainsFunc(counted, func(m clusterv1.Machine) bool { return m.Name != name && !isAvailable(m) })
	}
	switch {
	case len(counted) > g.replicas:
		marked := func(m clusterv1.Machine) bool {
			return metav1.HasAnnotation(m.ObjectMeta, clusterv1.DeleteMachineAnnotation)
		}
		if surplus := counted[max(0, slices.IndexFunc(counted, marked))]; steadyBut(surplus.Name) {
			g.w.Must(g.w.Kube.Delete(g.w.T.Context(), &surplus))
		}
	case (len(counted) < g.replicas || slices.ContainsFunc(counted, g.isOutdated)) && steadyBut(""):
		g.add(counted)
	}
}

func (g *ownerGroup) reconcileMachine(m clusterv1.Machine) {
	machine := g.cluster.Machine(m.Name)
	switch infra := machine.Infra(); {
	case m.DeletionTimestamp.IsZero():
		before, joined := m.DeepCopy(), conditions.IsTrue(infra, infrav1.NodeJoinedCondition)
		conditions.Set(&m, metav1.Condition{Type: clusterv1.MachineAvailableCondition, Status: conditions.BoolToStatus(joined && m.Annotations["down"] == ""), Reason: "Test"})
		conditions.Set(&m, metav1.Condition{Type: clusterv1.MachineUpToDateCondition, Status: conditions.BoolToStatus(!g.isOutdated(m) && m.Annotations["outdated"] == ""), Reason: "Test"})
		if joined {
			m.Status.NodeRef.Name = m.Name
		}
		if fmt.Sprint(before.Status) != fmt.Sprint(m.Status) {
			g.w.Must(g.w.Kube.Status().Update(g.w.T.Context(), &m))
		}
	case g.drainsHang:
	case infra == nil:
		machine.EditOwner(func(m *clusterv1.Machine) { m.Finalizers = nil })
	case infra.GetDeletionTimestamp().IsZero():
		machine.Delete()
	}
}

// add gives a member of a control plane the failure domain with the fewest up-to-date Machines, and then the fewest.
func (g *ownerGroup) add(others []clusterv1.Machine) {
	g.made++
	owner, domain := metav1.OwnerReference{APIVersion: controlPlaneAPI, Kind: g.kind, Name: g.name, Controller: new(true)}, ""
	if domains := g.cluster.Infra().SharedStatus().FailureDomains; g.kind != machineSet && len(domains) > 0 {
		weight := map[string]int{}
		for _, m := range others {
			if weight[m.Spec.FailureDomain]++; !g.isOutdated(m) {
				weight[m.Spec.FailureDomain] += 100
			}
		}
		domain = slices.MinFunc(domains, func(a, b clusterv1.FailureDomain) int { return weight[a.Name] - weight[b.Name] }).Name
	}
	g.cluster.NewMachineWith(fmt.Sprint(g.name, "-", g.made), func(m *clusterv1.Machine) {
		m.OwnerReferences, m.Finalizers, m.Spec.FailureDomain = []metav1.OwnerReference{owner}, []string{clusterv1.MachineFinalizer}, domain
	}, append(slices.Clone(g.edits), func(m infrav1.Machine) {
		maps.Copy(m.GetLabels(), g.selector())
		m.SetAnnotations(map[string]string{clusterv1.TemplateClonedFromNameAnnotation: g.name, clusterv1.TemplateClonedFromGroupKindAnnotation: "Template"})
	})...)
}

// hostRequest is a HostMaintenance.
type hostRequest struct {
	w    *world.World
	name string
	// groups do their part while a test waits.
	groups []*ownerGroup
}

func requestHost(w *world.World, host string, mode infrav1.HostMode, groups ...*ownerGroup) hostRequest {
	w.T.Helper()
	return requestHostWith(w, host, infrav1.HostMaintenanceSpec{Host: host, Mode: mode}, groups...)
}

func requestHostWith(w *world.World, name string, spec infrav1.HostMaintenanceSpec, groups ...*ownerGroup) hostRequest {
	w.T.Helper()
	spec.Backend = w.Rig.Backend().Name
	w.Must(w.Kube.Create(w.T.Context(), &infrav1.HostMaintenance{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}))
	return hostRequest{w, name, groups}
}

// get returns the zero object if it is gone.
func (r hostRequest) get() *infrav1.HostMaintenance {
	m := &infrav1.HostMaintenance{}
	r.w.Must(client.IgnoreNotFound(r.w.Kube.Get(r.w.T.Context(), client.ObjectKey{Name: r.name}, m)))
	return m
}

func (r hostRequest) edit(edit func(*infrav1.HostMaintenanceSpec)) {
	r.w.T.Helper()
	world.Edit(r.w, r.get(), func(m *infrav1.HostMaintenance) { edit(&m.Spec) })
}

func (r hostRequest) until(what string, holds func() bool) {
	r.w.T.Helper()
	r.w.Await(what, func() bool {
		for _, g := range r.groups {
			g.reconcile()
		}
		return holds()
	})
}

// await waits for a reason of SafeToPowerOff with all parts in its message.
func (r hostRequest) await(reason string, parts ...string) {
	r.w.T.Helper()
	r.until(fmt.Sprintf("%s to be %s with %q", r.name, reason, parts), func() bool {
		safe := world.Condition(r.get(), infrav1.SafeToPowerOffCondition)
		return safe.Reason == reason && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(safe.Message, part) })
	})
}

func (r hostRequest) awaitCordon() hostRequest {
	r.w.T.Helper()
	r.until(r.name+" to be cordoned", func() bool { return conditions.IsTrue(r.get(), infrav1.CordonedCondition) })
	return r
}

// restore returns once the object is gone.
func (r hostRequest) restore() {
	r.w.T.Helper()
	r.w.Must(r.w.Kube.Delete(r.w.T.Context(), r.get()))
	r.until(r.name+" to go", func() bool { return r.get().Name == "" })
}
