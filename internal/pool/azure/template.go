package azure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/pool"
)

// The values of vmNetworkingType.
const (
	accelerated = "Accelerated"
	basic       = "Basic"
)

func (a actuator) Template(answer *poolv1.CloudAnswer, zone string) (pool.Template, error) {
	size := a.settings.InstanceType
	if !a.Suffices(answer, zone) {
		return pool.Template{}, pool.Problemf(poolv1.UnsupportedConfigurationReason, "Azure does not offer %s in zone %s of %s. Its zones there are %s: correct spec.platform.azure.zones",
			size, zone, a.region(), driver.Enumerate(answer.Zones))
	}
	if a.settings.VMNetworkingType == accelerated && !answer.AcceleratedNetworking {
		return pool.Template{}, pool.Problemf(poolv1.UnsupportedConfigurationReason, "%s has no accelerated networking: create the pool again with another size, or without vmNetworkingType", size)
	}

	workers := a.existing().Workers.Near(zone)
	model, installed := workers.Best(), workers.Installed().Best()
	spec := &providerSpec{
		TypeMeta: metav1.TypeMeta{APIVersion: machinev1.GroupVersion.String(), Kind: specKind},
		Location: a.region(), Zone: zone, VMSize: size,
		Image: a.image(workers, answer.HyperVGenerations), OSDisk: a.disk(answer.SubscriptionID),
		AcceleratedNetworking: answer.AcceleratedNetworking && a.settings.VMNetworkingType != basic,
		ResourceGroup:         cmp.Or(model.ResourceGroup, a.resourceGroup()),
		ManagedIdentity:       model.ManagedIdentity,
		Tags:                  installed.Tags,
		UserDataSecret:        cmp.Or(installed.UserDataSecret, &corev1.SecretReference{Name: pool.DefaultUserData}),
		CredentialsSecret:     cmp.Or(model.CredentialsSecret, &corev1.SecretReference{Name: "azure-cloud-credentials", Namespace: pool.Namespace}),
	}
	a.connect(spec, workers)
	if err := a.secure(spec, workers, answer.HyperVGenerations); err != nil {
		return pool.Template{}, err
	}
	return pool.Template{Role: pool.WorkerName, LabelSet: true, ProviderSpec: spec}, nil
}

func (a actuator) resourceGroup() string {
	return cmp.Or(a.status().ResourceGroupName, a.Deployment.ResourceGroup, a.Cluster.ID()+"-rg")
}

func (a actuator) connect(spec *providerSpec, workers pool.Models[providerSpec]) {
	id, model := a.Cluster.ID(), workers.Best()
	spec.NetworkResourceGroup = cmp.Or(model.NetworkResourceGroup, a.status().NetworkResourceGroupName, spec.ResourceGroup)
	if a.settings.VirtualNetwork != "" {
		spec.NetworkResourceGroup = cmp.Or(a.settings.NetworkResourceGroupName, spec.NetworkResourceGroup)
	}
	spec.Vnet = cmp.Or(a.settings.VirtualNetwork, model.Vnet, id+"-vnet")
	spec.Subnet = cmp.Or(a.settings.ComputeSubnet, model.Subnet, id+"-worker-subnet")
	spec.SecurityGroup, spec.ApplicationSecurityGroups = model.SecurityGroup, model.ApplicationSecurityGroups
	switch {
	case a.settings.OutboundType == "UserDefinedRouting":
	case len(workers) > 0:
		// Workers without one are in a cluster that has none.
		spec.PublicLoadBalancer = model.PublicLoadBalancer
	default:
		spec.PublicLoadBalancer = id
	}
}

func (a actuator) disk(subscription string) machinev1.OSDisk {
	settings := a.settings.OSDisk
	disk := machinev1.OSDisk{OSType: "Linux", DiskSizeGB: settings.DiskSizeGB}
	disk.ManagedDisk.StorageAccountType = cmp.Or(settings.DiskType, "Premium_LRS")
	if set := settings.DiskEncryptionSet; set != nil {
		disk.ManagedDisk.DiskEncryptionSet = &machinev1.DiskEncryptionSetParameters{ID: fmt.Sprintf(
			"/subscriptions/%s/resourceGroups/%s/providers/Microsoft.Compute/diskEncryptionSets/%s", cmp.Or(set.SubscriptionID, subscription), set.ResourceGroup, set.Name)}
	}
	return disk
}

// image is never empty. The cluster's webhook would then pick one, which may be missing or of the
// wrong generation.
func (a actuator) image(workers pool.Models[providerSpec], generations []string) machinev1.Image {
	id := a.settings.OSImageID
	if start := strings.Index(strings.ToLower(id), "/resourcegroups/"); start >= 0 {
		// OpenShift puts the subscription in front.
		return machinev1.Image{ResourceID: id[start:]}
	}
	if urn := strings.Split(id, ":"); len(urn) == 4 {
		// As under Hive. Azure refuses a plan for an image that has none, such as OpenShift's own.
		return machinev1.Image{Publisher: urn[0], Offer: urn[1], SKU: urn[2], Version: urn[3], Type: machinev1.AzureImageTypeMarketplaceNoPlan}
	}
	if image := a.settings.OSImage; image != nil {
		return machinev1.Image{Publisher: image.Publisher, Offer: image.Offer, SKU: image.SKU, Version: image.Version, Type: marketplaceType(image)}
	}

	cluster := a.Cluster.ID()
	first, second := "/images/"+cluster+"/", "/images/"+cluster+"-gen2/"
	image := cmp.Or(
		pool.First(slices.Concat(workers, a.existing().Masters), func(spec *providerSpec) machinev1.Image { return spec.Image }),
		machinev1.Image{ResourceID: "/resourceGroups/" + a.resourceGroup() + "/providers/Microsoft.Compute/galleries/gallery_" + strings.ReplaceAll(cluster, "-", "_") + second + "versions/latest"})
	// The installer's gallery has the image in both generations.
	switch {
	case slices.Equal(generations, []string{"V1"}):
		image.ResourceID = strings.Replace(image.ResourceID, second, first, 1)
	case slices.Equal(generations, []string{"V2"}) && strings.Contains(image.ResourceID, "/galleries/"):
		image.ResourceID = strings.Replace(image.ResourceID, first, second, 1)
	}
	return image
}

func marketplaceType(image *poolv1.AzureOSImage) machinev1.AzureImageType {
	if image.Plan == "NoPurchasePlan" {
		return machinev1.AzureImageTypeMarketplaceNoPlan
	}
	return machinev1.AzureImageTypeMarketplaceWithPlan
}
