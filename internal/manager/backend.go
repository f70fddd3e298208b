package manager

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/machine"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// Backend is a driver's description, with its kinds in the form that controllers use.
type Backend struct {
	driver.Backend
	Machine  kinds.Kind[infrav1.Machine]
	Template kinds.Kind[infrav1.MachineTemplate]
	// Cluster, Image and Remediation are nil if the back end has no such kind.
	Cluster     *kinds.Kind[infrav1.Cluster]
	Image       *kinds.Kind[infrav1.Image]
	Remediation *kinds.Kind[infrav1.Remediation]

	// newHook is nil for a back end whose machines boot.
	newHook func() machine.Hook
}

// NewBackend makes an entry for Backends, or for Options.AddFlagsFor.
func NewBackend(described driver.Backend) Backend {
	own := described.Kinds
	b := Backend{Backend: described, Machine: kinds.For(own.Machine, own.MachineList), Template: kinds.For(own.Template, own.TemplateList)}
	if own.Cluster != nil {
		b.Cluster = new(kinds.For(own.Cluster, own.ClusterList))
	}
	if own.Image != nil {
		b.Image = new(kinds.For(own.Image, own.ImageList))
	}
	if own.Remediation != nil {
		b.Remediation = new(kinds.For(own.Remediation, own.RemediationList))
	}
	return b
}

// WithHook is for a back end whose machines become Nodes without booting.
func (b Backend) WithHook(newHook func() machine.Hook) Backend {
	b.newHook = newHook
	return b
}

// HasHosts is false for a back end whose machines only join others' clusters, and are on no hardware of their own.
func (b Backend) HasHosts() bool { return b.Cluster != nil }

// AddToScheme registers the back end's kinds, which may be in any Go package.
func (b Backend) AddToScheme(scheme *runtime.Scheme) {
	own := b.Kinds
	for _, object := range []runtime.Object{
		own.Machine, own.MachineList, own.Template, own.TemplateList, own.Cluster, own.ClusterList, own.Image, own.ImageList, own.Remediation, own.RemediationList,
	} {
		if object != nil {
			scheme.AddKnownTypes(infrav1.GroupVersion, object)
		}
	}
}

// inCluster is implemented by the options of a back end that runs its instances in the management
// cluster. It is no part of the driver contract, which gives a driver no Kubernetes client.
type inCluster interface {
	InCluster(management *rest.Config, namespace string) driver.Options
}

// Driver returns the back end as its flags shape it. namespace, if set, is the only one of the
// management cluster that it may look at.
func (b Backend) Driver(o *Options, management *rest.Config, namespace string) driver.Backend {
	own := o.Of(b.Name)
	if own == nil {
		return b.Backend
	}
	if hosted, ok := own.(inCluster); ok {
		own = hosted.InCluster(management, namespace)
	}
	return own.Backend()
}

func (b Backend) hook() machine.Hook {
	if b.newHook == nil {
		return machine.Boots{}
	}
	return b.newHook()
}
