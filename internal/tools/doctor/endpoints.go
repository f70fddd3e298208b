package doctor

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/address"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

const lookupTime = 5 * time.Second

// checkEndpoints looks at those that users gave. The dry runs must have found the ranges.
func (e *evaluation) checkEndpoints(ctx context.Context, clusters []*cluster) error {
	holders := map[infrav1.APIEndpoint][]client.ObjectKey{}
	// Files may have Clusters of an older version, which readDesired has read.
	if !e.offline {
		var all clusterv1.ClusterList
		if err := (everywhere{e}).List(ctx, &all); err != nil {
			return err
		}
		for i := range all.Items {
			place := address.Place(address.EndpointOf(nil, &all.Items[i]))
			holders[place] = append(holders[place], client.ObjectKeyFromObject(&all.Items[i]))
		}
	}
	var ranges []*driver.AddressRange
	for _, c := range clusters {
		ranges = append(ranges, c.ranges...)
	}
	for _, c := range clusters {
		if c.infra == nil || c.host == "" || c.hosted {
			continue
		}
		name, own := describe(c.backend.Cluster.Name, c.infra), client.ObjectKey{Namespace: c.infra.GetNamespace(), Name: c.name}
		place := address.Place(address.EndpointOf(c.infra, &clusterv1.Cluster{Spec: clusterv1.ClusterSpec{ControlPlaneEndpoint: clusterv1.APIEndpoint{Host: c.host, Port: c.port}}}))
		if i := slices.IndexFunc(holders[place], func(other client.ObjectKey) bool { return other != own }); i >= 0 {
			e.Findings.Add(Fault, name, fmt.Sprintf("the endpoint %s is also the endpoint of Cluster %s", c.host, holders[place][i]),
				"give each cluster an address of its own; clusters that share a load balancer need its DNS name, and a port each")
		}
		holders[place] = append(holders[place], own)
		if kinds.OwnClaim(c.infra) != nil {
			continue
		}
		if ip, err := netip.ParseAddr(place.Host); err == nil {
			e.checkSubnet(name, c, ip)
		} else if len(ranges) > 0 {
			e.checkName(ctx, name, c, ranges)
		}
	}
	return nil
}

func (e *evaluation) checkSubnet(name string, c *cluster, ip netip.Addr) {
	if c.networks == nil {
		return
	}
	var subnets []string
	for _, subnet := range c.networks.machines {
		switch {
		case subnet.IsSingleIP() || subnet.Addr().Is4() != ip.Is4():
		case subnet.Contains(ip):
			return
		default:
			subnets = append(subnets, subnet.String())
		}
	}
	if len(subnets) == 0 {
		return
	}
	problem := fmt.Sprintf("the endpoint %s is outside the subnet of the machines (%s)", ip, driver.Enumerate(subnets))
	if c.announced {
		e.Findings.Add(Fault, name, problem+", so kube-vip cannot make it reachable", "choose a free address of that subnet")
	} else {
		e.Findings.Add(Warning, name, problem+", so the machines cannot answer at it themselves", "check that a load balancer or a route forwards it to the machines, or choose an address of that subnet")
	}
}

// checkName finds an address that a machine would be given. Only a literal endpoint is skipped by the ranges.
func (e *evaluation) checkName(ctx context.Context, name string, c *cluster, ranges []*driver.AddressRange) {
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	found, err := c.backend.Resolve(ctx, c.host)
	if err != nil {
		e.Findings.Add(Note, name, "the endpoint "+c.host+" cannot be looked up from here", "check that its address is outside every range from which machines get their addresses")
	}
	for _, ip := range found {
		i := slices.IndexFunc(ranges, func(from *driver.AddressRange) bool { return address.GivesOut(from, ip.Unmap()) })
		if i >= 0 {
			e.Findings.Add(Fault, name, fmt.Sprintf("the endpoint %s resolves to %s, which %s (%s) assigns to machines", c.host, ip.Unmap(), ranges[i].Field, driver.Enumerate(ranges[i].Addresses)),
				"remove that address from the range")
		}
	}
}
