package openshift

import (
	"errors"
	"fmt"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/json"
)

// missingSizePrefix starts the instance types that no simulated cloud has.
const missingSizePrefix = "no-such"

// instance is what a provider spec asks a cloud for.
type instance struct{ size, region, zone string }

// readProviderSpec is stricter than OpenShift, which would pass over a misspelt field.
func readProviderSpec(spec machinev1.ProviderSpec) (instance, error) {
	if spec.Value == nil {
		return instance{}, errors.New("providerSpec.value must be set")
	}
	// Older clusters have other API versions for the same kinds.
	var header metav1.TypeMeta
	err := json.UnmarshalCaseSensitivePreserveInts(spec.Value.Raw, &header)
	var asked instance
	switch {
	case err != nil:
	case header.Kind == awsKind:
		var config machinev1.AWSMachineProviderConfig
		err = decodeStrictly(spec.Value.Raw, &config)
		asked = instance{config.InstanceType, config.Placement.Region, config.Placement.AvailabilityZone}
	case header.Kind == azureKind:
		var config machinev1.AzureMachineProviderSpec
		err = decodeStrictly(spec.Value.Raw, &config)
		asked = instance{config.VMSize, config.Location, config.Zone}
	case header.Kind == gcpKind:
		var config machinev1.GCPMachineProviderSpec
		err = decodeStrictly(spec.Value.Raw, &config)
		asked = instance{config.MachineType, config.Region, config.Zone}
	default:
		err = fmt.Errorf("unknown kind %q", header.Kind)
	}
	if err != nil {
		return instance{}, fmt.Errorf("error decoding providerSpec.value: %w", err)
	}
	return asked, asked.check()
}

func decodeStrictly[Spec any](data []byte, spec *Spec) error {
	unknown, err := json.UnmarshalStrict(data, spec)
	return errors.Join(append(unknown, err)...)
}

func (i instance) check() error {
	// Every real name is a label value, and the Machine is labelled with these.
	malformed := func(name string) bool { return len(validation.IsValidLabelValue(name)) > 0 }
	switch {
	case i.size == "" || strings.HasPrefix(i.size, missingSizePrefix) || malformed(i.size):
		return fmt.Errorf("error launching instance: the instance type %q does not exist", i.size)
	case malformed(i.region) || malformed(i.zone):
		return fmt.Errorf("error launching instance: there is no zone %q in the region %q", i.zone, i.region)
	default:
		return nil
	}
}
