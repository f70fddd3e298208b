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
func (s *machineScope[S]) hookEndpoint(ctx context.Context) error {
	if !s.Backend.FixedAddresses || !s.clusterLives() || !s.owner.DeletionTimestamp.IsZero() || !util.IsControlPlaneMachine(s.owner) {
		return nil
	}
	host := s.Cluster.Spec.ControlPlaneEndpoint.Host
	address, err := netip.ParseAddr(host)
	isEndpoint := err == nil && s.instance != nil && s.ours(*s.instance) && slices.Contains(s.instance.Addresses, address)
	joined := s.owner.Status.NodeRef.IsDefined() || (s.node != nil && (s.node.reason == infrav1.NodeJoinedReason || s.node.reason == infrav1.NodeUninitializedReason))
	if !isEndpoint || !joined || (s.owner.Annotations[preDrainHook] == host && s.owner.Annotations[preTerminateHook] == host) {
		return nil
	}
	return s.editOwner(ctx, func(owner *clusterv1.Machine) {
		metav1.SetMetaDataAnnotation(&owner.ObjectMeta, preDrainHook, host)
		metav1.SetMetaDataAnnotation(&owner.ObjectMeta, preTerminateHook, host)
	})
}

// holdEndpoint returns the zero outcome unless the hooks hold up a deletion. It removes hooks that
// have lost their purpose, and needs neither the back end nor the workload cluster for that.
func (s *machineScope[S]) holdEndpoint(ctx context.Context) (outcome, error) {
	if s.owner == nil || (!metav1.HasAnnotation(s.owner.ObjectMeta, preDrainHook) && !metav1.HasAnnotation(s.owner.ObjectMeta, preTerminateHook)) {
		return outcome{}, nil
	}
	var host string
	if s.clusterLives() && !s.Abandoned() {
		host = s.Cluster.Spec.ControlPlaneEndpoint.Host
	}
	if host == "" || (s.owner.Annotations[preDrainHook] != host && s.owner.Annotations[preTerminateHook] != host) {
		return outcome{}, s.editOwner(ctx, func(owner *clusterv1.Machine) {
			delete(owner.Annotations, preDrainHook)
			delete(owner.Annotations, preTerminateHook)
		})
	}
	if !s.Deleting() && s.owner.DeletionTimestamp.IsZero() {
		return outcome{}, nil
	}
	// Neither the Cluster's deletion nor a change of its endpoint wakes a machine.
	s.RequeueWithin(s.Accounts.Options().RestInterval)
	return outcome{phase: infrav1.MachineReleasing, reason: infrav1.DeletionBlockedReason, message: fmt.Sprintf(
		"This machine's address %s is the control-plane endpoint, and the cluster would not survive its removal: move the cluster to a load balancer or DNS name, or delete the Cluster. "+
			"To remove the machine anyway, run `kubectl annotate -n %s machine %s %s- %s-`", host, s.owner.Namespace, s.owner.Name, preDrainHook, preTerminateHook)}, nil
}

// endRebootOfHeld gives the power back to a machine whose deletion was held in the middle of a reboot.
func (s *machineScope[S]) endRebootOfHeld(ctx context.Context) error {
	if s.held = true; !s.provisioned() || !s.claim().Reboot.UnderWay() {
		return nil
	}
	_, err := s.observe(ctx)
	return err
}

// editOwner fails if the Machine has changed since it was read.
func (s *machineScope[S]) editOwner(ctx context.Context, edit func(*clusterv1.Machine)) error {
	edited := s.owner.DeepCopy()
	edit(edited)
	if err := s.Client.Patch(ctx, edited, client.MergeFromWithOptions(s.owner, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("writing the deletion hooks of Machine %s: %w", edited.Name, err)
	}
	s.owner = edited
	return nil
}
