package manager

import (
	"context"
	"slices"
	"strings"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
	"github.com/nodeyard/nodeyard/internal/pool/aws"
	"github.com/nodeyard/nodeyard/internal/pool/azure"
	"github.com/nodeyard/nodeyard/internal/pool/gcp"
	poolcontroller "github.com/nodeyard/nodeyard/internal/pool/reconciler"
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
		Clouds: measuredClouds(), AmbientCredentials: o.Pools.AmbientCredentials, Transport: Transports(o.BackendProxy), Proxy: proxies(o.BackendProxy),
	}
	return reconciler.SetupWithManager(ctx, mgr, controller.Options{MaxConcurrentReconciles: o.Pools.Concurrency})
}

func measuredClouds() []pool.Cloud {
	clouds := slices.Clone(Clouds)
	for i, cloud := range Clouds {
		clouds[i].Ask = func(ctx context.Context, access pool.Access, question pool.Question) (*poolv1.CloudAnswer, error) {
			access.Transport = measured(strings.ToLower(string(cloud.Platform)), access.Transport)
			return cloud.Ask(ctx, access, question)
		}
	}
	return clouds
}
