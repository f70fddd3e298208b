package csr

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
)

// decision is what becomes of a request.
type decision int

const (
	// ignore leaves untouched what is not ours to judge.
	ignore decision = iota
	deny
	// wait leaves it pending. A denied kubelet would ask again every half minute.
	wait
	approve
)

type verdict struct {
	decision decision
	// why is empty for ignore and approve.
	why string
}

// member is a Machine whose nodeRef names the requesting Node.
type member struct {
	machine *clusterv1.Machine
	// foreign is true if it is not for this manager to speak for.
	foreign bool
	// infra is nil if it does not exist.
	infra infrav1.Machine
}

// evidence is all that a request is judged by. Of the Node, only its provider ID counts: the rest is
// the node's own word.
type evidence struct {
	cluster *clusterv1.Cluster
	policy  policy
	members []member
	// shared is true if some Machine of the cluster is foreign.
	shared bool
	// node is nil if there is none.
	node *corev1.Node
	// apiService has the addresses of the Service kubernetes.
	apiService []netip.Addr
	// elsewhere reports whether an address is any other Machine's, or any Cluster's endpoint.
	elsewhere func(address netip.Addr, self *clusterv1.Machine) bool
	// unseen names a Machine of the cluster whose addresses are not known, if there is one.
	unseen string
}

// judge runs the checks in the manual's order.
func judge(csr *certificatesv1.CertificateSigningRequest, e evidence) verdict {
	node := requestingNode(csr)
	foreign := slices.ContainsFunc(e.members, func(m member) bool { return m.foreign }) || (len(e.members) == 0 && e.shared)
	if node == "" || foreign {
		return verdict{decision: ignore}
	}
	request, err := parse(csr.Spec)
	if err != nil {
		return verdict{deny, err.Error()}
	}
	if err = e.checkMachine(node); err == nil {
		err = e.checkNames(request)
	}
	if err == nil && csr.CreationTimestamp.Before(&e.members[0].machine.CreationTimestamp) {
		err = fmt.Errorf("the request is older than Machine %s, so it may come from an earlier machine: the kubelet will ask again", e.members[0].machine.Name)
	}
	if err != nil {
		return verdict{wait, err.Error()}
	}
	return verdict{decision: approve}
}

// checkMachine succeeds if the Node is proven to be that of the one member.
func (e evidence) checkMachine(node string) error {
	switch {
	case len(e.members) == 0:
		return errors.New("no Machine of this cluster has that Node yet")
	case len(e.members) > 1:
		return errors.New("several Machines have that Node: delete the one that is left over")
	}
	machine, infra := e.members[0].machine, e.members[0].infra
	switch {
	case infra == nil || kinds.Provisioned(infra) == nil:
		return fmt.Errorf("the Machine %s holds no provisioned instance", machine.Name)
	case !infra.GetDeletionTimestamp().IsZero() || infra.SharedStatus().Phase == infrav1.MachineLost:
		return fmt.Errorf("the instance of Machine %s is being released, or is lost", machine.Name)
	case e.node == nil || e.node.Spec.ProviderID != infra.Binding().ProviderID:
		return fmt.Errorf("there is no such Node with the provider ID %s", infra.Binding().ProviderID)
	case !e.hasName(node):
		return fmt.Errorf("the Node's name is not one that the back end gave Machine %s: let the kubelet use the host name", machine.Name)
	default:
		return nil
	}
}

func (e evidence) hasName(name string) bool {
	return slices.ContainsFunc(e.members[0].infra.SharedStatus().Addresses, func(a clusterv1.MachineAddress) bool {
		isName := a.Type == clusterv1.MachineHostName || a.Type == clusterv1.MachineInternalDNS || a.Type == clusterv1.MachineExternalDNS
		return isName && canonical(a.Address) == canonical(name)
	})
}

func (e evidence) checkNames(request *x509.CertificateRequest) error {
	for _, name := range request.DNSNames {
		if isAPIServerName(canonical(name)) {
			return fmt.Errorf("the name %.253q belongs to the API server, and is never approved", name)
		}
		if !e.hasName(name) {
			return fmt.Errorf("the name %.253q is not one that the back end gave Machine %s", name, e.members[0].machine.Name)
		}
	}
	for _, ip := range request.IPAddresses {
		address, _ := netip.AddrFromSlice(ip)
		if err := e.checkAddress(address.Unmap()); err != nil {
			return err
		}
	}
	return nil
}

func isAPIServerName(name string) bool {
	return slices.Contains([]string{"localhost", "kubernetes", "kubernetes.default", "kubernetes.default.svc"}, name) ||
		strings.HasPrefix(name, "kubernetes.default.svc.") || strings.HasSuffix(name, ".localhost")
}

func (e evidence) checkAddress(address netip.Addr) error {
	machine, infra := e.members[0].machine, e.members[0].infra
	is := func(text string) bool { return parseAddress(text) == address }
	switch {
	case !address.IsGlobalUnicast(), slices.Contains(e.apiService, address), slices.ContainsFunc(e.cluster.Spec.ClusterNetwork.Services.CIDRBlocks, firstOf(address)):
		return fmt.Errorf("the address %s belongs to the API server's Service or cannot belong to a single host, and is never approved", address)
	case slices.ContainsFunc(infra.SharedStatus().AssignedAddresses, is):
		return nil
	case is(e.cluster.Spec.ControlPlaneEndpoint.Host):
		return fmt.Errorf("the address %s is the control plane's endpoint, and is never approved", address)
	case e.elsewhere(address, machine):
		return fmt.Errorf("the address %s belongs to another machine or cluster", address)
	case !e.policy.allows(address):
		return fmt.Errorf("the address %s was not assigned to Machine %s: if the machine does have it, for example from DHCP, put its range in the Cluster's annotation %s",
			address, machine.Name, infrav1.KubeletAddressRangesAnnotation)
	case e.unseen != "":
		return fmt.Errorf("the address %s may belong to Machine %s, whose back end has not reported its addresses yet: see the conditions of its infrastructure machine", address, e.unseen)
	default:
		return nil
	}
}

// firstOf returns a test for the ranges of Services in which the API server would get that address.
func firstOf(address netip.Addr) func(cidr string) bool {
	return func(cidr string) bool {
		prefix, err := netip.ParsePrefix(cidr)
		return err == nil && prefix.Masked().Addr().Next() == address
	}
}

// parseAddress returns the invalid address for a name.
func parseAddress(text string) netip.Addr {
	address, _ := netip.ParseAddr(text)
	return address.Unmap().WithZone("")
}
