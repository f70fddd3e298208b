package gcp

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
)

// zonePattern finds the region in the name of a zone.
var zonePattern = regexp.MustCompile(`^([a-z]+-[a-z]+[0-9]+)-[a-z0-9]+$`)

func (a actuator) Template(_ *poolv1.CloudAnswer, zone string) (pool.Template, error) {
	place, err := a.Question()
	if err != nil {
		return pool.Template{}, err
	}
	if match := zonePattern.FindStringSubmatch(zone); match != nil && match[1] != place.Region {
		return pool.Template{}, pool.WrongRegion(zone, place.Region)
	}
	if len(zone) == 1 {
		return pool.Template{}, pool.Problemf(poolv1.InvalidSpecReason, "%s is not a full zone name: write %s-%[1]s", zone, place.Region)
	}
	workers := a.existing().Workers.Near(zone)
	disk, err := a.disk(workers)
	if err != nil {
		return pool.Template{}, err
	}

	model, installed := workers.Best(), workers.Installed().Best()
	spec := &providerSpec{
		TypeMeta:  metav1.TypeMeta{APIVersion: machinev1.GroupVersion.String(), Kind: specKind},
		ProjectID: place.Project, Region: place.Region, Zone: zone, MachineType: a.settings.InstanceType,
		Disks:             []*machinev1.GCPDisk{disk},
		NetworkInterfaces: []*machinev1.GCPNetworkInterface{a.network(model)},
		ServiceAccounts:   []machinev1.GCPServiceAccount{a.serviceAccount(model, place.Project)},
		Tags:              a.tags(model),
		Labels:            installed.Labels,
		OnHostMaintenance: machinev1.GCPHostMaintenanceType(a.settings.OnHostMaintenance),
		UserDataSecret:    cmp.Or(installed.UserDataSecret, &corev1.LocalObjectReference{Name: pool.DefaultUserData}),
		CredentialsSecret: cmp.Or(model.CredentialsSecret, &corev1.LocalObjectReference{Name: "gcp-cloud-credentials"}),
	}
	if err := a.secure(spec, workers); err != nil {
		return pool.Template{}, err
	}
	for _, tag := range a.settings.UserTags {
		spec.ResourceManagerTags = append(spec.ResourceManagerTags, machinev1.ResourceManagerTag{ParentID: tag.ParentID, Key: tag.Key, Value: tag.Value})
	}
	return pool.Template{Role: pool.WorkerName, ProviderSpec: spec}, nil
}

func bootDisk(spec *providerSpec) machinev1.GCPDisk {
	for _, disk := range spec.Disks {
		if disk != nil && (disk.Boot || len(spec.Disks) == 1) {
			return *disk
		}
	}
	return machinev1.GCPDisk{}
}

// hyperdiskOnly matches the machine types that refuse pd-ssd: all from the fourth generation on,
// bare metal, H3 and A3 Ultra.
var hyperdiskOnly = regexp.MustCompile(`^[a-z]([4-9]|[1-9][0-9])[a-z]*-|^h3-|^a3-ultra|-metal$`)

func defaultDiskType(machineType string) string {
	if hyperdiskOnly.MatchString(machineType) {
		return "hyperdisk-balanced"
	}
	return "pd-ssd"
}

func (a actuator) disk(workers pool.Models[providerSpec]) (*machinev1.GCPDisk, error) {
	const defaultSizeGB = 128
	settings := a.settings.OSDisk
	disk := &machinev1.GCPDisk{
		AutoDelete: true, Boot: true, Type: cmp.Or(settings.DiskType, defaultDiskType(a.settings.InstanceType)), SizeGB: int64(cmp.Or(settings.DiskSizeGB, defaultSizeGB)),
		Labels: bootDisk(workers.Installed().Best()).Labels,
		Image: cmp.Or(a.Pool.Annotations[poolv1.ImageAnnotation],
			pool.First(slices.Concat(workers, a.existing().Masters), func(spec *providerSpec) string { return bootDisk(spec).Image })),
	}
	if disk.Image == "" {
		return nil, pool.Problemf(poolv1.UnsupportedConfigurationReason, "the cluster has no MachineSet or Machine whose image could be copied: name one in the pool's annotation %s", poolv1.ImageAnnotation)
	}
	if key := settings.EncryptionKey; key != nil {
		disk.EncryptionKey = &machinev1.GCPEncryptionKeyReference{KMSKeyServiceAccount: key.KMSKeyServiceAccount}
		if kms := key.KMSKey; kms != nil {
			disk.EncryptionKey.KMSKey = &machinev1.GCPKMSKeyReference{Name: kms.Name, KeyRing: kms.KeyRing, Location: kms.Location, ProjectID: kms.ProjectID}
		}
	}
	return disk, nil
}

func (a actuator) network(model *providerSpec) *machinev1.GCPNetworkInterface {
	network := machinev1.GCPNetworkInterface{Network: a.Cluster.ID() + "-network", Subnetwork: a.Cluster.ID() + "-worker-subnet"}
	if len(model.NetworkInterfaces) > 0 && model.NetworkInterfaces[0] != nil {
		copied := model.NetworkInterfaces[0]
		network = machinev1.GCPNetworkInterface{Network: copied.Network, Subnetwork: copied.Subnetwork, ProjectID: copied.ProjectID}
	}
	network.ProjectID = cmp.Or(a.settings.NetworkProjectID, network.ProjectID)
	return &network
}

func (a actuator) serviceAccount(model *providerSpec, project string) machinev1.GCPServiceAccount {
	// A project of a domain, a:b, is written b.a.
	if domain, name, scoped := strings.Cut(project, ":"); scoped {
		project = name + "." + domain
	}
	account := machinev1.GCPServiceAccount{Email: a.Cluster.ID() + "-w@" + project + ".iam.gserviceaccount.com", Scopes: []string{"https://www.googleapis.com/auth/cloud-platform"}}
	if len(model.ServiceAccounts) > 0 {
		account = model.ServiceAccounts[0]
	}
	account.Email = cmp.Or(a.settings.ServiceAccount, account.Email)
	return account
}

// tags ends with those that the cluster's firewall rules go by.
func (a actuator) tags(model *providerSpec) []string {
	cluster := model.Tags
	if len(cluster) == 0 {
		cluster = []string{a.Cluster.ID() + "-worker"}
	}
	var tags []string
	for _, tag := range slices.Concat(a.settings.Tags, cluster) {
		if !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags
}
