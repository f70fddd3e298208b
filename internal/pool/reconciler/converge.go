package reconciler

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/cluster-api/util/conditions"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
	"github.com/nodeyard/nodeyard/internal/pool/remote"
)

// converge plans from what the watches show, and makes the changes. A Problem that it returns is
// the connection's.
func (s *poolScope) converge(ctx context.Context) error {
	plan := s.plan(ctx)
	if len(plan.Changes) > 0 || s.deletionComplete(plan) {
		done := s.connections.TakeTurn(s.connection)
		if done == nil {
			s.requeueAfter = turnInterval
			return nil
		}
		defer done()
	}
	// An update is conditional on the one object that it depends on. All else depends on what is
	// absent too, and follows a fresh read of the cluster.
	if reshapes(plan) || s.deletionComplete(plan) {
		if err := cmp.Or(s.view.Refresh(ctx, s.deleting() || has(plan, pool.Delete)), s.checkIdentity()); err != nil {
			return err
		}
		plan = s.plan(ctx)
	}
	if s.deletionComplete(plan) {
		return s.removeFinalizer(ctx)
	}
	if !s.deleting() {
		plan.Record(&s.pool.Status)
	}
	if reshapes(plan) {
		// This write also fails if the pool has changed or gone since the cache saw it.
		if err := s.storeStatus(ctx); err != nil {
			return err
		}
	}

	refusal, err := s.apply(ctx, plan)
	if err != nil {
		return err
	}
	plan.Report(&s.pool.Status)
	s.reportPlan(plan, refusal)
	if len(plan.Obstacles) == 0 && len(plan.Changes) == 0 {
		s.connection.Narrow(s.key, append(plan.SetNames(), s.pool.Spec.Name))
	}
	return nil
}

func (s *poolScope) plan(ctx context.Context) *pool.Plan {
	site := &pool.Site{Pool: s.pool, Cluster: s.view.Cluster, Deployment: s.target.deployment}
	if s.deleting() {
		return pool.Deletion(site)
	}
	cloud, actuator, problem := pool.Choose(site, s.Clouds)
	if problem != nil {
		return pool.Impossible(site, problem)
	}
	return pool.New(pool.Input{Site: site, Actuator: actuator, Ask: func(question pool.Question) (*poolv1.CloudAnswer, error) { return s.ask(ctx, cloud, question) }})
}

func (s *poolScope) deletionComplete(plan *pool.Plan) bool {
	return s.deleting() && len(plan.Changes) == 0 && len(plan.SetNames()) == 0
}

func has(plan *pool.Plan, verbs ...pool.Verb) bool {
	return slices.ContainsFunc(plan.Changes, func(change *pool.Change) bool { return slices.Contains(verbs, change.Verb()) })
}

func reshapes(plan *pool.Plan) bool { return has(plan, pool.Create, pool.Adopt, pool.Delete) }

// apply returns the cluster's first refusal. After that it only mends.
func (s *poolScope) apply(ctx context.Context, plan *pool.Plan) (refusal *pool.Problem, err error) {
	for _, change := range plan.Changes {
		if refusal != nil && !change.Mends() {
			continue
		}
		err := s.view.Apply(ctx, change)
		refused, _ := errors.AsType[*remote.RefusedError](err)
		switch {
		case err == nil:
			s.event(ctx, corev1.EventTypeNormal, eventReasons[change.Verb()], change.String())
		case refused == nil:
			return nil, err
		case refusal == nil:
			refusal = s.noteRefusal(refused)
		}
	}
	if has(plan, pool.Adopt) && refusal == nil {
		for _, note := range plan.Notes {
			s.event(ctx, corev1.EventTypeWarning, "AdoptedAsItIs", note)
		}
	}
	return refusal, nil
}

// noteRefusal keeps the first text of a refusal that is repeated. One with a request ID in it would
// change the status, which wakes the pool, without end.
func (s *poolScope) noteRefusal(refused *remote.RefusedError) *pool.Problem {
	problem := &pool.Problem{Reason: poolv1.SyncFailedReason, Message: refused.Error()}
	s.requeueAfter = time.Second
	if known := conditions.Get(s.pool, poolv1.SyncedCondition); known != nil && known.ObservedGeneration == s.pool.Generation && strings.HasPrefix(known.Message, refused.What) {
		problem.Message, s.requeueAfter = known.Message, retryInterval
	}
	return problem
}

var eventReasons = map[pool.Verb]string{pool.Create: "Created", pool.Adopt: "Adopted", pool.Update: "Changed", pool.Delete: "Deleted"}
