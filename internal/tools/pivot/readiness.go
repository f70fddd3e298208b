package pivot

import (
	"context"
	"errors"
	"fmt"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
)

// atRest returns nil if nothing in a namespace is about to change. clusterctl lists the objects
// before it pauses them, and would leave behind one that is made in between.
func atRest(ctx context.Context, cluster client.Reader, namespace string) error {
	var clusters clusterv1.ClusterList
	var machines clusterv1.MachineList
	holders, err := holdersIn(ctx, cluster, namespace)
	if err := errors.Join(err, cluster.List(ctx, &clusters, client.InNamespace(namespace)), cluster.List(ctx, &machines, client.InNamespace(namespace))); err != nil {
		return err
	}
	for _, c := range clusters.Items {
		if err := available(&c); err != nil {
			return err
		}
		for _, busy := range []string{clusterv1.ClusterScalingUpCondition, clusterv1.ClusterScalingDownCondition, clusterv1.ClusterRollingOutCondition, clusterv1.ClusterRemediatingCondition} {
			if conditions.IsTrue(&c, busy) {
				return fmt.Errorf("the Cluster %s is %s", c.Name, busy)
			}
		}
	}
	for _, machine := range machines.Items {
		if !machine.Status.NodeRef.IsDefined() || machine.DeletionTimestamp != nil {
			return fmt.Errorf("the Machine %s is %s", machine.Name, machine.Status.Phase)
		}
	}
	for _, h := range holders {
		if _, blocks := h.GetAnnotations()[clusterctlv1.BlockMoveAnnotation]; blocks {
			return fmt.Errorf("the %s %s waits for the answer to a call", h.kind, h.GetName())
		}
	}
	return nil
}

func available(cluster *clusterv1.Cluster) error {
	switch {
	case cluster.DeletionTimestamp != nil:
		return fmt.Errorf("the Cluster %s is being deleted", cluster.Name)
	case annotations.IsPaused(cluster, cluster):
		return fmt.Errorf("the Cluster %s is paused", cluster.Name)
	case !conditions.IsTrue(cluster, clusterv1.ClusterAvailableCondition):
		return fmt.Errorf("the Cluster %s is not Available yet", cluster.Name)
	}
	return nil
}

func (p *Pivot) awaitTakeover(ctx context.Context) error {
	p.say("All %d claims have arrived. Waiting for %s to take over", len(p.journal.Claims), p.Cluster.Name)
	if err := p.await(ctx, stepTimeout, "the new managers", p.tookOver); err != nil {
		return errors.Join(err, fmt.Errorf("%s holds its own objects, and the bootstrap cluster keeps running until the new managers work", p.Cluster.Name))
	}
	return nil
}

// tookOver reads the statuses, which a move leaves empty. So only the new managers can have written them.
func (p *Pivot) tookOver(ctx context.Context) error {
	holders, err := holdersIn(ctx, p.target, p.Cluster.Namespace)
	if err != nil {
		return err
	}
	for _, h := range holders {
		if conditions.IsFalse(h, infrav1.BackendAvailableCondition) {
			return fmt.Errorf("the %s %s cannot use its back end from inside the cluster: %s", h.kind, h.GetName(),
				strings.TrimSpace(conditions.GetMessage(h, infrav1.BackendAvailableCondition)))
		}
		if machine, is := h.Object.(infrav1.Machine); is && kinds.Unseen(machine) {
			return fmt.Errorf("the %s %s has not seen its instance yet", h.kind, h.GetName())
		}
	}
	cluster := &clusterv1.Cluster{}
	if err := p.target.Get(ctx, p.Cluster, cluster); err != nil {
		return err
	}
	return available(cluster)
}
