package aws

import (
	"cmp"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/utils/ptr"

	"github.com/nodeyard/nodeyard/internal/pool"
)

// confidentialFamilies have AMD SEV-SNP. So has the workers' own, if it is newer than this list.
var confidentialFamilies = []string{"c6a", "m6a", "r6a"}

// secure gives a spec the workers' security settings, where the pool has not made its own choice.
func (a actuator) secure(spec *providerSpec, workers pool.Models[providerSpec]) error {
	baseline := pool.Baseline(a.Site, workers)
	for _, model := range baseline {
		if model.Spec.MetadataServiceOptions.Authentication == machinev1.MetadataServiceAuthenticationRequired {
			spec.MetadataServiceOptions.Authentication = cmp.Or(spec.MetadataServiceOptions.Authentication, machinev1.MetadataServiceAuthenticationRequired)
		}
		if root, key := spec.BlockDevices[0].EBS, rootKey(model.Spec); !isSet(root.KMSKey) && isSet(key) {
			root.KMSKey = key
		}
		// The tenancy host also needs a host, which serves one family.
		if model.Spec.Placement.Tenancy == machinev1.DedicatedTenancy {
			spec.Placement.Tenancy = machinev1.DedicatedTenancy
		}
	}
	for _, model := range baseline {
		policy := ptr.Deref(model.Spec.CPUOptions, machinev1.CPUOptions{}).ConfidentialCompute
		if policy == nil || *policy == machinev1.AWSConfidentialComputePolicyDisabled {
			continue
		}
		if own := family(spec.InstanceType); own != family(model.Spec.InstanceType) && !slices.Contains(confidentialFamilies, own) {
			return pool.Insecure("confidential computing", spec.InstanceType+" is not known to support it")
		}
		spec.CPUOptions = &machinev1.CPUOptions{ConfidentialCompute: policy}
	}
	return nil
}

func family(instanceType string) string {
	name, _, _ := strings.Cut(instanceType, ".")
	return name
}

// rootKey is that of the one volume without a device name.
func rootKey(spec *providerSpec) reference {
	for _, device := range spec.BlockDevices {
		if device.DeviceName == nil && device.EBS != nil {
			return device.EBS.KMSKey
		}
	}
	return reference{}
}
