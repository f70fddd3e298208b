package machine

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/account"
)

// outcome is where a reconcile left a machine. It becomes the phase and the Ready condition.
type outcome struct {
	phase   infrav1.MachinePhase
	reason  string
	message string
	// seeking is true if only a change among the instances that it does not hold can help.
	seeking bool
}

// report derives the whole status. It is the only place that touches it.
func (s *machineScope[S]) report(result outcome, err error) {
	status := s.machine.SharedStatus()
	s.ReportBackend(err)
	if err != nil {
		// An outcome stands even if a chore failed after it was reached.
		result = cmp.Or(result, s.explain(err))
	}
	// A cluster that is being taken over keeps its machines Ready while the proof is awaited.
	if result.reason == infrav1.WaitingForAdoptionReason && conditions.IsTrue(s.machine, infrav1.ReadyCondition) {
		result = outcome{}
	}
	if result != (outcome{}) {
		if claim := s.claim(); claim != nil && failures(claim) != "" && !s.provisioned() && !s.Deleting() {
			result.message = failures(claim) + ". " + result.message
		}
		status.Phase = result.phase
		s.SetCondition(infrav1.ReadyCondition, result.phase == infrav1.MachineRunning, result.reason, result.message)
	}
	if s.provisioned() {
		status.Initialization.Provisioned = new(true)
	}
	if s.staticNode != nil {
		showStaticNode(status, s.staticNode)
	}
	s.showInstance(status)
	if s.node != nil {
		s.SetCondition(infrav1.NodeJoinedCondition, s.node.reason == infrav1.NodeJoinedReason, s.node.reason, s.node.message)
	}
	s.reportEndpoint()
	s.reportReboot(err)

	switch {
	case result.seeking:
		s.SetPace(account.Seeking)
	case status.Phase == infrav1.MachineProvisioning, status.Phase == infrav1.MachineReleasing && !driver.Is(err, driver.Misconfigured):
		s.SetPace(account.Busy)
	case s.instance != nil && s.instance.AwaitsAddresses, conditions.IsTrue(s.machine, infrav1.RebootingCondition):
		s.SetPace(account.Busy)
	case result != (outcome{}):
		s.SetPace(account.AtRest)
	}
}

// explain turns an error into an outcome. The zero outcome leaves the phase and Ready as they are.
func (s *machineScope[S]) explain(err error) outcome {
	reason, previous := s.Reason(err), conditions.GetReason(s.machine, infrav1.ReadyCondition)
	notYet := errors.Is(err, account.ErrNotYet)
	result := outcome{phase: infrav1.MachinePending, reason: reason, message: err.Error(), seeking: reason == infrav1.NoCapacityReason}

	switch {
	case s.Deleting():
		result.phase = infrav1.MachineReleasing
		if notYet && (s.machine.SharedStatus().Phase == result.phase || previous == infrav1.ClaimLostReason) {
			return outcome{}
		}
		if !notYet && reason != infrav1.WaitingForCallToSettleReason {
			result.reason, result.message = infrav1.DeletionBlockedReason, result.message+scope.AbandonRemedy
		}

	case s.provisioned():
		// Not being able to see the machine is no sign that it is ill.
		if reason == infrav1.MisconfiguredReason {
			s.SetCondition(infrav1.BackendAvailableCondition, false, reason, err.Error())
		}
		if phase := s.machine.SharedStatus().Phase; previous != "" && slices.Contains(provisionedPhases, phase) {
			return outcome{}
		}
		return outcome{phase: infrav1.MachineRunning, reason: infrav1.ReadyReason}

	case s.adopting() && reason != infrav1.MisconfiguredReason && conditions.IsTrue(s.machine, infrav1.ReadyCondition):
		return outcome{}

	case notYet && previous != "" && previous != infrav1.WaitingForBootstrapDataReason && previous != infrav1.WaitingForClusterInfrastructureReason:
		return outcome{}

	case isStray(err):
		result.reason = infrav1.ClaimLostReason
	case s.claimedID() != "" && s.claim().Failure != "":
		result.phase = infrav1.MachineReleasing
	case s.claimedID() != "":
		result.phase = infrav1.MachineProvisioning
	case result.seeking && s.claim() != nil:
		// The failures, not the size of the site, are what the user must look at.
		result.reason = infrav1.ProvisioningFailedReason
	}
	return result
}

var provisionedPhases = []infrav1.MachinePhase{infrav1.MachineRunning, infrav1.MachineStopped, infrav1.MachineLost}

