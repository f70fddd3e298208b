package orphans

import (
	"context"
	"fmt"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/manager"
)

// owners is all in the management cluster that could account for an instance or an address.
type owners struct {
	marks map[string]bool
	// copies are by an image's mark, and an ID or a file.
	copies map[[2]string]bool
	// objects are by kind and holder.
	objects     map[[2]string]bool
	providerIDs []string
	addresses   map[string]bool
}

// readOwners needs all namespaces, whichever is asked about: a provider ID or an address counts anywhere.
func (f *Finder) readOwners(ctx context.Context) (*owners, error) {
	known := &owners{marks: map[string]bool{}, copies: map[[2]string]bool{}, objects: map[[2]string]bool{}, addresses: map[string]bool{}}
	var (
		machines clusterv1.MachineList
		clusters clusterv1.ClusterList
	)
	all := manager.Kinds(f.Backends)
	for _, err := range []error{
		f.Kube.List(ctx, &machines), f.Kube.List(ctx, &clusters),
		addObjects(ctx, f.Kube, known, all.Machines), addObjects(ctx, f.Kube, known, all.Clusters), addImages(ctx, f.Kube, known, all.Images),
		addKept(ctx, f.Kube, known, all, f.Backends),
	} {
		if err != nil {
			return nil, fmt.Errorf("finding orphans needs permission to read the machines, clusters and images of all namespaces: %w", err)
		}
	}
	for _, machine := range machines.Items {
		known.providerIDs = append(known.providerIDs, machine.Spec.ProviderID)
		for _, address := range machine.Status.Addresses {
			known.addresses[address.Address] = true
		}
	}
	for _, cluster := range clusters.Items {
		known.addresses[cluster.Spec.ControlPlaneEndpoint.Host] = true
	}
	return known, nil
}

func addObjects[T infrav1.Object](ctx context.Context, reader client.Reader, known *owners, among []kinds.Kind[T]) error {
	for _, kind := range among {
		objects, err := kind.List(ctx, reader)
		if err != nil {
			return err
		}
		for _, object := range objects {
			known.objects[[2]string{kind.Name, kinds.Holder(object)}] = true
			if claim := kinds.OwnClaim(object); claim != nil {
				known.marks[claim.Mark] = true
			}
			if machine, is := infrav1.Object(object).(infrav1.Machine); is {
				known.providerIDs = append(known.providerIDs, machine.Binding().ProviderID)
			}
		}
	}
	return nil
}

// addKept must follow the machines, since a KeptHost is made before its machine goes.
func addKept(ctx context.Context, reader client.Reader, known *owners, all kinds.All, backends []manager.Backend) error {
	for _, b := range backends {
		hosts, err := all.KeptHosts(ctx, reader, b.Name)
		if err != nil {
			return err
		}
		for _, host := range hosts {
			known.marks[host.Spec.Claim.Mark] = true
		}
	}
	return nil
}

// have is also true for an instance that a machine has only the provider ID of, as one under another provider does.
func (o *owners) have(b driver.Backend, instance driver.Instance) bool {
	return o.marks[string(instance.Mark)] || o.copies[[2]string{string(instance.Mark), instance.ID}] || slices.ContainsFunc(o.providerIDs, func(providerID string) bool {
		// One host's provider ID has several spellings.
		id, err := b.InstanceID(providerID, "")
		return providerID != "" && (strings.EqualFold(providerID, instance.ProviderID) || (err == nil && id == instance.ID))
	})
}
