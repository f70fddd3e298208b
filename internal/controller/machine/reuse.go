package machine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/kept"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/lifecycle/reuse"
)

// This file has how a machine leaves its host to its group, and reuse_pick.go how the next one gets it.

// reusingGroup returns nil unless the machine or its group has hostReuse. It costs no request in a namespace in which
// no template has.
func (s *machineScope) reusingGroup(ctx context.Context) (*kept.Group, error) {
	key, grouped := kept.KeyOf(s.machine)
	_, can := s.Kinds.Reusing(s.Backend.Name)
	own := kept.Asked(s.machine)
	switch {
	case !grouped, !can && !own:
		return nil, nil
	case !can:
		return nil, driver.Errorf(driver.Misconfigured, "spec.hostReuse needs the CRD of KeptHosts: install the CRDs of this release")
	}
	if asked, err := s.anyTemplateReuses(ctx); err != nil || (!asked && !own) {
		return nil, err
	}
	group, err := kept.Read(ctx, s.Environment, s.reconciler.Kind.Name, key)
	if err != nil || (!own && !group.On) {
		return nil, err
	}
	return group, nil
}

func (s *machineScope) anyTemplateReuses(ctx context.Context) (bool, error) {
	for _, kind := range s.Kinds.Templates {
		if kind.Backend == s.Backend.Name {
			templates, err := kind.List(ctx, s.Client, client.InNamespace(s.machine.GetNamespace()))
			return slices.ContainsFunc(templates, func(t infrav1.MachineTemplate) bool { return kept.Asked(t.NewMachine()) }), err
		}
	}
	return false, nil
}

// decideToKeep must precede a deletion's first read.
func (s *machineScope) decideToKeep(ctx context.Context) error {
	if !s.Deleting() || s.Abandoned() || s.machine.Binding().ProviderID == "" {
		return nil
	}
	group, err := s.reusingGroup(ctx)
	if group != nil && group.Cluster != nil && reuse.Keeps(group.Group, kept.Asked(s.machine)) {
		s.keptFor = group
	}
	return err
}

// keeps reports whether the claim is to end with its host kept. A host that a machine has taken over and never ran on
// always goes back to its KeptHost, which alone knows what is on the disks.
func (s *machineScope) keeps(claim *infrav1.MachineClaim) bool {
	return s.keptFor != nil || (claim.Inherited != nil && s.machine.Binding().ProviderID == "")
}

// inherit completes a request.
func (s *machineScope) inherit(request *driver.Machine, claim *infrav1.MachineClaim) {
	request.Keep = s.keeps(claim)
	if claim.Inherited == nil {
		return
	}
	request.Hostname, request.Claim.Inherited = claim.Inherited.Hostname, driver.Mark(claim.Inherited.Mark)
	// A control plane chooses a domain without knowing where its hosts are.
	if request.ControlPlane {
		request.FailureDomain = ""
	}
}

// handOver must succeed before a claim ends. It reports whether a KeptHost now has the host.
func (s *machineScope) handOver(ctx context.Context) (bool, error) {
	claim := s.heldClaim()
	if claim == nil || !s.keeps(claim) || (s.adopting() && !s.seen.Ours) {
		return false, nil
	}
	if err := s.RequireCurrent(ctx); err != nil {
		return false, err
	}
	host, err := s.keptHost(ctx)
	switch {
	case err != nil:
		return false, err
	case !s.seen.Ours && (host != nil || !s.provisioned()):
		// The mark that the KeptHost has may still be the host's.
		return host != nil, nil
	case host == nil:
		host = &infrav1.KeptHost{ObjectMeta: metav1.ObjectMeta{Namespace: s.machine.GetNamespace(), Name: s.keptHostName()}}
		s.describeKept(host)
		err = s.Client.Create(ctx, host)
	default:
		before := host.DeepCopy()
		s.describeKept(host)
		err = s.Client.Patch(ctx, host, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	}
	if err != nil {
		return false, fmt.Errorf("recording that %s is kept: %w", claim.ID, err)
	}
	s.Event(ctx, corev1.EventTypeNormal, infrav1.HostKeptReason, "%s (%s) is kept for %s, and was not erased: see KeptHost %s", host.Spec.Hostname, claim.ID, kept.KeyOfHost(host), host.Name)
	return true, nil
}

func (s *machineScope) keptHostName() string {
	return kinds.KeptHostName(s.reconciler.Kind.Name, s.claimedID())
}

// keptHost reads that of the claimed host past the cache, and returns nil if there is none.
func (s *machineScope) keptHost(ctx context.Context) (*infrav1.KeptHost, error) {
	host := &infrav1.KeptHost{}
	err := s.Live.Get(ctx, client.ObjectKey{Namespace: s.machine.GetNamespace(), Name: s.keptHostName()}, host)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return host, err
}

func (s *machineScope) describeKept(host *infrav1.KeptHost) {
	key, _ := kept.KeyOf(s.machine)
	claim, instance := s.claim(), s.seen.Instance
	if !s.seen.Ours {
		instance = driver.Instance{}
	}
	hostname := cmp.Or(instance.Hostname, s.request().Hostname)
	if claim.Inherited != nil {
		hostname = claim.Inherited.Hostname
	}
	host.Spec = infrav1.KeptHostSpec{
		ClusterName: key.Cluster, MachineDeployment: key.Deployment, MachineKind: s.reconciler.Kind.Name, Hostname: hostname,
		ProviderID: cmp.Or(s.machine.Binding().ProviderID, host.Spec.ProviderID, instance.ProviderID), FailureDomain: instance.Zone,
		Claim: infrav1.MachineClaim{Claim: claim.Claim, Taken: claim.Taken, DefaultErase: claim.DefaultErase}, ReleaseSettings: host.Spec.ReleaseSettings,
	}
	// Whoever has deleted the KeptHost has settled how it is erased.
	if reuser, is := s.machine.(infrav1.HostReuser); is && host.DeletionTimestamp.IsZero() {
		host.Spec.ReleaseSettings = reuser.ReleaseSettings()
		controllerutil.AddFinalizer(host, infrav1.KeptHostFinalizer)
	}
	metav1.SetMetaDataLabel(&host.ObjectMeta, infrav1.KeptInstanceLabel, host.Name)
	for _, label := range []string{clusterv1.ClusterNameLabel, clusterv1.MachineDeploymentNameLabel, clusterv1.WatchLabel} {
		if value := s.machine.GetLabels()[label]; value != "" {
			metav1.SetMetaDataLabel(&host.ObjectMeta, label, value)
		}
	}
	// Without an owner, a move that begins right now would leave it behind.
	if s.keptFor != nil {
		host.OwnerReferences = []metav1.OwnerReference{*s.keptFor.Owner}
	}
}

// isKept reports whether an instance's mark is accounted for by a KeptHost.
func (s *machineScope) isKept(ctx context.Context, instance driver.Instance) (bool, error) {
	hosts, err := s.keptAnywhere(ctx, instance.ID)
	return slices.ContainsFunc(hosts, func(h *infrav1.KeptHost) bool { return h.Spec.Claim.Mark == string(instance.Mark) }), err
}

// keptAnywhere reads past the cache.
func (s *machineScope) keptAnywhere(ctx context.Context, id string) ([]*infrav1.KeptHost, error) {
	return s.Kinds.KeptHosts(ctx, s.Live, s.Backend.Name, client.MatchingLabels{infrav1.KeptInstanceLabel: kinds.KeptHostName(s.reconciler.Kind.Name, id)})
}
