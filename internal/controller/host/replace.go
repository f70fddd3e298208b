package host

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
)

// Cluster API has no request for "replace this Machine, successor first", and a change of replicas would fight with
// ClusterClass, the autoscaler and Git. So there are three methods:
//
//   - setAside removes a label that the MachineSet selects by. The set then makes a successor, and still owns the
//     Machine. That is deleted once the group is complete without it.
//   - outdate changes the name of the template that the infrastructure machine was cloned from. A KubeadmControlPlane
//     then rolls out this one member, by its own strategy and with its own checks of etcd.
//   - deleteFirst deletes the Machine, and its owner makes the successor.
//
// Either way Cluster API drains the Node. For the first two, one write to the Machine begins the replacement, and
// [Reconciler.tend] does the rest from what that write left, whatever becomes of the HostMaintenance.

const (
	// outdatedSuffix is in no valid name, so no template can have it.
	outdatedSuffix = " (evacuated)"
	// ownMark tells our delete-machine annotations from a person's.
	ownMark = "nodeyard"
	// remindedAnnotation has the time at which a control plane was last made to look at an outdated Machine.
	remindedAnnotation = "nodeyard.io/reminded-at"
)

func (s *hostScope) beginReplacement(ctx context.Context, step *Step) error {
	g := step.facts.group
	if g.method == deleteFirst {
		return s.Client.Delete(ctx, step.Owner, client.Preconditions{UID: &step.Owner.UID})
	}
	err := edit(ctx, s.Client, step.Owner, func(m *clusterv1.Machine) {
		metav1.SetMetaDataAnnotation(&m.ObjectMeta, infrav1.ReplacedForAnnotation, s.maintenance.Name)
		if g.method == setAside {
			metav1.SetMetaDataAnnotation(&m.ObjectMeta, infrav1.SetAsideAnnotation, g.label+"="+m.Labels[g.label])
			delete(m.Labels, g.label)
		} else {
			// This also keeps the control plane from updating it in place.
			markForDeletion(m)
		}
	})
	if err != nil || g.method == setAside {
		return err
	}
	return s.setOutdated(ctx, step.Infra, true)
}

func markForDeletion(m *clusterv1.Machine) {
	if !metav1.HasAnnotation(m.ObjectMeta, clusterv1.DeleteMachineAnnotation) {
		metav1.SetMetaDataAnnotation(&m.ObjectMeta, clusterv1.DeleteMachineAnnotation, ownMark)
	}
}

func (r *Reconciler) setOutdated(ctx context.Context, infra infrav1.Machine, outdated bool) error {
	name := infra.GetAnnotations()[clusterv1.TemplateClonedFromNameAnnotation]
	if name == "" || strings.HasSuffix(name, outdatedSuffix) == outdated {
		return nil
	}
	if name = strings.TrimSuffix(name, outdatedSuffix); outdated {
		name += outdatedSuffix
	}
	return edit(ctx, r.Client, infra, func(m infrav1.Machine) { m.GetAnnotations()[clusterv1.TemplateClonedFromNameAnnotation] = name })
}

// remind changes the Machine until the control plane has found it outdated. That watches no infrastructure machines.
func (r *Reconciler) remind(ctx context.Context, owner *clusterv1.Machine, infra infrav1.Machine) error {
	last, _ := time.Parse(time.RFC3339, owner.Annotations[remindedAnnotation])
	if err := r.setOutdated(ctx, infra, true); err != nil || isOutdated(owner) || time.Since(last) < r.soon() {
		return err
	}
	return edit(ctx, r.Client, owner, func(m *clusterv1.Machine) {
		metav1.SetMetaDataAnnotation(&m.ObjectMeta, remindedAnnotation, time.Now().UTC().Format(time.RFC3339))
	})
}

// tend carries on the replacements that were begun for a maintenance, and reports whether there are any. If they are
// not wanted any more, it takes back those whose successor has no instance yet.
func (r *Reconciler) tend(ctx context.Context, name string, wanted bool) (found bool, _ error) {
	machines, err := machineKind.List(ctx, r.Client)
	if err != nil {
		return false, err
	}
	for _, m := range machines {
		if m.Annotations[infrav1.ReplacedForAnnotation] != name || !m.DeletionTimestamp.IsZero() || !r.Kind.Is(m.Spec.InfrastructureRef) || r.unmanaged(m) != "" {
			continue
		}
		if err := client.IgnoreNotFound(r.tendOne(ctx, m, wanted)); err != nil {
			return true, fmt.Errorf("replacing Machine %s: %w", client.ObjectKeyFromObject(m), err)
		}
		found = true
	}
	return found, nil
}

