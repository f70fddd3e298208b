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
	inquiryTimeout = 2 * time.Minute
	answerLifetime = 10 * time.Minute
	// A failure is kept for a time that doubles between these.
	firstFailureLifetime, lastFailureLifetime = 2 * time.Second, time.Minute
)

// inquiries asks the clouds in the background, so that a slow one holds up no worker. Pools with
// the same credentials and question share the call and its answer.
type inquiries struct {
	wake     func(types.NamespacedName)
	lifetime context.Context
	end      context.CancelFunc
	running  sync.WaitGroup

	mu    sync.Mutex
	known map[[sha256.Size]byte]*inquiry
}

type inquiry struct {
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

func newInquiries() *inquiries {
	lifetime, end := context.WithCancel(context.Background())
	return &inquiries{lifetime: lifetime, end: end, known: map[[sha256.Size]byte]*inquiry{}}
}

func (is *inquiries) close() {
	is.end()
	is.running.Wait()
}

func (is *inquiries) ask(asker types.NamespacedName, cloud pool.Cloud, access pool.Access, question pool.Question) reply {
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %t %q %q", cloud.Platform, question, access.Secret, access.Ambient, access.RoleARN, access.ExternalID))
	is.mu.Lock()
	defer is.mu.Unlock()
	maps.DeleteFunc(is.known, func(_ [sha256.Size]byte, i *inquiry) bool {
		return i.waiting == nil && time.Since(i.expires) > answerLifetime
	})
	i := is.known[key]
	if i == nil {
		i = &inquiry{}
		is.known[key] = i
	}
	if left := time.Until(i.expires); left > 0 {
		return reply{i.answer.DeepCopy(), i.err, left}
	}
	if i.waiting == nil {
		i.waiting = sets.New[types.NamespacedName]()
		is.running.Go(func() { is.call(i, cloud, access, question) })
	}
	i.waiting.Insert(asker)
	// The last failure stands until the next answer, so that the condition does not flicker.
	if i.err != nil {
		return reply{err: i.err}
	}
	return reply{err: pool.Problemf(poolv1.WaitingForCloudReason, "waiting for an answer from %s", cloud.Platform)}
}

func (is *inquiries) call(i *inquiry, cloud pool.Cloud, access pool.Access, question pool.Question) {
	ctx, cancel := context.WithTimeout(is.lifetime, inquiryTimeout)
	defer cancel()
	answer, err := cloud.Ask(ctx, access, question)

	is.mu.Lock()
	defer is.mu.Unlock()
	lifetime := answerLifetime
	if err != nil {
		const mostDoublings = 8
		lifetime = min(firstFailureLifetime<<i.failures, lastFailureLifetime)
		i.failures = min(i.failures+1, mostDoublings)
	} else {
		i.failures = 0
	}
	i.answer, i.err, i.expires = answer, err, time.Now().Add(lifetime)
	for asker := range i.waiting {
		is.wake(asker)
	}
	i.waiting = nil
}
