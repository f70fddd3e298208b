package azure

import (
	"cmp"
	"regexp"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	"github.com/nodeyard/nodeyard/internal/pool"
)

// confidentialSize matches those whose subfamily is C, such as Standard_DC4as_v5 and Standard_NCC40ads_H100_v5.
var confidentialSize = regexp.MustCompile(`(?i)^Standard_(DC|EC|NCC)[0-9]`)

// secure gives a spec the workers' security settings, where the pool has not made its own choice.
func (a actuator) secure(spec *providerSpec, workers pool.Models[providerSpec], generations []string) error {
	baseline, disk := pool.Baseline(a.Site, workers), &spec.OSDisk.ManagedDisk
	disk.DiskEncryptionSet = cmp.Or(disk.DiskEncryptionSet, pool.First(baseline, func(worker *providerSpec) *machinev1.DiskEncryptionSetParameters {
		return worker.OSDisk.ManagedDisk.DiskEncryptionSet
	}))

	// The installer writes an empty profile where it has none.
	i := slices.IndexFunc(baseline, func(model pool.Model[providerSpec]) bool {
		return model.Spec.SecurityProfile != nil && *model.Spec.SecurityProfile != machinev1.SecurityProfile{}
	})
	if i < 0 {
		return nil
	}
	// Azure takes the disk's profile only together with the VM's.
	spec.SecurityProfile, disk.SecurityProfile = baseline[i].Spec.SecurityProfile, baseline[i].Spec.OSDisk.ManagedDisk.SecurityProfile
	switch kind := spec.SecurityProfile.Settings.SecurityType; {
	case kind == machinev1.SecurityTypesConfidentialVM && spec.VMSize != baseline[i].Spec.VMSize && !confidentialSize.MatchString(spec.VMSize):
		return pool.Insecure(string(kind), spec.VMSize+" is not a confidential VM size")
	case kind != "" && slices.Equal(generations, []string{"V1"}):
		return pool.Insecure(string(kind), spec.VMSize+" boots only Hyper-V generation 1")
	default:
		return nil
	}
}
