package reconciler

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
)

const (
	queryTimeout   = 2 * time.Minute
	answerLifetime = 10 * time.Minute
	// A failure is kept for a time that doubles between these.
	minBackoff, maxBackoff = 2 * time.Second, time.Minute
)

// cloudQueries asks the clouds in the background, so that a slow one holds up no worker. Pools with
// the same credentials and question share the call and its answer.
type cloudQueries struct {
	wake     func(types.NamespacedName)
	lifetime context.Context
	end      context.CancelFunc
	running  sync.WaitGroup

	mu    sync.Mutex
	known map[[sha256.Size]byte]*cloudQuery
}

type cloudQuery struct {
	answer *poolv1.CloudAnswer
	err    error
	// waiting is nil unless a call is in flight.
	waiting  sets.Set[types.NamespacedName]
	expires  time.Time
	failures int
}

type reply struct {
	answer *poolv1.CloudAnswer
	err    error
	// retryAfter is zero if the pool will be woken.
	retryAfter time.Duration
}

func newCloudQueries() *cloudQueries {
	lifetime, end := context.WithCancel(context.Background())
	return &cloudQueries{lifetime: lifetime, end: end, known: map[[sha256.Size]byte]*cloudQuery{}}
}

func (qs *cloudQueries) close() {
	qs.end()
	qs.running.Wait()
}

func (qs *cloudQueries) ask(asker types.NamespacedName, cloud pool.Cloud, access pool.Access, question pool.Question) reply {
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %t %q %q", cloud.Platform, question, access.Secret, access.Ambient, access.RoleARN, access.ExternalID))
	qs.mu.Lock()
	defer qs.mu.Unlock()
	maps.DeleteFunc(qs.known, func(_ [sha256.Size]byte, q *cloudQuery) bool {
		return q.waiting == nil && time.Since(q.expires) > answerLifetime
	})
	q := qs.known[key]
	if q == nil {
		q = &cloudQuery{}
		qs.known[key] = q
	}
	if left := time.Until(q.expires); left > 0 {
		return reply{q.answer.DeepCopy(), q.err, left}
	}
	if q.waiting == nil {
		q.waiting = sets.New[types.NamespacedName]()
		qs.running.Go(func() { qs.call(q, cloud, access, question) })
	}
	q.waiting.Insert(asker)
	// The last failure stands until the next answer, so that the condition does not flicker.
	if q.err != nil {
		return reply{err: q.err}
	}
	return reply{err: pool.Problemf(poolv1.WaitingForCloudReason, "waiting for an answer from %s", cloud.Platform)}
}

func (qs *cloudQueries) call(q *cloudQuery, cloud pool.Cloud, access pool.Access, question pool.Question) {
	ctx, cancel := context.WithTimeout(qs.lifetime, queryTimeout)
	defer cancel()
	answer, err := cloud.Ask(ctx, access, question)

	qs.mu.Lock()
	defer qs.mu.Unlock()
	lifetime := answerLifetime
	if err != nil {
		const mostDoublings = 8
		lifetime = min(minBackoff<<q.failures, maxBackoff)
		q.failures = min(q.failures+1, mostDoublings)
	} else {
		q.failures = 0
	}
	q.answer, q.err, q.expires = answer, err, time.Now().Add(lifetime)
	for asker := range q.waiting {
		qs.wake(asker)
	}
	q.waiting = nil
}
