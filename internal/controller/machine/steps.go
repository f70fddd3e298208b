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

// maxSteps ends a reconcile in which a back end accepts calls and never shows their effect.
const maxSteps = 16

var errNoProgress = driver.Errorf(driver.Transient, "the back end does not show the effect of the calls that it accepted")

func (s *machineScope[S]) settings() S {
	if !s.inherits {
		return s.reconciler.Settings(s.machine, nil)
	}
	return s.reconciler.Settings(s.machine, s.infraCluster)
}

// request is what the driver is told of this machine.
func (s *machineScope[S]) request() driver.Machine[S] {
	return s.requestFor(ptr.Deref(s.claim(), infrav1.MachineClaim{}))
}

// requestFor is the request under a claim that need not be stored.
func (s *machineScope[S]) requestFor(claim infrav1.MachineClaim) driver.Machine[S] {
	request := driver.Machine[S]{
		Settings: s.settings(), Claim: s.ForDriver(claim.Claim), Hostname: driver.Hostname(s.machine.GetName()),
		BootstrapData: s.readBootstrapData, NodeIdentity: s.nodeIdentity, Node: s.sight,
		Object: metav1.OwnerReference{APIVersion: infrav1.GroupVersion.String(), Kind: s.reconciler.Kind.Name, Name: s.machine.GetName(), UID: s.machine.GetUID()},
	}
	if s.Deleting() {
		request.Deleted = s.machine.GetDeletionTimestamp().Time
	}
	request.Fencing = claim.Reboot.UnderWay() && claim.Reboot.Fencing && !claim.Reboot.Asked
	request.Claim.Taken, request.Claim.Host, request.Claim.BootstrapMedium = claim.Taken, claim.Host, claim.BootstrapMedium
	request.Claim.ProviderID, request.Claim.DefaultErase = s.machine.Binding().ProviderID, claim.DefaultErase
	if s.owner != nil {
		request.FailureDomain, request.KubernetesVersion = s.owner.Spec.FailureDomain, s.owner.Spec.Version
		request.ControlPlane = util.IsControlPlaneMachine(s.owner)
	}
	if s.Cluster != nil {
		request.ClusterName, request.ControlPlaneHost = s.Cluster.Name, s.Cluster.Spec.ControlPlaneEndpoint.Host
	}
	return request
}

func (s *machineScope[S]) readBootstrapData(ctx context.Context) ([]byte, error) {
	if s.bootstrapData != nil {
		return s.bootstrapData, nil
	}
	key := client.ObjectKey{Namespace: s.owner.Namespace, Name: ptr.Deref(s.owner.Spec.Bootstrap.DataSecretName, "")}
	var secret corev1.Secret
	switch err := s.Live.Get(ctx, key, &secret); {
	case apierrors.IsNotFound(err):
		return nil, driver.Errorf(driver.Misconfigured, "the bootstrap data Secret %s does not exist: create it, or replace the Machine", key)
	case err != nil:
		return nil, driver.Errorf(driver.Transient, "reading the bootstrap data Secret %s: %w", key, err)
	case len(secret.Data["value"]) == 0:
		return nil, driver.Errorf(driver.Misconfigured, "the bootstrap data Secret %s has nothing under the key \"value\": put the data there", key)
	}
	data, err := bootstrap.Add(secret.Data["value"], s.machine.GetCloudConfig())
	if err != nil {
		return nil, &driver.Error{Class: driver.Misconfigured, Err: err}
	}
	s.bootstrapData = data
	return data, nil
}

// ours reports whether an instance is the claimed one, and bears this machine's mark.
func (s *machineScope[S]) ours(instance driver.Instance) bool {
	return s.claimedID() != "" && instance.ID == s.claimedID() && instance.Mark == s.DriverClaim().Mark
}

