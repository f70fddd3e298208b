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
func (p *pass[S]) delete(ctx context.Context) (outcome, error) {
	if p.staticNodeName() != "" {
		return outcome{}, p.Finish(ctx)
	}
	if p.Abandoned() {
		return outcome{}, p.abandon(ctx)
	}
	if p.adopting() {
		if waiting, err := p.adoptToDelete(ctx); waiting != (outcome{}) || err != nil {
			return waiting, err
		}
	}
	id := p.claimedID()
	if id != "" {
		if waiting, err := p.releaseForGood(ctx); waiting != (outcome{}) || err != nil {
			return waiting, err
		}
	}
	if !p.adopting() {
		if err := p.requireNoStrayLeft(ctx); err != nil {
			return outcome{}, err
		}
	}
	if err := p.unlock(ctx); err != nil {
		return outcome{}, err
	}
	if err := p.Finish(ctx); err != nil || id == "" {
		return outcome{}, err
	}
	p.reconciler.recent.remove(id, kinds.Holder(p.machine))
	switch {
	case p.instance.Phase == driver.Quarantined:
		p.announceQuarantine(ctx, *p.instance)
	case p.ours(*p.instance):
		p.Event(ctx, corev1.EventTypeNormal, "ReleaseContinues", "%s, and the back end frees it when that ends. If it fails, `nodeyard doctor` says so", describe(*p.instance))
	default:
		p.Event(ctx, corev1.EventTypeNormal, "Released", "%s is no longer held", id)
	}
	return outcome{}, nil
}

// announceQuarantine tells of an instance that stays held after its claim has ended.
func (p *pass[S]) announceQuarantine(ctx context.Context, instance driver.Instance) {
	p.Event(ctx, corev1.EventTypeWarning, "Quarantined", "%s, and was left so", describe(instance))
}

// releaseForGood returns the zero outcome once the claim can end.
func (p *pass[S]) releaseForGood(ctx context.Context) (outcome, error) {
	if err := p.connect(ctx); err != nil {
		return outcome{}, err
	}
	gone, err := p.release(ctx)
	if !gone && err == nil {
		gone, err = p.releasesAlone(ctx)
	}
	switch {
	case err != nil:
		return outcome{}, err
	case !gone:
		return outcome{phase: infrav1.MachineReleasing, reason: infrav1.DeletingReason, message: p.releaseProgress()}, nil
	default:
		return outcome{}, p.RequireSettled()
	}
}

// release moves the claimed instance toward gone, and reports whether a fresh read shows it so.
func (p *pass[S]) release(ctx context.Context) (bool, error) {
	if p.listedIn(driver.Releasing) {
		return false, nil
	}
	connection, err := p.driver()
	if err != nil {
		return false, err
	}
	err = p.pursue(ctx, connection.Release, func(*driver.Call[driver.Step]) error { return p.requireDetached(ctx) })
	if errors.Is(err, errAttached) {
		return false, nil
	}
	if err != nil || p.waiting {
		return false, err
	}
	return !p.ours(*p.instance) || p.instance.Phase == driver.Quarantined, nil
}

// requireDetached reads past the cache. A cluster lists a member and then checks that it is not
// leaving; a machine starts leaving and then checks the list. So at least one sees the other.
func (p *pass[S]) requireDetached(ctx context.Context) error {
	for _, kind := range p.Kinds.Clusters {
		clusters, err := kind.List(ctx, p.Live, client.InNamespace(p.machine.GetNamespace()))
		if err != nil {
			return err
		}
		if slices.ContainsFunc(clusters, p.memberOf) {
			p.detaching = true
			return errAttached
		}
	}
	return nil
}

func (p *pass[S]) member() infrav1.EndpointMember {
	return infrav1.EndpointMember{Kind: p.reconciler.Kind.Name, Name: p.machine.GetName()}
}

func (p *pass[S]) memberOf(cluster infrav1.Cluster) bool {
	return kinds.OwnClaim(cluster) != nil && slices.Contains(cluster.Binding().Claim.Members, p.member())
}

func (p *pass[S]) releaseProgress() string {
	if p.detaching {
		return "Waiting to be taken out of the control-plane endpoint; the infrastructure cluster's conditions say what holds that up"
	}
	return describe(*p.instance)
}
