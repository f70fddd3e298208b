package aws

import (
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
)

func (a actuator) subnet(answer *poolv1.CloudAnswer, zone string) (reference, error) {
	if len(a.settings.Subnets) > 0 {
		if subnet := a.listedSubnet(answer, zone); subnet != nil {
			return reference{ID: &subnet.ID}, nil
		}
		return reference{}, noSubnet(zone)
	}
	if copied := a.workersSubnet(zone); isSet(copied) {
		return copied, nil
	}
	if a.lacksSubnet(answer, zone) {
		return reference{}, pool.Problemf(poolv1.NoSubnetForAvailabilityZoneReason,
			"zone %s has no workers, and no known subnet with the installer's name: list a subnet for each zone in spec.platform.aws.subnets, or remove the zone from the list", zone)
	}
	return named(a.subnetNames(zone)...), nil
}

func noSubnet(zone string) *pool.Problem {
	return pool.Problemf(poolv1.NoSubnetForAvailabilityZoneReason, "none of spec.platform.aws.subnets is a private subnet in zone %s: correct the zones and subnets", zone)
}

func (a actuator) workersSubnet(zone string) reference {
	for _, model := range a.existing().Workers.In(zone) {
		if isSet(model.Spec.Subnet) {
			return model.Spec.Subnet
		}
	}
	return reference{}
}

// lacksSubnet reports whether a listed zone has none, as far as the cluster and the answer tell.
// A cluster that shows no subnet at all tells nothing, and a set that the pool had is made again.
func (a actuator) lacksSubnet(answer *poolv1.CloudAnswer, zone string) bool {
	all := a.existing().All()
	switch {
	case !slices.Contains(a.settings.Zones, zone), isSet(a.workersSubnet(zone)), a.byInstallersNames(all.In(zone)):
		return false
	case answer != nil && slices.ContainsFunc(answer.Subnets, func(subnet poolv1.Subnet) bool { return subnet.Zone == zone }):
		return false
	case slices.ContainsFunc(a.Pool.Status.MachineSets, func(set poolv1.MachineSetStatus) bool { return set.Zone == zone }):
		return false
	default:
		return slices.ContainsFunc(all, func(model pool.Model[providerSpec]) bool { return !model.Generated && isSet(model.Spec.Subnet) })
	}
}

// mayFindSubnet reports whether AWS could know of one that the cluster does not show.
func (a actuator) mayFindSubnet(answer *poolv1.CloudAnswer, zone string) bool {
	return a.lacksSubnet(answer, zone) && a.byInstallersNames(a.existing().All())
}

// byInstallersNames is false in a VPC that the cluster's owner made.
func (a actuator) byInstallersNames(models pool.Models[providerSpec]) bool {
	for _, model := range models {
		for _, name := range a.subnetNames(model.Zone) {
			if slices.ContainsFunc(model.Spec.Subnet.Filters, func(filter machinev1.Filter) bool { return slices.Contains(filter.Values, name) }) {
				return true
			}
		}
	}
	return false
}
