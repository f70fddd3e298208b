package overview

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

type cluster struct {
	// Cluster has only a name if it is gone, and has left machines behind.
	*clusterv1.Cluster
	// infra is nil if it is another provider's.
	infra   infrav1.Cluster
	backend string
	shown   bool

	members []*member
	// groups has the control plane first.
	groups []*group
	kept   int

	quorum, afterLoss, upgrade Verdict
}

func (c *cluster) String() string { return kinds.Holder(c.Cluster) }

// infraOf is nil unless a back end's machines inherit from it.
func (c *cluster) infraOf(backend driver.Backend) infrav1.Cluster {
	if c.backend != backend.Name {
		return nil
	}
	return c.infra
}

// member is a machine. It has an owner, an infrastructure machine, or both.
type member struct {
	owner   *clusterv1.Machine
	infra   infrav1.Machine
	backend driver.Backend
	// cluster is nil in another namespace, and group also for a machine that nothing would replace.
	cluster *cluster
	group   *group
	// place is nil until the machine's host is found.
	place *place
	holding
}

func (m *member) object() client.Object {
	if m.owner != nil {
		return m.owner
	}
	return m.infra
}

func (m *member) String() string { return kinds.Holder(m.object()) }

func (m *member) controlPlane() bool {
	_, is := m.object().GetLabels()[clusterv1.MachineControlPlaneLabel]
	return is
}

func (m *member) leaving() bool {
	return !m.object().GetDeletionTimestamp().IsZero() || (m.infra != nil && !m.infra.GetDeletionTimestamp().IsZero())
}

// claim is nil unless the machine holds an instance.
func (m *member) claim() *infrav1.MachineClaim {
	if m.infra == nil || kinds.OwnClaim(m.infra) == nil || m.infra.GetClaim().ID == "" {
		return nil
	}
	return m.infra.Binding().Claim
}

// started is true once it may have joined its cluster.
func (m *member) started() bool {
	return m.joined() || (m.infra != nil && m.infra.Binding().ProviderID != "")
}

// joined is true once it has had a Node.
func (m *member) joined() bool {
	return (m.owner != nil && m.owner.Status.NodeRef.IsDefined()) || (m.infra != nil && conditions.IsTrue(m.infra, infrav1.NodeJoinedCondition))
}

// hostName prefers the back end's word, which is newer than the status.
func (m *member) hostName() string {
	switch {
	case m.place != nil:
		return m.place.Name
	case m.infra == nil:
		return ""
	// Its instances are neither hosts nor VMs, and may have no host at all.
	case m.backend.Kinds.Cluster == nil:
		return m.infra.SharedStatus().Instance.Host
	default:
		return kinds.HostName(m.backend, m.infra)
	}
}

func (m *member) hostDown() bool {
	if m.place != nil {
		return m.place.Hypervisor && m.place.Liveness == driver.HostDown
	}
	return m.infra != nil && conditions.GetReason(m.infra, infrav1.ReadyCondition) == infrav1.HostOfflineReason
}

const nodeNotReady = "NodeNotReady"

// nodeDown is false while Cluster API cannot reach the cluster, which says nothing of one Node.
func (m *member) nodeDown() bool {
	if m.owner == nil || !m.owner.Status.NodeRef.IsDefined() {
		return false
	}
	ready := conditions.Get(m.owner, clusterv1.MachineNodeReadyCondition)
	return ready != nil && (ready.Status == metav1.ConditionFalse || ready.Reason == clusterv1.MachineNodeReadyUnknownReason)
}

// state returns Machine.State and Machine.Ready.
func (m *member) state() (state string, ready bool) {
	var troubles []kinds.Trouble
	if m.infra != nil {
		troubles = kinds.Troubles(m.infra)
	}
	runs := m.started() && !m.leaving() && !m.nodeDown() && (m.infra == nil || !conditions.IsFalse(m.infra, infrav1.ReadyCondition))
	joined := m.joined()
	switch {
	case m.hostDown():
		return infrav1.HostOfflineReason, false
	case len(troubles) > 0:
		return troubles[0].Shared, runs && joined
	case m.leaving():
		return infrav1.DeletingReason, false
	case m.nodeDown():
		return nodeNotReady, false
	case runs && joined:
		return infrav1.ReadyReason, true
	case runs:
		return cmp.Or(conditions.GetReason(m.infra, infrav1.NodeJoinedCondition), infrav1.WaitingForNodeReason), false
	case m.infra != nil:
		return cmp.Or(conditions.GetReason(m.infra, infrav1.ReadyCondition), string(infrav1.MachinePending)), false
	default:
		return cmp.Or(m.owner.Status.Phase, string(infrav1.MachinePending)), false
	}
}

