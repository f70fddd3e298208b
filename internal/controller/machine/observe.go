package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/account"
)

const replaceRemedy = "delete the Machine, or let a MachineHealthCheck replace it"

// observe reports on a provisioned machine. Whatever it finds, it only ever removes the bootstrap
// data, carries out a reboot, and keeps a hollow node running.
func (s *machineScope[S]) observe(ctx context.Context) (outcome, error) {
	if err := s.restoreLocks(ctx); err != nil {
		return outcome{}, err
	}
	s.dropUnwantedReboot()
	err := s.connect(ctx)
	if err == nil {
		if listed, _ := s.Account.Instance(s.claimedID()); s.ours(listed) && !s.turnsIll(listed) {
			s.instance, err = &listed, s.Trust(ctx, true)
		} else {
			err = s.read(ctx)
		}
	}
	if err != nil {
		// The Node is the workload cluster's business, and need not wait for an outage to end.
		if !errors.Is(err, account.ErrNotYet) {
			s.reconcileNode(ctx)
		}
		return outcome{}, err
	}

	if err := s.guardForeignNode(ctx); err != nil {
		return outcome{}, err
	}
	instance := *s.instance
	lost := outcome{phase: infrav1.MachineLost, reason: infrav1.MachineLostReason}
	switch {
	case instance.Phase == driver.Absent:
		lost.reason = infrav1.MachineNotFoundReason
		lost.message = fmt.Sprintf("%s no longer exists on %s: %s", instance.ID, s.Server(), replaceRemedy)
		return lost, nil
	case !s.ours(instance), instance.Phase == driver.Releasing:
		lost.message = fmt.Sprintf("%s was released or taken by someone else: %s", instance.ID, replaceRemedy)
		// As after an old backup is restored.
		if !s.ours(instance) && instance.Mark != "" && instance.ProviderID == s.machine.Binding().ProviderID {
			lost.message += ". Another of Nodeyard's machines has it now, under the same provider ID, so deleting the Machine leaves the Node alone"
		}
		return lost, nil
	default:
		return s.running(ctx)
	}
}

// turnsIll is true if a list, which may be stale, would end a machine's being Ready. A hollow node's
// keeper reads for itself.
func (s *machineScope[S]) turnsIll(listed driver.Instance) bool {
	ill := listed.Phase != driver.Running || listed.Power == driver.PowerOff
	return ill && !s.Backend.Hollow && !s.Account.Confirmed(listed.ID)
}

// running reports on a provisioned machine whose instance is still its own.
func (s *machineScope[S]) running(ctx context.Context) (outcome, error) {
	s.reconcileNode(ctx)
	if err := s.hookEndpoint(ctx); err != nil {
		return s.health(), err
	}
	if err := s.reboot(ctx); err != nil || s.claim().Reboot.UnderWay() {
		return s.health(), err
	}
	err := s.keepPower(ctx)
	return s.health(), cmp.Or(err, s.removeBootstrapData(ctx))
}

// keepPower lets a driver start or stop an instance that nothing else keeps running.
func (s *machineScope[S]) keepPower(ctx context.Context) error {
	keeper, able := s.Account.Connection().(driver.PowerKeeper[S])
	if !able {
		return nil
	}
	if keeper.PowerDue(s.request(), *s.instance) == 0 {
		if _, err := s.driver(); err != nil {
			return err
		}
		if err := s.pursue(ctx, keeper.KeepPower, noVeto); err != nil {
			return err
		}
	}
	// What is still due after that is under way.
	s.RequeueWithin(cmp.Or(keeper.PowerDue(s.request(), *s.instance), time.Second))
	return nil
}

// removeBootstrapData waits for the Node: only that shows that the data has been read.
func (s *machineScope[S]) removeBootstrapData(ctx context.Context) error {
	remover, able := s.Account.Connection().(driver.BootstrapRemover[S])
	joined := s.node != nil && (s.node.reason == infrav1.NodeJoinedReason || s.node.reason == infrav1.NodeUninitializedReason)
	if !able || !joined || s.claim().BootstrapMedium == "" {
		return nil
	}
	if _, err := s.driver(); err != nil {
		return err
	}
	// The cache is often behind just now, since the machine has only just been finished.
	if err := s.RequireCurrent(ctx); err != nil {
		return err
	}
	if err := s.pursue(ctx, remover.RemoveBootstrapData, noVeto); err != nil || s.waiting {
		return err
	}
	if err := s.RequireSettled(); err != nil {
		return err
	}
	s.claim().BootstrapMedium = ""
	if err := s.Save(ctx); err != nil {
		return err
	}
	s.Event(ctx, corev1.EventTypeNormal, "BootstrapDataRemoved", "The Node has joined, and the bootstrap data was removed from %s", s.Backend.Name)
	return nil
}

func (s *machineScope[S]) health() outcome {
	switch instance := *s.instance; {
	case instance.Phase != driver.Running:
		return outcome{phase: infrav1.MachineStopped, reason: infrav1.MachineNotRunningReason,
			message: describe(instance) + ". Return it to service, " + replaceRemedy}
	case instance.Power == driver.PowerOff && s.claim().Reboot.UnderWay():
		return outcome{phase: infrav1.MachineStopped, reason: infrav1.MachinePoweredOffReason, message: name(instance) + " is being rebooted"}
	case instance.Power == driver.PowerOff && s.Backend.Hollow:
		return outcome{phase: infrav1.MachineStopped, reason: infrav1.MachinePoweredOffReason,
			message: name(instance) + " is stopped. Unless its settings ask for that, it is about to be started again"}
	case instance.Power == driver.PowerOff:
		return outcome{phase: infrav1.MachineStopped, reason: infrav1.MachinePoweredOffReason,
			message: fmt.Sprintf("%s is powered off: power it on, %s", name(instance), replaceRemedy)}
	default:
		return outcome{phase: infrav1.MachineRunning, reason: infrav1.ReadyReason}
	}
}
