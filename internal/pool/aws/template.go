package aws

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
)

type reference = machinev1.AWSResourceReference

// zonePattern finds the region in the name of an availability zone.
var zonePattern = regexp.MustCompile(`^([a-z]{2,4}(?:-[a-z]+)+-[0-9]+)[a-z]$`)

func (a actuator) Template(answer *poolv1.CloudAnswer, zone string) (pool.Template, error) {
	region, workers := a.region(), a.existing().Workers.Near(zone)
	if err := pool.CheckRegion(region); err != nil {
		return pool.Template{}, err
	}
	if match := zonePattern.FindStringSubmatch(zone); match != nil && !strings.EqualFold(match[1], region) {
		return pool.Template{}, pool.WrongRegion(zone, region)
	}
	image, imageErr := a.image(workers)
	subnet, subnetErr := a.subnet(answer, zone)
	groups, groupsErr := a.securityGroups(workers, a.listedSubnet(answer, zone))
	tags, tagsErr := a.tags(workers)
	if err := cmp.Or(imageErr, subnetErr, groupsErr, tagsErr); err != nil {
		return pool.Template{}, err
	}

	installed := workers.Installed().Best()
	spec := &providerSpec{
		TypeMeta:           metav1.TypeMeta{APIVersion: machinev1.GroupVersion.String(), Kind: specKind},
		InstanceType:       a.settings.InstanceType,
		Placement:          machinev1.Placement{Region: region, AvailabilityZone: zone},
		BlockDevices:       []machinev1.BlockDeviceMappingSpec{{EBS: a.rootVolume()}},
		AMI:                image,
		Subnet:             subnet,
		SecurityGroups:     groups,
		Tags:               tags,
		IAMInstanceProfile: cmp.Or(workers.Best().IAMInstanceProfile, &reference{ID: new(a.Cluster.ID() + "-worker-profile")}),
		UserDataSecret:     cmp.Or(installed.UserDataSecret, &corev1.LocalObjectReference{Name: pool.DefaultUserData}),
		CredentialsSecret:  cmp.Or(workers.Best().CredentialsSecret, &corev1.LocalObjectReference{Name: "aws-cloud-credentials"}),
	}
	// Workers have public addresses only in a cluster without private subnets.
	if len(a.settings.Subnets) == 0 {
		spec.PublicIP = installed.PublicIP
	}
	if spot := a.settings.SpotMarketOptions; spot != nil {
		spec.SpotMarketOptions = &machinev1.SpotMarketOptions{MaxPrice: optional(spot.MaxPrice)}
	}
	if service := a.settings.MetadataService; service != nil {
		spec.MetadataServiceOptions.Authentication = machinev1.MetadataServiceAuthentication(service.Authentication)
	}
	if err := a.secure(spec, workers); err != nil {
		return pool.Template{}, err
	}
	return pool.Template{Role: a.Pool.Spec.Name, ProviderSpec: spec}, nil
}

func (a actuator) rootVolume() *machinev1.EBSBlockDeviceSpec {
	volume := a.settings.RootVolume
	return &machinev1.EBSBlockDeviceSpec{
		VolumeType: &volume.Type, VolumeSize: optional(int64(volume.Size)), Iops: new(int64(volume.IOPS)),
		Encrypted: new(true), KMSKey: reference{ARN: &volume.KMSKeyARN},
	}
}

// image falls back on a master's, which may be older than the workers' or of another architecture.
func (a actuator) image(workers pool.Models[providerSpec]) (reference, error) {
	if id := cmp.Or(a.settings.AMIID, a.Pool.Annotations[poolv1.ImageAnnotation]); id != "" {
		return reference{ID: &id}, nil
	}
	for _, model := range slices.Concat(workers, a.existing().Masters) {
		if isSet(model.Spec.AMI) {
			return model.Spec.AMI, nil
		}
	}
	return reference{}, pool.Problemf(poolv1.UnsupportedConfigurationReason, "the cluster has no MachineSet or Machine whose image could be copied: create the pool again with spec.platform.aws.amiID")
}

func (a actuator) securityGroups(workers pool.Models[providerSpec], subnet *poolv1.Subnet) ([]reference, error) {
	groups := slices.Clone(workers.Best().SecurityGroups)
	var older []reference
	if id := a.Cluster.ID(); len(groups) == 0 {
		// The installer's names since OpenShift 4.16, and before. One that matches nothing does no harm.
		groups, older = []reference{named(id + "-node"), named(id + "-lb")}, []reference{named(id + "-worker-sg")}
	}
	for _, id := range slices.Sorted(slices.Values(a.settings.AdditionalSecurityGroupIDs)) {
		if !slices.ContainsFunc(groups, func(group reference) bool { return group.ID != nil && *group.ID == id }) {
			groups = append(groups, reference{ID: &id})
		}
	}
	if name := a.Pool.Annotations[poolv1.SecurityGroupAnnotation]; name != "" {
		if subnet == nil {
			return nil, pool.Problemf(poolv1.UnsupportedConfigurationReason, "the annotation %s needs subnets, to tell which VPC the group is in: remove it, and use additionalSecurityGroupIDs", poolv1.SecurityGroupAnnotation)
		}
		group := named(name)
		if subnet.VPC != "" {
			group.Filters = append(group.Filters, machinev1.Filter{Name: "vpc-id", Values: []string{subnet.VPC}})
		}
		groups = append(groups, group)
	}
	return append(groups, older...), nil
}

func (a actuator) tags(workers pool.Models[providerSpec]) ([]machinev1.TagSpecification, error) {
	ownership := "kubernetes.io/cluster/" + a.Cluster.ID()
	if _, clashes := a.settings.UserTags[ownership]; clashes {
		return nil, pool.Problemf(poolv1.InvalidSpecReason, "userTags has %s, which OpenShift uses to identify its own instances: create the pool again without that tag", ownership)
	}
	values := map[string]string{}
	for _, tag := range workers.Installed().Best().Tags {
		values[tag.Name] = tag.Value
	}
	maps.Copy(values, a.Deployment.Tags)
	for name, value := range a.settings.UserTags {
		values[name] = string(value)
	}
	delete(values, ownership)
	tags := []machinev1.TagSpecification{{Name: ownership, Value: "owned"}}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		tags = append(tags, machinev1.TagSpecification{Name: name, Value: values[name]})
	}
	return tags, nil
}

func named(names ...string) reference {
	return reference{Filters: []machinev1.Filter{{Name: "tag:Name", Values: names}}}
}

func isSet(r reference) bool {
	return r.ID != nil && *r.ID != "" || r.ARN != nil && *r.ARN != "" || len(r.Filters) > 0
}

func optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
