package pool_test

import (
	"reflect"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"sigs.k8s.io/yaml"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/test/support/planrig"
)

// wantFields compares those fields of a set's provider spec that are given in YAML. Null means absent.
func wantFields(r *planrig.Rig, set, fields string) {
	r.Helper()
	var got, want map[string]any
	r.Must(yaml.Unmarshal(r.Set(set).Spec.Template.Spec.ProviderSpec.Value.Raw, &got))
	r.Must(yaml.Unmarshal([]byte(fields), &want))
	for name := range want {
		if !reflect.DeepEqual(got[name], want[name]) {
			r.Errorf("%s of %s is %v, want %v", name, set, got[name], want[name])
		}
	}
}

func TestAWSCopiesFromTheInstallersWorkers(t *testing.T) {
	r := onAWS(t)
	r.AddSet("windows", 1, "{kind: AWSMachineProviderConfig, ami: {id: windows}, subnet: {id: windows}, placement: {availabilityZone: c}}").Spec.Template.Labels["machine.openshift.io/os-id"] = "Windows"
	r.AddSet("c-worker-arm-b", 1, "{kind: AWSMachineProviderConfig, ami: {id: arm}, subnet: {id: in-b}, userDataSecret: {name: arm}, placement: {availabilityZone: b}}")
	r.AddSet("c-worker-a", 1, `{kind: AWSMachineProviderConfig, ami: {id: worker}, subnet: {id: in-a}, placement: {availabilityZone: a}, spotMarketOptions: {},
		iamInstanceProfile: {id: ours}, securityGroups: [{id: sg-1}], tags: [{name: team, value: a}], userDataSecret: {name: managed}}`)
	r.Sync(awsPool(r, "p", "a, b", ""))
	const common = `ami: {id: worker}, iamInstanceProfile: {id: ours}, securityGroups: [{id: sg-1}], userDataSecret: {name: managed}, spotMarketOptions: null, loadBalancers: null,
		tags: [{name: kubernetes.io/cluster/c, value: owned}, {name: team, value: a}], `
	wantFields(r, "c-p-a", "{"+common+"subnet: {id: in-a}}")
	wantFields(r, "c-p-b", "{"+common+"subnet: {id: in-b}}")

	// Its subnets are named by ID, so a zone without workers has none.
	r.WantHeld(awsPool(r, "listed", "c", ""), poolv1.NoSubnetForAvailabilityZoneReason, "zone c")
	r.Answer.Zones = []string{"a", "b", "d"}
	r.Want(awsPool(r, "q", "", ""), "create MachineSet q-a", "create MachineSet q-b")
}

func TestAWSZonesInWhichTheInstallerMadeNoSubnetAreLeftOut(t *testing.T) {
	r := onAWS(t)
	r.AddSet("custom", 1, awsSpec("c"))
	r.Answer.Subnets = []poolv1.Subnet{{ID: "s", Zone: "a"}}
	r.Want(awsPool(r, "p", "", ""), "create MachineSet p-a", "create MachineSet p-c")
}

func TestAWSWithoutWorkersResolvesBeforeAndAfter416(t *testing.T) {
	r := onAWS(t)
	r.Sync(awsPool(r, "p", "a", ""))
	wantFields(r, "c-p-a", `{ami: {id: ami-master}, iamInstanceProfile: {id: c-worker-profile}, loadBalancers: null, userDataSecret: {name: worker-user-data},
		subnet: {filters: [{name: 'tag:Name', values: [c-private-a, c-subnet-private-a]}]}, securityGroups: [
		{filters: [{name: 'tag:Name', values: [c-node]}]}, {filters: [{name: 'tag:Name', values: [c-lb]}]}, {filters: [{name: 'tag:Name', values: [c-worker-sg]}]}]}`)
}

