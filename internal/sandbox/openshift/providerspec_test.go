package openshift

import (
	"encoding/json"
	"strings"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
)

func rawSpec(text string) machinev1.ProviderSpec {
	return machinev1.ProviderSpec{Value: &runtime.RawExtension{Raw: []byte(text)}}
}

func TestTheInstallersMachinesLaunchInTheirZones(t *testing.T) {
	for _, d := range Descriptions {
		for _, r := range []role{master, worker} {
			data, err := json.Marshal(d.platform.providerSpec(d, r, d.Zones[1]))
			if err != nil {
				t.Fatal(err)
			}
			if got, err := readProviderSpec(rawSpec(string(data))); err != nil || got.region != d.Region || got.zone != d.Zones[1] {
				t.Errorf("a %s of %s: got %+v, %v", r, d.Name, got, err)
			}
		}
	}
}

func TestABadProviderSpecSaysWhatIsWrong(t *testing.T) {
	for spec, says := range map[string]string{
		`{"kind":"AWSMachineProviderConfig","instanceType":"no-such.large"}`:           `"no-such.large" does not exist`,
		`{"kind":"AzureMachineProviderSpec"}`:                                          `"" does not exist`,
		`{"kind":"AzureMachineProviderSpec","vmSize":"a","zone":1}`:                    "cannot unmarshal number",
		`{"kind":"GCPMachineProviderSpec","machineType":"a","disks":[{"sizeGB":128}]}`: `unknown field "disks[0].sizeGB"`,
		`{"kind":"GCPMachineProviderSpec","machineType":"a","zone":"a b"}`:             `no zone "a b"`,
		`{"kind":"VSphereMachineProviderSpec"}`:                                        "unknown kind",
	} {
		if _, err := readProviderSpec(rawSpec(spec)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v, want %q", spec, err, says)
		}
	}
}

func TestNamesAreTheInstallers(t *testing.T) {
	for want, d := range map[string]Description{
		"master-0 worker-us-east-1a": AWS, "master-0 worker-centralus1": Azure, "master-0 worker-b": GCP, "m-0 w-b": OldGCP,
	} {
		names := d.master(0, d.Zones[0]).Name + " " + d.workerSet(d.Zones[0]).Name
		if got := strings.ReplaceAll(names, d.InfrastructureName+"-", ""); got != want {
			t.Errorf("%s has %s, want %s", d.Name, names, want)
		}
	}
}
