package sim

import (
	"encoding/json"
	"sync"
	"time"
)

// Saver stores a simulator's site. Its methods must be called under Lock.
type Saver[Site any] struct {
	Site *Site
	Lock sync.Locker
	// Save may be nil.
	Save func([]byte)
	// Delay is how long a change may wait for others. Without one, each is stored at once.
	Delay time.Duration

	pending *time.Timer
}

// Changed has the site stored.
func (s *Saver[Site]) Changed() {
	switch {
	case s.Save == nil, s.pending != nil:
	case s.Delay <= 0:
		s.save()
	default:
		s.pending = time.AfterFunc(s.Delay, func() {
			s.Lock.Lock()
			defer s.Lock.Unlock()
			s.Flush()
		})
	}
}

// Flush stores any change that is waiting.
func (s *Saver[Site]) Flush() {
	if s.pending != nil {
		s.pending.Stop()
		s.pending = nil
		s.save()
	}
}

func (s *Saver[Site]) save() {
	data, _ := json.Marshal(s.Site) // A site holds nothing that cannot be encoded.
	s.Save(data)
}
