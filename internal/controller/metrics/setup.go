package metrics

import (
	"context"
	"errors"

	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// SetupWithManager reports the state from when the manager leads, so that a standby counts nothing twice.
func (s *State) SetupWithManager(mgr ctrl.Manager) error {
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		steps := NewSteps()
		for _, kind := range s.Kinds.Machines {
			informer, err := mgr.GetCache().GetInformer(ctx, kind.New())
			if err == nil {
				_, err = informer.AddEventHandler(s.feed(kind.Backend, steps))
			}
			if err != nil && ctx.Err() == nil {
				return err
			}
		}
		return errors.Join(ctrlmetrics.Registry.Register(s), ctrlmetrics.Registry.Register(steps))
	}))
}

func (s *State) feed(backendName string, steps *Steps) toolscache.ResourceEventHandler {
	see := func(object any, old bool) {
		if machine, is := object.(infrav1.Machine); is && s.Watches(machine) {
			steps.See(backendName, machine, old)
		}
	}
	return toolscache.ResourceEventHandlerDetailedFuncs{
		AddFunc:    see,
		UpdateFunc: func(_, object any) { see(object, false) },
		DeleteFunc: func(object any) {
			if missed, is := object.(toolscache.DeletedFinalStateUnknown); is {
				object = missed.Obj
			}
			if machine, is := object.(infrav1.Machine); is {
				steps.Gone(machine)
			}
		},
	}
}
