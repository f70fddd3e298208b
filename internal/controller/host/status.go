package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// ProbeLabel is on a HostMaintenance for no host, by which a command finds out whether a manager answers.
const ProbeLabel = "nodeyard.io/probe"

// writeStatus has report derive the whole status, stores it if it changed, and announces what is new.
func (s *hostScope) writeStatus(ctx context.Context, report func()) error {
	m, before := s.maintenance, s.maintenance.DeepCopy()
	m.Status = infrav1.HostMaintenanceStatus{Conditions: m.Status.Conditions, ObservedGeneration: m.Generation}
	if report(); equality.Semantic.DeepEqual(before.Status, m.Status) {
		return nil
	}
	if err := s.Client.Status().Update(ctx, m); err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	if conditions.IsTrue(m, infrav1.CordonedCondition) && !conditions.IsTrue(before, infrav1.CordonedCondition) {
		s.event(ctx, corev1.EventTypeNormal, infrav1.HostCordonedReason, "%s", conditions.GetMessage(m, infrav1.CordonedCondition))
	}
	quiet := []string{conditions.GetReason(before, infrav1.SafeToPowerOffCondition), infrav1.HostInUseReason, infrav1.HostEvacuatingReason, infrav1.HostRestoringReason}
	switch safe := conditions.Get(m, infrav1.SafeToPowerOffCondition); {
	case slices.Contains(quiet, safe.Reason), metav1.HasLabel(m.ObjectMeta, ProbeLabel):
	case safe.Status == metav1.ConditionTrue, safe.Reason == infrav1.HostWaitingReason, safe.Reason == infrav1.HostBusyReason:
		s.event(ctx, corev1.EventTypeNormal, safe.Reason, "%s", safe.Message)
	default:
		s.event(ctx, corev1.EventTypeWarning, safe.Reason, "%s", safe.Message)
	}
	return nil
}

func (s *hostScope) set(ok bool, reason, message string, conditionTypes ...string) {
	for _, conditionType := range conditionTypes {
		conditions.Set(s.maintenance, metav1.Condition{
			Type: conditionType, Status: conditions.BoolToStatus(ok), Reason: reason, Message: lifecycle.Truncate(message, scope.MaxMessageBytes),
		})
	}
}

func (s *hostScope) setCordoned() {
	spec := s.maintenance.Spec
	s.set(true, infrav1.HostCordonedReason, fmt.Sprintf("%s on %s gets no new machines", spec.Host, spec.Server), infrav1.CordonedCondition)
}

func (s *hostScope) reportUnlocated(why *Unlocated) {
	// What has been found once stays closed, whatever becomes of the credentials.
	if m := s.maintenance; m.Spec.Server != "" && m.Spec.HostID != "" && !why.lost && m.DeletionTimestamp.IsZero() {
		s.setCordoned()
	} else {
		s.set(false, why.Reason, why.Message, infrav1.CordonedCondition)
	}
	s.set(false, why.Reason, why.Message, infrav1.EvacuatedCondition, infrav1.SafeToPowerOffCondition)
}

func (s *hostScope) report(ctx context.Context, plan *Plan) {
	status := &s.maintenance.Status
	for _, step := range plan.Steps {
		status.Machines = append(status.Machines, step.HostMachine)
	}
	reason, message := plan.Verdict()
	if plan.Restoring {
		s.set(false, infrav1.HostRestoringReason, restored(s.site.Host.Name)+", and machines are coming back. "+message,
			infrav1.CordonedCondition, infrav1.EvacuatedCondition, infrav1.SafeToPowerOffCondition)
		return
	}
	s.setCordoned()
	status.Remaining = new(int32(len(plan.Steps)))
	if s.site.Host.Hypervisor {
		for _, guest := range plan.Others {
			status.OtherGuests = append(status.OtherGuests, nameOf(guest))
		}
	}
	if reason != infrav1.HostEmptyReason {
		s.set(false, reason, message, infrav1.EvacuatedCondition, infrav1.SafeToPowerOffCondition)
		return
	}
	s.set(true, reason, "No machine is left on "+s.site.Host.Name, infrav1.EvacuatedCondition)
	reason, message = s.judgePower(ctx, plan)
	s.set(reason == infrav1.HostEmptyReason, reason, message, infrav1.SafeToPowerOffCondition)
}

