package doctor

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// networks are a Cluster's own, and those that its machines have been seen to be on. A nil one notes nothing.
type networks struct {
	cluster  string
	own      clusterv1.ClusterNetwork
	machines []netip.Prefix
}

// networksOf returns nil for a Cluster that names no networks, and no address as its endpoint.
func networksOf(cluster *coreObject, endpoint string) *networks {
	own := cluster.Spec.ClusterNetwork
	if _, err := netip.ParseAddr(endpoint); err != nil && len(own.Pods.CIDRBlocks)+len(own.Services.CIDRBlocks) == 0 {
		return nil
	}
	return &networks{cluster: cluster.String(), own: own}
}

func (n *networks) add(subnet netip.Prefix) {
	if n != nil && subnet.IsValid() && !slices.Contains(n.machines, subnet.Masked()) {
		n.machines = append(n.machines, subnet.Masked())
	}
}

// addAddress ignores a name. A length of 0 stands for the address alone.
func (n *networks) addAddress(text string, bits int) {
	if address, err := netip.ParseAddr(strings.TrimSpace(text)); err == nil {
		if bits == 0 {
			bits = address.BitLen()
		}
		n.add(netip.PrefixFrom(address, bits))
	}
}

func (n *networks) addRange(from infrav1.AddressRange) {
	for _, span := range from.Addresses {
		first, last, _ := strings.Cut(span, "-")
		if block, err := netip.ParsePrefix(strings.TrimSpace(span)); err == nil {
			first = block.Addr().String()
			n.add(block)
		}
		n.addAddress(first, int(from.Prefix))
		n.addAddress(last, int(from.Prefix))
	}
	n.addAddress(from.Gateway, 0)
}

// addPool knows the fields of Cluster API's in-cluster pools. No contract says where others keep their addresses.
func (n *networks) addPool(pool *unstructured.Unstructured) {
	var known struct {
		Spec infrav1.AddressRange `json:"spec"`
	}
	if pool != nil && recode(pool, &known) == nil {
		n.addRange(known.Spec)
	}
}

// addMachine covers those that run, also where nothing is picked because nothing is free.
func (n *networks) addMachine(machine infrav1.Machine) {
	for _, address := range machine.SharedStatus().AssignedAddresses {
		n.addAddress(address, 0)
	}
}

// addChoice notes where a machine would be.
func (n *networks) addChoice(choice driver.Choice, needs []driver.AddressNeed) {
	for _, need := range needs {
		if need.Range != nil {
			n.addRange(need.Range.AddressRange)
		}
	}
	for _, subnet := range choice.Subnets {
		n.add(subnet)
	}
}

// checkNetworks must follow the dry runs, which find the machines' networks.
func (e *evaluation) checkNetworks(c *cluster) {
	n := c.networks
	if n == nil {
		return
	}
	n.addAddress(c.host, 0)
	for _, own := range []struct {
		what, field, variable string
		blocks                []string
	}{{"Pod", "pods", "POD_CIDR", n.own.Pods.CIDRBlocks}, {"Service", "services", "SERVICE_CIDR", n.own.Services.CIDRBlocks}} {
		for _, text := range own.blocks {
			block, _ := netip.ParsePrefix(text)
			if i := slices.IndexFunc(n.machines, block.Overlaps); i >= 0 {
				e.Findings.Add(Fault, n.cluster,
					fmt.Sprintf("the %s network %s overlaps %s of the machines' network, so traffic to those addresses can go astray", own.what, block, n.machines[i]),
					fmt.Sprintf("create the cluster with an unused range in spec.clusterNetwork.%s, which is %s in Nodeyard's templates", own.field, own.variable))
			}
		}
	}
}
