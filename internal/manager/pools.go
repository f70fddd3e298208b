package manager

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	poolcontroller "github.com/nodeyard/nodeyard/internal/controller/pool"
	"github.com/nodeyard/nodeyard/internal/pool"
	"github.com/nodeyard/nodeyard/internal/pool/aws"
	"github.com/nodeyard/nodeyard/internal/pool/azure"
	"github.com/nodeyard/nodeyard/internal/pool/gcp"
)

// PoolsName stands for remote machine pools in --backends.
const PoolsName = "pools"

// Clouds is the one list of the clouds that pools can be on.
var Clouds = []pool.Cloud{aws.Cloud, azure.Cloud, gcp.Cloud}

// PoolOptions are the settings of the pools' controller.
type PoolOptions struct {
	Concurrency        int
	AmbientCredentials bool
}

func setUpPools(ctx context.Context, mgr ctrl.Manager, o *Options) (stop func(), err error) {
	reconciler := &poolcontroller.Reconciler{
		Client: mgr.GetClient(), Live: mgr.GetAPIReader(), Events: mgr.GetEventRecorder("nodeyard"), Namespace: o.Namespace, WatchFilter: o.WatchFilter,
		Clouds: Clouds, AmbientCredentials: o.Pools.AmbientCredentials, Transport: transports(o.BackendProxy), Proxy: proxies(o.BackendProxy),
	}
	return reconciler.SetupWithManager(ctx, mgr, controller.Options{MaxConcurrentReconciles: o.Pools.Concurrency})
}
