package pool

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// checkLabels checks what the CRD cannot. The remote CRD would not either, and Nodes would then
// refuse the label or the taint.
func checkLabels(spec poolv1.RemoteMachinePoolSpec) *Problem {
	var faults []string
	check := func(field, key, value string) {
		if why := validation.IsQualifiedName(key); len(why) > 0 {
			faults = append(faults, fmt.Sprintf("spec.%s has the key %q: %s", field, key, why[0]))
		}
		if why := validation.IsValidLabelValue(value); len(why) > 0 {
			faults = append(faults, fmt.Sprintf("spec.%s has the value %q: %s", field, value, why[0]))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(spec.Labels)) {
		check("labels", key, spec.Labels[key])
	}
	for _, key := range slices.Sorted(maps.Keys(spec.MachineLabels)) {
		check("machineLabels", key, spec.MachineLabels[key])
	}
	for _, taint := range spec.Taints {
		check("taints", taint.Key, taint.Value)
	}
	if len(faults) == 0 {
		return nil
	}
	return Problemf(poolv1.InvalidSpecReason, "%s. Correct it", strings.Join(faults, "; "))
}

// checkSetName holds a name to the rules of a label's value, since Machines are selected by it.
func checkSetName(name string) *Problem {
	if excess := len(name) - validation.LabelValueMaxLength; excess > 0 {
		return Problemf(poolv1.NameTooLongReason, "the name of MachineSet %s is too long: it has %d characters, and OpenShift allows %d. Create the pool again with a spec.name that is shorter by %d",
			name, len(name), validation.LabelValueMaxLength, excess)
	}
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return Problemf(poolv1.InvalidSpecReason, "%q cannot be the name of a MachineSet: correct spec.name or the zone", name)
	}
	return nil
}

// Choose returns the pool's cloud and its actuator.
func Choose(site *Site, clouds []Cloud) (Cloud, Actuator, *Problem) {
	for _, cloud := range clouds {
		actuator := cloud.Actuator(site)
		if actuator == nil {
			continue
		}
		if actual := cmp.Or(site.Cluster.PlatformStatus().Type, cloud.Platform); actual != cloud.Platform {
			return Cloud{}, nil, Problemf(poolv1.UnsupportedConfigurationReason, "the pool is for %s, but cluster %s is on %s: name another cluster, or create the pool again for that platform",
				cloud.Platform, site.Cluster.ID(), actual)
		}
		return cloud, actuator, nil
	}
	return Cloud{}, nil, Problemf(poolv1.InvalidSpecReason, "spec.platform names no cloud that this release knows: upgrade the manager")
}

var regionPattern = regexp.MustCompile(`^[a-zA-Z0-9][-a-zA-Z0-9]{0,62}$`)

// CheckRegion refuses a region that could not safely go into a host name or a filter.
func CheckRegion(region string) error {
	if region == "" {
		return Problemf(poolv1.UnsupportedConfigurationReason, "the cluster's region is not known: neither its Infrastructure nor any of its MachineSets and Machines names one")
	}
	if !regionPattern.MatchString(region) {
		return Problemf(poolv1.UnsupportedConfigurationReason, "the cluster's region is %q, which is not a valid region name: correct it in the cluster", driver.OneLine(region))
	}
	return nil
}

// WrongRegion makes the Problem of a zone that is not in the cluster's region.
func WrongRegion(zone, region string) *Problem {
	return Problemf(poolv1.UnsupportedConfigurationReason, "zone %s is not in the cluster's region, %s: correct the pool's zones", zone, region)
}
