package host

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/noderefutil"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/abandoned"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/executor"
)

// A machine of a dead host is replaced by deleting its Machine, and by abandoning its instance. A back end only
// knows that a host does not answer, so that takes three witnesses: the person who wrote the request, the back end
// (dead_plan.go), and the silence of the host's Nodes.

// failoverTime is how long after its Node fell silent a VM may still be restarted elsewhere. Proxmox's HA takes
// about two minutes.
const failoverTime = 5 * time.Minute

// replaceDead carries out the plan for a dead host.
func (s *hostScope) replaceDead(ctx context.Context, plan *Plan) error {
	// The cache may lack a pause, or the member that was deleted last.
	if err := s.planner(s.Live).ConfirmDead(ctx, s.maintenance, s.site, plan); err != nil {
		return err
	}
	if plan.Refusal != nil && plan.Refusal.Reason == infrav1.HostAliveReason {
		if err := s.noteAlive(ctx); err != nil {
			return err
		}
	}
	if s.hearNodes(ctx, plan); plan.Refusal == nil {
		// A list cannot say that of a host whose power controller is silent.
		s.site.Host.Liveness = driver.HostDown
	}
	var failures []error
	moved := map[infrav1.Machine]bool{}
	for i := range plan.Steps {
		step := &plan.Steps[i]
		// The successor can wait for room, and meanwhile the dead Node would keep its stateful Pods.
		if step.Action == infrav1.HostActionNoRoom {
			if step.Action = infrav1.HostActionReplace; !step.Waiting {
				step.Message = "its successor has to wait, since " + step.Message
			}
		}
		err := s.carryOut(ctx, step, plan.Refusal != nil)
		if moved[step.Infra] = errors.Is(err, errElsewhere); err != nil && !moved[step.Infra] {
			// One tenant's webhook must not hold up the others.
			step.await(driver.OneLine(err.Error()))
			failures = append(failures, fmt.Errorf("replacing %s/%s: %w", step.Namespace, step.Name, err))
		}
	}
	plan.Steps = slices.DeleteFunc(plan.Steps, func(step Step) bool { return moved[step.Infra] })
	return errors.Join(failures...)
}

// errElsewhere is for a VM that HA has restarted on another host, before its claim says so.
var errElsewhere = errors.New("the instance is on another host")

