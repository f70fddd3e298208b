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

// observe reports on a finished machine. Whatever it finds, it only ever removes the bootstrap
// data, carries out a reboot, and keeps a hollow node running.
func (p *pass[S]) observe(ctx context.Context) (outcome, error) {
	if err := p.restoreLocks(ctx); err != nil {
		return outcome{}, err
	}
	p.dropUnwantedReboot()
	err := p.connect(ctx)
	if err == nil {
		if listed, _ := p.Account.Instance(p.claimedID()); p.ours(listed) && !p.turnsIll(listed) {
			p.instance, err = &listed, p.Trust(ctx, true)
		} else {
			err = p.read(ctx)
		}
	}
	if err != nil {
		// The Node is the workload cluster's business, and need not wait for an outage to end.
		if !errors.Is(err, account.ErrNotYet) {
			p.reconcileNode(ctx)
		}
		return outcome{}, err
	}

	if err := p.guardForeignNode(ctx); err != nil {
		return outcome{}, err
	}
	instance := *p.instance
	lost := outcome{phase: infrav1.MachineLost, reason: infrav1.MachineLostReason}
	switch {
	case instance.Phase == driver.Absent:
		lost.reason = infrav1.MachineNotFoundReason
		lost.message = fmt.Sprintf("%s no longer exists on %s: %s", instance.ID, p.Server(), replaceRemedy)
		return lost, nil
	case !p.ours(instance), instance.Phase == driver.Releasing:
		lost.message = fmt.Sprintf("%s was released or taken by someone else: %s", instance.ID, replaceRemedy)
		// As after an old backup is restored.
		if !p.ours(instance) && instance.Mark != "" && instance.ProviderID == p.machine.Binding().ProviderID {
			lost.message += ". Another of Nodeyard's machines has it now, under the same provider ID, so deleting the Machine leaves the Node alone"
		}
		return lost, nil
	default:
		return p.running(ctx)
	}
}

// turnsIll is true if a list, which may be stale, would end a machine's being Ready. A hollow node's
// keeper reads for itself.
func (p *pass[S]) turnsIll(listed driver.Instance) bool {
	ill := listed.Phase != driver.Running || listed.Power == driver.PowerOff
	return ill && !p.Backend.Hollow && !p.Account.Confirmed(listed.ID)
}

// running reports on a finished machine whose instance is still its own.
func (p *pass[S]) running(ctx context.Context) (outcome, error) {
	p.reconcileNode(ctx)
	if err := p.hookEndpoint(ctx); err != nil {
		return p.health(), err
	}
	if err := p.reboot(ctx); err != nil || p.claim().Reboot.UnderWay() {
		return p.health(), err
	}
	err := p.keepPower(ctx)
	return p.health(), cmp.Or(err, p.removeBootstrapData(ctx))
}

// keepPower lets a driver start or stop an instance that nothing else keeps running.
func (p *pass[S]) keepPower(ctx context.Context) error {
	keeper, able := p.Account.Connection().(driver.PowerKeeper[S])
	if !able {
		return nil
	}
	if keeper.PowerDue(p.request(), *p.instance) == 0 {
		if _, err := p.driver(); err != nil {
			return err
		}
		if err := p.pursue(ctx, keeper.KeepPower, noVeto); err != nil {
			return err
		}
	}
	// What is still due after that is under way.
	p.RequeueWithin(cmp.Or(keeper.PowerDue(p.request(), *p.instance), time.Second))
	return nil
}

// removeBootstrapData waits for the Node: only that shows that the data has been read.
func (p *pass[S]) removeBootstrapData(ctx context.Context) error {
	remover, able := p.Account.Connection().(driver.BootstrapRemover[S])
	joined := p.node != nil && (p.node.reason == infrav1.NodeJoinedReason || p.node.reason == infrav1.NodeUninitializedReason)
	if !able || !joined || p.claim().BootstrapMedium == "" {
		return nil
	}
	if _, err := p.driver(); err != nil {
		return err
	}
	// The cache is often behind just now, since the machine has only just been finished.
	if err := p.RequireCurrent(ctx); err != nil {
		return err
	}
	if err := p.pursue(ctx, remover.RemoveBootstrapData, noVeto); err != nil || p.waiting {
		return err
	}
	if err := p.RequireSettled(); err != nil {
		return err
	}
	p.claim().BootstrapMedium = ""
	if err := p.Save(ctx); err != nil {
		return err
	}
	p.Event(ctx, corev1.EventTypeNormal, "BootstrapDataRemoved", "The Node has joined, and the bootstrap data was removed from %s", p.Backend.Name)
	return nil
}

func (p *pass[S]) health() outcome {
	switch instance := *p.instance; {
	case instance.Phase != driver.Running:
		return outcome{phase: infrav1.MachineStopped, reason: infrav1.MachineNotRunningReason,
			message: describe(instance) + ". Return it to service, " + replaceRemedy}
	case instance.Power == driver.PowerOff && p.claim().Reboot.UnderWay():
		return outcome{phase: infrav1.MachineStopped, reason: infrav1.MachinePoweredOffReason, message: name(instance) + " is being rebooted"}
	case instance.Power == driver.PowerOff && p.Backend.Hollow:
		return outcome{phase: infrav1.MachineStopped, reason: infrav1.MachinePoweredOffReason,
			message: name(instance) + " is stopped. Unless its settings ask for that, it is about to be started again"}
	case instance.Power == driver.PowerOff:
		return outcome{phase: infrav1.MachineStopped, reason: infrav1.MachinePoweredOffReason,
			message: fmt.Sprintf("%s is powered off: power it on, %s", name(instance), replaceRemedy)}
	default:
		return outcome{phase: infrav1.MachineRunning, reason: infrav1.ReadyReason}
	}
}
