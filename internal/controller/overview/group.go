package overview

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/rollout"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// group is a control plane, a MachineDeployment or a MachineSet.
type group struct {
	kind         schema.GroupKind
	name         string
	cluster      *cluster
	controlPlane bool
	// deployment is nil for other kinds.
	deployment *clusterv1.MachineDeployment
	// members has the oldest first. Those that are leaving are not among them.
	members []*member

	wanted   int
	strategy rollout.Strategy
	// unread says why the group's own object could not be read.
	unread       error
	externalEtcd bool

	// next is its next machine. It is nil if that would be another provider's.
	next    infrav1.Machine
	backend driver.Backend
	request driver.Machine
	kept    int

	site *site
	// room is nil for a back end that has no hosts. anywhere is set if the group names a failure domain, and is the room without that.
	room, anywhere *room
	// pinned has a room for each failure domain to which the control plane sends machines.
	pinned map[string]*room
	// siblings counts the members on each host, on paper.
	siblings map[*place]int
}

func (g *group) String() string {
	if g.controlPlane {
		return "the control plane"
	}
	return g.kind.Kind + " " + g.name
}

// groupOf returns an empty name for a Machine that nothing would replace.
func groupOf(m *member) (schema.GroupKind, string) {
	labels := m.owner.Labels
	switch controller := metav1.GetControllerOf(m.owner); {
	case m.controlPlane() && controller != nil:
		return schema.FromAPIVersionAndKind(controller.APIVersion, controller.Kind).GroupKind(), controller.Name
	case m.controlPlane():
		return m.cluster.Spec.ControlPlaneRef.GroupKind(), m.cluster.Spec.ControlPlaneRef.Name
	case labels[clusterv1.MachineDeploymentNameLabel] != "":
		return deploymentKind, labels[clusterv1.MachineDeploymentNameLabel]
	case controller != nil && controller.Kind == "MachineSet":
		return clusterv1.GroupVersion.WithKind(controller.Kind).GroupKind(), controller.Name
	default:
		return schema.GroupKind{}, ""
	}
}

func (s *survey) readGroups(ctx context.Context) error {
	// One that has no Machine at all is found only in the list.
	var deployments clusterv1.MachineDeploymentList
	err := s.Reader.List(ctx, &deployments, client.InNamespace(s.Namespace), client.UnsafeDisableDeepCopy)
	if err := s.optional(err, "MachineDeployments", "their sizes and strategies are not known"); err != nil {
		return err
	}
	byCluster := map[client.ObjectKey][]*clusterv1.MachineDeployment{}
	for i, d := range deployments.Items {
		key := client.ObjectKey{Namespace: d.Namespace, Name: d.Spec.ClusterName}
		byCluster[key] = append(byCluster[key], &deployments.Items[i])
	}
	const readersAtOnce = 16
	var readers errgroup.Group
	readers.SetLimit(readersAtOnce)
	for _, c := range s.clusters {
		c.findGroups(byCluster[client.ObjectKeyFromObject(c.Cluster)])
		for _, g := range c.groups {
			readers.Go(func() error {
				s.readGroup(ctx, g)
				return nil
			})
		}
	}
	return readers.Wait()
}

var deploymentKind = clusterv1.GroupVersion.WithKind("MachineDeployment").GroupKind()

func (c *cluster) findGroups(deployments []*clusterv1.MachineDeployment) {
	found := map[named]*group{}
	for _, d := range deployments {
		g := &group{kind: deploymentKind, name: d.Name, cluster: c, deployment: d, siblings: map[*place]int{}}
		found[named{kind: g.kind.Kind, name: g.name}], c.groups = g, append(c.groups, g)
	}
	for _, m := range c.members {
		if m.owner == nil {
			continue
		}
		kind, name := groupOf(m)
		if name == "" {
			continue
		}
		key := named{kind: kind.Kind, name: name}
		if found[key] == nil {
			found[key] = &group{kind: kind, name: name, cluster: c, controlPlane: m.controlPlane(), siblings: map[*place]int{}}
			c.groups = append(c.groups, found[key])
		}
		if m.group = found[key]; !m.leaving() {
			m.group.members = append(m.group.members, m)
		}
	}
	rank := map[bool]int{true: 0, false: 1}
	slices.SortFunc(c.groups, func(a, b *group) int {
		return cmp.Or(rank[a.controlPlane]-rank[b.controlPlane], cmp.Compare(a.name, b.name))
	})
	for _, g := range c.groups {
		slices.SortStableFunc(g.members, func(a, b *member) int { return a.owner.CreationTimestamp.Compare(b.owner.CreationTimestamp.Time) })
	}
}

