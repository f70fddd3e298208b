package openshift

import (
	"context"
	"errors"
	"log"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// How long a cloud's machine takes to join, and to be drained and terminated.
const (
	bootTime     = 2 * time.Minute
	shutdownTime = time.Minute
)

const (
	retryDelay = time.Second
	// restInterval bounds the life of a watch whose connection died unnoticed.
	restInterval = time.Minute
)

// machineAPI stands in for OpenShift's MachineSet and Machine controllers. Each reconcile reads afresh,
// so it cannot make a Machine twice as one with a cache could.
type machineAPI struct {
	admin client.WithWatch
	speed float64
	// due is when each Machine leaves its phase. An object's own times have only whole seconds.
	due map[transition]time.Time
}

type transition struct {
	machine types.UID
	phase   string
}

// newMachineAPI takes how many times faster than a cloud's the Machines come and go. A cluster must have only one.
func newMachineAPI(config *rest.Config, speed float64) (*machineAPI, error) {
	if !(speed > 0) {
		return nil, errors.New("the machine API's speed must be above zero")
	}
	admin, err := NewClient(config)
	return &machineAPI{admin: admin, speed: speed}, err
}

func (a *machineAPI) run(ctx context.Context) {
	for ctx.Err() == nil {
		if err := a.pass(ctx); err != nil && ctx.Err() == nil {
			log.Printf("the simulated machine API: %v", err)
			select {
			case <-ctx.Done():
			case <-time.After(retryDelay):
			}
		}
	}
}

// pass takes one step for every set and Machine, and then waits until there may be another to take.
func (a *machineAPI) pass(ctx context.Context) error {
	var sets machinev1.MachineSetList
	var machines machinev1.MachineList
	for _, list := range []client.ObjectList{&sets, &machines} {
		if err := a.admin.List(ctx, list, client.InNamespace(Namespace)); err != nil {
			return err
		}
	}
	var failures []error
	note := func(err error) {
		// Whoever came first has also caused the next reconcile.
		if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			failures = append(failures, err)
		}
	}
	for _, set := range sets.Items {
		note(a.syncSet(ctx, &set, machines.Items))
	}
	now, due := time.Now(), map[transition]time.Time{}
	wake := now.Add(restInterval)
	for _, machine := range machines.Items {
		note(a.syncMachine(ctx, &machine, func(phase string, takes time.Duration) bool {
			key := transition{machine.UID, phase}
			if due[key] = a.due[key]; due[key].IsZero() {
				due[key] = now.Add(time.Duration(float64(takes) / a.speed))
			}
			if due[key].After(now) && due[key].Before(wake) {
				wake = due[key]
			}
			return !due[key].After(now)
		}))
	}
	a.due = due
	if err := errors.Join(failures...); err != nil {
		return err
	}
	return a.awaitChange(ctx, wake, &sets, &machines)
}

// awaitChange returns when either list is out of date, or at a deadline.
func (a *machineAPI) awaitChange(ctx context.Context, deadline time.Time, lists ...client.ObjectList) error {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	for _, list := range lists {
		changes, err := a.admin.Watch(ctx, list, &client.ListOptions{Namespace: Namespace, Raw: &metav1.ListOptions{ResourceVersion: list.GetResourceVersion()}})
		if err != nil && ctx.Err() == nil {
			return err
		}
		if err == nil {
			go func() {
				<-changes.ResultChan()
				changes.Stop()
				cancel()
			}()
		}
	}
	<-ctx.Done()
	return nil
}
