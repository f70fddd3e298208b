package pool_test

import (
	"testing"

	configv1 "github.com/openshift/api/config/v1"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/test/support/planrig"
)

func TestAWSSetsKeepTheWorkersSecurity(t *testing.T) {
	r := onAWS(t)
	r.AddSet("c-worker-a", 1, awsSpec("a"))
	earlier := awsPool(r, "earlier", "a", "")
	r.Sync(earlier)
	r.AddSet("c-worker-b", 1, `{kind: AWSMachineProviderConfig, placement: {availabilityZone: b, tenancy: dedicated}, metadataServiceOptions: {authentication: Required},
		blockDevices: [{deviceName: /dev/xvdb, ebs: {kmsKey: {arn: data}}}, {ebs: {encrypted: true, kmsKey: {arn: root}}}]}`)
	r.Want(earlier)

	r.Sync(awsPool(r, "p", "a", ""))
	wantFields(r, "c-p-a", `{metadataServiceOptions: {authentication: Required}, placement: {region: us-east-1, availabilityZone: a, tenancy: dedicated},
		blockDevices: [{ebs: {volumeSize: 1, volumeType: gp3, iops: 0, encrypted: true, kmsKey: {arn: root}}}]}`)
	r.Sync(r.Pool("q", "platform: {aws: {type: large, zones: [a], rootVolume: {size: 1, type: gp3, kmsKeyARN: mine}, metadataService: {authentication: Optional}}}"))
	wantFields(r, "c-q-a", "{metadataServiceOptions: {authentication: Optional}, blockDevices: [{ebs: {volumeSize: 1, volumeType: gp3, iops: 0, encrypted: true, kmsKey: {arn: mine}}}]}")
	r.Sync(r.Pool("s", "platform: {aws: {type: large, zones: [a], rootVolume: {size: 1, type: gp3}, metadataService: {}}}"))
	wantFields(r, "c-s-a", "metadataServiceOptions: {authentication: Required}")
}

func TestAzureSetsKeepTheWorkersSecurity(t *testing.T) {
	const profile = "securityProfile: {encryptionAtHost: true, settings: {securityType: TrustedLaunch, trustedLaunch: {uefiSettings: {secureBoot: Enabled, virtualizedTrustedPlatformModule: Enabled}}}}"
	r := onAzure(t, profile+", osDisk: {managedDisk: {diskEncryptionSet: {id: theirs}}}")
	const platform = "platform: {azure: {type: large, osDisk: {diskSizeGB: 1}}}"
	r.Sync(r.Pool("p", platform))
	wantFields(r, "c-p-west1", "{"+profile+`, osDisk: {osType: Linux, diskSizeGB: 1, diskSettings: {},
		managedDisk: {storageAccountType: Premium_LRS, securityProfile: {diskEncryptionSet: {}}, diskEncryptionSet: {id: theirs}}}}`)

	r.Answer.HyperVGenerations = []string{"V1"}
	r.WantHeld(r.Pool("q", platform), poolv1.UnsupportedConfigurationReason, "the cluster's workers have TrustedLaunch")
	r.Sync(r.Pool("q", platform+", ignoreWorkerSecurity: true"))
	wantFields(r, "c-q-west1", "securityProfile: null")
}

func onGCP(t *testing.T, fields string) *planrig.Rig {
	t.Helper()
	r := planrig.New(t, configv1.GCPPlatformType, "c", "us-east1")
	r.AddSet("c-worker-b", 1, "{kind: GCPMachineProviderSpec, region: us-east1, zone: us-east1-b, "+fields+"}")
	return r
}