// see takes in a fresh read. Nothing may be concluded from one that it refuses.
func (s *machineScope[S]) see(ctx context.Context, step driver.Step) error {
	if step.Task != "" {
		s.GoesOn(step.Task)
	}
	if err := s.Trust(ctx, s.ours(step.Instance)); err != nil {
		return err
	}
	if step.Landed {
		s.Landed()
	}
	s.warn(ctx, step)
	s.Account.Note(step.Instance)
	s.instance, s.waiting = &step.Instance, step.Wait > 0
	switch claim := s.claim(); {
	case s.waiting:
		s.RequeueWithin(step.Wait)
	case s.ours(step.Instance), claim.Taken && (step.Instance.MayStart || claim.Final):
		claim.Taken = true
	case claim.CallInFlight == nil:
		claim.Taken = false
	}
	return nil
}

func (s *machineScope[S]) warn(ctx context.Context, step driver.Step) {
	if step.Warning != "" {
		s.Event(ctx, corev1.EventTypeWarning, "BackendWarning", "%s", step.Warning)
	}
}

// read sees the claimed instance afresh.
func (s *machineScope[S]) read(ctx context.Context) error {
	connection, err := s.driver()
	if err != nil {
		return err
	}
	instance, err := connection.Read(ctx, s.request())
	if err != nil {
		return err
	}
	return s.see(ctx, driver.Step{Instance: instance})
}

// listedIn reports whether the inventory shows the instance as ours and in the phase. That is enough
// to go on waiting, and saves a call. It is never enough to act on.
func (s *machineScope[S]) listedIn(phase driver.Phase) bool {
	instance, _ := s.Account.Instance(s.claimedID())
	if !s.ours(instance) || instance.Phase != phase || s.claim().CallInFlight != nil {
		return false
	}
	s.instance = &instance
	return true
}

// pursue asks the driver for a step toward a goal, and follows it.
func (s *machineScope[S]) pursue(ctx context.Context, goal func(context.Context, driver.Machine[S]) (driver.Step, error), allow veto) error {
	step, err := goal(ctx, s.request())
	if err == nil {
		return s.follow(ctx, step, allow)
	}
	s.seeDespiteError(ctx, step)
	return err
}

// seeDespiteError takes in as much as a failed step has found out. Its own error comes first.
func (s *machineScope[S]) seeDespiteError(ctx context.Context, step driver.Step) {
	if step.Instance.ID != "" {
		_ = s.see(ctx, step)
	} else if step.Landed && s.Trust(ctx, false) == nil {
		s.Landed()
	}
}

// veto keeps a call from being made by returning an error.
type veto func(*driver.Call[driver.Step]) error

func noVeto(*driver.Call[driver.Step]) error { return nil }

// follow makes the calls that a driver proposes, until it proposes none.
func (s *machineScope[S]) follow(ctx context.Context, step driver.Step, allow veto) error {
	for range maxSteps {
		if err := s.see(ctx, step); err != nil {
			return err
		}
		claim, call := s.claim(), step.Next
		if call == nil {
			claim.BootstrapMedium = cmp.Or(step.BootstrapMedium, claim.BootstrapMedium)
			return nil
		}
		if !call.Takes && !call.Aside && !s.ours(step.Instance) {
			return fmt.Errorf("the %s driver proposed %q on %s, which lacks this machine's mark", s.Backend.Name, call.Name, step.Instance.ID)
		}
		if err := allow(call); err != nil {
			return err
		}
		var err error
		if step, err = s.do(ctx, step); err != nil {
			return err
		}
	}
	return errNoProgress
}

// do records with a call what it may bring into being, and takes that back if it was refused.
func (s *machineScope[S]) do(ctx context.Context, proposal driver.Step) (driver.Step, error) {
	claim := s.claim()
	taken, medium := claim.Taken, claim.BootstrapMedium
	claim.Taken, claim.BootstrapMedium = taken || proposal.Next.Takes, cmp.Or(proposal.BootstrapMedium, medium)
	step, err := scope.Do(ctx, s.Scope, proposal.Next)
	switch {
	case err == nil:
	case step.Landed || step.Instance.ID != "":
		s.seeDespiteError(ctx, step)
	case claim.CallInFlight == nil:
		claim.Taken, claim.BootstrapMedium = taken, medium
		s.warn(ctx, step)
	}
	return step, err
}
