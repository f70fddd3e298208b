package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// spreadVerdict is zero for a control plane that has no members on hypervisors.
type spreadVerdict struct{ reason, message string }

// judgeSpread only tells. Whoever put two members together by hand may be about to reboot the host that they left.
func (s *clusterScope) judgeSpread(ctx context.Context, closed driver.ClosedHosts) error {
	picker, migrates := s.Account.Driver().(driver.TargetPicker)
	if !migrates {
		return nil
	}
	members, err := s.machineKind().List(ctx, s.Client, client.InNamespace(s.Cluster.Namespace),
		client.MatchingLabels{clusterv1.ClusterNameLabel: s.Cluster.Name}, client.HasLabels{clusterv1.MachineControlPlaneLabel})
	if err != nil {
		return err
	}
	members = slices.DeleteFunc(members, func(m infrav1.Machine) bool {
		return kinds.Provisioned(m) == nil || !m.GetDeletionTimestamp().IsZero() || !driver.SameServer(m.GetClaim().Server, s.Server())
	})
	slices.SortFunc(members, func(a, b infrav1.Machine) int { return cmp.Compare(a.GetName(), b.GetName()) })
	byHost := map[string][]string{}
	peers := make([]driver.Peer, len(members))
	for i, member := range members {
		peers[i] = driver.PeerOf(*member.Binding().Claim, true)
		byHost[placeOf(peers[i])] = append(byHost[placeOf(peers[i])], member.GetName())
	}
	if s.spread = (&spreadVerdict{}); len(members) > 0 {
		s.spread.reason = infrav1.MembersApartReason
	}
	for i, member := range members {
		host := placeOf(peers[i])
		if len(byHost[host]) < 2 {
			continue
		}
		// Its own host is among the choices if that has room, so the answer never costs a zone.
		fleet := driver.Fleet{ClosedHosts: closed, Members: slices.Delete(slices.Clone(peers), i, i+1)}
		request := driver.Machine{Settings: s.Backend.MachineSettings(member, s.infra), ControlPlane: true}
		best, err := picker.PickTarget(ctx, request, fleet, driver.Need{MemoryMiB: peers[i].MemoryMiB})
		shared := fmt.Sprintf("%s share the host %s", driver.Enumerate(byHost[host]), host)
		switch {
		case driver.Is(err, driver.Transient):
			s.spread = nil
			return nil
		case err == nil && len(byHost[best.Host])+1 < len(byHost[host]):
			s.spread = &spreadVerdict{infrav1.MembersShareHostReason, fmt.Sprintf(
				"%s, although %s has room for one of them: to move one there, run `nodeyard host cordon %[2]s` and then `nodeyard host restore %[2]s`", shared, best.Host)}
			return nil
		case s.spread.message == "":
			s.spread.message = shared + ", since no other host would do better"
		}
	}
	return nil
}

func placeOf(member driver.Peer) string { return cmp.Or(member.MovingTo, member.Host) }

func (s *clusterScope) reportSpread() {
	switch {
	case s.spread == nil:
	case s.spread.reason == "":
		conditions.Delete(s.infra, infrav1.ControlPlaneSpreadCondition)
	default:
		s.SetCondition(infrav1.ControlPlaneSpreadCondition, s.spread.reason == infrav1.MembersApartReason, s.spread.reason, s.spread.message)
	}
}
