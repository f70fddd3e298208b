package openshift

import (
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

const awsKind = "AWSMachineProviderConfig"

type aws struct{}

func (aws) name() string { return "AWS" }

func (a aws) status(d Description) map[string]any {
	return map[string]any{"type": a.name(), "aws": map[string]any{"region": d.Region}}
}

func (aws) zoneSuffix(_ Description, zone string) string { return zone }

func (aws) setLabels(d Description) map[string]string {
	return map[string]string{machinev1.MachineClusterIDLabel: d.InfrastructureName}
}

func (aws) providerSpec(d Description, r role, zone string) runtime.Object {
	named := func(name string) machinev1.AWSResourceReference {
		return machinev1.AWSResourceReference{Filters: []machinev1.Filter{{Name: "tag:Name", Values: []string{name}}}}
	}
	spec := &machinev1.AWSMachineProviderConfig{
		TypeMeta:     metav1.TypeMeta{APIVersion: machinev1.GroupVersion.String(), Kind: awsKind},
		AMI:          machinev1.AWSResourceReference{ID: new("ami-0c5e7a91d3b24f680")},
		InstanceType: "m6i.xlarge",
		Placement:    machinev1.Placement{Region: d.Region, AvailabilityZone: zone},
		BlockDevices: []machinev1.BlockDeviceMappingSpec{{EBS: &machinev1.EBSBlockDeviceSpec{
			VolumeType: new("gp3"), VolumeSize: new(int64(120)), Iops: new(int64(0)), Encrypted: new(true), KMSKey: machinev1.AWSResourceReference{ARN: new("")},
		}}},
		Subnet:             machinev1.AWSResourceReference{ID: new("subnet-0d41c7e92b6f3a58" + zone[len(zone)-1:])},
		SecurityGroups:     []machinev1.AWSResourceReference{named(d.InfrastructureName + "-node"), named(d.InfrastructureName + "-lb"), {ID: new("sg-07b3e1f64a9c2d850")}},
		IAMInstanceProfile: &machinev1.AWSResourceReference{ID: new("acme-openshift-" + string(r) + "s")},
		Tags:               []machinev1.TagSpecification{{Name: "kubernetes.io/cluster/" + d.InfrastructureName, Value: "owned"}},
		UserDataSecret:     &corev1.LocalObjectReference{Name: r.userDataSecret()},
		CredentialsSecret:  &corev1.LocalObjectReference{Name: "aws-cloud-credentials"},
	}
	if r == master {
		// Only the workers' boot image is kept up to date.
		spec.AMI.ID = new("ami-01f8b6d2047c9e3a5")
		spec.SecurityGroups = append(spec.SecurityGroups, named(d.InfrastructureName+"-controlplane"))
		for _, name := range []string{"-int", "-ext"} {
			spec.LoadBalancers = append(spec.LoadBalancers, machinev1.LoadBalancerReference{Name: d.InfrastructureName + name, Type: machinev1.NetworkLoadBalancerType})
		}
	}
	return spec
}
