package manager

import (
	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
)

// RebootRemediation serves every back end.
var RebootRemediation = kinds.For[infrav1.Remediation](&infrav1.RebootRemediation{}, &infrav1.RebootRemediationList{})

// Kinds returns the kinds of the given back ends.
func Kinds(backends []Backend) kinds.All {
	var all kinds.All
	for _, b := range backends {
		machine, template := b.Machine, b.Template
		machine.Backend, template.Backend = b.Name, b.Name
		all.Machines, all.Templates = append(all.Machines, machine), append(all.Templates, template)
		if b.Cluster != nil {
			cluster := *b.Cluster
			cluster.Backend = b.Name
			all.Clusters = append(all.Clusters, cluster)
		}
		if b.Image != nil {
			image := *b.Image
			image.Backend = b.Name
			all.Images = append(all.Images, image)
		}
	}
	return all
}

func remediationKinds(backends []Backend) []kinds.Kind[infrav1.Remediation] {
	all := []kinds.Kind[infrav1.Remediation]{RebootRemediation}
	for _, b := range backends {
		if b.Remediation != nil {
			all = append(all, *b.Remediation)
		}
	}
	return all
}