func nameOf(guest driver.Guest) string {
	return fmt.Sprintf("%s (%s)", guest.ID, driver.OneLine(guest.Name))
}

// judgePower is for a host that has none of our machines.
func (s *hostScope) judgePower(ctx context.Context, plan *Plan) (reason, message string) {
	host := s.site.Host
	lister, able := s.site.Driver.(driver.HostLister)
	if !able || !host.Hypervisor {
		// Only an admin sees a server that another user has taken.
		host.HidesGuests = host.State == "" && !s.Backend.Migrates
		return powerVerdict(host, plan.Others, "", s.site.Server)
	}
	all, err := lister.Hosts(ctx, driver.HostQuery{})
	maintenances, listErr := s.Kinds.Maintenances(ctx, s.Client)
	if err = cmp.Or(err, listErr); err != nil {
		return infrav1.HostUnreadableReason, "Nodeyard cannot tell whether the other hosts are up, because " + err.Error()
	}
	var absent []string
	for _, other := range all {
		// Of two that are emptied, the first by name has the right to go off.
		closing := maintenances.Covering(s.Backend.Name, s.site.Server, other.ID)
		emptied := closing != nil && (closing.Spec.Mode != infrav1.HostCordon || conditions.IsTrue(closing, infrav1.EvacuatedCondition))
		if other.ID != host.ID && (other.Liveness == driver.HostDown || (emptied && other.ID < host.ID)) {
			absent = append(absent, other.Name)
		}
	}
	var remedy string
	switch {
	case len(all) == 1 || 2*(len(all)-len(absent)-1) > len(all):
	case len(absent) == 0:
		remedy = "make sure that it has a QDevice"
	default:
		remedy = "first bring back or restore " + driver.Enumerate(absent)
	}
	return powerVerdict(host, plan.Others, remedy, s.site.Server)
}

// powerVerdict is given the remedy if the site needs the host for its quorum.
func powerVerdict(host driver.Host, others []driver.Guest, quorumRemedy, server string) (reason, message string) {
	var running, templates []string
	for _, guest := range others {
		if guest.Power != driver.PowerOff {
			running = append(running, nameOf(guest))
		}
	}
	for _, guest := range host.Guests {
		if guest.Template {
			templates = append(templates, nameOf(guest))
		}
	}
	switch down := host.Liveness == driver.HostDown; {
	case len(running) > 0 && !host.Hypervisor:
		return infrav1.HostBusyReason, fmt.Sprintf("%s is no machine of this management cluster, but is still in use, in the state %q: wait for its release, or ask its user", host.Name, host.State)
	case len(running) > 0 && down:
		return infrav1.HostOtherGuestsReason, fmt.Sprintf("%s is down or only cut off, and may still run %s: look at the host yourself", host.Name, driver.Enumerate(running))
	case len(running) > 0:
		return infrav1.HostOtherGuestsReason, fmt.Sprintf("%s still runs %s, which Nodeyard leaves alone: migrate or stop those yourself", host.Name, driver.Enumerate(running))
	case down && !host.HidesGuests:
		return infrav1.HostEmptyReason, host.Name + " has no machine, and is down"
	case quorumRemedy != "" && !down:
		return infrav1.HostNeededForQuorumReason, fmt.Sprintf("Without %s, the site may lose its quorum: %s", host.Name, quorumRemedy)
	case host.HidesGuests:
		return infrav1.HostGuestsHiddenReason, fmt.Sprintf("No machine is left on %s, but the credentials cannot see whether others use it: look yourself before you switch it off", host.Name)
	}
	message = fmt.Sprintf("You may switch %s off", host.Name)
	if len(templates) > 0 {
		message += ". Until it is back, nothing can be cloned from its VM templates: " + driver.Enumerate(templates)
	}
	if host.Hypervisor && len(strings.Fields(server)) == 1 {
		message += ". If " + server + " is this host, first add another host's URL to the credentials"
	}
	return infrav1.HostEmptyReason, message
}
