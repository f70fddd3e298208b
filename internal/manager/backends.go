package manager

import (
	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/drivers/hivelocity"
	"github.com/nodeyard/nodeyard/internal/drivers/kubemark"
	"github.com/nodeyard/nodeyard/internal/drivers/maas"
	"github.com/nodeyard/nodeyard/internal/drivers/proxmox"
)

// Backends is the one list of back ends.
var Backends = []Backend{
	{
		Backend: maas.Backend,
		Machine: machineKind[infrav1.MaasMachine, infrav1.MaasMachineList]("MaasMachine",
			func(m *infrav1.MaasMachine, _ *infrav1.MaasCluster) infrav1.MaasMachineSettings {
				return m.Spec.MaasMachineSettings
			}).withTemplate(templateKind[infrav1.MaasMachineTemplate, infrav1.MaasMachineTemplateList], maas.ShapeOf),
		Cluster: clusterKind[infrav1.MaasCluster, infrav1.MaasClusterList]("MaasCluster",
			func(c *infrav1.MaasCluster, _ *infrav1.MaasMachine) infrav1.MaasClusterSettings {
				return c.Spec.MaasClusterSettings
			}),
	},
	{
		Backend: proxmox.Backend,
		Machine: machineKind[infrav1.ProxmoxMachine, infrav1.ProxmoxMachineList]("ProxmoxMachine", proxmox.SettingsOf).
			withTemplate(templateKind[infrav1.ProxmoxMachineTemplate, infrav1.ProxmoxMachineTemplateList], proxmox.ShapeOf),
		Cluster: clusterKind[infrav1.ProxmoxCluster, infrav1.ProxmoxClusterList]("ProxmoxCluster",
			func(c *infrav1.ProxmoxCluster, _ *infrav1.ProxmoxMachine) infrav1.ProxmoxClusterSettings {
				return c.Spec.ProxmoxClusterSettings
			}),
	},
	{
		Backend:   hivelocity.New(hivelocity.Options{}),
		configure: func(o *Options) driver.Backend { return hivelocity.New(o.Hivelocity) },
		Machine: machineKind[infrav1.HivelocityMachine, infrav1.HivelocityMachineList]("HivelocityMachine", hivelocity.SettingsOf).
			withTemplate(templateKind[infrav1.HivelocityMachineTemplate, infrav1.HivelocityMachineTemplateList], hivelocity.ShapeOf),
		Cluster: clusterKind[infrav1.HivelocityCluster, infrav1.HivelocityClusterList]("HivelocityCluster", hivelocity.ClusterSettingsOf),
		Remediations: []kinds.Kind[infrav1.Remediation]{
			newKind[infrav1.Remediation, infrav1.HivelocityRemediation, infrav1.HivelocityRemediationList]("HivelocityRemediation"),
		},
	},
	{
		Backend:   kubemark.New(kubemark.Options{}),
		configure: func(o *Options) driver.Backend { return kubemark.New(o.Kubemark) },
		Machine: machineKind[infrav1.KubemarkMachine, infrav1.KubemarkMachineList]("KubemarkMachine",
			func(m *infrav1.KubemarkMachine, _ *struct{}) infrav1.KubemarkMachineSettings {
				return m.Spec.KubemarkMachineSettings
			}).withTemplate(templateKind[infrav1.KubemarkMachineTemplate, infrav1.KubemarkMachineTemplateList], kubemark.ShapeOf),
	},
}

// RebootRemediation serves every back end.
var RebootRemediation = newKind[infrav1.Remediation, infrav1.RebootRemediation, infrav1.RebootRemediationList]("RebootRemediation")

// Backend ties a driver to its kinds.
type Backend struct {
	driver.Backend
	// configure is nil for a back end that has no flags of its own.
	configure func(*Options) driver.Backend
	Machine   MachineKind
	// Cluster is nil for a back end whose machines only join others' clusters.
	Cluster *ClusterKind
	// Remediations are other names for RebootRemediation, which its users know.
	Remediations []kinds.Kind[infrav1.Remediation]
}

// Driver returns the back end as the options shape it.
func (b Backend) Driver(o *Options) driver.Backend {
	if b.configure == nil {
		return b.Backend
	}
	return b.configure(o)
}
