package machine

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

var errAttached = errors.New("the control-plane endpoint may still lead to the machine")

// delete keeps the finalizer until the instance is gone, quarantined or abandoned.
func (s *machineScope[S]) delete(ctx context.Context) (outcome, error) {
	if s.staticNodeName() != "" {
		return outcome{}, s.RemoveFinalizer(ctx)
	}
	if s.Abandoned() {
		return outcome{}, s.abandon(ctx)
	}
	if s.adopting() {
		if waiting, err := s.adoptToDelete(ctx); waiting != (outcome{}) || err != nil {
			return waiting, err
		}
	}
	id := s.claimedID()
	if id != "" {
		if waiting, err := s.releaseForGood(ctx); waiting != (outcome{}) || err != nil {
			return waiting, err
		}
	}
	if !s.adopting() {
		if err := s.requireNoStrayLeft(ctx); err != nil {
			return outcome{}, err
		}
	}
	if err := s.unlock(ctx); err != nil {
		return outcome{}, err
	}
	if err := s.RemoveFinalizer(ctx); err != nil || id == "" {
		return outcome{}, err
	}
	s.reconciler.recent.remove(id, kinds.Holder(s.machine))
	switch {
	case s.instance.Phase == driver.Quarantined:
		s.announceQuarantine(ctx, *s.instance)
	case s.ours(*s.instance):
		s.Event(ctx, corev1.EventTypeNormal, "ReleaseContinues", "%s, and the back end frees it when that ends. If it fails, `nodeyard doctor` says so", describe(*s.instance))
	default:
		s.Event(ctx, corev1.EventTypeNormal, "Released", "%s is no longer held", id)
	}
	return outcome{}, nil
}

// announceQuarantine tells of an instance that stays held after its claim has ended.
func (s *machineScope[S]) announceQuarantine(ctx context.Context, instance driver.Instance) {
	s.Event(ctx, corev1.EventTypeWarning, "Quarantined", "%s, and was left so", describe(instance))
}

// releaseForGood returns the zero outcome once the claim can end.
func (s *machineScope[S]) releaseForGood(ctx context.Context) (outcome, error) {
	if err := s.connect(ctx); err != nil {
		return outcome{}, err
	}
	gone, err := s.release(ctx)
	if !gone && err == nil {
		gone, err = s.releasesAlone(ctx)
	}
	switch {
	case err != nil:
		return outcome{}, err
	case !gone:
		return outcome{phase: infrav1.MachineReleasing, reason: infrav1.DeletingReason, message: s.releaseProgress()}, nil
	default:
		return outcome{}, s.RequireSettled()
	}
}

// release moves the claimed instance toward gone, and reports whether a fresh read shows it so.
func (s *machineScope[S]) release(ctx context.Context) (bool, error) {
	if s.listedIn(driver.Releasing) {
		return false, nil
	}
	connection, err := s.driver()
	if err != nil {
		return false, err
	}
	err = s.pursue(ctx, connection.Release, func(*driver.Call[driver.Step]) error { return s.requireDetached(ctx) })
	if errors.Is(err, errAttached) {
		return false, nil
	}
	if err != nil || s.waiting {
		return false, err
	}
	return !s.ours(*s.instance) || s.instance.Phase == driver.Quarantined, nil
}

// requireDetached reads past the cache. A cluster lists a member and then checks that it is not
// leaving; a machine starts leaving and then checks the list. So at least one sees the other.
func (s *machineScope[S]) requireDetached(ctx context.Context) error {
	for _, kind := range s.Kinds.Clusters {
		clusters, err := kind.List(ctx, s.Live, client.InNamespace(s.machine.GetNamespace()))
		if err != nil {
			return err
		}
		if slices.ContainsFunc(clusters, s.memberOf) {
			s.detaching = true
			return errAttached
		}
	}
	return nil
}

func (s *machineScope[S]) member() infrav1.EndpointMember {
	return infrav1.EndpointMember{Kind: s.reconciler.Kind.Name, Name: s.machine.GetName()}
}

func (s *machineScope[S]) memberOf(cluster infrav1.Cluster) bool {
	return kinds.OwnClaim(cluster) != nil && slices.Contains(cluster.Binding().Claim.Members, s.member())
}

func (s *machineScope[S]) releaseProgress() string {
	if s.detaching {
		return "Waiting to be taken out of the control-plane endpoint; the infrastructure cluster's conditions say what holds that up"
	}
	return describe(*s.instance)
}