// readGroup goes by the newest member for whatever it cannot read.
func (s *survey) readGroup(ctx context.Context, g *group) {
	g.wanted = len(g.members)
	var newest *clusterv1.Machine
	for _, m := range g.members {
		if m.infra != nil {
			g.next, _ = m.infra.DeepCopyObject().(infrav1.Machine)
			g.next.Bind("", "")
			g.backend, newest = m.backend, m.owner
		}
	}
	if newest != nil && !g.controlPlane {
		g.request.FailureDomain = newest.Spec.FailureDomain
	}
	object, err := s.objectOf(ctx, g)
	if err != nil {
		g.unread = fmt.Errorf("%s cannot be read: %w", g, err)
	} else {
		s.applySpec(ctx, g, object)
	}
	// One that is scaled to zero needs no room.
	if g.wanted == 0 && len(g.members) == 0 {
		g.next = nil
	}
	if g.next != nil {
		s.completeRequest(ctx, g)
	}
}

func (s *survey) objectOf(ctx context.Context, g *group) (*unstructured.Unstructured, error) {
	if g.deployment == nil {
		return s.Find(ctx, g.kind, client.ObjectKey{Namespace: g.cluster.Namespace, Name: g.name})
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(g.deployment)
	object := &unstructured.Unstructured{Object: content}
	object.SetKind(g.kind.Kind)
	return object, err
}

func (s *survey) applySpec(ctx context.Context, g *group, object *unstructured.Unstructured) {
	if replicas, set, _ := unstructured.NestedInt64(object.Object, "spec", "replicas"); set && object.GetDeletionTimestamp().IsZero() && g.cluster.DeletionTimestamp.IsZero() {
		g.wanted = int(replicas)
	}
	g.strategy = rollout.StrategyOf(object, g.wanted)
	g.request.FailureDomain, _, _ = unstructured.NestedString(object.Object, "spec", "template", "spec", "failureDomain")
	_, g.externalEtcd, _ = unstructured.NestedFieldNoCopy(object.Object, "spec", "kubeadmConfigSpec", "clusterConfiguration", "etcd", "external")
	kindName, name := rollout.TemplateOf(object)
	for _, kind := range s.Kinds.Templates {
		backend, runs := s.Backends[kind.Backend]
		if template := kind.New(); runs && kind.Name == kindName && s.Reader.Get(ctx, client.ObjectKey{Namespace: g.cluster.Namespace, Name: name}, template) == nil {
			g.next, g.backend = template.NewMachine(), backend
		}
	}
}

func (s *survey) completeRequest(ctx context.Context, g *group) {
	c := g.cluster
	g.request.Settings, g.request.ControlPlane = g.backend.MachineSettings(g.next, c.infraOf(g.backend)), g.controlPlane
	g.request.ClusterName, g.request.ControlPlaneHost = c.Name, c.Spec.ControlPlaneEndpoint.Host
	user, is := g.next.(infrav1.ImageUser)
	if !is || user.GetImageRef() == nil {
		return
	}
	for _, kind := range s.Kinds.Images {
		if image := kind.New(); kind.Backend == g.backend.Name && s.Reader.Get(ctx, client.ObjectKey{Namespace: c.Namespace, Name: user.GetImageRef().Name}, image) == nil {
			g.request.Image = driver.ImageOf(image)
		}
	}
}

// domains returns the failure domains to which the group sends its machines.
func (g *group) domains() (names []string) {
	if g.controlPlane && g.cluster.backend == g.backend.Name && kinds.Balances(g.kind.Kind) {
		for _, domain := range g.cluster.infra.SharedStatus().FailureDomains {
			names = append(names, domain.Name)
		}
	}
	return names
}

func (g *group) rooms() []*room {
	return slices.DeleteFunc(append(slices.Collect(maps.Values(g.pinned)), g.room, g.anywhere), func(r *room) bool { return r == nil })
}

func (g *group) reusesHosts() bool {
	reuser, can := g.next.(infrav1.HostReuser)
	return can && reuser.ReusesHost()
}

func (g *group) fleet() driver.Fleet {
	fleet := driver.Fleet{Grouped: true}
	for _, m := range g.members {
		if claim := m.claim(); claim != nil && m.backend.Name == g.backend.Name {
			peer := driver.PeerOf(*claim, kinds.Provisioned(m.infra) != nil)
			peer.Sibling = true
			fleet.Group = append(fleet.Group, peer)
		}
	}
	return fleet
}
