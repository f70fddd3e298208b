package machine

import (
	"cmp"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/account"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// report writes the whole status, after a reconcile that ended with err. Nothing else touches it.
func (s *machineScope) report(err error) {
	status, r, trouble := s.machine.SharedStatus(), s.record(), s.trouble(err)
	wasOut := conditions.IsFalse(s.machine, infrav1.BackendAvailableCondition)
	s.ReportBackend(err)
	// Trouble with a provisioned machine is no sign that it is ill, so Ready does not tell of it.
	if r.Provisioned && !s.Deleting() && trouble.Reason == infrav1.MisconfiguredReason {
		s.SetCondition(infrav1.BackendAvailableCondition, false, trouble.Reason, trouble.Message)
	}
	result := lifecycle.StatusOf(r, s.seen, s.last, trouble, s.previous(), s.words())
	if s.intercepted != nil {
		result = s.intercepted.Status
	}
	if wasOut && conditions.IsTrue(s.machine, infrav1.BackendAvailableCondition) {
		result = cmp.Or(result, lifecycle.AfterOutage(s.previous()))
	}
	known := result != lifecycle.Status{}
	if known {
		status.Phase = result.Phase
		s.SetCondition(infrav1.ReadyCondition, result.Phase == infrav1.MachineRunning, result.Reason, result.Message)
	}
	if r.Provisioned {
		status.Initialization.Provisioned = new(true)
	}
	if s.intercepted != nil && s.intercepted.Node != nil {
		showExistingNode(status, s.intercepted.Node)
	}
	s.showInstance(status)
	if s.node.reason != "" {
		s.SetCondition(infrav1.NodeJoinedCondition, s.node.reason == infrav1.NodeJoinedReason, s.node.reason, s.node.message)
	}
	s.reportOutage(err)
	s.reportEndpoint()
	s.reportReboot(err)
	s.reportMove(err)
	s.setPace(known, err)
}

// reportOutage has a machine that stays Ready (rule 11) say why that is only the last that is known, where `kubectl get` shows it.
func (s *machineScope) reportOutage(err error) {
	backend := conditions.Get(s.machine, infrav1.BackendAvailableCondition)
	if backend == nil || !conditions.IsTrue(s.machine, infrav1.ReadyCondition) {
		return
	}
	switch listed := s.seen.Listed.Instance; {
	// The list may be older than a read that has just succeeded.
	case driver.IsHostOffline(err), listed.HostDown && err != nil:
		instance := &s.machine.SharedStatus().Instance
		instance.Host, instance.State, instance.Power = cmp.Or(listed.Host, instance.Host), "on a host that is offline", infrav1.PowerUnknown
		s.SetCondition(infrav1.ReadyCondition, true, infrav1.HostOfflineReason, "Its host "+instance.Host+" is offline, so it is not known whether the machine runs")
	case backend.Status == metav1.ConditionFalse:
		s.SetCondition(infrav1.ReadyCondition, true, infrav1.BackendUnavailableReason, backend.Message)
	case slices.Contains([]string{infrav1.HostOfflineReason, infrav1.BackendUnavailableReason}, conditions.GetReason(s.machine, infrav1.ReadyCondition)):
		s.SetCondition(infrav1.ReadyCondition, true, infrav1.ReadyReason, "")
	}
}

// setPace says how soon the machine needs to hear of a change. known is false if the reconcile has learnt nothing.
func (s *machineScope) setPace(known bool, err error) {
	switch phase := s.machine.SharedStatus().Phase; {
	case known && driver.Is(err, driver.NoCapacity):
		s.SetPace(account.Seeking)
	case phase == infrav1.MachineProvisioning, phase == infrav1.MachineReleasing && !driver.Is(err, driver.Misconfigured):
		s.SetPace(account.Busy)
	case s.seen.Instance.AwaitsAddresses, conditions.IsTrue(s.machine, infrav1.RebootingCondition):
		s.SetPace(account.Busy)
	case known:
		s.SetPace(account.AtRest)
	}
}

func (s *machineScope) trouble(err error) lifecycle.Trouble {
	if err == nil {
		return lifecycle.Trouble{}
	}
	return lifecycle.Trouble{Reason: s.reasonOf(err), Message: err.Error(), LostClaim: isLostClaim(err)}
}

// previous is the status as it was, in the shared reasons where the lifecycle asks for one.
func (s *machineScope) previous() lifecycle.Status {
	previous := lifecycle.Status{Phase: s.machine.SharedStatus().Phase}
	if ready := conditions.Get(s.machine, infrav1.ReadyCondition); ready != nil {
		previous.Reason, previous.Message = ready.Reason, ready.Message
		if ready.Status == metav1.ConditionTrue {
			previous.Reason = infrav1.ReadyReason
		} else if ready.Reason == s.machine.KnownReason(infrav1.ProvisioningStartedReason) {
			previous.Reason = infrav1.ProvisioningStartedReason
		}
	}
	return previous
}

func (s *machineScope) words() lifecycle.Words {
	words := lifecycle.Words{Server: s.Server(), ProviderID: s.machine.Binding().ProviderID, Failures: lifecycle.Failures(s.claim()), Pinned: s.pinned}
	if s.owner != nil {
		words.Cluster, words.Machine = s.owner.Spec.ClusterName, s.owner.Name
	}
	return words
}

func showExistingNode(status *infrav1.MachineStatus, node *corev1.Node) {
	status.Initialization.Provisioned = new(true)
	status.Instance, status.Addresses = infrav1.InstanceStatus{ID: node.Name, Hostname: node.Name, State: "Static"}, nil
	for _, address := range node.Status.Addresses {
		status.Addresses = append(status.Addresses, clusterv1.MachineAddress{Type: clusterv1.MachineAddressType(address.Type), Address: address.Address})
	}
}

// showInstance copies what this reconcile saw of the instance. If it saw nothing, what is shown stays.
func (s *machineScope) showInstance(status *infrav1.MachineStatus) {
	instance := s.seen.Instance
	if s.adopting() || (instance.ID == "" && status.Instance.ID == s.claimedID()) {
		return
	}
	status.Instance, status.FailureDomain, status.Addresses, status.AssignedAddresses = infrav1.InstanceStatus{}, "", nil, nil
	status.Instance = infrav1.InstanceStatus{ID: instance.ID, State: instance.State}
	// The name and addresses may be another tenant's by now.
	if !s.seen.Ours {
		return
	}
	instance = s.described()
	status.Instance.Host = instance.Host
	status.Instance.Hostname, status.Instance.Power = instance.Hostname, infrav1.PowerState(instance.Power)
	status.FailureDomain, status.Addresses = instance.Zone, addresses(instance)
	status.AssignedAddresses = s.assignedAddresses()
}

// assignedAddresses also has those that the settings keep from being reported: a kubelet may still use one.
func (s *machineScope) assignedAddresses() []string {
	var assigned []string
	for _, address := range s.addressesWith(!s.seen.Instance.GuestReported) {
		assigned = append(assigned, address.String())
	}
	return assigned[:min(len(assigned), maxAddresses)]
}

// addressesWith returns the claim's addresses and then, if asked, the instance's.
func (s *machineScope) addressesWith(instance bool) []netip.Addr {
	var all []netip.Addr
	for _, static := range driver.ClaimOf(*s.Claim()).Addresses {
		all = append(all, static.Prefix.Addr())
	}
	for _, address := range s.seen.Instance.Addresses {
		if instance && !slices.Contains(all, address) {
			all = append(all, address)
		}
	}
	return all
}

// described returns the instance as it is reported: with the claim's addresses, and as the settings ask.
func (s *machineScope) described() driver.Instance {
	instance := s.seen.Instance
	instance.Addresses = s.addressesWith(true)
	if s.Backend.Describe != nil {
		return s.Backend.Describe(s.request(), instance)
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

func (s *machineScope) reportEndpoint() {
	const condition = infrav1.EndpointAttachedCondition
	// An endpoint that is only an address is answered by the machines themselves.
	kept := s.infraCluster != nil && kinds.OwnClaim(s.infraCluster) != nil && len(s.infraCluster.GetClaim().Addresses) == 0 && kinds.EndpointInstance(s.infraCluster) == nil
	switch {
	case s.last.Reason == lifecycle.Detaching:
		s.SetCondition(condition, false, infrav1.DetachPendingReason, lifecycle.DetachingMessage)
	case !kept || s.owner == nil || !util.IsControlPlaneMachine(s.owner):
		conditions.Delete(s.machine, condition)
	case slices.Contains(s.infraCluster.SharedStatus().Attached, s.member()):
		s.SetCondition(condition, true, infrav1.AttachedReason, "")
	case s.Deleting():
		s.SetCondition(condition, false, infrav1.DetachedReason, "")
	case s.provisioned() && s.seen.Ours && !slices.ContainsFunc(s.machine.SharedStatus().Addresses, isInternalIP):
		s.SetCondition(condition, false, infrav1.AttachPendingReason, "The machine has no address to attach: check its network, and any subnets that its spec names")
	default:
		s.SetCondition(condition, false, infrav1.AttachPendingReason, s.infraCluster.GetClaim().ID+" will point to this machine once it runs")
	}
}

func isInternalIP(address clusterv1.MachineAddress) bool {
	return address.Type == clusterv1.MachineInternalIP
}
