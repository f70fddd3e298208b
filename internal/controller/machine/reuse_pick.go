package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/kept"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/lifecycle/reuse"
)

// reuseError says why a machine with hostReuse waits.
type reuseError struct{ reason, message string }

func (e *reuseError) Error() string { return e.message }

// reasonOf is the shared reason for an error with which a reconcile ended.
func (s *machineScope) reasonOf(err error) string {
	if waiting, is := errors.AsType[*reuseError](err); is {
		return waiting.reason
	}
	return s.Reason(err)
}

// awaitHost sets a timer, since neither the group nor a host that is not listed wakes the machine.
func (s *machineScope) awaitHost(reason, format string, args ...any) error {
	if options := s.Accounts.Options(); reason == infrav1.WaitingForKeptHostReason {
		s.RequeueWithin(options.BusyInterval)
	} else {
		s.RequeueWithin(options.RestInterval)
	}
	return &driver.Error{Class: driver.NoCapacity, Err: &reuseError{reason, fmt.Sprintf(format, args...)}}
}

// chooseForGroup is choose, but gives a machine with hostReuse a free host only if its group is short of one.
func (s *machineScope) chooseForGroup(ctx context.Context, backend driver.Driver, claim *infrav1.MachineClaim) error {
	group, err := s.reusingGroup(ctx)
	if err != nil {
		return err
	}
	keeper, can := backend.(driver.Keeper)
	if group == nil || !can {
		return s.choose(ctx, backend, claim)
	}
	// The cache may show neither a host's last machine nor its KeptHost.
	for _, reader := range []client.Reader{s.Client, s.Live} {
		if chosen, err := s.chooseKept(ctx, keeper, reader, group, claim); chosen || err != nil {
			return err
		}
	}
	return s.choose(ctx, backend, claim)
}

// chooseKept returns neither true nor an error if the machine is to get a free host.
func (s *machineScope) chooseKept(ctx context.Context, keeper driver.Keeper, reader client.Reader, group *kept.Group, claim *infrav1.MachineClaim) (bool, error) {
	if err := group.ReadMembers(ctx, s.Environment, reader, s.reconciler.Kind); err != nil {
		return false, err
	}
	// The cache may still show the claim that this machine has just given up.
	if own := slices.IndexFunc(group.Machines, func(m infrav1.Machine) bool { return m.GetName() == s.machine.GetName() }); own >= 0 {
		group.Members[own].ID = ""
	}
	for _, picked := range s.reconciler.recent.list() {
		isKept := slices.ContainsFunc(group.Hosts, func(h reuse.Host) bool { return h.ID == picked.ID })
		known := slices.ContainsFunc(group.Members, func(m reuse.Member) bool { return m.ID == picked.ID })
		if s.competesWith(picked) && !known && (isKept || s.inGroupWith(picked)) {
			group.Members = append(group.Members, reuse.Member{ID: picked.ID})
		}
	}
	var refusal error
	for _, host := range s.offered(group) {
		attempt := *claim
		attempt.ID, attempt.Inherited = host.Spec.Claim.ID, &infrav1.Inheritance{Mark: host.Spec.Claim.Mark, Hostname: host.Spec.Hostname}
		choice, err := keeper.PickKept(ctx, s.requestFor(attempt))
		if driver.Is(err, driver.NoCapacity) {
			refusal = cmp.Or(refusal, fmt.Errorf("%s is kept for this machine, but %w. To give the host up instead, which releases it and MAY ERASE ALL ITS DISKS, run `kubectl delete -n %s kepthost %s`", host.Spec.Hostname, err, host.Namespace, host.Name))
			continue
		} else if err != nil {
			return false, err
		}
		choice.Record(&attempt)
		if s.reconciler.recent.add(holdingOf(s.machine, &attempt), func(h holding) bool { return s.competesWith(h) && h.ID == attempt.ID }) {
			*claim = attempt
			return true, nil
		}
	}
	return false, s.withoutHost(group, refusal)
}

// offered puts first the host that is the cluster's endpoint, and then those in the Machine's failure domain.
func (s *machineScope) offered(group *kept.Group) []*infrav1.KeptHost {
	ids := reuse.Offered(group.Group)
	hosts := slices.DeleteFunc(slices.Clone(group.Kept), func(h *infrav1.KeptHost) bool { return !slices.Contains(ids, h.Spec.Claim.ID) })
	rank := func(h *infrav1.KeptHost) int {
		switch endpoint := s.endpointInstance(); {
		case endpoint != nil && endpoint.ID == h.Spec.Claim.ID:
			return 0
		case s.owner.Spec.FailureDomain == h.Spec.FailureDomain:
			return 1
		default:
			return 2
		}
	}
	slices.SortFunc(hosts, func(a, b *infrav1.KeptHost) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Name, b.Name)) })
	return hosts
}