// noteAlive spends the request, so that one which is left in Git cannot turn the host's next reboot into a loss.
func (s *hostScope) noteAlive(ctx context.Context) error {
	m, before := s.maintenance, s.maintenance.DeepCopy()
	if metav1.HasAnnotation(m.ObjectMeta, infrav1.SeenAliveAnnotation) {
		return nil
	}
	metav1.SetMetaDataAnnotation(&m.ObjectMeta, infrav1.SeenAliveAnnotation, time.Now().UTC().Format(time.RFC3339))
	return s.Client.Patch(ctx, m, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// hearNodes has the steps wait that a Node speaks against. One Node that reports shows the whole host alive.
func (s *hostScope) hearNodes(ctx context.Context, plan *Plan) {
	byCluster := map[client.ObjectKey]*corev1.NodeList{}
	for i := range plan.Steps {
		step := &plan.Steps[i]
		// A cluster whose Nodes report has not lost its quorum.
		refused := plan.Refusal != nil && plan.Refusal.Reason != infrav1.HostQuorumLostReason
		if refused || step.Owner == nil || step.Cluster == nil || isElsewhere(s.site.Host, step.Infra) {
			continue
		}
		nodes, listed := byCluster[clusterOf(step.Infra)]
		if !listed {
			nodes = s.listNodes(ctx, step.Cluster)
			byCluster[clusterOf(step.Infra)] = nodes
		}
		switch node := nodeOf(step, nodes); {
		case node != nil && reports(node):
			plan.Refusal = &Verdict{infrav1.HostUnprovenReason, fmt.Sprintf(
				"Node %s still reports, so %s may only be cut off from its back end: wait a minute for Kubernetes to notice or, if the host runs, switch it off", node.Name, s.site.Host.Name)}
		case step.facts.deleting, step.Action == infrav1.HostActionBlocked:
		// A cluster that never came up cannot be reached either.
		case nodes == nil && (step.Owner.Status.NodeRef.IsDefined() || ptr.Deref(step.Cluster.Status.Initialization.ControlPlaneInitialized, false)):
			step.await("its cluster cannot be reached, so Nodeyard cannot tell whether its Node has stopped: check that most members of its control plane run")
		case failsOver(s.site.Host, step.Infra):
			if end := silentSince(step, node).Add(failoverTime); time.Now().Before(end) {
				step.await("the back end's HA may still restart it on another host. It is replaced if that has not happened by " + end.UTC().Format(time.RFC3339))
			}
		}
	}
}

// listNodes returns nil if the cluster cannot be reached.
func (s *hostScope) listNodes(ctx context.Context, cluster *clusterv1.Cluster) *corev1.NodeList {
	nodes := &corev1.NodeList{}
	workload, err := s.Workloads.GetClient(ctx, client.ObjectKeyFromObject(cluster))
	if err != nil || workload.List(ctx, nodes, client.UnsafeDisableDeepCopy) != nil {
		return nil
	}
	return nodes
}

// nodeOf goes by the provider ID too, since a restore loses a Machine's nodeRef.
func nodeOf(step *Step, nodes *corev1.NodeList) *corev1.Node {
	providerID := step.Infra.Binding().ProviderID
	for i := 0; nodes != nil && i < len(nodes.Items); i++ {
		if node := &nodes.Items[i]; node.Name == step.Owner.Status.NodeRef.Name || (providerID != "" && node.Spec.ProviderID == providerID) {
			return node
		}
	}
	return nil
}

func reports(node *corev1.Node) bool {
	ready := noderefutil.GetReadyCondition(&node.Status)
	return ready != nil && ready.Status != corev1.ConditionUnknown
}

// silentSince is the machine's creation if its Node, which may be nil, never reported.
func silentSince(step *Step, node *corev1.Node) time.Time {
	created := step.Infra.GetCreationTimestamp().Time
	if node != nil {
		if ready := noderefutil.GetReadyCondition(&node.Status); ready != nil && ready.LastTransitionTime.After(created) {
			return ready.LastTransitionTime.Time
		}
	}
	return created
}

func (s *hostScope) carryOut(ctx context.Context, step *Step, refused bool) error {
	f := step.facts
	if f.paused != "" || f.unmanaged != "" {
		return nil
	}
	if refused || step.Waiting || step.Action == infrav1.HostActionBlocked {
		step.Waiting = step.Action != infrav1.HostActionBlocked
		return s.takeBackAbandonment(ctx, step)
	}
	if abandoned.DeadHost(step.Infra) == "" || !f.deleting {
		if obstacle, err := s.doubtInstance(ctx, step); obstacle != "" || err != nil {
			step.await(obstacle)
			return err
		}
		if err := s.giveUp(ctx, step); err != nil {
			return err
		}
	}
	return s.skipWaitsForNode(ctx, step.Owner)
}

// giveUp deletes the Machine and abandons its instance, in the order that leaves least to go wrong between the two.
func (s *hostScope) giveUp(ctx context.Context, step *Step) (err error) {
	// A physical host can be released while it is down, and Cluster API may be quick to ask for that.
	if !s.Backend.StartsWithHost || step.facts.deleting {
		if step.Infra, err = s.setAbandoned(ctx, step.Infra, true); err != nil || step.facts.deleting {
			return err
		}
	}
	if err := s.Client.Delete(ctx, step.Owner, client.Preconditions{UID: &step.Owner.UID}); err != nil {
		return errors.Join(err, s.takeBackAbandonment(ctx, step))
	}
	scope.Event(ctx, s.Events, step.Infra, corev1.EventTypeWarning, "HostDead", "%s is dead, so this machine's Machine is deleted, and its instance is left there", s.site.Host.Name)
	s.event(ctx, corev1.EventTypeNormal, "Replacing", "%s", step)
	if step.Started = true; s.Backend.StartsWithHost {
		_, err = s.setAbandoned(ctx, step.Infra, true)
	}
	return err
}

// doubtInstance is empty if the machine's own credentials show that it is still on the dead host (rule 5).
func (s *hostScope) doubtInstance(ctx context.Context, step *Step) (string, error) {
	if !s.Backend.StartsWithHost {
		return "", nil
	}
	machine := step.Infra
	backend, err := connectAs[driver.Driver](ctx, &survey{Planner: s.planner(s.Live)}, machine)
	var instance driver.Instance
	if err == nil {
		claim := driver.MachineClaimOf(*machine.Binding().Claim, machine.Binding().ProviderID)
		instance, err = backend.Read(ctx, driver.Machine{Settings: s.Backend.MachineSettings(machine, nil), Hostname: driver.Hostname(machine.GetName()), Claim: claim})
	}
	_, fromBackend := errors.AsType[*driver.Error](err)
	switch {
	// Nobody has listened for its Node then.
	case driver.IsHostOffline(err) && isElsewhere(s.site.Host, machine) && !step.facts.deleting:
		return "the back end's list of " + s.site.Host.Name + " does not show it", nil
	case driver.IsHostOffline(err):
		return "", nil
	case err != nil && !fromBackend:
		return "", err
	case err != nil:
		return err.Error(), nil //nolint:nilerr // It is why the step waits.
	case executor.Owns(machine.GetClaim(), instance) && instance.Host == s.site.Host.ID:
		return s.site.Host.Name + " has just answered for it", nil
	case executor.Owns(machine.GetClaim(), instance):
		return "", errElsewhere
	case machine.Binding().ProviderID == "":
		return "it has no instance yet, and is about to choose another host", nil
	default:
		return "", nil
	}
}

// ownAbandonment tells our annotation from a person's.
const ownAbandonment = "dead-host"

// setAbandoned returns the machine as it is then.
func (s *hostScope) setAbandoned(ctx context.Context, machine infrav1.Machine, abandon bool) (infrav1.Machine, error) {
	edited, _ := machine.DeepCopyObject().(infrav1.Machine)
	all := labels.Merge(edited.GetAnnotations(), labels.Set{infrav1.DeadHostAnnotation: s.site.Host.ID})
	if value, set := all[infrav1.AbandonAnnotation]; !set || value == "false" {
		all[infrav1.AbandonAnnotation] = ownAbandonment
	}
	if !abandon {
		maps.DeleteFunc(all, func(key, value string) bool {
			return key == infrav1.DeadHostAnnotation || (key == infrav1.AbandonAnnotation && value == ownAbandonment)
		})
	}
	edited.SetAnnotations(all)
	return edited, s.Client.Patch(ctx, edited, client.MergeFromWithOptions(machine, client.MergeFromWithOptimisticLock{}))
}

// takeBackAbandonment is for a machine whose Machine could not be deleted in time, and which lives on.
func (s *hostScope) takeBackAbandonment(ctx context.Context, step *Step) error {
	if step.facts.deleting || abandoned.DeadHost(step.Infra) == "" {
		return nil
	}
	_, err := s.setAbandoned(ctx, step.Infra, false)
	return err
}

// skipWaitsForNode keeps a deletion from waiting for Pods and volumes that no kubelet will let go. They go with the Node.
func (s *hostScope) skipWaitsForNode(ctx context.Context, owner *clusterv1.Machine) error {
	if owner == nil || metav1.HasAnnotation(owner.ObjectMeta, clusterv1.ExcludeWaitForNodeVolumeDetachAnnotation) && metav1.HasAnnotation(owner.ObjectMeta, clusterv1.ExcludeNodeDrainingAnnotation) {
		return nil
	}
	changed := owner.DeepCopy()
	metav1.SetMetaDataAnnotation(&changed.ObjectMeta, clusterv1.ExcludeNodeDrainingAnnotation, "")
	metav1.SetMetaDataAnnotation(&changed.ObjectMeta, clusterv1.ExcludeWaitForNodeVolumeDetachAnnotation, "")
	return client.IgnoreNotFound(s.Client.Patch(ctx, changed, client.MergeFrom(owner)))
}