func TestEveryAWSFieldReachesTheProviderSpec(t *testing.T) {
	r := onAWS(t)
	r.AddSet("c-worker-a", 1, "{kind: AWSMachineProviderConfig, securityGroups: [{id: sg-1}], publicIp: true, placement: {availabilityZone: a}}")
	r.Answer.Subnets, r.Deployment.Tags = []poolv1.Subnet{{ID: "private", Zone: "a", VPC: "vpc"}}, map[string]string{"b": "cluster", "c": "cluster"}
	p := r.Pool("p", `platform: {aws: {type: large, zones: [a], subnets: [public, private], amiID: mine, rootVolume: {size: 9, type: io1, iops: 7, kmsKeyARN: key},
		spotMarketOptions: {maxPrice: "0.5"}, metadataService: {authentication: Required}, additionalSecurityGroupIDs: [sg-3, sg-1, sg-2], userTags: {b: pool, a: "x: y"}}}`)
	p.Annotations = map[string]string{poolv1.ImageAnnotation: "overruled", poolv1.SecurityGroupAnnotation: "extra"}
	r.Sync(p)
	wantFields(r, "c-p-a", `{instanceType: large, ami: {id: mine}, subnet: {id: private}, publicIp: null, placement: {region: us-east-1, availabilityZone: a},
		blockDevices: [{ebs: {volumeSize: 9, volumeType: io1, iops: 7, encrypted: true, kmsKey: {arn: key}}}],
		spotMarketOptions: {maxPrice: "0.5"}, metadataServiceOptions: {authentication: Required},
		securityGroups: [{id: sg-1}, {id: sg-2}, {id: sg-3}, {filters: [{name: 'tag:Name', values: [extra]}, {name: vpc-id, values: [vpc]}]}],
		tags: [{name: kubernetes.io/cluster/c, value: owned}, {name: a, value: "x: y"}, {name: b, value: pool}, {name: c, value: cluster}]}`)

	r.CloudError = errCloudDown
	r.Remove(r.Set("c-p-a"))
	r.Want(p, "create MachineSet p-a")

	p = r.Pool("q", "platform: {aws: {type: large, zones: [a], rootVolume: {size: 0, type: gp3}, spotMarketOptions: {}}}")
	p.Annotations = map[string]string{poolv1.ImageAnnotation: "annotated"}
	r.Sync(p)
	wantFields(r, "c-q-a", "{ami: {id: annotated}, spotMarketOptions: {}, publicIp: true, blockDevices: [{ebs: {volumeType: gp3, iops: 0, encrypted: true, kmsKey: {arn: ''}}}]}")
	r.WantHeld(r.Pool("r", "platform: {aws: {type: large, zones: [a], rootVolume: {size: 1, type: gp3}, userTags: {kubernetes.io/cluster/c: shared}}}"), poolv1.InvalidSpecReason, "userTags")
}

func onAzure(t *testing.T, fields string) *planrig.Rig {
	t.Helper()
	r := planrig.New(t, configv1.AzurePlatformType, "c", "west")
	r.Answer = poolv1.CloudAnswer{Zones: []string{"1"}, SubscriptionID: "sub", AcceleratedNetworking: true, HyperVGenerations: []string{"V1", "V2"}}
	r.AddSet("c-worker-west1", 1, "{kind: AzureMachineProviderSpec, location: west, zone: '1', "+fields+"}")
	return r
}

func TestAnAzurePoolAlwaysHasAnImage(t *testing.T) {
	const gallery = "/resourceGroups/g/providers/Microsoft.Compute/galleries/g/images/"
	byID := func(id string) string {
		return "{resourceID: " + id + ", publisher: '', offer: '', sku: '', version: ''}"
	}
	for _, c := range []struct{ fields, generation, want string }{
		{"", "V2", byID(gallery + "c-gen2/versions/1")},
		{"", "V1", byID(gallery + "c/versions/1")},
		{"osImageID: /subscriptions/s/resourceGroups/g/images/i, osImage: {publisher: p, offer: o, sku: s, version: v}", "V1", byID("/resourceGroups/g/images/i")},
		{"osImageID: 'p:o:s:v'", "V2", "{resourceID: '', publisher: p, offer: o, sku: s, version: v, type: MarketplaceNoPlan}"},
		{"osImage: {publisher: p, offer: o, sku: s, version: v}", "V2", "{resourceID: '', publisher: p, offer: o, sku: s, version: v, type: MarketplaceWithPlan}"},
		{"osImage: {publisher: p, offer: o, sku: s, version: v, plan: NoPurchasePlan}", "V2", "{resourceID: '', publisher: p, offer: o, sku: s, version: v, type: MarketplaceNoPlan}"},
	} {
		r := onAzure(t, "image: {resourceID: "+gallery+"c-gen2/versions/1}")
		r.Answer.HyperVGenerations = []string{c.generation}
		r.Sync(r.Pool("p", "platform: {azure: {type: large, osDisk: {diskSizeGB: 1}, "+c.fields+"}}"))
		wantFields(r, "c-p-west1", "image: "+c.want)
	}
}

