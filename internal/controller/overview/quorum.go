package overview

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// joinedMembers are the control plane's machines that have joined. One that is leaving may still be in etcd.
func (c *cluster) joinedMembers() []*member {
	return slices.DeleteFunc(slices.Clone(c.members), func(m *member) bool { return !m.controlPlane() || !m.joined() })
}

// etcdMembers are those of them that stay.
func (c *cluster) etcdMembers() []*member {
	return slices.DeleteFunc(c.joinedMembers(), (*member).leaving)
}

// stopped is false for a Node that reports that it is not Ready, as without a CNI: etcd runs there all the same.
func (m *member) stopped() bool {
	if m.hostDown() || (m.infra != nil && !m.leaving() && conditions.IsFalse(m.infra, infrav1.ReadyCondition)) {
		return true
	}
	return m.owner != nil &&
		(conditions.GetReason(m.owner, clusterv1.MachineNodeReadyCondition) == clusterv1.MachineNodeReadyUnknownReason || conditions.IsFalse(m.owner, "EtcdMemberHealthy"))
}

// mostShared returns the host that has most of the members. One whose host is not known shares none.
func mostShared(members []*member) (host string, most int) {
	counts := map[[2]string]int{}
	for _, m := range members {
		key := [2]string{"", m.String()}
		if claim := m.claim(); claim != nil && m.hostName() != "" {
			key = [2]string{firstURL(claim.Server), m.hostName()}
		}
		if m.place != nil {
			key = [2]string{firstURL(m.place.site.server), m.place.Name}
		}
		if counts[key]++; counts[key] > most {
			host, most = cmp.Or(m.hostName(), "the host of "+m.object().GetName()), counts[key]
		}
	}
	return host, most
}

// quorumOf returns how many members must run, and those that do.
func (c *cluster) quorumOf(members []*member) (needed int, running []*member) {
	needed = len(members)/2 + 1
	if slices.ContainsFunc(c.groups, func(g *group) bool { return g.externalEtcd }) {
		needed = 1
	}
	return needed, slices.DeleteFunc(slices.Clone(members), (*member).stopped)
}

// lacksQuorum is true only if that is so with the members that are leaving, and without.
func (c *cluster) lacksQuorum() bool {
	lacks := func(members []*member) bool {
		needed, running := c.quorumOf(members)
		return len(members) > 0 && len(running) < needed
	}
	return lacks(c.joinedMembers()) && lacks(c.etcdMembers())
}

// unreachable returns Cluster API's word on a cluster whose API no longer answers, or nil.
func (c *cluster) unreachable() *metav1.Condition {
	probe, initialized := conditions.Get(c.Cluster, clusterv1.ClusterRemoteConnectionProbeCondition), c.Status.Initialization.ControlPlaneInitialized
	if probe == nil || probe.Status != metav1.ConditionFalse || initialized == nil || !*initialized || !slices.ContainsFunc(c.members, (*member).joined) {
		return nil
	}
	return probe
}

func (c *cluster) keepsQuorum() Verdict {
	members := c.etcdMembers()
	needed, running := c.quorumOf(members)
	host, lost := mostShared(running)
	switch {
	case len(members) == 0:
		return Verdict{Answer: NotApplicable}
	case len(members) == 1:
		return Verdict{No, "the control plane has only one member"}
	case len(running) < needed:
		return Verdict{No, fmt.Sprintf("only %d of %d control-plane members run", len(running), len(members))}
	case len(running)-lost < needed:
		return Verdict{No, fmt.Sprintf("without %s, only %d of %d control-plane members would run", host, len(running)-lost, len(members))}
	case c.infra != nil && kinds.EndpointInstance(c.infra) != nil:
		return Verdict{No, "its endpoint is the address of one machine"}
	case c.unreachable() != nil:
		return Verdict{Unknown, "its API server" + cannotBeAsked}
	case slices.ContainsFunc(running, func(m *member) bool { return m.infra == nil }):
		return Verdict{Unknown, "the hosts of its control plane are another provider's"}
	case slices.ContainsFunc(running, func(m *member) bool { return m.hostName() == "" }):
		return Verdict{Unknown, "the host of a control-plane member is not known"}
	default:
		return Verdict{Answer: Yes}
	}
}

// withoutOne is about the hypervisors' own quorum, without which they create no VM. Nothing shows whether they have a further vote.
func (at *site) withoutOne(host *place) Verdict {
	var up int
	for _, other := range at.places {
		if other != host && other.Liveness != driver.HostDown {
			up++
		}
	}
	if !host.Hypervisor || 2*up > len(at.places) {
		return Verdict{}
	}
	return Verdict{Unknown, fmt.Sprintf("without %s, only %d of the site's %d hypervisors would be up, and could create VMs only with a further vote such as a QDevice", host.Name, up, len(at.places))}
}
