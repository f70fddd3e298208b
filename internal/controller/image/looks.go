package image

import (
	"cmp"
	"encoding/json"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// look is the outcome of a copy's turn, or of a pick for a host. It paces each apart from the others: one that is
// downloading is looked at often, and each of those looks would otherwise wait for a host that does not answer.
// Nothing in it is needed for safety.
type look struct {
	status infrav1.ImageCopyStatus
	err    error
	// wait is the time until the next look. It is worked out for an error.
	wait time.Duration

	// afterTask is true for an error that it took a task to find.
	afterTask bool

	until time.Time
	// failing is since when every look has failed, or zero.
	failing time.Time
	// backoff is the wait after the last error. A task that starts does not end it, since that task may fail again.
	backoff time.Duration
	// inputs describes what the look depended on. A change is worth another at once.
	inputs string
}

// looks has the latest of each image. Its zero value is ready for use.
type looks struct {
	mu      sync.Mutex
	byImage map[client.ObjectKey]map[string]look
}

func (l *looks) get(image client.ObjectKey) map[string]look {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byImage[image]
}

func (l *looks) set(image client.ObjectKey, latest map[string]look) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byImage == nil {
		l.byImage = map[client.ObjectKey]map[string]look{}
	}
	if l.byImage[image] = latest; latest == nil {
		delete(l.byImage, image)
	}
}

// patience is how long a copy may be out of reach before machines stop counting on it.
const patience = 5 * time.Minute

func (l look) stuck() bool { return !l.failing.IsZero() && time.Since(l.failing) >= patience }

func copyKey(c infrav1.ImageCopy) string { return c.Host + "/" + c.ID }

func (s *imageScope) inputs() string { return s.Account.Fingerprint() + s.view().Settings() }

func (t *turn) inputs() string {
	record := t.record()
	// Machines come and go, and matter only to a deletion.
	record.Named = record.Named && record.Deleting
	text, _ := json.Marshal(record) // It has only plain values.
	return t.imageScope.inputs() + string(text)
}

// due reports whether it is time for another look. If not, the last one stands.
func (s *imageScope) due(key, inputs string) bool {
	last, known := s.looked[key]
	if !known {
		last = s.earlier[key]
	}
	if last.inputs != inputs || !time.Now().Before(last.until) {
		return true
	}
	s.looked[key] = last
	s.RequeueWithin(time.Until(last.until))
	return false
}

func (s *imageScope) note(key, inputs string, latest look) {
	longest := s.Accounts.Options().RestInterval
	switch latest.backoff = s.earlier[key].backoff; {
	case isRefusal(latest.err) && latest.afterTask:
		latest.backoff = min(max(2*latest.backoff, longest), time.Hour)
		latest.wait = latest.backoff
	case isRefusal(latest.err):
		latest.wait = longest
	case latest.err != nil:
		latest.backoff = min(max(2*latest.backoff, time.Second), longest)
		latest.wait = max(latest.backoff, driver.RetryAfter(latest.err))
	}
	if latest.err != nil {
		latest.failing = cmp.Or(s.earlier[key].failing, time.Now())
	}
	latest.inputs, latest.until = inputs, time.Now().Add(latest.wait)
	s.looked[key] = latest
	s.RequeueWithin(latest.wait)
}
