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

// pinEndpoint gives the hooks to the Machine that is the endpoint, once its Node has joined. Until
// then there is no cluster to lose, and a machine that never joins must be replaceable.
func (s *machineScope) pinEndpoint(ctx context.Context) error {
	if !s.Backend.FixedAddresses || !s.clusterLives() || !s.owner.DeletionTimestamp.IsZero() || !util.IsControlPlaneMachine(s.owner) {
		return nil
	}
	host := s.Cluster.Spec.ControlPlaneEndpoint.Host
	address, err := netip.ParseAddr(host)
	isEndpoint := err == nil && s.seen.Ours && slices.Contains(s.seen.Instance.Addresses, address)
	joined := s.owner.Status.NodeRef.IsDefined() || s.seen.NodeJoined
	if !isEndpoint || !joined || (s.owner.Annotations[preDrainHook] == host && s.owner.Annotations[preTerminateHook] == host) {
		return nil
	}
	return s.editOwner(ctx, func(owner *clusterv1.Machine) {
		metav1.SetMetaDataAnnotation(&owner.ObjectMeta, preDrainHook, host)
		metav1.SetMetaDataAnnotation(&owner.ObjectMeta, preTerminateHook, host)
	})
}

// checkPin says why the hooks hold up a deletion, or returns "". It removes hooks that
// have lost their purpose, and needs neither the back end nor the workload cluster for that.
func (s *machineScope) checkPin(ctx context.Context) (string, error) {
	if s.owner == nil || (!metav1.HasAnnotation(s.owner.ObjectMeta, preDrainHook) && !metav1.HasAnnotation(s.owner.ObjectMeta, preTerminateHook)) {
		return "", nil
	}
	var host string
	if s.clusterLives() && !s.Abandoned() {
		host = s.Cluster.Spec.ControlPlaneEndpoint.Host
	}
	if host == "" || (s.owner.Annotations[preDrainHook] != host && s.owner.Annotations[preTerminateHook] != host) {
		return "", s.editOwner(ctx, func(owner *clusterv1.Machine) {
			delete(owner.Annotations, preDrainHook)
			delete(owner.Annotations, preTerminateHook)
		})
	}
	if !s.Deleting() && s.owner.DeletionTimestamp.IsZero() {
		return "", nil
	}
	// Neither the Cluster's deletion nor a change of its endpoint wakes a machine.
	s.RequeueWithin(s.Accounts.Options().RestInterval)
	return fmt.Sprintf(
		"This machine's address %s is the control-plane endpoint, and the cluster would not survive its removal: move the cluster to a load balancer or DNS name, or delete the Cluster. "+
			"To remove the machine anyway, run `kubectl annotate -n %s machine %s %s- %s-`", host, s.owner.Namespace, s.owner.Name, preDrainHook, preTerminateHook), nil
}

// editOwner fails if the Machine has changed since it was read.
func (s *machineScope) editOwner(ctx context.Context, edit func(*clusterv1.Machine)) error {
	edited := s.owner.DeepCopy()
	edit(edited)
	if err := s.Client.Patch(ctx, edited, client.MergeFromWithOptions(s.owner, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("writing the deletion hooks of Machine %s: %w", edited.Name, err)
	}
	s.owner = edited
	return nil
}
