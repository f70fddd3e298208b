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

// watchCustody tells the witness of leaks what becomes of this cluster's machines and images, until it stops.
func (m *managementCluster) watchCustody() {
	ctx, stop := context.WithCancel(context.Background())
	m.onStop(stop)
	all := manager.Kinds(manager.Backends)
	followAll(ctx, m, all.Machines)
	followAll(ctx, m, all.Images)
	followAll(ctx, m, []kinds.Kind[*infrav1.KeptHost]{kinds.KeptHost})
}

func followAll[Holder infrav1.Object](ctx context.Context, m *managementCluster, all []kinds.Kind[Holder]) {
	for _, kind := range all {
		// A watch ends now and then, as when a takeover replaces its CRD.
		go wait.UntilWithContext(ctx, func(ctx context.Context) { follow(ctx, m, kind) }, time.Second)
	}
}

func follow[Holder infrav1.Object](ctx context.Context, m *managementCluster, kind kinds.Kind[Holder]) {
	watcher, err := m.admin.Watch(ctx, kind.NewList())
	if err != nil {
		return
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		holder, is := event.Object.(Holder)
		if !is {
			return
		}
		name, mark := kind.Name+" "+kinds.Holder(holder), ""
		if claim := kinds.OwnClaim(holder); claim != nil {
			mark = claim.Mark
		}
		_, abandoned := holder.GetAnnotations()[infrav1.AbandonAnnotation]
		_, moved := holder.GetAnnotations()[clusterctlv1.DeleteForMoveAnnotation]
		note := m.sandbox.custody.Exists
		if kind.Name == kinds.KeptHost.Name {
			note = m.sandbox.custody.Keeps
		}
		if note(name, mark); event.Type == watch.Deleted {
			m.sandbox.custody.Ended(name, abandoned || moved)
		}
	}
}
