package host

import (
	"strings"
	"testing"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// TestOnlyWhatCanNeverMigrateIsReplacedUnasked tries every combination of what can go wrong.
func TestOnlyWhatCanNeverMigrateIsReplacedUnasked(t *testing.T) {
	troubles := []struct {
		name  string
		apply func(*facts)
	}{
		{"obstacle", func(f *facts) { f.mobility.Obstacle = "it has a GPU" }},
		{"locked", func(f *facts) { f.mobility.Busy = "it is locked" }},
		{"outage", func(f *facts) { f.unread = driver.Errorf(driver.Transient, "no answer") }},
		{"forbidden", func(f *facts) { f.unread = driver.Errorf(driver.Misconfigured, "no VM.Migrate") }},
		{"failed", func(f *facts) { f.failures, f.sinceFailure = make([]infrav1.FailedMove, 1), time.Hour }},
		{"exhausted", func(f *facts) { f.failures = make([]infrav1.FailedMove, 3) }},
		{"elsewhere", func(f *facts) { f.elsewhere = true }},
		{"paused", func(f *facts) { f.paused = "it is paused" }},
		{"busy", func(f *facts) { f.busy = "another is first" }},
		{"unprovisioned", func(f *facts) { f.provisioned = false }},
		{"deleting", func(f *facts) { f.deleting = true }},
		{"unmanaged", func(f *facts) { f.unmanaged = "it is another's" }},
		{"rebooting", func(f *facts) { f.rebooting = true }},
		{"endpoint", func(f *facts) { f.endpoint = true }},
		{"never", func(f *facts) { f.policy = infrav1.ReplaceNever }},
		{"short", func(f *facts) { f.group.replicas = 2 }},
	}
	for chosen := range 1 << len(troubles) {
		f, has := facts{provisioned: true, migrates: true, group: group{kind: "MachineSet", replicas: 1, self: machineKind.New()}}, map[string]bool{}
		for i, trouble := range troubles {
			if chosen>>i&1 == 1 {
				has[trouble.name] = true
				trouble.apply(&f)
			}
		}
		none := func(names string) bool {
			for name := range strings.FieldsSeq(names) {
				if has[name] {
					return false
				}
			}
			return true
		}
		var want infrav1.HostAction
		switch {
		case !none("outage forbidden exhausted elsewhere paused busy unprovisioned deleting unmanaged"):
		case none("obstacle locked rebooting"):
			want = infrav1.HostActionMigrate
		case has["obstacle"] && none("locked failed endpoint never short"):
			want = infrav1.HostActionReplace
		}
		plan := Plan{Mode: infrav1.HostEvacuate, Steps: make([]Step, 1)}
		plan.Steps[0].set(decide(f, plan.Mode))
		var got infrav1.HostAction
		if next := plan.Next(); next != nil {
			got = next.Action
		}
		if got != want {
			t.Fatalf("with %v, the step that starts is %q, want %q", has, got, want)
		}
	}
}
