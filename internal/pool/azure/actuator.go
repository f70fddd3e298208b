// Package azure is the actuator for pools on Azure.
package azure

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

const specKind = "AzureMachineProviderSpec"

type providerSpec = machinev1.AzureMachineProviderSpec

// noZone is the one zone of a size that is offered without any.
const noZone = ""

// Cloud is Azure.
var Cloud = pool.Cloud{Platform: configv1.AzurePlatformType, Actuator: newActuator, Ask: ask}

type actuator struct {
	*pool.Site
	settings *poolv1.AzurePlatform
	existing func() pool.Existing[providerSpec]
}

func newActuator(site *pool.Site) pool.Actuator {
	if site.Pool.Spec.Platform.Azure == nil {
		return nil
	}
	return actuator{site, site.Pool.Spec.Platform.Azure, sync.OnceValue(func() pool.Existing[providerSpec] {
		return pool.FindExisting(site.Cluster, specKind, func(spec *providerSpec) (string, string) { return spec.Zone, spec.Location + spec.Zone })
	})}
}

func (a actuator) Listed() []string { return slices.Sorted(slices.Values(a.settings.Zones)) }

func (a actuator) InstanceType() string { return a.settings.InstanceType }

func (actuator) Locate(provider machinev1.ProviderSpec) (pool.Placement, bool) {
	spec, ok := pool.Decode[providerSpec](provider, specKind)
	if !ok {
		return pool.Placement{}, false
	}
	return pool.Placement{Zone: spec.Zone, InstanceType: spec.VMSize}, true
}

func (a actuator) Naming([]*machinev1.MachineSet) pool.Naming {
	if err := pool.CheckRegion(a.region()); err != nil {
		return pool.Naming{Wait: pool.AsProblem(err, poolv1.UnsupportedConfigurationReason)}
	}
	return pool.Naming{Stem: a.Pool.Spec.Name}
}

func (a actuator) SetName(stem, zone string) string {
	return a.Cluster.ID() + "-" + stem + "-" + a.region() + zone
}

// region is not in an Azure cluster's Infrastructure.
func (a actuator) region() string {
	return strings.ToLower(cmp.Or(pool.First(a.existing().All(), func(spec *providerSpec) string { return spec.Location }), a.Deployment.Region))
}

func (a actuator) status() configv1.AzurePlatformStatus {
	return ptr.Deref(a.Cluster.PlatformStatus().Azure, configv1.AzurePlatformStatus{})
}

func (a actuator) Question() (pool.Question, error) {
	question := pool.Question{Region: a.region(), InstanceType: a.settings.InstanceType, CloudName: cmp.Or(string(a.status().CloudName), a.Deployment.CloudName)}
	return question, pool.CheckRegion(question.Region)
}

func (a actuator) Suffices(answer *poolv1.CloudAnswer, zone string) bool {
	// A zone that was discovered stays the pool's, whatever Azure says of it later.
	return answer != nil && (len(a.settings.Zones) == 0 || slices.Contains(answer.Zones, zone))
}

func (actuator) Zones(answer *poolv1.CloudAnswer) ([]string, error) {
	if len(answer.Zones) == 0 {
		return []string{noZone}, nil
	}
	return answer.Zones, nil
}

func (a actuator) Guess() (*poolv1.CloudAnswer, []string, error) {
	workers := a.existing().Workers
	answer := &poolv1.CloudAnswer{Zones: a.Listed()}
	if len(answer.Zones) == 0 {
		answer.Zones = slices.DeleteFunc(workers.Zones(), func(zone string) bool { return zone == noZone })
	}
	answer.SubscriptionID = pool.First(a.existing().All(), func(spec *providerSpec) string {
		id := ptr.Deref(spec.OSDisk.ManagedDisk.DiskEncryptionSet, machinev1.DiskEncryptionSetParameters{}).ID
		subscription, _, _ := strings.Cut(strings.TrimPrefix(id, "/subscriptions/"), "/")
		return subscription
	})
	if set := a.settings.OSDisk.DiskEncryptionSet; set != nil && cmp.Or(set.SubscriptionID, answer.SubscriptionID) == "" {
		return nil, nil, pool.Problemf(poolv1.UnsupportedConfigurationReason, "the subscription of the disk encryption set comes from the credentials: to plan offline, set its subscriptionId")
	}

	var notes []string
	if i := slices.IndexFunc(workers, func(m pool.Model[providerSpec]) bool {
		return strings.EqualFold(m.Spec.VMSize, a.settings.InstanceType)
	}); i >= 0 {
		answer.AcceleratedNetworking = workers[i].Spec.AcceleratedNetworking
	} else if a.settings.VMNetworkingType == "" {
		notes = append(notes, "only Azure knows whether "+a.settings.InstanceType+" has accelerated networking, so it is left off")
	}
	answer.AcceleratedNetworking = answer.AcceleratedNetworking || a.settings.VMNetworkingType == accelerated
	return answer, notes, nil
}
