package hivelocity

import (
	"math"
	"net/http"
	"strconv"
	"time"
)

// The requests that one source address may make in a window, with a valid key and without one.
const (
	keyedLimit   = 3600
	keylessLimit = 200
	windowLength = time.Hour
)

// window is fixed, and opens with the first request after the last one has closed.
type window struct {
	limit, used int
	closes      time.Time
}

func (s *Simulator) open(w *window) {
	if now := time.Now(); !now.Before(w.closes) {
		w.used, w.closes = 0, now.Add(s.scaled(windowLength))
	}
}

// admit counts a request. The reset is given in the client's seconds, whatever the speed.
func (s *Simulator) admit(w *window, header http.Header) bool {
	s.open(w)
	admitted := w.used < w.limit
	if admitted {
		w.used++
	} else {
		s.rateLimited++
	}
	header.Set("X-RateLimit-Limit", strconv.Itoa(w.limit))
	header.Set("X-RateLimit-Remaining", strconv.Itoa(w.limit-w.used))
	header.Set("X-RateLimit-Reset", strconv.Itoa(int(math.Ceil(time.Until(w.closes).Seconds()))))
	return admitted
}

// UseUpRateLimit spends the rest of the present window, as another client behind the same address would.
func (s *Simulator) UseUpRateLimit() { s.LeaveOfRateLimit(0) }

// LeaveOfRateLimit is the same, but for so many requests.
func (s *Simulator) LeaveOfRateLimit(requests int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open(&s.keyed)
	s.keyed.used = max(s.keyed.used, s.keyed.limit-requests)
}
