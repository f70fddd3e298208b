package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/pool"
	"github.com/nodeyard/nodeyard/internal/tools/diagnostics"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
)

// Cluster examines a management cluster, in one namespace or, if that is empty, in all.
func Cluster(ctx context.Context, kube client.Client, served manager.Served, m *managerenv.Manager, namespace string) (*Report, error) {
	onlyRead(m)
	e := newEvaluation(live{kube}, m, namespace)
	backends, err := e.checkInstallation(ctx, kube, served)
	if err != nil {
		return nil, err
	}
	if len(backends) > 0 {
		if err := e.examine(ctx, backends); err != nil {
			return nil, err
		}
	}
	all := manager.Kinds(backends)
	if err := errors.Join(checkConditions(ctx, e, all.Clusters), checkConditions(ctx, e, all.Machines), checkConditions(ctx, e, all.Images), e.checkAbandoned(ctx), e.checkPools(ctx)); err != nil {
		return nil, err
	}
	return e.finish(), nil
}

// onlyRead guards the management cluster from the driver of hollow nodes, which live there.
func onlyRead(m *managerenv.Manager) {
	if m.Management != nil {
		m.Management = rest.CopyConfig(m.Management)
		m.Management.Wrap(func(next http.RoundTripper) http.RoundTripper { return (&lines{}).watch(nil, next) })
	}
}

// explainEmpty is for a namespace without machines.
func (e *evaluation) explainEmpty(ctx context.Context) error {
	const remedy = "choose another namespace with -n, or all namespaces with -A"
	switch err := e.source.Get(ctx, client.ObjectKey{Name: e.namespace}, &corev1.Namespace{}); {
	case apierrors.IsNotFound(err):
		e.Findings.Add(Unchecked, "", "the namespace "+e.namespace+" does not exist, so no cluster is checked", remedy)
	case err == nil || apierrors.IsForbidden(err):
		e.Findings.Add(Note, "", "no cluster in the namespace "+e.namespace+" has machines of Nodeyard's kinds", remedy)
	default:
		return fmt.Errorf("reading the namespace %s: %w", e.namespace, err)
	}
	return nil
}

type live struct{ client.Client }

func (l live) find(ctx context.Context, kind schema.GroupKind, key client.ObjectKey) (*unstructured.Unstructured, error) {
	mapping, err := l.RESTMapper().RESTMapping(kind)
	if err != nil {
		return nil, err
	}
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(mapping.GroupVersionKind)
	return object, l.Get(ctx, key, object)
}

func (live) wasRefused(schema.GroupKind, client.ObjectKey) bool { return false }

func (live) missing(what string) (diagnostics.Level, string, string) {
	return Fault, what + " does not exist", "create it, or correct the reference to it"
}

// checkConditions passes on what the manager has found, unless this run found the same.
func checkConditions[T infrav1.Object](ctx context.Context, e *evaluation, among []kinds.Kind[T]) error {
	for _, kind := range among {
		objects, err := kind.List(ctx, e.source, client.InNamespace(e.namespace))
		if err != nil && !meta.IsNoMatchError(err) {
			return err
		}
		for _, object := range objects {
			for _, trouble := range kinds.Troubles(object) {
				e.tellCondition(describe(kind.Name, object), trouble.Reason, trouble.Message)
			}
		}
	}
	return nil
}

func (e *evaluation) tellCondition(object, reason, message string) {
	problem, remedy := diagnostics.Split(message, "look up the reason in the manual, under Troubleshooting")
	if !slices.ContainsFunc(e.Findings, func(f diagnostics.Finding) bool { return f.Level == Fault && f.Problem == problem }) {
		problem = reason + ": " + problem
	}
	// Such a cluster works, until that host fails.
	if reason == infrav1.MembersShareHostReason {
		e.Findings.Add(Warning, object, problem, remedy)
		return
	}
	e.Findings.Add(Fault, object, problem, remedy)
}

// checkPools leaves the asking to the manager, which watches each pool's cluster anyway.
func (e *evaluation) checkPools(ctx context.Context) error {
	var pools poolv1.RemoteMachinePoolList
	if err := e.source.List(ctx, &pools, client.InNamespace(e.namespace)); meta.IsNoMatchError(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("listing %s objects: %w", poolv1.Kind, err)
	}
	for i := range pools.Items {
		name := describe(poolv1.Kind, &pools.Items[i])
		switch ready := conditions.Get(&pools.Items[i], poolv1.ReadyCondition); {
		case ready == nil:
			e.Findings.Add(Note, name, "no manager has reconciled the pool yet", "run the check again in a moment")
		case pool.IsTrouble(ready.Reason):
			e.tellCondition(name, ready.Reason, ready.Message)
		default:
			e.pass(name, "the manager reports %s", ready.Reason)
		}
	}
	return nil
}