// tendOne reads past the cache, which may not show yet that a successor has failed.
func (r *Reconciler) tendOne(ctx context.Context, cached *clusterv1.Machine, wanted bool) error {
	c, err := readCluster(ctx, r.Live, client.ObjectKey{Namespace: cached.Namespace, Name: cached.Spec.ClusterName})
	if err != nil {
		return err
	}
	i := slices.IndexFunc(c.machines, func(m *clusterv1.Machine) bool {
		return m.Name == cached.Name && isReplacing(m) && m.DeletionTimestamp.IsZero()
	})
	if i < 0 {
		return nil
	}
	owner, infra := c.machines[i], r.Kind.New()
	if err := r.Live.Get(ctx, client.ObjectKey{Namespace: owner.Namespace, Name: owner.Spec.InfrastructureRef.Name}, infra); err != nil {
		return err
	}
	g, err := readGroup(ctx, r.Live, owner, infra, c.machines)
	if err != nil || g.kind == "" || g.paused || pausedBecause(c.object, owner, infra) != "" {
		return err
	}
	if !wanted {
		if undone, err := r.takeBack(ctx, g, infra); undone || err != nil {
			return err
		}
	}
	label, _, aside := strings.Cut(owner.Annotations[infrav1.SetAsideAnnotation], "=")
	_, selected := owner.Labels[label]
	switch {
	case !aside:
		return r.remind(ctx, owner, infra)
	case selected:
		// A MachineSet that worked from its cache has put the label back.
		return edit(ctx, r.Client, owner, func(m *clusterv1.Machine) { delete(m.Labels, label) })
	case !g.complete():
		return nil
	}
	if err := r.Client.Delete(ctx, owner, client.Preconditions{UID: &owner.UID}); err != nil {
		return err
	}
	scope.Event(ctx, r.Events, infra, corev1.EventTypeNormal, "Replaced", "%s is complete without this machine, so its Machine is deleted", g)
	return nil
}

// takeBack reports false if a successor has an instance. That one may be joining etcd, so the replacement must go on.
func (r *Reconciler) takeBack(ctx context.Context, g group, infra infrav1.Machine) (undone bool, _ error) {
	var unplaced []*clusterv1.Machine
	placed := 0
	for _, m := range g.others {
		other := r.Kind.New()
		if !m.Status.NodeRef.IsDefined() {
			if err := r.Live.Get(ctx, client.ObjectKey{Namespace: m.Namespace, Name: m.Spec.InfrastructureRef.Name}, other); client.IgnoreNotFound(err) != nil {
				return false, err
			}
		}
		switch {
		case !m.DeletionTimestamp.IsZero():
		case m.Status.NodeRef.IsDefined(), other.Binding().ProviderID != "", kinds.HostOf(other) != "" && other.Binding().Claim.Taken:
			placed++
		default:
			unplaced = append(unplaced, m)
		}
	}
	if placed >= g.replicas {
		return false, nil
	}
	// The owner is about to have one Machine too many, and must remove this one.
	if len(unplaced) > 0 && len(unplaced)+placed >= g.replicas {
		if err := edit(ctx, r.Client, unplaced[0], markForDeletion); err != nil {
			return false, err
		}
	}
	if err := r.setOutdated(ctx, infra, false); err != nil {
		return false, err
	}
	err := edit(ctx, r.Client, g.self, func(m *clusterv1.Machine) {
		if label, value, aside := strings.Cut(m.Annotations[infrav1.SetAsideAnnotation], "="); aside {
			metav1.SetMetaDataLabel(&m.ObjectMeta, label, value)
		}
		if m.Annotations[clusterv1.DeleteMachineAnnotation] == ownMark {
			delete(m.Annotations, clusterv1.DeleteMachineAnnotation)
		}
		delete(m.Annotations, remindedAnnotation)
		delete(m.Annotations, infrav1.SetAsideAnnotation)
		delete(m.Annotations, infrav1.ReplacedForAnnotation)
	})
	if err == nil {
		scope.Event(ctx, r.Events, infra, corev1.EventTypeNormal, "ReplacementDropped", "The host is no longer being evacuated, so this machine stays in %s", g)
	}
	return true, err
}

// edit leaves the object as it is, and fails if it has changed since it was read.
func edit[T client.Object](ctx context.Context, writer client.Writer, object T, change func(T)) error {
	edited, _ := object.DeepCopyObject().(T)
	change(edited)
	return writer.Patch(ctx, edited, client.MergeFromWithOptions(object, client.MergeFromWithOptimisticLock{}))
}
