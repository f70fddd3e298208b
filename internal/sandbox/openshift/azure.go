package openshift

import (
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

const (
	azureKind         = "AzureMachineProviderSpec"
	azureGroup        = "acme-openshift"
	azureNetworkGroup = "acme-network"
)

type azure struct{}

func (azure) name() string { return "Azure" }

// status has no region, as a real one has none.
func (a azure) status(Description) map[string]any {
	return map[string]any{"type": a.name(), "azure": map[string]any{
		"cloudName": "AzurePublicCloud", "resourceGroupName": azureGroup, "networkResourceGroupName": azureNetworkGroup,
	}}
}

func (azure) zoneSuffix(d Description, zone string) string { return d.Region + zone }

func (azure) setLabels(d Description) map[string]string { return d.labels(worker) }

func (azure) providerSpec(d Description, r role, zone string) runtime.Object {
	const image = "/resourceGroups/acme-images/providers/Microsoft.Compute/galleries/acme/images/rhcos-gen2/versions/"
	spec := &machinev1.AzureMachineProviderSpec{
		TypeMeta: metav1.TypeMeta{APIVersion: machinev1.GroupVersion.String(), Kind: azureKind},
		Location: d.Region, Zone: zone, VMSize: "Standard_D4s_v3", AcceleratedNetworking: true,
		Image:         machinev1.Image{ResourceID: image + "9.6.20260112"},
		OSDisk:        machinev1.OSDisk{OSType: "Linux", DiskSizeGB: 128, ManagedDisk: machinev1.OSDiskManagedDiskParameters{StorageAccountType: "Premium_LRS"}},
		ResourceGroup: azureGroup, NetworkResourceGroup: azureNetworkGroup, Vnet: "acme-vnet", Subnet: "acme-" + string(r) + "s",
		PublicLoadBalancer: d.InfrastructureName, ManagedIdentity: "acme-openshift-" + string(r) + "s",
		UserDataSecret:    &corev1.SecretReference{Name: r.userDataSecret()},
		CredentialsSecret: &corev1.SecretReference{Name: "azure-cloud-credentials", Namespace: Namespace},
	}
	if r == master {
		spec.Image.ResourceID, spec.InternalLoadBalancer = image+"9.4.20250304", d.InfrastructureName+"-internal"
	}
	return spec
}
