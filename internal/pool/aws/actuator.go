// Package aws is the actuator for pools on AWS.
package aws

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/utils/ptr"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
)

const specKind = "AWSMachineProviderConfig"

type providerSpec = machinev1.AWSMachineProviderConfig

// Cloud is AWS.
var Cloud = pool.Cloud{Platform: configv1.AWSPlatformType, Actuator: newActuator, Ask: ask}

type actuator struct {
	*pool.Site
	settings *poolv1.AWSPlatform
	existing func() pool.Existing[providerSpec]
}

func newActuator(site *pool.Site) pool.Actuator {
	if site.Pool.Spec.Platform.AWS == nil {
		return nil
	}
	return actuator{site, site.Pool.Spec.Platform.AWS, sync.OnceValue(func() pool.Existing[providerSpec] {
		return pool.FindExisting(site.Cluster, specKind, func(spec *providerSpec) (string, string) {
			return spec.Placement.AvailabilityZone, spec.Placement.AvailabilityZone
		})
	})}
}

func (a actuator) Listed() []string { return a.settings.Zones }

func (a actuator) InstanceType() string { return a.settings.InstanceType }

func (actuator) Locate(provider machinev1.ProviderSpec) (pool.Placement, bool) {
	spec, ok := pool.Decode[providerSpec](provider, specKind)
	if !ok || spec.Placement.AvailabilityZone == "" {
		return pool.Placement{}, false
	}
	return pool.Placement{Zone: spec.Placement.AvailabilityZone, InstanceType: spec.InstanceType}, true
}

func (a actuator) Naming([]*machinev1.MachineSet) pool.Naming {
	return pool.Naming{Stem: a.Pool.Spec.Name}
}

func (a actuator) SetName(stem, zone string) string { return a.Cluster.ID() + "-" + stem + "-" + zone }

func (a actuator) region() string {
	return cmp.Or(
		ptr.Deref(a.Cluster.PlatformStatus().AWS, configv1.AWSPlatformStatus{}).Region,
		pool.First(a.existing().All(), func(spec *providerSpec) string { return spec.Placement.Region }),
		a.Deployment.Region)
}

func (a actuator) Question() (pool.Question, error) {
	question := pool.Question{Region: a.region(), Zones: a.settings.Zones, Subnets: a.settings.Subnets, SubnetNames: a.subnetNames("*")}
	return question, pool.CheckRegion(question.Region)
}

// subnetNames are the installer's before OpenShift 4.16, and since.
func (a actuator) subnetNames(zone string) []string {
	return []string{a.Cluster.ID() + "-private-" + zone, a.Cluster.ID() + "-subnet-private-" + zone}
}

func (a actuator) Suffices(answer *poolv1.CloudAnswer, zone string) bool {
	if len(a.settings.Subnets) == 0 {
		return !a.mayFindSubnet(answer, zone)
	}
	return a.listedSubnet(answer, zone) != nil
}

func (a actuator) listedSubnet(answer *poolv1.CloudAnswer, zone string) *poolv1.Subnet {
	for _, subnet := range ptr.Deref(answer, poolv1.CloudAnswer{}).Subnets {
		if subnet.Zone == zone && slices.Contains(a.settings.Subnets, subnet.ID) {
			return &subnet
		}
	}
	return nil
}

// Zones leaves out those in which no machine could start. The installer makes subnets only in the
// zones that it was given, and a cluster in a VPC of its owner's names its subnets by ID.
func (a actuator) Zones(answer *poolv1.CloudAnswer) ([]string, error) {
	zones, workers := answer.Zones, a.existing().Workers
	if len(zones) == 0 {
		return nil, pool.Problemf(poolv1.NoZonesReason, "AWS offers no zones in %s: list them in spec.platform.aws.zones", a.region())
	}
	if len(answer.Subnets) > 0 || workers.Installed().Best().Subnet.ID != nil {
		zones = slices.DeleteFunc(slices.Clone(zones), func(zone string) bool {
			return len(workers.In(zone)) == 0 && !slices.ContainsFunc(answer.Subnets, func(subnet poolv1.Subnet) bool { return subnet.Zone == zone })
		})
	}
	if len(zones) == 0 {
		return nil, pool.Problemf(poolv1.NoZonesReason, "the cluster has no subnet in any of %s: list zones and subnets in spec.platform.aws", strings.Join(answer.Zones, ", "))
	}
	return zones, nil
}

func (a actuator) Guess() (*poolv1.CloudAnswer, []string, error) {
	workers, listed := a.existing().Workers, a.settings.Subnets
	answer := &poolv1.CloudAnswer{Zones: workers.Zones()}
	var notes []string
	if len(listed) == 0 {
		for _, zone := range a.settings.Zones {
			if a.mayFindSubnet(nil, zone) {
				answer.Subnets = append(answer.Subnets, poolv1.Subnet{Zone: zone})
				notes = append(notes, "only AWS knows whether the installer created a subnet in "+zone+"; a real pool asks AWS, and creates no MachineSet there if the subnet is missing")
			}
		}
		return answer, notes, nil
	}
	unplaced, empty := slices.Clone(listed), []string{}
	for _, zone := range a.settings.Zones {
		id := pool.First(workers.In(zone), func(spec *providerSpec) string {
			if id := ptr.Deref(spec.Subnet.ID, ""); slices.Contains(unplaced, id) {
				return id
			}
			return ""
		})
		if id == "" {
			empty = append(empty, zone)
			continue
		}
		answer.Subnets = append(answer.Subnets, poolv1.Subnet{ID: id, Zone: zone})
		unplaced = slices.DeleteFunc(unplaced, func(other string) bool { return other == id })
	}
	if len(empty) > 0 && len(listed) != len(a.settings.Zones) {
		return nil, nil, pool.Problemf(poolv1.NoSubnetForAvailabilityZoneReason, "only AWS knows which subnet is the private one of %s: to plan offline, list only the private subnets, in the order of the zones", strings.Join(empty, ", "))
	}
	for i, zone := range empty {
		answer.Subnets = append(answer.Subnets, poolv1.Subnet{ID: unplaced[i], Zone: zone})
		notes = append(notes, "only AWS knows which zone a subnet is in; from their order, this plan assumes that "+unplaced[i]+" is in "+zone)
	}
	return answer, notes, nil
}
