package machine

import (
	"context"
	"fmt"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/backend"
)

const replaceRemedy = "delete the Machine, or let a MachineHealthCheck replace it"

// observe reports on a finished machine. It changes nothing on the back end, whatever it finds.
func (p *pass[S]) observe(ctx context.Context) (outcome, error) {
	err := p.connect(ctx)
	if err == nil {
		if listed, _ := p.Account.Instance(p.claimedID()); p.ours(listed) {
			p.instance, err = &listed, p.Trust(ctx, true)
		} else {
			err = p.read(ctx)
		}
	}
	if err != nil {
		// The Node is the workload cluster's business, and need not wait for the back end.
		p.reconcileNode(ctx)
		return outcome{}, err
	}

	instance := *p.instance
	lost := outcome{phase: infrav1.MachineLost, reason: infrav1.MachineLostReason}
	switch {
	case instance.Phase == backend.Absent:
		lost.reason = infrav1.MachineNotFoundReason
		lost.message = fmt.Sprintf("%s no longer exists on %s: %s", instance.ID, p.Server(), replaceRemedy)
		return lost, nil
	case !p.ours(instance), instance.Phase == backend.Releasing:
		lost.message = fmt.Sprintf("%s was released or taken by someone else: %s", instance.ID, replaceRemedy)
		return lost, nil
	default:
		return p.running(ctx), nil
	}
}

// running reports on a finished machine whose instance is still its own.
func (p *pass[S]) running(ctx context.Context) outcome {
	p.reconcileNode(ctx)
	switch instance := *p.instance; {
	case instance.Phase != backend.Running:
		return outcome{phase: infrav1.MachineStopped, reason: infrav1.MachineNotRunningReason,
			message: describe(instance) + ". Return it to service, " + replaceRemedy}
	case instance.Power == backend.PowerOff:
		return outcome{phase: infrav1.MachineStopped, reason: infrav1.MachinePoweredOffReason,
			message: fmt.Sprintf("%s is powered off: power it on, %s", name(instance), replaceRemedy)}
	default:
		return outcome{phase: infrav1.MachineRunning, reason: infrav1.ReadyReason}
	}
}
