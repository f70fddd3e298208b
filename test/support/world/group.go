package world

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
)

// Group is a MachineDeployment with its template. It makes no machine by itself.
type Group struct {
	Cluster
	Name string
}

// SetHostReuse sets the field of that name in a machine's or a template's spec.
func SetHostReuse(object client.Object, on bool) {
	spec := reflect.ValueOf(object).Elem().FieldByName("Spec")
	if template := spec.FieldByName("Template"); template.IsValid() {
		spec = template.FieldByName("Spec")
	}
	spec.FieldByName("HostReuse").SetBool(on)
}

// NewGroup creates a MachineDeployment.
func (c Cluster) NewGroup(name string, replicas int32, hostReuse bool) Group {
	w := c.world
	w.T.Helper()
	g := Group{c, name}
	template := g.template()
	SetHostReuse(template, hostReuse)
	w.Must(w.Kube.Create(w.ctx, template))
	g.CreateDeployment(replicas)
	return g
}

// CreateDeployment is for one that has been deleted.
func (g Group) CreateDeployment(replicas int32) {
	g.world.T.Helper()
	deployment := g.Deployment()
	deployment.Spec.ClusterName, deployment.Spec.Replicas = g.Key.Name, &replicas
	deployment.Spec.Template.Spec.InfrastructureRef = reference(g.world.target.Backend().Template.Name, g.Name)
	g.world.Must(g.world.Kube.Create(g.world.ctx, deployment))
}

// Deployment returns an object that only names it.
func (g Group) Deployment() *clusterv1.MachineDeployment {
	return &clusterv1.MachineDeployment{ObjectMeta: metav1.ObjectMeta{Namespace: g.Key.Namespace, Name: g.Name}}
}

func (g Group) template() infrav1.MachineTemplate {
	template := g.world.target.Backend().Template.New()
	template.SetNamespace(g.Key.Namespace)
	template.SetName(g.Name)
	return template
}

// Scale sets the replicas.
func (g Group) Scale(replicas int32) {
	g.world.T.Helper()
	Edit(g.world, g.Deployment(), func(d *clusterv1.MachineDeployment) { d.Spec.Replicas = &replicas })
}

// SetHostReuse changes the template.
func (g Group) SetHostReuse(on bool) {
	g.world.T.Helper()
	Edit(g.world, g.template(), func(t infrav1.MachineTemplate) { SetHostReuse(t, on) })
}

// Add creates a machine of the group, with its template's hostReuse.
func (g Group) Add(name string, edit ...func(infrav1.Machine)) Machine {
	g.world.T.Helper()
	reuser, _ := get(g.world, client.ObjectKeyFromObject(g.template()), g.template()).NewMachine().(infrav1.HostReuser)
	return g.NewMachine(name, append([]func(infrav1.Machine){func(machine infrav1.Machine) {
		machine.GetLabels()[clusterv1.MachineDeploymentNameLabel] = g.Name
		SetHostReuse(machine, reuser.ReusesHost())
	}}, edit...)...)
}

// Remove deletes a machine as Cluster API does: its infrastructure, then its Node, and then its Machine.
func (g Group) Remove(m Machine) {
	w := g.world
	w.T.Helper()
	providerID := m.Infra().Binding().ProviderID
	m.EditOwner(func(owner *clusterv1.Machine) { owner.Spec.ProviderID = providerID })
	m.Delete().AwaitGone()
	var nodes corev1.NodeList
	w.Must(w.Workload.List(w.ctx, &nodes))
	for _, node := range nodes.Items {
		if providerID != "" && node.Spec.ProviderID == providerID {
			w.Must(w.Workload.Delete(w.ctx, &node))
		}
	}
	m.DeleteOwner()
}

// Collect deletes the group's KeptHosts, as the garbage collector does once their owner is gone.
func (g Group) Collect() {
	g.world.T.Helper()
	for _, host := range g.world.KeptHosts() {
		if slices.ContainsFunc(host.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.Name == g.Name }) {
			g.world.Must(client.IgnoreNotFound(g.world.Kube.Delete(g.world.ctx, host)))
		}
	}
}

// KeptHosts returns copies of all.
func (w *World) KeptHosts() []*infrav1.KeptHost {
	w.T.Helper()
	hosts, err := kinds.KeptHost.List(w.ctx, w.Kube)
	w.Must(err)
	for i, host := range hosts {
		hosts[i] = host.DeepCopy()
	}
	return hosts
}

// notifyKept stands in for the watches of the controller of KeptHosts.
func (m *managerRun) notifyKept(object client.Object) {
	if m.keptHosts == nil {
		return
	}
	if host, is := object.(*infrav1.KeptHost); is {
		m.keptHosts.Add(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(host)})
	} else if machine, is := object.(infrav1.Machine); is && machine.Binding().Claim != nil && machine.Binding().Claim.Inherited != nil {
		enqueueAll(m.world, m.keptHosts, kinds.KeptHost)
	}
}

func (w *World) noteKept(host *infrav1.KeptHost) {
	if claim := kinds.OwnClaim(host); claim != nil {
		w.custody.Keeps("KeptHost "+kinds.Holder(host), claim.Mark)
	}
}

// judgeKeptEnd is judgeEnd for a KeptHost, which may also go with no finalizer.
func (w *World) judgeKeptEnd(host *infrav1.KeptHost) {
	if w.Rig == nil || get(w, client.ObjectKeyFromObject(host), &infrav1.KeptHost{}) != nil {
		return
	}
	name := "KeptHost " + kinds.Holder(host)
	_, abandoned := host.Annotations[infrav1.AbandonAnnotation]
	w.custody.Ended(name, abandoned)
	leaks := w.custody.Leaks(w.Rig.Held())
	w.custody.Ended(name, true)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.leaks = append(w.leaks, leaks...)
}
