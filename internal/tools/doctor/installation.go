package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
)

// silentTime is several terms of a leader, and leaves room for clocks that differ.
const silentTime = 2 * time.Minute

// checkInstallation returns the back ends that are installed well enough to be examined.
func (e *evaluation) checkInstallation(ctx context.Context, kube client.Client, served manager.Served) ([]manager.Backend, error) {
	serves := func(kind schema.GroupVersionKind) bool {
		_, err := kube.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
		return !meta.IsNoMatchError(err)
	}
	backends := served.Backends()
	var parts []string
	for _, b := range backends {
		parts = append(parts, b.Name)
	}
	if serves(poolv1.GroupVersion.WithKind(poolv1.Kind)) {
		parts = append(parts, manager.PoolsName)
	}
	switch {
	case len(parts) == 0:
		e.Findings.Add(Fault, "", "the cluster has none of Nodeyard's CRDs", "install Nodeyard, check --context, or give -f to check a manifest without a cluster")
		return nil, nil
	case len(backends) == 0:
	case !serves(clusterv1.GroupVersion.WithKind("Machine")):
		e.Findings.Add(Fault, "", "the cluster does not serve Cluster API's "+clusterv1.GroupVersion.String(), "install Cluster API 1.11 or later")
		backends = nil
	case !serves(infrav1.GroupVersion.WithKind("NodeyardReservation")) || !slices.Contains(served, manager.RebootRemediation.Name):
		e.Findings.Add(Fault, "", "the CRDs that all back ends share are missing", "install the provider nodeyard-shared, or the Kustomize base shared")
	}

	if err := e.manager.FindDeployments(ctx); apierrors.IsForbidden(err) {
		e.noteUnknownFlags()
		return backends, nil
	} else if err != nil {
		return nil, err
	}
	for _, part := range parts {
		e.checkManagers(part)
	}
	for i, d := range e.manager.Deployments {
		for _, other := range e.manager.Deployments[:i] {
			if takeTurns(d, other) && !slices.Equal(slices.Sorted(slices.Values(d.Options.Backends)), slices.Sorted(slices.Values(other.Options.Backends))) {
				e.Findings.Add(Fault, describe("Deployment", d), "it shares its Lease with "+other.Name+", which runs other back ends, so only one of them works", "give it another --leader-elect-resource-name")
			}
		}
		if err := e.checkRunning(ctx, d); err != nil {
			return nil, err
		}
	}
	return backends, nil
}

func (e *evaluation) noteUnknownFlags() {
	e.Findings.Add(Note, "", "you may not list Deployments, so the manager and its flags are not checked", "ask an admin to run this check, or give the manager's flags with --manager-arg")
}

func (e *evaluation) checkManagers(part string) {
	managers := slices.DeleteFunc(slices.Clone(e.manager.Deployments), func(d managerenv.Deployment) bool { return !d.Runs(part) })
	if len(managers) == 0 {
		e.Findings.Add(Warning, "", "the CRDs of "+part+" are installed, and no Deployment runs it", "install its provider, unless you run the manager in another way")
	}
	for i, a := range managers {
		for _, b := range managers[:i] {
			if overlap(a.Options.Namespace, b.Options.Namespace) && overlap(a.Options.WatchFilter, b.Options.WatchFilter) && !takeTurns(a, b) {
				for _, d := range []managerenv.Deployment{b, a} {
					e.Findings.Add(Fault, describe("Deployment", d), "two managers run "+part+" at once", "remove one, or leave "+part+" out of its --backends")
				}
			}
		}
	}
}

// overlap takes filters of which an empty one lets everything pass.
func overlap(a, b string) bool { return a == "" || b == "" || a == b }

func takeTurns(a, b managerenv.Deployment) bool {
	return a.Options != nil && b.Options != nil && a.Options.LeaderElect && b.Options.LeaderElect && leaseOf(a) == leaseOf(b)
}

func leaseOf(d managerenv.Deployment) client.ObjectKey {
	return client.ObjectKey{Namespace: cmp.Or(d.Options.LeaderElectionNamespace, d.Namespace), Name: d.Options.LeaderElectionID}
}

func (e *evaluation) checkRunning(ctx context.Context, d managerenv.Deployment) error {
	name := describe("Deployment", d)
	if d.Options == nil {
		e.Findings.Add(Note, name, "this command does not understand the manager's flags, and assumes the defaults", "use the same version of nodeyard as the manager")
		return nil
	}
	running := d.Status.AvailableReplicas > 0
	if d.Options.LeaderElect {
		lease := &coordinationv1.Lease{}
		switch err := e.source.Get(ctx, leaseOf(d), lease); {
		case apierrors.IsForbidden(err):
		case client.IgnoreNotFound(err) != nil:
			return fmt.Errorf("reading the Lease of %s: %w", name, err)
		default:
			running = ptr.Deref(lease.Spec.HolderIdentity, "") != "" && lease.Spec.RenewTime != nil && time.Since(lease.Spec.RenewTime.Time) < silentTime
		}
	}
	if running {
		e.pass(name, "a manager runs %s", strings.Join(d.Options.Backends, ", "))
	} else {
		e.Findings.Add(Fault, name, "no manager is active", fmt.Sprintf("see `kubectl -n %s describe deployment %s`, its Pods and their logs", d.Namespace, d.Name))
	}
	return nil
}
