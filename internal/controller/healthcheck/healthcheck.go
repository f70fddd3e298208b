// Package healthcheck tells whether a MachineHealthCheck still stands behind its verdict on a Machine.
// The verdict stays on the Machine for good, whatever becomes of the check.
package healthcheck

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// Coverage is a Machine with the checks that have Nodeyard remediate it. A request does not name its
// check, and any of these would answer for it.
type Coverage struct {
	machine *clusterv1.Machine
	checks  []clusterv1.MachineHealthCheck
}

// Of finds a Machine's checks.
func Of(ctx context.Context, reader client.Reader, machine *clusterv1.Machine) (Coverage, error) {
	var list clusterv1.MachineHealthCheckList
	if err := reader.List(ctx, &list, client.InNamespace(machine.Namespace)); err != nil {
		return Coverage{}, fmt.Errorf("listing MachineHealthChecks: %w", err)
	}
	checks := slices.DeleteFunc(list.Items, func(check clusterv1.MachineHealthCheck) bool { return !covers(&check, machine) })
	slices.SortFunc(checks, func(a, b clusterv1.MachineHealthCheck) int { return strings.Compare(a.Name, b.Name) })
	return Coverage{machine, checks}, nil
}

func covers(check *clusterv1.MachineHealthCheck, machine *clusterv1.Machine) bool {
	selector, err := metav1.LabelSelectorAsSelector(&check.Spec.Selector)
	return err == nil && selector.Matches(labels.Set(machine.Labels)) && check.Spec.ClusterName == machine.Spec.ClusterName &&
		check.DeletionTimestamp.IsZero() && infrav1.IsRemediationTemplate(check.Spec.Remediation.TemplateRef)
}

// Halt says why nothing may be done on the strength of the verdict, and is empty if it may.
func (c Coverage) Halt() string {
	if annotations.HasPaused(c.machine) {
		return "The Machine has the annotation " + clusterv1.PausedAnnotation
	}
	if len(c.checks) == 0 {
		return "No MachineHealthCheck with one of Nodeyard's remediation templates selects the Machine any more: restore the check, or delete this object"
	}
	for i := range c.checks {
		check := &c.checks[i]
		switch allowed := conditions.Get(check, clusterv1.MachineHealthCheckRemediationAllowedCondition); {
		// The condition outlasts the annotation until Cluster API has taken the check up again.
		case annotations.HasPaused(check), conditions.IsTrue(check, clusterv1.PausedCondition):
			return fmt.Sprintf("MachineHealthCheck %s is paused", check.Name)
		case allowed == nil:
			return fmt.Sprintf("MachineHealthCheck %s has not checked its Machines yet", check.Name)
		case allowed.Status != metav1.ConditionTrue:
			return fmt.Sprintf("MachineHealthCheck %s allows no remediation while the number of unhealthy Machines is outside its triggerIf", check.Name)
		}
	}
	return ""
}

// Resumed is the end of the latest halt of which Cluster API has left a trace.
func (c Coverage) Resumed() time.Time {
	var latest time.Time
	note := func(object conditions.Getter, conditionType string) {
		if changed := conditions.GetLastTransitionTime(object, conditionType); changed != nil && changed.After(latest) {
			latest = changed.Time
		}
	}
	note(c.machine, clusterv1.PausedCondition)
	for i := range c.checks {
		note(&c.checks[i], clusterv1.PausedCondition)
		note(&c.checks[i], clusterv1.MachineHealthCheckRemediationAllowedCondition)
	}
	return latest
}

// Outdated is true if the verdict rests on conditions, and none that a check names holds any more. So it
// needs no sign of why the check has not looked, as there is none while Cluster API is down.
func (c Coverage) Outdated(node *corev1.Node) bool {
	reason, explained := conditions.GetReason(c.machine, clusterv1.MachineHealthCheckSucceededCondition), false
	for i := range c.checks {
		onNode, onMachine := c.checks[i].Spec.Checks.UnhealthyNodeConditions, c.checks[i].Spec.Checks.UnhealthyMachineConditions
		nodeFails := slices.ContainsFunc(onNode, func(bad clusterv1.UnhealthyNodeCondition) bool {
			return slices.ContainsFunc(node.Status.Conditions, func(has corev1.NodeCondition) bool { return has.Type == bad.Type && has.Status == bad.Status })
		})
		machineFails := slices.ContainsFunc(onMachine, func(bad clusterv1.UnhealthyMachineCondition) bool {
			has := conditions.Get(c.machine, bad.Type)
			return has != nil && has.Status == bad.Status
		})
		if nodeFails || machineFails {
			return false
		}
		explained = explained || (reason == clusterv1.MachineHealthCheckUnhealthyNodeReason && len(onNode) > 0) ||
			(reason == clusterv1.MachineHealthCheckUnhealthyMachineReason && len(onMachine) > 0)
	}
	return explained
}