func TestGCPSetsKeepTheWorkersSecurity(t *testing.T) {
	const key = "encryptionKey: {kmsKeyServiceAccount: kms, kmsKey: {name: k, keyRing: r, location: l}}"
	r := onGCP(t, "shieldedInstanceConfig: {secureBoot: Enabled, integrityMonitoring: Enabled}, disks: [{boot: true, image: worker, "+key+`}],
		gcpMetadata: [{key: startup-script, value: x}, {key: block-project-ssh-keys, value: 'true'}]`)
	r.Sync(gcpPool(r, "p", ""))
	wantFields(r, "c-p-b", `{shieldedInstanceConfig: {secureBoot: Enabled, integrityMonitoring: Enabled}, gcpMetadata: [{key: block-project-ssh-keys, value: 'true'}],
		disks: [{autoDelete: true, boot: true, image: worker, sizeGb: 128, type: pd-ssd, labels: null, `+key+"}]}")
	r.Sync(r.Pool("q", "platform: {gcp: {type: large, zones: [us-east1-b], secureBoot: Disabled}}"))
	wantFields(r, "c-q-b", "shieldedInstanceConfig: {integrityMonitoring: Enabled}")
}

func TestConfidentialWorkersGiveConfidentialSetsOrARefusal(t *testing.T) {
	const refusal = "ignoreWorkerSecurity"
	r := onAWS(t)
	const options = "cpuOptions: {confidentialCompute: AMDEncryptedVirtualizationNestedPaging}"
	r.AddSet("c-worker-a", 1, "{kind: AWSMachineProviderConfig, instanceType: m6a.large, placement: {availabilityZone: a}, "+options+"}")
	r.Sync(r.Pool("p", "platform: {aws: {type: r6a.xlarge, zones: [a], rootVolume: {size: 1, type: gp3}}}"))
	wantFields(r, "c-p-a", options)
	r.WantHeld(awsPool(r, "q", "a", ""), poolv1.UnsupportedConfigurationReason, refusal)

	const profile = "securityProfile: {settings: {securityType: ConfidentialVM, confidentialVM: {uefiSettings: {secureBoot: Enabled}}}}"
	const disk = "securityProfile: {securityEncryptionType: DiskWithVMGuestState, diskEncryptionSet: {id: theirs}}"
	r = onAzure(t, profile+", osDisk: {managedDisk: {"+disk+"}}")
	r.Sync(r.Pool("p", "platform: {azure: {type: Standard_EC4as_v5, osDisk: {diskSizeGB: 1}}}"))
	wantFields(r, "c-p-west1", "{"+profile+", osDisk: {osType: Linux, diskSizeGB: 1, diskSettings: {}, managedDisk: {storageAccountType: Premium_LRS, "+disk+"}}}")
	r.WantHeld(r.Pool("q", "platform: {azure: {type: Standard_D4s_v3, osDisk: {diskSizeGB: 1}}}"), poolv1.UnsupportedConfigurationReason, refusal)

	const compute = "confidentialCompute: AMDEncryptedVirtualization, onHostMaintenance: Terminate"
	r = onGCP(t, "machineType: n2d-standard-4, "+compute)
	r.Sync(r.Pool("p", "platform: {gcp: {type: c2d-standard-8, zones: [us-east1-b]}}"))
	wantFields(r, "c-p-b", "{"+compute+"}")
	r.WantHeld(r.Pool("q", "platform: {gcp: {type: n2-standard-8, zones: [us-east1-b]}}"), poolv1.UnsupportedConfigurationReason, refusal)
	r.WantHeld(r.Pool("q", "platform: {gcp: {type: n2d-standard-8, zones: [us-east1-b], onHostMaintenance: Migrate}}"), poolv1.UnsupportedConfigurationReason, "onHostMaintenance")
}

func TestAnotherPoolsSecurityIsNotTheWorkers(t *testing.T) {
	r := onGCP(t, "")
	r.Sync(r.Pool("special", "platform: {gcp: {type: large, zones: [us-east1-c], secureBoot: Enabled}}"))
	r.Sync(r.Pool("p", "platform: {gcp: {type: large, zones: [us-east1-c]}}"))
	wantFields(r, "c-p-c", "shieldedInstanceConfig: {}")
}
