package machine

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/backend"
	"github.com/nodeyard/nodeyard/internal/controller/lifecycle"
)

// maxSteps ends a pass in which a back end accepts calls and never shows their effect.
const maxSteps = 16

var errNoProgress = backend.Errorf(backend.Transient, "the back end does not show the effect of the calls that it accepted")

// request is what the driver is told of this machine.
func (p *pass[S]) request() backend.Machine[S] {
	request := backend.Machine[S]{Settings: p.reconciler.Settings(p.machine), BootstrapData: p.readBootstrapData}
	if p.owner != nil {
		request.FailureDomain = p.owner.Spec.FailureDomain
	}
	if p.claim() != nil {
		request.Claim = p.DriverClaim()
	}
	return request
}

func (p *pass[S]) readBootstrapData(ctx context.Context) ([]byte, error) {
	if p.bootstrapData != nil {
		return p.bootstrapData, nil
	}
	key := client.ObjectKey{Namespace: p.owner.Namespace, Name: ptr.Deref(p.owner.Spec.Bootstrap.DataSecretName, "")}
	var secret corev1.Secret
	switch err := p.Live.Get(ctx, key, &secret); {
	case apierrors.IsNotFound(err):
		return nil, backend.Errorf(backend.Misconfigured, "the bootstrap data Secret %s does not exist: create it, or replace the Machine", key)
	case err != nil:
		return nil, backend.Errorf(backend.Transient, "reading the bootstrap data Secret %s: %w", key, err)
	case len(secret.Data["value"]) == 0:
		return nil, backend.Errorf(backend.Misconfigured, "the bootstrap data Secret %s has nothing under the key \"value\": put the data there", key)
	}
	p.bootstrapData = secret.Data["value"]
	return p.bootstrapData, nil
}

// ours reports whether an instance is the claimed one, and bears this machine's mark.
func (p *pass[S]) ours(instance backend.Instance) bool {
	return p.claimedID() != "" && instance.ID == p.claimedID() && instance.Mark == p.DriverClaim().Mark
}

// see takes in a fresh read. Nothing may be concluded from one that it refuses.
func (p *pass[S]) see(ctx context.Context, instance backend.Instance) error {
	if err := p.Trust(ctx, p.ours(instance)); err != nil {
		return err
	}
	p.Account.Note(instance)
	p.instance = &instance
	return nil
}

// read sees the claimed instance afresh.
func (p *pass[S]) read(ctx context.Context) error {
	driver, err := p.driver()
	if err != nil {
		return err
	}
	instance, err := driver.Read(ctx, p.DriverClaim())
	if err != nil {
		return err
	}
	return p.see(ctx, instance)
}

// listedIn reports whether the inventory shows the instance as ours and in the phase. That is enough
// to go on waiting, and saves a call. It is never enough to act on.
func (p *pass[S]) listedIn(phase backend.Phase) bool {
	instance, _ := p.Account.Instance(p.claimedID())
	if !p.ours(instance) || instance.Phase != phase || p.claim().CallInFlight != nil {
		return false
	}
	p.instance = &instance
	return true
}

// follow makes the calls that a driver proposes, until it proposes none. allow may veto each.
func (p *pass[S]) follow(ctx context.Context, step backend.Step, allow func(*backend.Call[backend.Step]) error) error {
	for range maxSteps {
		if err := p.see(ctx, step.Instance); err != nil {
			return err
		}
		if step.Landed {
			p.Landed()
		}
		if step.Next == nil {
			return nil
		}
		if !step.Next.Takes && !p.ours(step.Instance) {
			return fmt.Errorf("the %s driver proposed %q on %s, which lacks this machine's mark", p.Backend.Name, step.Next.Name, step.Instance.ID)
		}
		err := allow(step.Next)
		if err == nil {
			step, err = lifecycle.Do(ctx, p.Pass, step.Next)
		}
		if err != nil {
			return err
		}
	}
	return errNoProgress
}
