package machine

import (
	"cmp"
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// requireOpenHost is NotOurs if the host was closed after the pick, so that the machine picks again. The cache is
// enough: the claim is stored by now, and a host counts as empty only if the API server shows no claim on it.
func (s *machineScope) requireOpenHost(ctx context.Context) error {
	if s.adopting() {
		return nil
	}
	closed, err := s.ClosedHosts(ctx)
	if host := kinds.HostOf(s.machine); err == nil && closed.Closed(host) {
		return driver.Errorf(driver.NotOurs, "%s is closed for maintenance", host)
	}
	return err
}

// leaveClosedHost follows a reconcile that ended with err. A machine can wait for something before it proposes its take,
// such as its image's copy, which a closed host never gets.
func (s *machineScope) leaveClosedHost(ctx context.Context, err error) error {
	r, seen := s.record(), s.seen
	_, fromBackend := errors.AsType[*driver.Error](err)
	untouched := r.Claimed && !r.Taken && !r.InFlight && !r.HasBootstrapMedium && !r.Provisioned && !r.Adopting && !r.Deleting
	if (err != nil && !fromBackend) || !untouched || seen.Source != lifecycle.Fresh || seen.Ours || seen.Untrusted {
		return err
	}
	closed := s.requireOpenHost(ctx)
	if !driver.Is(closed, driver.NotOurs) {
		return cmp.Or(closed, err)
	}
	if err := s.RequireCurrent(ctx); err != nil {
		return err
	}
	if err := s.giveUp(ctx); err != nil {
		return err
	}
	s.Event(ctx, corev1.EventTypeNormal, "HostClosed", "%v, so the machine chooses again", closed)
	return s.converge(ctx)
}

func (r *Reconciler) unprovisioned(ctx context.Context, _ client.Object) (requests []ctrl.Request) {
	machines, err := r.Kind.List(ctx, r.Client)
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not find the machines that are being set up")
	}
	for _, machine := range machines {
		if kinds.Provisioned(machine) == nil {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(machine)})
		}
	}
	return requests
}
