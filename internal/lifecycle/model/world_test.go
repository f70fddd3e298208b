package model

import (
	"fmt"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// world is one state of everything: Kubernetes, the manager's memory, the network and the back end.
type world struct {
	machines  [2]machine
	instances [2]instance
	// reservations holds, for each instance, the mark of the claim that has reserved it.
	reservations [2]mark
	// media are the stored bootstrap media, as one bit for each mark that names one.
	media uint8

	paused bool
	// elsewhere is true while the credentials lead to another server, which has no instances.
	elsewhere bool
	faults    uint8
}

type machine struct {
	stored id[object]
	// reconcile is zero between reconciles.
	reconcile id[memory]
	powerCuts uint32
	// late are its unanswered calls that will still arrive.
	late [2]call
	// attached is true while the control-plane endpoint leads to it.
	attached bool
	// unhealthy is true while a remediation wants its reboot.
	unhealthy bool
	// moves counts the migrations that were asked of the back end for its latest request.
	moves uint8
	// outdated is true once that request has expired or was withdrawn.
	outdated bool
}

// object is what Kubernetes stores of a machine.
type object struct {
	claim      *infrav1.MachineClaim
	providerID string
	deleting   bool
	// gone is true once the finalizer is removed.
	gone bool
}

func (o *object) record() lifecycle.Record { return lifecycle.RecordOf(o.claim, o.providerID) }

// names reports whether the object has a claim on the instance.
func (o *object) names(i instanceID) bool { return o.claim != nil && o.claim.ID == i.String() }

// memory is what a reconcile knows, and a crash loses.
type memory struct {
	// read is the object as last read or written, and changed is the reconcile's copy of it.
	read, changed id[object]
	// These are as the reconcile found them at its start.
	paused, elsewhere, unhealthy bool

	seen lifecycle.Observation
	// proposal is the latest step toward goal, if that proposes a call.
	goal     driver.Goal
	proposal driver.Step
}

type (
	machineID  uint8
	instanceID uint8
	// mark is that of one claim. Each pick makes a new one, and 0 is none.
	mark uint8
)

const marksPerMachine = 3

var (
	instanceNames = []string{"host-1", "host-2"}
	markNames     = []string{"", "A1", "A2", "A3", "B1", "B2", "B3"}
)

func (m machineID) String() string  { return fmt.Sprintf("machine %c", 'A'+m) }
func (i instanceID) String() string { return instanceNames[i] }
func (k mark) String() string       { return markNames[k] }

func (m machineID) other() machineID { return 1 - m }
func (k mark) machine() machineID    { return machineID((k - 1) / marksPerMachine) }
func (k mark) bit() uint8            { return 1 << k }

func instanceNamed(name string) instanceID { return instanceID(name[len(name)-1] - '1') }

func markOf(claim *infrav1.MachineClaim) mark {
	if claim == nil {
		return 0
	}
	return mark(claim.Mark[0]-'A')*marksPerMachine + mark(claim.Mark[1]-'0')
}

func (t *transition) stored(m machineID) *object { return t.objects.get(t.machines[m].stored) }

// newMark stands for a random token: it gives a mark that nothing in the world bears.
func (t *transition) newMark(m machineID) mark {
	for k := mark(m)*marksPerMachine + 1; k.machine() == m; k++ {
		used := t.media&k.bit() != 0
		for i := range 2 {
			used = used || t.instances[i].mark == k || t.reservations[i] == k || t.machines[m].late[i].mark == k
		}
		if !used {
			return k
		}
	}
	panic("the model has too few marks")
}
