package sandbox

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/manager"
)

// watchCustody tells the witness of leaks what becomes of this cluster's machines, until it stops.
func (m *managementCluster) watchCustody() {
	ctx, stop := context.WithCancel(context.Background())
	m.onStop(stop)
	for _, kind := range manager.Kinds(manager.Backends).Machines {
		// A watch ends now and then, as when a takeover replaces its CRD.
		go wait.UntilWithContext(ctx, func(ctx context.Context) { m.followMachines(ctx, kind) }, time.Second)
	}
}

func (m *managementCluster) followMachines(ctx context.Context, kind kinds.Kind[infrav1.Machine]) {
	watcher, err := m.admin.Watch(ctx, kind.NewList())
	if err != nil {
		return
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		machine, is := event.Object.(infrav1.Machine)
		if !is {
			return
		}
		name, mark := kind.Name+" "+kinds.Holder(machine), ""
		if claim := kinds.OwnClaim(machine); claim != nil {
			mark = claim.Mark
		}
		_, abandoned := machine.GetAnnotations()[infrav1.AbandonAnnotation]
		_, moved := machine.GetAnnotations()[clusterctlv1.DeleteForMoveAnnotation]
		if m.sandbox.custody.Exists(name, mark); event.Type == watch.Deleted {
			m.sandbox.custody.Ended(name, abandoned || moved)
		}
	}
}
