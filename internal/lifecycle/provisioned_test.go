package lifecycle

import (
	"testing"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

func TestEachChoreHasOneTurnInAReconcile(t *testing.T) {
	claim := &infrav1.MachineClaim{Claim: infrav1.Claim{ID: "1", Mark: "mark"}, BootstrapMedium: "iso"}
	instance := driver.Instance{ID: "1", Mark: "mark", Phase: driver.Running, Power: driver.PowerOn}
	r := RecordOf(claim, "example://1")
	o := Observation{Connected: true, NodeSynced: true, NodeJoined: true, UpkeepDue: true}
	o.Learn(claim, driver.GoalObserved, driver.Step{Instance: instance}, true)

	for _, goal := range []driver.Goal{driver.GoalMaintained, driver.GoalBootstrapRemoved} {
		if got := Decide(r, o); got != toward(Read, goal) {
			t.Fatalf("got %+v, want a read toward %s", got, goal)
		}
		o.Learn(claim, goal, driver.Step{Instance: instance, Result: driver.Wait(1)}, true)
	}
	if got := Decide(r, o); got != wait(BackendWorking) {
		t.Errorf("got %+v, want to wait", got)
	}
}
