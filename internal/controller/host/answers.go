package host

import (
	"errors"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/types"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// answers keeps what drivers have said of the machines whose turn has not come. Each step would otherwise ask about
// all that are left. No step starts on a kept answer about its own machine. A nil one keeps nothing.
type answers struct {
	// brief is for answers that someone may be about to change, and long for the others.
	brief, long time.Duration
	mobilities  map[types.UID]answer[driver.Mobility]
	choices     map[types.UID]answer[driver.Choice]
}

type answer[T any] struct {
	value T
	err   error
	at    time.Time
	// doubted is true if the answer is kept only briefly.
	doubted bool
}

func newAnswers(brief, long time.Duration) *answers {
	return &answers{brief: brief, long: long, mobilities: map[types.UID]answer[driver.Mobility]{}, choices: map[types.UID]answer[driver.Choice]{}}
}

func (a *answers) mobility(machine infrav1.Machine, ask func() (driver.Mobility, error)) (driver.Mobility, error) {
	if a == nil {
		return ask()
	}
	if host := a.mobilities[machine.GetUID()].value.Host; host != "" && host != kinds.HostOf(machine) {
		delete(a.mobilities, machine.GetUID())
	}
	return recall(a, a.mobilities, machine, ask, func(m driver.Mobility) bool { return m.Busy != "" })
}

func (a *answers) choice(machine infrav1.Machine, ask func() (driver.Choice, error)) (driver.Choice, error) {
	if a == nil {
		return ask()
	}
	return recall(a, a.choices, machine, ask, func(driver.Choice) bool { return true })
}

func recall[T any](a *answers, kept map[types.UID]answer[T], machine infrav1.Machine, ask func() (T, error), passes func(T) bool) (T, error) {
	maps.DeleteFunc(kept, func(_ types.UID, old answer[T]) bool {
		return time.Since(old.at) >= a.long || (old.doubted && time.Since(old.at) >= a.brief)
	})
	if known, is := kept[machine.GetUID()]; is {
		return known.value, known.err
	}
	value, err := ask()
	if _, fromBackend := errors.AsType[*driver.Error](err); err == nil || fromBackend {
		kept[machine.GetUID()] = answer[T]{value, err, time.Now(), err != nil || passes(value)}
	}
	return value, err
}

// doubt is for a machine that could not be placed.
func (a *answers) doubt(machine infrav1.Machine) {
	if a == nil {
		return
	}
	if known, is := a.mobilities[machine.GetUID()]; is {
		known.doubted = true
		a.mobilities[machine.GetUID()] = known
	}
}

// forget is for a machine whose turn has come. All choices go, since each depends on those before it.
func (a *answers) forget(machine infrav1.Machine) {
	delete(a.mobilities, machine.GetUID())
	clear(a.choices)
}
