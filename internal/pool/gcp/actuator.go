// Package gcp is the actuator for pools on Google Cloud.
package gcp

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

const specKind = "GCPMachineProviderSpec"

type providerSpec = machinev1.GCPMachineProviderSpec

// Cloud is GCP.
var Cloud = pool.Cloud{Platform: configv1.GCPPlatformType, Actuator: newActuator, Ask: ask}

type actuator struct {
	*pool.Site
	settings *poolv1.GCPPlatform
	existing func() pool.Existing[providerSpec]
}

func newActuator(site *pool.Site) pool.Actuator {
	if site.Pool.Spec.Platform.GCP == nil {
		return nil
	}
	return actuator{site, site.Pool.Spec.Platform.GCP, sync.OnceValue(func() pool.Existing[providerSpec] {
		return pool.FindExisting(site.Cluster, specKind, func(spec *providerSpec) (string, string) { return spec.Zone, letter(spec.Region, spec.Zone) })
	})}
}

// letter is what a zone's name adds to that of its region.
func letter(region, zone string) string { return strings.TrimPrefix(zone, region+"-") }

func (a actuator) Listed() []string { return a.settings.Zones }

func (a actuator) InstanceType() string { return a.settings.InstanceType }

func (actuator) Locate(provider machinev1.ProviderSpec) (pool.Placement, bool) {
	spec, ok := pool.Decode[providerSpec](provider, specKind)
	if !ok || spec.Zone == "" {
		return pool.Placement{}, false
	}
	return pool.Placement{Zone: spec.Zone, InstanceType: spec.MachineType}, true
}

func (a actuator) SetName(stem, zone string) string {
	return a.Cluster.ID() + "-" + stem + "-" + letter(a.region(), zone)
}

func (a actuator) status() configv1.GCPPlatformStatus {
	return ptr.Deref(a.Cluster.PlatformStatus().GCP, configv1.GCPPlatformStatus{})
}

func (a actuator) region() string {
	return cmp.Or(a.status().Region, pool.First(a.existing().All(), func(spec *providerSpec) string { return spec.Region }), a.Deployment.Region)
}

// project is the cluster's. The credentials may be those of an account in another.
func (a actuator) project() string {
	return cmp.Or(a.status().ProjectID, pool.First(a.existing().All(), func(spec *providerSpec) string { return spec.ProjectID }))
}

func (a actuator) Question() (pool.Question, error) {
	question := pool.Question{Region: a.region(), Project: a.project()}
	if question.Project == "" {
		return question, pool.Problemf(poolv1.UnsupportedConfigurationReason, "the cluster's project is not known: neither its Infrastructure nor any of its MachineSets and Machines names one")
	}
	return question, pool.CheckRegion(question.Region)
}

func (actuator) Suffices(*poolv1.CloudAnswer, string) bool { return true }

// Zones leaves out AI zones, such as us-central1-ai1a, which are for accelerators.
func (a actuator) Zones(answer *poolv1.CloudAnswer) ([]string, error) {
	zones := slices.DeleteFunc(slices.Clone(answer.Zones), func(zone string) bool { return strings.Contains(zone, "-ai") })
	if len(zones) == 0 {
		return nil, pool.Problemf(poolv1.NoZonesReason, "GCP offers no zones in %s: list them in spec.platform.gcp.zones", a.region())
	}
	return zones, nil
}

func (a actuator) Guess() (*poolv1.CloudAnswer, []string, error) {
	return &poolv1.CloudAnswer{Zones: a.existing().Workers.Zones()}, nil, nil
}