func TestAzureCopiesWhatThePoolDoesNotSay(t *testing.T) {
	r := onAzure(t, "resourceGroup: rg, networkResourceGroup: net-rg, vnet: net, subnet: sub, publicLoadBalancer: lb, managedIdentity: id, securityGroup: nsg, spotVMOptions: {}")
	r.Sync(r.Pool("p", "platform: {azure: {type: large, osDisk: {diskSizeGB: 1}, networkResourceGroupName: unused}}"))
	wantFields(r, "c-p-west1", `{resourceGroup: rg, networkResourceGroup: net-rg, vnet: net, subnet: sub, publicLoadBalancer: lb, managedIdentity: id, securityGroup: nsg,
		acceleratedNetworking: true, spotVMOptions: null, internalLoadBalancer: null}`)

	r.Sync(r.Pool("q", `platform: {azure: {type: large, osDisk: {diskSizeGB: 9, diskType: Standard_LRS, diskEncryptionSet: {resourceGroup: g, name: set}},
		networkResourceGroupName: my-rg, virtualNetwork: my-net, computeSubnet: my-sub, vmNetworkingType: Basic, outboundType: UserDefinedRouting}}`))
	wantFields(r, "c-q-west1", `{vmSize: large, networkResourceGroup: my-rg, vnet: my-net, subnet: my-sub, publicLoadBalancer: null, acceleratedNetworking: null,
		osDisk: {osType: Linux, diskSizeGB: 9, diskSettings: {}, managedDisk: {storageAccountType: Standard_LRS, securityProfile: {diskEncryptionSet: {}},
		diskEncryptionSet: {id: /subscriptions/sub/resourceGroups/g/providers/Microsoft.Compute/diskEncryptionSets/set}}}}`)

	r.Answer.AcceleratedNetworking = false
	r.WantHeld(r.Pool("r", "platform: {azure: {type: small, osDisk: {diskSizeGB: 1}, vmNetworkingType: Accelerated}}"), poolv1.UnsupportedConfigurationReason, "small has no accelerated")
}

func TestGCPCopiesWhatThePoolDoesNotSay(t *testing.T) {
	r := planrig.New(t, configv1.GCPPlatformType, "c", "us-east1")
	r.Infrastructure.PlatformStatus.GCP = &configv1.GCPPlatformStatus{ProjectID: "example.com:p"}
	r.Sync(gcpPool(r, "guessed", ""))
	wantFields(r, "c-guessed-b", "serviceAccounts: [{email: c-w@p.example.com.iam.gserviceaccount.com, scopes: ['https://www.googleapis.com/auth/cloud-platform']}]")

	r.AddSet("c-worker-b", 1, `{kind: GCPMachineProviderSpec, region: us-east1, zone: us-east1-b, disks: [{image: data}, {boot: true, image: worker}], preemptible: true,
		networkInterfaces: [{network: net, subnetwork: sub, projectID: host}], serviceAccounts: [{email: workers, scopes: [s]}], tags: [firewall]}`)
	r.Sync(gcpPool(r, "p", ""))
	wantFields(r, "c-p-b", `{disks: [{autoDelete: true, boot: true, image: worker, sizeGb: 128, type: pd-ssd, labels: null}], preemptible: null, shieldedInstanceConfig: {},
		networkInterfaces: [{network: net, subnetwork: sub, projectID: host}], serviceAccounts: [{email: workers, scopes: [s]}], tags: [firewall]}`)

	p := r.Pool("q", `platform: {gcp: {type: large, zones: [us-east1-c], networkProjectID: other, secureBoot: Enabled, onHostMaintenance: Terminate, serviceAccount: mine,
		tags: [web, firewall], userTags: [{parentID: o, key: k, value: v}],
		osDisk: {diskType: pd-balanced, diskSizeGB: 20, encryptionKey: {kmsKeyServiceAccount: kms, kmsKey: {name: k, keyRing: r, location: l, projectID: p}}}}}`)
	p.Annotations = map[string]string{poolv1.ImageAnnotation: "annotated"}
	r.Sync(p)
	wantFields(r, "c-q-c", `{machineType: large, zone: us-east1-c, region: us-east1, networkInterfaces: [{network: net, subnetwork: sub, projectID: other}],
		shieldedInstanceConfig: {secureBoot: Enabled}, onHostMaintenance: Terminate, serviceAccounts: [{email: mine, scopes: [s]}], tags: [web, firewall],
		resourceManagerTags: [{parentID: o, key: k, value: v}], disks: [{autoDelete: true, boot: true, image: annotated, sizeGb: 20, type: pd-balanced, labels: null,
		encryptionKey: {kmsKeyServiceAccount: kms, kmsKey: {name: k, keyRing: r, location: l, projectID: p}}}]}`)

	r.WantHeld(r.Pool("r", "platform: {gcp: {type: large, zones: [us-east10-b]}}"), poolv1.UnsupportedConfigurationReason, "not in the cluster's region")
	r.WantHeld(r.Pool("r", "platform: {gcp: {type: large, zones: [b]}}"), poolv1.InvalidSpecReason, "write us-east1-b")
}
