package proxmox

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const defaultTimeout = 10 * time.Minute

// activity is what a call does, in words, and the time-out that bounds it.
type activity struct {
	state, field string
	timeout      time.Duration
}

func (s Settings) activity(call string) activity {
	with := func(state, field string, timeout *metav1.Duration) activity {
		if timeout == nil {
			return activity{state, field, defaultTimeout}
		}
		return activity{state, field, timeout.Duration}
	}
	switch t := s.Timeouts; call {
	case callClone:
		return with("being cloned", "clone", t.Clone)
	case callMigrate:
		return with("being migrated", "migrate", t.Migrate)
	case callMove:
		return activity{"being migrated", "migrate", max(moveTimeout, with("", "", t.Migrate).timeout)}
	case callStart:
		return with("being started", "start", t.Start)
	case callShutdown:
		return with("being shut down", "stop", t.Stop)
	case callStop:
		return with("being stopped", "stop", t.Stop)
	case callFreeDisks, callDestroy:
		return with("being destroyed", "delete", t.Delete)
	case callDeleteISO:
		return with("having its ISO deleted", "delete", t.Delete)
	default:
		return with("being configured", "configure", t.Configure)
	}
}
