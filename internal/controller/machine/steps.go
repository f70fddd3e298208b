package machine

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/bootstrap"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// maxSteps ends a pass in which a back end accepts calls and never shows their effect.
const maxSteps = 16

var errNoProgress = driver.Errorf(driver.Transient, "the back end does not show the effect of the calls that it accepted")

func (p *pass[S]) settings() S {
	if !p.inherits {
		return p.reconciler.Settings(p.machine, nil)
	}
	return p.reconciler.Settings(p.machine, p.infraCluster)
}

// request is what the driver is told of this machine.
func (p *pass[S]) request() driver.Machine[S] {
	return p.requestFor(ptr.Deref(p.claim(), infrav1.MachineClaim{}))
}

// requestFor is the request under a claim that need not be stored.
func (p *pass[S]) requestFor(claim infrav1.MachineClaim) driver.Machine[S] {
	request := driver.Machine[S]{
		Settings: p.settings(), Claim: p.ForDriver(claim.Claim), Hostname: driver.Hostname(p.machine.GetName()),
		BootstrapData: p.readBootstrapData, NodeIdentity: p.nodeIdentity, Node: p.sight,
		Object: metav1.OwnerReference{APIVersion: infrav1.GroupVersion.String(), Kind: p.reconciler.Kind.Name, Name: p.machine.GetName(), UID: p.machine.GetUID()},
	}
	if p.Deleting() {
		request.Deleted = p.machine.GetDeletionTimestamp().Time
	}
	request.Fencing = claim.Reboot.UnderWay() && claim.Reboot.Fencing && !claim.Reboot.Asked
	request.Claim.Taken, request.Claim.Host, request.Claim.BootstrapMedium = claim.Taken, claim.Host, claim.BootstrapMedium
	request.Claim.ProviderID, request.Claim.DefaultErase = p.machine.Binding().ProviderID, claim.DefaultErase
	if p.owner != nil {
		request.FailureDomain, request.KubernetesVersion = p.owner.Spec.FailureDomain, p.owner.Spec.Version
		request.ControlPlane = util.IsControlPlaneMachine(p.owner)
	}
	if p.Cluster != nil {
		request.ClusterName, request.ControlPlaneHost = p.Cluster.Name, p.Cluster.Spec.ControlPlaneEndpoint.Host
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
		return nil, driver.Errorf(driver.Misconfigured, "the bootstrap data Secret %s does not exist: create it, or replace the Machine", key)
	case err != nil:
		return nil, driver.Errorf(driver.Transient, "reading the bootstrap data Secret %s: %w", key, err)
	case len(secret.Data["value"]) == 0:
		return nil, driver.Errorf(driver.Misconfigured, "the bootstrap data Secret %s has nothing under the key \"value\": put the data there", key)
	}
	data, err := bootstrap.Add(secret.Data["value"], p.machine.GetCloudConfig())
	if err != nil {
		return nil, &driver.Error{Class: driver.Misconfigured, Err: err}
	}
	p.bootstrapData = data
	return data, nil
}

// ours reports whether an instance is the claimed one, and bears this machine's mark.
func (p *pass[S]) ours(instance driver.Instance) bool {
	return p.claimedID() != "" && instance.ID == p.claimedID() && instance.Mark == p.DriverClaim().Mark
}

// see takes in a fresh read. Nothing may be concluded from one that it refuses.
func (p *pass[S]) see(ctx context.Context, step driver.Step) error {
	if step.Task != "" {
		p.GoesOn(step.Task)
	}
	if err := p.Trust(ctx, p.ours(step.Instance)); err != nil {
		return err
	}
	if step.Landed {
		p.Landed()
	}
	p.warn(ctx, step)
	p.Account.Note(step.Instance)
	p.instance, p.waiting = &step.Instance, step.Wait > 0
	switch claim := p.claim(); {
	case p.waiting:
		p.RequeueWithin(step.Wait)
	case p.ours(step.Instance), claim.Taken && (step.Instance.MayStart || claim.Final):
		claim.Taken = true
	case claim.CallInFlight == nil:
		claim.Taken = false
	}
	return nil
}

func (p *pass[S]) warn(ctx context.Context, step driver.Step) {
	if step.Warning != "" {
		p.Event(ctx, corev1.EventTypeWarning, "BackendWarning", "%s", step.Warning)
	}
}

// read sees the claimed instance afresh.
func (p *pass[S]) read(ctx context.Context) error {
	connection, err := p.driver()
	if err != nil {
		return err
	}
	instance, err := connection.Read(ctx, p.request())
	if err != nil {
		return err
	}
	return p.see(ctx, driver.Step{Instance: instance})
}

// listedIn reports whether the inventory shows the instance as ours and in the phase. That is enough
// to go on waiting, and saves a call. It is never enough to act on.
func (p *pass[S]) listedIn(phase driver.Phase) bool {
	instance, _ := p.Account.Instance(p.claimedID())
	if !p.ours(instance) || instance.Phase != phase || p.claim().CallInFlight != nil {
		return false
	}
	p.instance = &instance
	return true
}

// pursue asks the driver for a step toward a goal, and follows it.
func (p *pass[S]) pursue(ctx context.Context, goal func(context.Context, driver.Machine[S]) (driver.Step, error), allow veto) error {
	step, err := goal(ctx, p.request())
	if err == nil {
		return p.follow(ctx, step, allow)
	}
	p.seeDespiteError(ctx, step)
	return err
}

// seeDespiteError takes in as much as a failed step has found out. Its own error comes first.
func (p *pass[S]) seeDespiteError(ctx context.Context, step driver.Step) {
	if step.Instance.ID != "" {
		_ = p.see(ctx, step)
	} else if step.Landed && p.Trust(ctx, false) == nil {
		p.Landed()
	}
}

// veto keeps a call from being made by returning an error.
type veto func(*driver.Call[driver.Step]) error

func noVeto(*driver.Call[driver.Step]) error { return nil }

// follow makes the calls that a driver proposes, until it proposes none.
func (p *pass[S]) follow(ctx context.Context, step driver.Step, allow veto) error {
	for range maxSteps {
		if err := p.see(ctx, step); err != nil {
			return err
		}
		claim, call := p.claim(), step.Next
		if call == nil {
			claim.BootstrapMedium = cmp.Or(step.BootstrapMedium, claim.BootstrapMedium)
			return nil
		}
		if !call.Takes && !call.Aside && !p.ours(step.Instance) {
			return fmt.Errorf("the %s driver proposed %q on %s, which lacks this machine's mark", p.Backend.Name, call.Name, step.Instance.ID)
		}
		if err := allow(call); err != nil {
			return err
		}
		var err error
		if step, err = p.do(ctx, step); err != nil {
			return err
		}
	}
	return errNoProgress
}

// do records with a call what it may bring into being, and takes that back if it was refused.
func (p *pass[S]) do(ctx context.Context, proposal driver.Step) (driver.Step, error) {
	claim := p.claim()
	taken, medium := claim.Taken, claim.BootstrapMedium
	claim.Taken, claim.BootstrapMedium = taken || proposal.Next.Takes, cmp.Or(proposal.BootstrapMedium, medium)
	step, err := scope.Do(ctx, p.Pass, proposal.Next)
	switch {
	case err == nil:
	case step.Landed || step.Instance.ID != "":
		p.seeDespiteError(ctx, step)
	case claim.CallInFlight == nil:
		claim.Taken, claim.BootstrapMedium = taken, medium
		p.warn(ctx, step)
	}
	return step, err
}
