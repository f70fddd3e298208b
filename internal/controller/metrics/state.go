package metrics

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver/account"
)

// Prometheus gives its own meaning to the labels namespace and cluster, so these are named apart.
var (
	machinesByPhase = ScrapedGauge("nodeyard_machines", "Number of machines in each phase.",
		"backend", "object_namespace", "cluster_name", "phase")
	troubled = ScrapedGauge("nodeyard_troubled_objects",
		"Number of machines and clusters with a false condition that may need your attention. A reason has the same name here on every back end.",
		"backend", "object_namespace", "cluster_name", "reason")
	blocked = ScrapedGauge("nodeyard_blocked_deletions", "1 for each machine, cluster or pool whose deletion is blocked.",
		"backend", "object_namespace", "kind", "name")
	poolsByReason = ScrapedGauge("nodeyard_pools",
		"Number of remote machine pools, by the reason of their `Ready` condition. A paused pool has the reason `Paused`.",
		"object_namespace", "reason")
	headroom = ScrapedGauge("nodeyard_backend_rate_limit_headroom_ratio",
		"Unused share of the tightest rate limit, from 0 to 1. The limit is `server` for one that the back end announces, as Hivelocity does, "+
			"or `manager` for the manager's own burst limit for each set of credentials.",
		"backend", "limit")
)

// State reads its figures from the cache and the accounts when it is scraped, so none is ever stale.
type State struct {
	Cache client.Reader
	// Kinds are those that this manager runs, and Pools is true if it runs those too.
	Kinds       kinds.All
	Pools       bool
	WatchFilter string
	// Accounts are by back end.
	Accounts map[string]*account.Pool
}

// Describe implements prometheus.Collector.
func (*State) Describe(to chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{machinesByPhase, troubled, blocked, poolsByReason, headroom} {
		to <- description
	}
}

// series is a metric and its labels' values, with zero bytes between them.
type series struct {
	metric *prometheus.Desc
	labels string
}

type tally map[series]float64

func (t tally) add(amount float64, metric *prometheus.Desc, labels ...string) {
	t[series{metric, strings.Join(labels, "\x00")}] += amount
}

// Collect implements prometheus.Collector.
func (s *State) Collect(to chan<- prometheus.Metric) {
	// Only a cache that has yet to fill can make it wait.
	const patience = 5 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	t := tally{}
	if err := errors.Join(countObjects(ctx, s, t, s.Kinds.Machines), countObjects(ctx, s, t, s.Kinds.Clusters), s.countPools(ctx, t)); err != nil {
		to <- prometheus.NewInvalidMetric(machinesByPhase, err)
	}
	for name, accounts := range s.Accounts {
		manager, server := accounts.Headroom()
		t.add(manager, headroom, name, "manager")
		t.add(server, headroom, name, "server")
	}
	for s, value := range t {
		to <- prometheus.MustNewConstMetric(s.metric, prometheus.GaugeValue, value, strings.Split(s.labels, "\x00")...)
	}
}

// Watches reports whether an object is this manager's.
func (s *State) Watches(object client.Object) bool {
	return s.WatchFilter == "" || labels.HasWatchLabel(object, s.WatchFilter)
}

func countObjects[T infrav1.Object](ctx context.Context, s *State, t tally, among []kinds.Kind[T]) error {
	for _, kind := range among {
		objects, err := kind.List(ctx, s.Cache)
		if err != nil {
			return err
		}
		for _, object := range objects {
			if s.Watches(object) {
				t.addObject(kind.Backend, kind.Name, object)
			}
		}
	}
	return nil
}

func (t tally) addObject(backendName, kind string, object infrav1.Object) {
	namespace, cluster := object.GetNamespace(), object.GetLabels()[clusterv1.ClusterNameLabel]
	if machine, is := object.(infrav1.Machine); is {
		t.add(1, machinesByPhase, backendName, namespace, cluster, string(cmp.Or(machine.SharedStatus().Phase, infrav1.MachinePending)))
	}
	for _, trouble := range kinds.Troubles(object) {
		t.add(1, troubled, backendName, namespace, cluster, trouble.Shared)
		if trouble.Shared == infrav1.DeletionBlockedReason {
			t.add(1, blocked, backendName, namespace, kind, object.GetName())
		}
	}
}

func (s *State) countPools(ctx context.Context, t tally) error {
	if !s.Pools {
		return nil
	}
	var pools poolv1.RemoteMachinePoolList
	if err := s.Cache.List(ctx, &pools, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	for i := range pools.Items {
		pool := &pools.Items[i]
		if !s.Watches(pool) {
			continue
		}
		reason := cmp.Or(conditions.GetReason(pool, poolv1.ReadyCondition), poolv1.ConnectingReason)
		if conditions.IsTrue(pool, poolv1.PausedCondition) {
			reason = poolv1.PausedReason
		}
		t.add(1, poolsByReason, pool.Namespace, reason)
		if reason == poolv1.DeletionBlockedReason {
			t.add(1, blocked, "pools", pool.Namespace, poolv1.Kind, pool.Name)
		}
	}
	return nil
}
