package abandoned

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/noderefutil"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/account"
)

// deleteNode removes the Node that the instance may have registered before it was powered off.
func (s *recordScope) deleteNode(ctx context.Context, instance driver.Instance) error {
	workload, node, err := s.findNode(ctx, instance)
	if node == nil {
		return err
	}
	return client.IgnoreNotFound(workload.Delete(ctx, node, client.Preconditions{UID: &node.UID, ResourceVersion: &node.ResourceVersion}))
}

// hasRejoined is true if the instance has a Node that has not fallen silent.
func (s *recordScope) hasRejoined(ctx context.Context, instance driver.Instance) bool {
	_, node, _ := s.findNode(ctx, instance) // deleteNode meets the same error.
	if node == nil {
		return false
	}
	ready := noderefutil.GetReadyCondition(&node.Status)
	return ready == nil || ready.Status != corev1.ConditionUnknown
}

// findNode returns no Node unless the instance has one that no Machine accounts for.
func (s *recordScope) findNode(ctx context.Context, instance driver.Instance) (client.Client, *corev1.Node, error) {
	if s.cluster == nil {
		return nil, nil, nil
	}
	// A successor of the same name has the same host name.
	for _, successor := range []client.Object{&clusterv1.Machine{}, s.Kind.New()} {
		if err := s.Client.Get(ctx, s.holder, successor); !apierrors.IsNotFound(err) {
			return nil, nil, err
		}
	}
	workload, err := s.Workloads.GetClient(ctx, client.ObjectKeyFromObject(s.cluster))
	if err != nil {
		return nil, nil, account.ErrNotYet
	}
	names := []string{driver.Hostname(s.holder.Name)}
	// A physical host may go by a name of its own.
	if !s.Backend.StartsWithHost && string(instance.Mark) == s.record.Spec.Mark {
		names = append(names, strings.ToLower(instance.Hostname), strings.ToLower(instance.FQDN))
	}
	for _, name := range names {
		node := &corev1.Node{}
		if name == "" {
			continue
		}
		if err := workload.Get(ctx, client.ObjectKey{Name: name}, node); client.IgnoreNotFound(err) != nil {
			return nil, nil, err
		} else if err == nil && s.registered(node) {
			return workload, node, nil
		}
	}
	return nil, nil, nil
}

// registered reports whether a Node with the instance's name is the instance's. Cluster API gives up on
// deleting one after a while, so that of a dead host's machine may be older than the record.
func (s *recordScope) registered(node *corev1.Node) bool {
	recent := !node.CreationTimestamp.Before(&s.record.CreationTimestamp)
	if node.Spec.ProviderID == "" {
		return recent
	}
	return node.Spec.ProviderID == s.record.Spec.Abandoned.ProviderID && (recent || DeadHost(s.record) != "")
}