// withoutHost returns nil if the machine is to get a free host. refusal is why it cannot have an offered one.
func (s *machineScope) withoutHost(group *kept.Group, refusal error) error {
	switch lack := reuse.WithoutHost(group.Group); {
	case lack == reuse.PickFree:
		return nil
	case refusal != nil:
		return s.awaitHost(infrav1.KeptHostUnavailableReason, "%s", refusal)
	case !group.Found:
		return s.awaitHost(infrav1.WaitingForKeptHostReason, "With hostReuse, Nodeyard must know the replicas of %s, and cannot find them: restore that object", group.Key)
	case lack == reuse.AwaitHost:
		return s.awaitHost(infrav1.WaitingForKeptHostReason, "Waiting for a host of %s, whose last Machine is still being deleted or which is cordoned", group.Key)
	}
	remedy := "set its maxSurge to 0 and its maxUnavailable to 1"
	if group.Key.Deployment == "" {
		remedy = "set its maxSurge to 0, which needs three replicas, and then delete this Machine"
	}
	return s.awaitHost(infrav1.SurgeBlockedReason, "With hostReuse, %s gets no more hosts than its %d replicas, so this machine waits until an old one is deleted: %s", group.Key, group.Replicas, remedy)
}

// keptIDs are the hosts that no pick of a free one may choose.
func (s *machineScope) keptIDs(ctx context.Context) (map[string]bool, error) {
	hosts, err := s.Kinds.KeptHosts(ctx, s.Everywhere, s.Backend.Name)
	ids := map[string]bool{}
	for _, host := range hosts {
		ids[host.Spec.Claim.ID] = true
	}
	return ids, err
}

// lockKept must succeed right before an instance is taken. Its error is NotOurs if the instance is kept for another.
//
// A machine writes its claim, and then checks here that the KeptHost is not being deleted. A deleted KeptHost checks
// for such claims before it releases its host. So at least one sees the other.
func (s *machineScope) lockKept(ctx context.Context) error {
	claim := s.claim()
	if claim == nil || s.adopting() {
		return nil
	}
	hosts, err := s.keptAnywhere(ctx, claim.ID)
	if err != nil || (claim.Inherited == nil && len(hosts) == 0) {
		return err
	}
	key, _ := kept.KeyOf(s.machine)
	i := slices.IndexFunc(hosts, func(h *infrav1.KeptHost) bool {
		return claim.Inherited != nil && h.Spec.Claim.Mark == claim.Inherited.Mark && kept.KeyOfHost(h) == key
	})
	won := false
	if i >= 0 {
		if won, err = s.takeKept(ctx, hosts[i].DeepCopy()); err != nil {
			return err
		}
	}
	if !won {
		s.reconciler.recent.addLost(claim.ID)
		return driver.Errorf(driver.NotOurs, "%s is not kept for this machine", claim.ID)
	}
	return s.deleteOldNode(ctx, hosts[i].Spec.ProviderID)
}

// takeKept lets one claim at a time take a host over, and only once the last one's has ended. No back end can refuse a second.
func (s *machineScope) takeKept(ctx context.Context, host *infrav1.KeptHost) (bool, error) {
	if host.Spec.TakenBy == s.claim().Mark {
		return true, nil
	}
	if !host.DeletionTimestamp.IsZero() {
		return false, nil
	}
	others, err := s.reconciler.Kind.List(ctx, s.Live, client.InNamespace(host.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: host.Spec.ClusterName})
	if err != nil || slices.ContainsFunc(others, func(m infrav1.Machine) bool {
		claim := kinds.OwnClaim(m)
		return claim != nil && claim.ID == host.Spec.Claim.ID && (claim.Mark == host.Spec.TakenBy || claim.Mark == host.Spec.Claim.Mark)
	}) {
		return false, err
	}
	if err := s.RequireCurrent(ctx); err != nil {
		return false, err
	}
	before := host.DeepCopy()
	host.Spec.TakenBy, host.Spec.SurplusSince = s.claim().Mark, nil
	err = s.Client.Patch(ctx, host, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	return err == nil, err
}

// deleteOldNode is for a Node that Cluster API has failed to delete. The new kubelet would take it over, cordoned as
// it is, and Cluster API would take it for the new Machine's before anything has joined.
func (s *machineScope) deleteOldNode(ctx context.Context, providerID string) error {
	var node *corev1.Node
	workload, err := s.reconciler.Workloads.Client(ctx, client.ObjectKeyFromObject(s.Cluster))
	if err == nil {
		node, err = nodeByProviderID(ctx, workload, providerID)
	}
	if node != nil {
		if err = client.IgnoreNotFound(workload.Delete(ctx, node, client.Preconditions{UID: &node.UID})); err == nil {
			s.Event(ctx, corev1.EventTypeNormal, "OldNodeDeleted", "Deleted Node %s, which the last machine on this host had left behind", node.Name)
		}
	}
	// A host that has been released already must not stand free for the sake of this.
	if err == nil || s.step.Instance.Mark == "" || !ptr.Deref(s.Cluster.Status.Initialization.ControlPlaneInitialized, false) {
		return nil
	}
	return s.awaitHost(infrav1.WaitingForKeptHostReason, "Nodeyard must make sure that the old Node of %s is gone, and cannot (%v): check the workload cluster's API server", s.claim().Inherited.Hostname, err)
}
