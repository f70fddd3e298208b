// Package cloud simulates the read-only calls that remote machine pools make to AWS, Azure and GCP.
// Each cloud is one http.Handler that serves its sign-in and its API under any host name.
//
// Field names follow the vendors' SDKs. Error codes and texts are not taken from recordings, so a
// client should not depend on a text. Lists are paged sooner than the real ones are.
package cloud

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
)

const maxRequestBytes = 1 << 20

// server is what the three clouds have in common.
type server[Site any] struct {
	mu         sync.Mutex
	site       Site
	down       bool
	calls      int
	violations []string
}

// Calls counts every request, also those that sign in or are refused.
func (s *server[Site]) Calls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls
}

// SetDown has every request answered with 503, in the cloud's own error format.
func (s *server[Site]) SetDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = down
}

// Violations lists the requests that were none of the simulated read-only calls, whether or not
// they were signed in and the cloud was up.
func (s *server[Site]) Violations() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.violations)
}

// Edit gives access to the site, as the cloud's console would.
func (s *server[Site]) Edit(edit func(*Site)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit(&s.site)
}

// violated leaves out the query and the body, which may hold credentials.
func (s *server[Site]) violated(r request, action string) {
	s.violations = append(s.violations, strings.TrimSpace(r.Method+" "+r.URL.Path+" "+action)+" is not one of the read-only calls")
}

// serve holds the lock for answer alone, so that a slow client delays no other.
func (s *server[Site]) serve(w http.ResponseWriter, r *http.Request, answer func(request) reply) {
	var body []byte
	var err error
	if r.Body != nil {
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	}
	func() reply {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.calls++
		if _, oversized := errors.AsType[*http.MaxBytesError](err); oversized {
			s.violated(request{Request: r}, "with an oversized body")
			return htmlReply(http.StatusRequestEntityTooLarge)
		}
		// A client that hangs up halfway has violated nothing.
		if err != nil {
			return htmlReply(http.StatusBadRequest)
		}
		return answer(request{Request: r, host: cmp.Or(r.Host, r.URL.Host), body: body})
	}().write(w)
}

func withCA(data map[string]string, caPEM []byte) map[string]string {
	if len(caPEM) > 0 {
		data["ca.crt"] = string(caPEM)
	}
	return data
}
