package gcp

import (
	"cmp"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/utils/ptr"

	"github.com/nodeyard/nodeyard/internal/pool"
)

// confidentialFamilies are those that have each policy. So has the workers' own, if it is newer than this list.
var confidentialFamilies = map[machinev1.ConfidentialComputePolicy][]string{
	machinev1.ConfidentialComputePolicyEnabled: {"c2d", "c3d", "n2d"},
	machinev1.ConfidentialComputePolicySEV:     {"c2d", "c3d", "n2d"},
	machinev1.ConfidentialComputePolicySEVSNP:  {"n2d"},
	machinev1.ConfidentialComputePolicyTDX:     {"c3"},
}

// loginKeys are the metadata that say who may log in.
var loginKeys = []string{"block-project-ssh-keys", "enable-oslogin", "enable-oslogin-2fa", "serial-port-enable"}

// secure gives a spec the workers' security settings, where the pool has not made its own choice.
func (a actuator) secure(spec *providerSpec, workers pool.Models[providerSpec]) error {
	baseline := pool.Baseline(a.Site, workers)
	spec.ShieldedInstanceConfig = baseline.Best().ShieldedInstanceConfig
	spec.ShieldedInstanceConfig.SecureBoot = ""
	if a.settings.SecureBoot == string(machinev1.SecureBootPolicyEnabled) || a.settings.SecureBoot == "" && pool.First(baseline, bootsSecurely) {
		spec.ShieldedInstanceConfig.SecureBoot = machinev1.SecureBootPolicyEnabled
	}
	for _, entry := range baseline.Best().Metadata {
		if entry != nil && slices.Contains(loginKeys, entry.Key) {
			spec.Metadata = append(spec.Metadata, entry)
		}
	}
	own := ptr.Deref(spec.Disks[0].EncryptionKey, machinev1.GCPEncryptionKeyReference{})
	if key := pool.First(baseline, diskKey); own.KMSKey == nil && key != nil {
		spec.Disks[0].EncryptionKey = &machinev1.GCPEncryptionKeyReference{KMSKey: key.KMSKey, KMSKeyServiceAccount: cmp.Or(own.KMSKeyServiceAccount, key.KMSKeyServiceAccount)}
	}
	if worker := pool.First(baseline, confidential); worker != nil {
		return keepConfidential(spec, worker)
	}
	return nil
}

func bootsSecurely(worker *providerSpec) bool {
	return worker.ShieldedInstanceConfig.SecureBoot == machinev1.SecureBootPolicyEnabled
}

func diskKey(worker *providerSpec) *machinev1.GCPEncryptionKeyReference {
	if key := bootDisk(worker).EncryptionKey; key != nil && key.KMSKey != nil {
		return key
	}
	return nil
}

// confidential returns the worker if it is.
func confidential(worker *providerSpec) *providerSpec {
	if worker.ConfidentialCompute == "" || worker.ConfidentialCompute == machinev1.ConfidentialComputePolicyDisabled {
		return nil
	}
	return worker
}

func keepConfidential(spec, worker *providerSpec) error {
	const setting = "confidential computing"
	if own := family(spec.MachineType); own != family(worker.MachineType) && !slices.Contains(confidentialFamilies[worker.ConfidentialCompute], own) {
		return pool.Insecure(setting, spec.MachineType+" is not known to support the same kind")
	}
	if spec.OnHostMaintenance == machinev1.MigrateHostMaintenanceType {
		return pool.Insecure(setting, "OpenShift then requires onHostMaintenance to be Terminate")
	}
	spec.ConfidentialCompute, spec.OnHostMaintenance = worker.ConfidentialCompute, machinev1.TerminateHostMaintenanceType
	return nil
}

func family(machineType string) string {
	name, _, _ := strings.Cut(machineType, "-")
	return name
}
