package manager

import (
	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/address"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/machine"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/drivers/hivelocity"
	"github.com/nodeyard/nodeyard/internal/drivers/kubemark"
	"github.com/nodeyard/nodeyard/internal/drivers/kubemark/hook"
	"github.com/nodeyard/nodeyard/internal/drivers/maas"
	"github.com/nodeyard/nodeyard/internal/drivers/proxmox"
)

// Backends is the one list of back ends.
var Backends = []Backend{
	{
		Backend:  maas.Backend,
		Machine:  newKind[infrav1.Machine, infrav1.MaasMachine, infrav1.MaasMachineList]("MaasMachine"),
		Template: newKind[infrav1.MachineTemplate, infrav1.MaasMachineTemplate, infrav1.MaasMachineTemplateList]("MaasMachineTemplate"),
		Cluster:  new(newKind[infrav1.Cluster, infrav1.MaasCluster, infrav1.MaasClusterList]("MaasCluster")),
	},
	{
		Backend:  proxmox.Backend,
		Machine:  newKind[infrav1.Machine, infrav1.ProxmoxMachine, infrav1.ProxmoxMachineList]("ProxmoxMachine"),
		Template: newKind[infrav1.MachineTemplate, infrav1.ProxmoxMachineTemplate, infrav1.ProxmoxMachineTemplateList]("ProxmoxMachineTemplate"),
		Cluster:  new(newKind[infrav1.Cluster, infrav1.ProxmoxCluster, infrav1.ProxmoxClusterList]("ProxmoxCluster")),
	},
	{
		Backend:   hivelocity.New(hivelocity.Options{}),
		configure: func(o *Options) driver.Backend { return hivelocity.New(o.Hivelocity) },
		Machine:   newKind[infrav1.Machine, infrav1.HivelocityMachine, infrav1.HivelocityMachineList]("HivelocityMachine"),
		Template:  newKind[infrav1.MachineTemplate, infrav1.HivelocityMachineTemplate, infrav1.HivelocityMachineTemplateList]("HivelocityMachineTemplate"),
		Cluster:   new(newKind[infrav1.Cluster, infrav1.HivelocityCluster, infrav1.HivelocityClusterList]("HivelocityCluster")),
		Remediations: []kinds.Kind[infrav1.Remediation]{
			newKind[infrav1.Remediation, infrav1.HivelocityRemediation, infrav1.HivelocityRemediationList]("HivelocityRemediation"),
		},
	},
	{
		Backend:   kubemark.New(kubemark.Options{}),
		configure: func(o *Options) driver.Backend { return kubemark.New(o.Kubemark) },
		Machine:   newKind[infrav1.Machine, infrav1.KubemarkMachine, infrav1.KubemarkMachineList]("KubemarkMachine"),
		Template:  newKind[infrav1.MachineTemplate, infrav1.KubemarkMachineTemplate, infrav1.KubemarkMachineTemplateList]("KubemarkMachineTemplate"),
		newHook:   func() machine.Hook { return &hook.Hook{} },
	},
}

// RebootRemediation serves every back end.
var RebootRemediation = newKind[infrav1.Remediation, infrav1.RebootRemediation, infrav1.RebootRemediationList]("RebootRemediation")

// Backend ties a driver to its kinds.
type Backend struct {
	driver.Backend
	// configure is nil for a back end that has no flags of its own.
	configure func(*Options) driver.Backend
	// newHook is nil for a back end whose machines boot.
	newHook  func() machine.Hook
	Machine  kinds.Kind[infrav1.Machine]
	Template kinds.Kind[infrav1.MachineTemplate]
	// Cluster is nil for a back end whose machines only join others' clusters.
	Cluster *kinds.Kind[infrav1.Cluster]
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

// NewMachineReconciler leaves its Workloads to SetupWithManager.
func (b Backend) NewMachineReconciler(c *scope.Controller, addresses *address.Allocator, o MachineOptions) *machine.Reconciler {
	r := &machine.Reconciler{Controller: c, Kind: b.Machine, Hook: machine.Boots{}, Addresses: addresses, MaxAttempts: o.MaxAttempts, JoinTimeout: o.JoinTimeout}
	if b.newHook != nil {
		r.Hook = b.newHook()
	}
	return r
}
