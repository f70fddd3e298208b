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

// outcome is where a pass left a machine. It becomes the phase and the Ready condition.
type outcome struct {
	phase   infrav1.MachinePhase
	reason  string
	message string
	// seeking is true if only a change among the instances that it does not hold can help.
	seeking bool
}

// report derives the whole status. It is the only place that touches it.
func (p *pass[S]) report(result outcome, err error) {
	status := p.machine.SharedStatus()
	p.ReportBackend(err)
	if err != nil {
		// An outcome stands even if a chore failed after it was reached.
		result = cmp.Or(result, p.explain(err))
	}
	// A cluster that is being taken over keeps its machines Ready while the proof is awaited.
	if result.reason == infrav1.WaitingForAdoptionReason && conditions.IsTrue(p.machine, infrav1.ReadyCondition) {
		result = outcome{}
	}
	if result != (outcome{}) {
		if claim := p.claim(); claim != nil && failures(claim) != "" && !p.finished() && !p.Deleting() {
			result.message = failures(claim) + ". " + result.message
		}
		status.Phase = result.phase
		p.SetCondition(infrav1.ReadyCondition, result.phase == infrav1.MachineRunning, result.reason, result.message)
	}
	if p.finished() {
		status.Initialization.Provisioned = new(true)
	}
	if p.staticNode != nil {
		showStaticNode(status, p.staticNode)
	}
	p.showInstance(status)
	if p.node != nil {
		p.SetCondition(infrav1.NodeJoinedCondition, p.node.reason == infrav1.NodeJoinedReason, p.node.reason, p.node.message)
	}
	p.reportEndpoint()
	p.reportReboot(err)

	switch {
	case result.seeking:
		p.SetPace(account.Seeking)
	case status.Phase == infrav1.MachineProvisioning, status.Phase == infrav1.MachineReleasing && !driver.Is(err, driver.Misconfigured):
		p.SetPace(account.Busy)
	case p.instance != nil && p.instance.AwaitsAddresses, conditions.IsTrue(p.machine, infrav1.RebootingCondition):
		p.SetPace(account.Busy)
	case result != (outcome{}):
		p.SetPace(account.AtRest)
	}
}

// explain turns an error into an outcome. The zero outcome leaves the phase and Ready as they are.
func (p *pass[S]) explain(err error) outcome {
	reason, previous := p.Reason(err), conditions.GetReason(p.machine, infrav1.ReadyCondition)
	notYet := errors.Is(err, account.ErrNotYet)
	result := outcome{phase: infrav1.MachinePending, reason: reason, message: err.Error(), seeking: reason == infrav1.NoCapacityReason}

	switch {
	case p.Deleting():
		result.phase = infrav1.MachineReleasing
		if notYet && (p.machine.SharedStatus().Phase == result.phase || previous == infrav1.ClaimLostReason) {
			return outcome{}
		}
		if !notYet && reason != infrav1.WaitingForCallToSettleReason {
			result.reason, result.message = infrav1.DeletionBlockedReason, result.message+scope.AbandonRemedy
		}

	case p.finished():
		// Not being able to see the machine is no sign that it is ill.
		if reason == infrav1.MisconfiguredReason {
			p.SetCondition(infrav1.BackendAvailableCondition, false, reason, err.Error())
		}
		if phase := p.machine.SharedStatus().Phase; previous != "" && slices.Contains(finishedPhases, phase) {
			return outcome{}
		}
		return outcome{phase: infrav1.MachineRunning, reason: infrav1.ReadyReason}

	case p.adopting() && reason != infrav1.MisconfiguredReason && conditions.IsTrue(p.machine, infrav1.ReadyCondition):
		return outcome{}

	case notYet && previous != "" && previous != infrav1.WaitingForBootstrapDataReason && previous != infrav1.WaitingForClusterInfrastructureReason:
		return outcome{}

	case isStray(err):
		result.reason = infrav1.ClaimLostReason
	case p.claimedID() != "" && p.claim().Failure != "":
		result.phase = infrav1.MachineReleasing
	case p.claimedID() != "":
		result.phase = infrav1.MachineProvisioning
	case result.seeking && p.claim() != nil:
		// The failures, not the size of the site, are what the user must look at.
		result.reason = infrav1.ProvisioningFailedReason
	}
	return result
}

