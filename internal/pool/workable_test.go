package pool_test

import (
	"testing"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
)

func TestGCPsAIZonesAreUsedOnlyIfListed(t *testing.T) {
	r := onGCP(t, "")
	r.Answer.Zones = []string{"us-east1-ai1a", "us-east1-b"}
	r.Want(r.Pool("p", "platform: {gcp: {type: large}}"), "create MachineSet p-b")
	r.Want(r.Pool("q", "platform: {gcp: {type: large, zones: [us-east1-ai1a]}}"), "create MachineSet q-ai1a")

	// One that was discovered earlier keeps its machines.
	p := r.Pool("q", "platform: {gcp: {type: large}}")
	p.Status.ZonesDiscovered, p.Status.Zones = true, []string{"us-east1-ai1a"}
	r.Sync(p)
	r.Set("c-q-ai1a")
}

func TestGCPsDefaultDiskIsOneThatTheMachineTypeTakes(t *testing.T) {
	for disk, machineTypes := range map[string][]string{
		"pd-ssd":             {"n2-standard-4", "e2-medium", "c3d-standard-8", "custom-4-16384", "a2-ultragpu-1g", "a3-highgpu-8g"},
		"hyperdisk-balanced": {"n4-standard-4", "c4a-standard-4", "n4d-custom-4-16384", "a4x-highgpu-4g", "h3-standard-88", "a3-ultragpu-8g", "c3-highcpu-192-metal"},
	} {
		for _, machineType := range machineTypes {
			r := onGCP(t, "")
			r.Sync(r.Pool(machineType, "platform: {gcp: {zones: [us-east1-b], type: "+machineType+"}}"))
			wantFields(r, "c-"+machineType+"-b", "disks: [{autoDelete: true, boot: true, image: master, sizeGb: 128, labels: null, type: "+disk+"}]")
		}
	}
}

func TestAListedAWSZoneNeedsAKnownSubnet(t *testing.T) {
	worker := func(subnet string) string {
		return "{kind: AWSMachineProviderConfig, placement: {availabilityZone: a}, subnet: " + subnet + "}"
	}
	for _, subnet := range []string{"{id: theirs}", "{filters: [{name: 'tag:Name', values: [theirs]}]}"} {
		r := onAWS(t)
		r.AddSet("c-worker-a", 1, worker(subnet))
		r.CloudError = errCloudDown
		r.WantHeld(awsPool(r, "p", "a, b", ""), poolv1.NoSubnetForAvailabilityZoneReason, "zone b")
	}

	// Where the installer made the subnets, AWS knows whether there is one.
	r := onAWS(t)
	r.AddSet("c-worker-a", 1, worker("{filters: [{name: 'tag:Name', values: [c-private-a]}]}"))
	r.Want(awsPool(r, "q", "a", ""), "create MachineSet q-a")
	wantPrinted(t, "the questions", r.Asked, "0")
	p := awsPool(r, "p", "a, b", "")
	r.Answer.Subnets = []poolv1.Subnet{{ID: "1", Zone: "a"}}
	r.WantHeld(p, poolv1.NoSubnetForAvailabilityZoneReason, "zone b")
	r.Answer.Subnets = append(r.Answer.Subnets, poolv1.Subnet{ID: "2", Zone: "b"})
	r.Want(p, "create MachineSet p-a", "create MachineSet p-b")

	// A set that the pool had comes back without an answer.
	r.Remove(r.Set("c-p-b"))
	r.CloudError, p.Status.Cloud = errCloudDown, nil
	r.Want(p, "create MachineSet p-b")
}