// readClusters joins the Clusters and Machines of the namespace with their infrastructure.
func (s *survey) readClusters(ctx context.Context) error {
	var clusters clusterv1.ClusterList
	var machines clusterv1.MachineList
	within := []client.ListOption{client.InNamespace(s.Namespace), client.UnsafeDisableDeepCopy}
	if err := errors.Join(s.Reader.List(ctx, &clusters, within...), s.Reader.List(ctx, &machines, within...)); err != nil {
		return err
	}
	byKey := map[client.ObjectKey]*cluster{}
	for i := range clusters.Items {
		byKey[client.ObjectKeyFromObject(&clusters.Items[i])] = &cluster{Cluster: &clusters.Items[i]}
	}
	clusterOf := func(namespace, name string) *cluster {
		key := client.ObjectKey{Namespace: namespace, Name: name}
		if byKey[key] == nil {
			byKey[key] = &cluster{Cluster: &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}}
		}
		return byKey[key]
	}
	infras, err := s.readMachines(ctx)
	if err != nil {
		return err
	}
	for i := range machines.Items {
		owner := &machines.Items[i]
		m := infras[named{owner.Spec.InfrastructureRef.Kind, owner.Namespace, owner.Spec.InfrastructureRef.Name}]
		if m == nil || m.owner != nil {
			m = &member{}
			s.members = append(s.members, m)
		}
		m.owner, m.cluster = owner, clusterOf(owner.Namespace, owner.Spec.ClusterName)
	}
	slices.SortFunc(s.members, func(a, b *member) int {
		return cmp.Or(cmp.Compare(a.object().GetNamespace(), b.object().GetNamespace()), cmp.Compare(a.object().GetName(), b.object().GetName()))
	})
	for _, m := range s.members {
		namespace, name := m.object().GetNamespace(), m.object().GetLabels()[clusterv1.ClusterNameLabel]
		if m.cluster == nil && name != "" && (s.Namespace == "" || s.Namespace == namespace) {
			m.cluster = clusterOf(namespace, name)
		}
		if m.cluster != nil {
			m.cluster.members = append(m.cluster.members, m)
		}
	}
	return s.keepOurs(ctx, slices.Collect(maps.Values(byKey)))
}

// named is an infrastructure object.
type named struct{ kind, namespace, name string }

func (s *survey) readMachines(ctx context.Context) (map[named]*member, error) {
	found := map[named]*member{}
	for _, kind := range s.Kinds.Machines {
		backend, runs := s.Backends[kind.Backend]
		if !runs {
			continue
		}
		machines, err := kind.List(ctx, s.Everywhere)
		if err != nil {
			return nil, err
		}
		for _, machine := range machines {
			m := &member{infra: machine, backend: backend}
			found[named{kind.Name, machine.GetNamespace(), machine.GetName()}], s.members = m, append(s.members, m)
		}
	}
	return found, nil
}

// keepOurs finds the clusters' infrastructure, and keeps those that have anything of Nodeyard's.
func (s *survey) keepOurs(ctx context.Context, all []*cluster) error {
	infras := map[named]infrav1.Cluster{}
	for _, kind := range s.Kinds.Clusters {
		if _, runs := s.Backends[kind.Backend]; !runs {
			continue
		}
		listed, err := kind.List(ctx, s.Reader, client.InNamespace(s.Namespace))
		if err != nil {
			return err
		}
		for _, infra := range listed {
			infras[named{kind.Name, infra.GetNamespace(), infra.GetName()}] = infra
		}
	}
	for _, c := range all {
		kind, _ := kinds.Find(s.Kinds.Clusters, c.Spec.InfrastructureRef)
		if c.infra = infras[named{kind.Name, c.Namespace, c.Spec.InfrastructureRef.Name}]; c.infra != nil {
			c.backend = kind.Backend
		}
		if c.infra != nil || slices.ContainsFunc(c.members, func(m *member) bool { return m.infra != nil }) {
			c.shown, s.clusters = s.Shows == nil || s.Shows(c.Cluster), append(s.clusters, c)
		}
	}
	slices.SortFunc(s.clusters, func(a, b *cluster) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return nil
}

func (c *cluster) report() Cluster {
	r := Cluster{
		Namespace: c.Namespace, Name: c.Name, Version: c.oldestVersion(), KeptHosts: c.kept, Machines: []Machine{},
		SurvivesHostLoss: c.quorum.And(c.afterLoss), KeepsQuorum: c.quorum, RoomAfterHostLoss: c.afterLoss, RoomForUpgrade: c.upgrade,
	}
	_, r.MostMembersOnOneHost = mostShared(c.etcdMembers())
	replicas := map[bool]*Replicas{true: &r.ControlPlane, false: &r.Workers}
	for _, g := range c.groups {
		replicas[g.controlPlane].Wanted += g.wanted
	}
	for _, m := range c.members {
		shown := m.report()
		if r.Machines = append(r.Machines, shown); shown.Ready {
			replicas[shown.ControlPlane].Ready++
		}
		if m.group == nil && !m.leaving() {
			replicas[shown.ControlPlane].Wanted++
		}
	}
	return r
}

func (c *cluster) oldestVersion() (oldest string) {
	for _, m := range c.members {
		if m.owner == nil || m.owner.Spec.Version == oldest {
			continue
		}
		if own, err := version.ParseGeneric(m.owner.Spec.Version); err == nil && (oldest == "" || own.LessThan(version.MustParseGeneric(oldest))) {
			oldest = m.owner.Spec.Version
		}
	}
	return oldest
}

func (m *member) report() Machine {
	r := Machine{Name: m.object().GetName(), ControlPlane: m.controlPlane(), Backend: m.backend.Name, Host: m.hostName()}
	r.State, r.Ready = m.state()
	if claim := m.claim(); claim != nil {
		r.Instance, r.MovingTo = claim.ID, claim.Move.Target()
	}
	var addresses []clusterv1.MachineAddress
	if m.infra != nil {
		addresses = m.infra.SharedStatus().Addresses
	} else {
		addresses = m.owner.Status.Addresses
	}
	if i := slices.IndexFunc(addresses, func(a clusterv1.MachineAddress) bool { return a.Type == clusterv1.MachineInternalIP }); i >= 0 {
		r.Address = addresses[i].Address
	}
	return r
}