var finishedPhases = []infrav1.MachinePhase{infrav1.MachineRunning, infrav1.MachineStopped, infrav1.MachineLost}

// showInstance copies what this pass saw of the instance. If it saw nothing, what is shown stays.
func (p *pass[S]) showInstance(status *infrav1.MachineStatus) {
	if p.instance == nil && (p.adopting() || status.Instance.ID == p.claimedID()) {
		return
	}
	status.Instance, status.FailureDomain, status.Addresses, status.AssignedAddresses = infrav1.InstanceStatus{}, "", nil, nil
	if p.instance == nil {
		return
	}
	instance := *p.instance
	status.Instance = infrav1.InstanceStatus{ID: instance.ID, State: instance.State}
	// The name and addresses may be another tenant's by now.
	if !p.ours(instance) {
		return
	}
	instance = p.described()
	status.Instance.Host = instance.Host
	status.Instance.Hostname, status.Instance.Power = instance.Hostname, infrav1.PowerState(instance.Power)
	status.FailureDomain, status.Addresses = instance.Zone, addresses(instance)
	status.AssignedAddresses = p.assignedAddresses()
}

// assignedAddresses also has those that the settings keep from being reported: a kubelet may still use one.
func (p *pass[S]) assignedAddresses() []string {
	var assigned []string
	for _, address := range p.addressesWith(!p.instance.GuestReported) {
		assigned = append(assigned, address.String())
	}
	return assigned[:min(len(assigned), maxAddresses)]
}

// addressesWith returns the claim's addresses and then, if asked, the instance's.
func (p *pass[S]) addressesWith(instance bool) []netip.Addr {
	var all []netip.Addr
	for _, static := range p.DriverClaim().Addresses {
		all = append(all, static.Prefix.Addr())
	}
	for _, address := range p.instance.Addresses {
		if instance && !slices.Contains(all, address) {
			all = append(all, address)
		}
	}
	return all
}

// described returns the instance as it is reported: with the claim's addresses, and as the settings ask.
func (p *pass[S]) described() driver.Instance {
	instance := *p.instance
	instance.Addresses = p.addressesWith(true)
	if describer, ok := p.Account.Connection().(driver.Describer[S]); ok {
		return describer.Describe(p.settings(), instance)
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

func (p *pass[S]) reportEndpoint() {
	const condition = infrav1.EndpointAttachedCondition
	// An endpoint that is only an address is answered by the machines themselves.
	kept := p.infraCluster != nil && kinds.OwnClaim(p.infraCluster) != nil && len(p.infraCluster.GetClaim().Addresses) == 0 && kinds.Loan(p.infraCluster) == nil
	switch {
	case p.detaching:
		p.SetCondition(condition, false, infrav1.DetachPendingReason, p.releaseProgress())
	case !kept || p.owner == nil || !util.IsControlPlaneMachine(p.owner):
		conditions.Delete(p.machine, condition)
	case slices.Contains(p.infraCluster.SharedStatus().Attached, p.member()):
		p.SetCondition(condition, true, infrav1.AttachedReason, "")
	case p.Deleting():
		p.SetCondition(condition, false, infrav1.DetachedReason, "")
	case p.finished() && p.instance != nil && p.ours(*p.instance) && !slices.ContainsFunc(p.machine.SharedStatus().Addresses, isInternalIP):
		p.SetCondition(condition, false, infrav1.AttachPendingReason, "The machine has no address to attach: check its network, and any subnets that its spec names")
	default:
		p.SetCondition(condition, false, infrav1.AttachPendingReason, p.infraCluster.GetClaim().ID+" will lead to this machine once it runs")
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
