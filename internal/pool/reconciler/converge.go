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
func (p *pass) converge(ctx context.Context) error {
	plan := p.plan(ctx)
	if len(plan.Changes) > 0 || p.finished(plan) {
		done := p.connections.TakeTurn(p.connection)
		if done == nil {
			p.retryAfter = turnPause
			return nil
		}
		defer done()
	}
	// An update is conditional on the one object that it depends on. All else depends on what is
	// absent too, and follows a fresh read of the cluster.
	if reshapes(plan) || p.finished(plan) {
		if err := cmp.Or(p.view.Refresh(ctx, p.deleting() || has(plan, pool.Delete)), p.checkIdentity()); err != nil {
			return err
		}
		plan = p.plan(ctx)
	}
	if p.finished(plan) {
		return p.finish(ctx)
	}
	if !p.deleting() {
		plan.Record(&p.pool.Status)
	}
	if reshapes(plan) {
		// This write also fails if the pool has changed or gone since the cache saw it.
		if err := p.storeStatus(ctx); err != nil {
			return err
		}
	}

	refusal, err := p.apply(ctx, plan)
	if err != nil {
		return err
	}
	plan.Report(&p.pool.Status)
	p.reportPlan(plan, refusal)
	if len(plan.Obstacles) == 0 && len(plan.Changes) == 0 {
		p.connection.Narrow(p.key, append(plan.SetNames(), p.pool.Spec.Name))
	}
	return nil
}

func (p *pass) plan(ctx context.Context) *pool.Plan {
	site := &pool.Site{Pool: p.pool, Cluster: p.view.Cluster, Deployment: p.target.deployment}
	if p.deleting() {
		return pool.Deletion(site)
	}
	cloud, actuator, problem := pool.Choose(site, p.Clouds)
	if problem != nil {
		return pool.Impossible(site, problem)
	}
	return pool.New(pool.Input{Site: site, Actuator: actuator, Ask: func(question pool.Question) (*poolv1.CloudAnswer, error) { return p.ask(ctx, cloud, question) }})
}

func (p *pass) finished(plan *pool.Plan) bool {
	return p.deleting() && len(plan.Changes) == 0 && len(plan.SetNames()) == 0
}

func has(plan *pool.Plan, verbs ...pool.Verb) bool {
	return slices.ContainsFunc(plan.Changes, func(change *pool.Change) bool { return slices.Contains(verbs, change.Verb()) })
}

func reshapes(plan *pool.Plan) bool { return has(plan, pool.Create, pool.Adopt, pool.Delete) }

// apply returns the cluster's first refusal. After that it only mends.
func (p *pass) apply(ctx context.Context, plan *pool.Plan) (refusal *pool.Problem, err error) {
	for _, change := range plan.Changes {
		if refusal != nil && !change.Mends() {
			continue
		}
		err := p.view.Apply(ctx, change)
		refused, _ := errors.AsType[*remote.RefusedError](err)
		switch {
		case err == nil:
			p.event(ctx, corev1.EventTypeNormal, eventReasons[change.Verb()], change.String())
		case refused == nil:
			return nil, err
		case refusal == nil:
			refusal = p.noteRefusal(refused)
		}
	}
	if has(plan, pool.Adopt) && refusal == nil {
		for _, note := range plan.Notes {
			p.event(ctx, corev1.EventTypeWarning, "AdoptedAsItIs", note)
		}
	}
	return refusal, nil
}

// noteRefusal keeps the first text of a refusal that is repeated. One with a request ID in it would
// change the status, which wakes the pool, without end.
func (p *pass) noteRefusal(refused *remote.RefusedError) *pool.Problem {
	problem := &pool.Problem{Reason: poolv1.SyncFailedReason, Message: refused.Error()}
	p.retryAfter = time.Second
	if known := conditions.Get(p.pool, poolv1.SyncedCondition); known != nil && known.ObservedGeneration == p.pool.Generation && strings.HasPrefix(known.Message, refused.What) {
		problem.Message, p.retryAfter = known.Message, retryPause
	}
	return problem
}

var eventReasons = map[pool.Verb]string{pool.Create: "Created", pool.Adopt: "Adopted", pool.Update: "Changed", pool.Delete: "Deleted"}