// showInstance copies what this reconcile saw of the instance. If it saw nothing, what is shown stays.
func (s *machineScope[S]) showInstance(status *infrav1.MachineStatus) {
	if s.instance == nil && (s.adopting() || status.Instance.ID == s.claimedID()) {
		return
	}
	status.Instance, status.FailureDomain, status.Addresses, status.AssignedAddresses = infrav1.InstanceStatus{}, "", nil, nil
	if s.instance == nil {
		return
	}
	instance := *s.instance
	status.Instance = infrav1.InstanceStatus{ID: instance.ID, State: instance.State}
	// The name and addresses may be another tenant's by now.
	if !s.ours(instance) {
		return
	}
	instance = s.described()
	status.Instance.Host = instance.Host
	status.Instance.Hostname, status.Instance.Power = instance.Hostname, infrav1.PowerState(instance.Power)
	status.FailureDomain, status.Addresses = instance.Zone, addresses(instance)
	status.AssignedAddresses = s.assignedAddresses()
}

// assignedAddresses also has those that the settings keep from being reported: a kubelet may still use one.
func (s *machineScope[S]) assignedAddresses() []string {
	var assigned []string
	for _, address := range s.addressesWith(!s.instance.GuestReported) {
		assigned = append(assigned, address.String())
	}
	return assigned[:min(len(assigned), maxAddresses)]
}

// addressesWith returns the claim's addresses and then, if asked, the instance's.
func (s *machineScope[S]) addressesWith(instance bool) []netip.Addr {
	var all []netip.Addr
	for _, static := range s.DriverClaim().Addresses {
		all = append(all, static.Prefix.Addr())
	}
	for _, address := range s.instance.Addresses {
		if instance && !slices.Contains(all, address) {
			all = append(all, address)
		}
	}
	return all
}

// described returns the instance as it is reported: with the claim's addresses, and as the settings ask.
func (s *machineScope[S]) described() driver.Instance {
	instance := *s.instance
	instance.Addresses = s.addressesWith(true)
	if describer, ok := s.Account.Connection().(driver.Describer[S]); ok {
		return describer.Describe(s.settings(), instance)
	}
	return instance
}

// Cluster API takes 256 entries, and each address makes two.
const maxAddresses = 120

func addresses(instance driver.Instance) []clusterv1.MachineAddress {
	var list []clusterv1.MachineAddress
	add := func(address string, types ...clusterv1.MachineAddressType) {
		for _, addressType := range types {
			if address != "" {
				list = append(list, clusterv1.MachineAddress{Type: addressType, Address: address})
			}
		}
	}
	add(instance.Hostname, clusterv1.MachineHostName)
	for _, address := range instance.Addresses[:min(len(instance.Addresses), maxAddresses)] {
		add(address.String(), clusterv1.MachineInternalIP, clusterv1.MachineExternalIP)
	}
	add(instance.FQDN, clusterv1.MachineInternalDNS, clusterv1.MachineExternalDNS)
	return list
}

func (s *machineScope[S]) reportEndpoint() {
	const condition = infrav1.EndpointAttachedCondition
	// An endpoint that is only an address is answered by the machines themselves.
	kept := s.infraCluster != nil && kinds.OwnClaim(s.infraCluster) != nil && len(s.infraCluster.GetClaim().Addresses) == 0 && kinds.Loan(s.infraCluster) == nil
	switch {
	case s.detaching:
		s.SetCondition(condition, false, infrav1.DetachPendingReason, s.releaseProgress())
	case !kept || s.owner == nil || !util.IsControlPlaneMachine(s.owner):
		conditions.Delete(s.machine, condition)
	case slices.Contains(s.infraCluster.SharedStatus().Attached, s.member()):
		s.SetCondition(condition, true, infrav1.AttachedReason, "")
	case s.Deleting():
		s.SetCondition(condition, false, infrav1.DetachedReason, "")
	case s.provisioned() && s.instance != nil && s.ours(*s.instance) && !slices.ContainsFunc(s.machine.SharedStatus().Addresses, isInternalIP):
		s.SetCondition(condition, false, infrav1.AttachPendingReason, "The machine has no address to attach: check its network, and any subnets that its spec names")
	default:
		s.SetCondition(condition, false, infrav1.AttachPendingReason, s.infraCluster.GetClaim().ID+" will lead to this machine once it runs")
	}
}

func isInternalIP(address clusterv1.MachineAddress) bool {
	return address.Type == clusterv1.MachineInternalIP
}

func name(instance driver.Instance) string {
	if instance.Hostname == "" {
		return instance.ID
	}
	return fmt.Sprintf("%s (%s)", instance.Hostname, instance.ID)
}

func describe(instance driver.Instance) string {
	text := fmt.Sprintf("%s is %s", name(instance), instance.State)
	if instance.Detail != "" && instance.Detail != instance.State {
		text += ": " + instance.Detail
	}
	return text
}
