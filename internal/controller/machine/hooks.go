package machine

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// A cluster whose endpoint is one machine's own address dies with that machine. A finalizer would act
// too late: Cluster API drains the Node and removes its etcd member before it deletes the
// infrastructure machine. So the Machine gets deletion hooks, whose value is that address. Cluster API
// skips the first hook for the last control-plane machine, and removes the etcd member only after the second.
const (
	preDrainHook     = infrav1.EndpointHook
	preTerminateHook = clusterv1.PreTerminateDeleteHookAnnotationPrefix + "/nodeyard-endpoint"
)

// hookEndpoint gives the hooks to the Machine that is the endpoint, once its Node has joined. Until
// then there is no cluster to lose, and a machine that never joins must be replaceable.
func (p *pass[S]) hookEndpoint(ctx context.Context) error {
	if !p.Backend.FixedAddresses || !p.clusterLives() || !p.owner.DeletionTimestamp.IsZero() || !util.IsControlPlaneMachine(p.owner) {
		return nil
	}
	host := p.Cluster.Spec.ControlPlaneEndpoint.Host
	address, err := netip.ParseAddr(host)
	isEndpoint := err == nil && p.instance != nil && p.ours(*p.instance) && slices.Contains(p.instance.Addresses, address)
	joined := p.owner.Status.NodeRef.IsDefined() || (p.node != nil && (p.node.reason == infrav1.NodeJoinedReason || p.node.reason == infrav1.NodeUninitializedReason))
	if !isEndpoint || !joined || (p.owner.Annotations[preDrainHook] == host && p.owner.Annotations[preTerminateHook] == host) {
		return nil
	}
	return p.editOwner(ctx, func(owner *clusterv1.Machine) {
		metav1.SetMetaDataAnnotation(&owner.ObjectMeta, preDrainHook, host)
		metav1.SetMetaDataAnnotation(&owner.ObjectMeta, preTerminateHook, host)
	})
}

// holdEndpoint returns the zero outcome unless the hooks hold up a deletion. It removes hooks that
// have lost their purpose, and needs neither the back end nor the workload cluster for that.
func (p *pass[S]) holdEndpoint(ctx context.Context) (outcome, error) {
	if p.owner == nil || (!metav1.HasAnnotation(p.owner.ObjectMeta, preDrainHook) && !metav1.HasAnnotation(p.owner.ObjectMeta, preTerminateHook)) {
		return outcome{}, nil
	}
	var host string
	if p.clusterLives() && !p.Abandoned() {
		host = p.Cluster.Spec.ControlPlaneEndpoint.Host
	}
	if host == "" || (p.owner.Annotations[preDrainHook] != host && p.owner.Annotations[preTerminateHook] != host) {
		return outcome{}, p.editOwner(ctx, func(owner *clusterv1.Machine) {
			delete(owner.Annotations, preDrainHook)
			delete(owner.Annotations, preTerminateHook)
		})
	}
	if !p.Deleting() && p.owner.DeletionTimestamp.IsZero() {
		return outcome{}, nil
	}
	// Neither the Cluster's deletion nor a change of its endpoint wakes a machine.
	p.RequeueWithin(p.Accounts.Options().RestInterval)
	return outcome{phase: infrav1.MachineReleasing, reason: infrav1.DeletionBlockedReason, message: fmt.Sprintf(
		"This machine's address %s is the control-plane endpoint, and the cluster would not survive its removal: move the cluster to a load balancer or DNS name, or delete the Cluster. "+
			"To remove the machine anyway, run `kubectl annotate -n %s machine %s %s- %s-`", host, p.owner.Namespace, p.owner.Name, preDrainHook, preTerminateHook)}, nil
}

// endRebootOfHeld gives the power back to a machine whose deletion was held in the middle of a reboot.
func (p *pass[S]) endRebootOfHeld(ctx context.Context) error {
	if p.held = true; !p.finished() || !p.claim().Reboot.UnderWay() {
		return nil
	}
	_, err := p.observe(ctx)
	return err
}

// editOwner fails if the Machine has changed since it was read.
func (p *pass[S]) editOwner(ctx context.Context, edit func(*clusterv1.Machine)) error {
	edited := p.owner.DeepCopy()
	edit(edited)
	if err := p.Client.Patch(ctx, edited, client.MergeFromWithOptions(p.owner, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("writing the deletion hooks of Machine %s: %w", edited.Name, err)
	}
	p.owner = edited
	return nil
}
