// Package v1beta1 holds Nodeyard's kinds in infrastructure.cluster.x-k8s.io.
//
// Older API versions are served with this same schema, so these types decode them too.
//
// +kubebuilder:object:generate=true
// +groupName=infrastructure.cluster.x-k8s.io
package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the group and version of these kinds.
var GroupVersion = schema.GroupVersion{Group: "infrastructure.cluster.x-k8s.io", Version: "v1beta1"}

// AddToScheme registers every kind of this package.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&HivelocityCluster{}, &HivelocityClusterList{},
		&HivelocityClusterTemplate{}, &HivelocityClusterTemplateList{},
		&HivelocityMachine{}, &HivelocityMachineList{},
		&HivelocityMachineTemplate{}, &HivelocityMachineTemplateList{},
		&HivelocityRemediation{}, &HivelocityRemediationList{},
		&HivelocityRemediationTemplate{}, &HivelocityRemediationTemplateList{},
		&KeptHost{}, &KeptHostList{},
		&KubemarkMachine{}, &KubemarkMachineList{},
		&KubemarkMachineTemplate{}, &KubemarkMachineTemplateList{},
		&MaasCluster{}, &MaasClusterList{},
		&MaasClusterTemplate{}, &MaasClusterTemplateList{},
		&MaasMachine{}, &MaasMachineList{},
		&MaasMachineTemplate{}, &MaasMachineTemplateList{},
		&ProxmoxCluster{}, &ProxmoxClusterList{},
		&ProxmoxClusterTemplate{}, &ProxmoxClusterTemplateList{},
		&ProxmoxImage{}, &ProxmoxImageList{},
		&ProxmoxMachine{}, &ProxmoxMachineList{},
		&ProxmoxMachineTemplate{}, &ProxmoxMachineTemplateList{},
		&RebootRemediation{}, &RebootRemediationList{},
		&RebootRemediationTemplate{}, &RebootRemediationTemplateList{},
		&HostMaintenance{}, &HostMaintenanceList{},
		&NodeyardReservation{}, &NodeyardReservationList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
