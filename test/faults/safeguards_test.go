package faults_test

import (
	"flag"
	"os/exec"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/test/support/overlay"
)

var sabotage = flag.Bool("sabotage", false, "Run the campaign without each safeguard in turn.")

func cut(file, old, with string) overlay.Cut { return overlay.Cut{File: file, Old: old, New: with} }

// safeguards say how to take each out. That happens only in an overlay, so no such switch ships.
var safeguards = map[string][]overlay.Cut{
	"a claim is recorded first": {cut("controller/scope/connection.go", "change()\n\t\treturn s.Save(ctx)", "change()\n\t\treturn nil"), unrecordedCall},
	"a call is recorded first":  {unrecordedCall},
	"the settle time":           {cut("driver/executor/settle.go", "CallInFlight.Since.Add(j.SettleTime)", "CallInFlight.Since.Time")},
	"the mark check":            {cut("driver/executor/executor.go", "&& string(instance.Mark) == claim.Mark", "&& instance.Phase != driver.Free && instance.Phase != driver.Absent")},
	"proven absence": {cut(
		"controller/machine/backend.go", "\treturn s.learn(ctx, step, err)\n}\n\n// call",
		"\tif goal == driver.GoalGone && driver.Is(err, driver.Transient) {\n\t\tstep, err = driver.Step{Instance: driver.Instance{Phase: driver.Absent}}, nil\n\t}\n\treturn s.learn(ctx, step, err)\n}\n\n// call",
	)},
	"quorum on Proxmox":                            {cut("drivers/proxmox/quorum.go", " && row.Quorate.bool() {", " {")},
	"freeing disks first on Proxmox":               {cut("drivers/proxmox/destroy.go", "if len(doomed) == 0 {", "if len(doomed) >= 0 {")},
	"the wait for an unanswered upload to Proxmox": {cut("driver/executor/settle.go", "UnansweredUpload.Add(j.SettleTime)", "UnansweredUpload.Time")},
	"counting promised devices on Proxmox":         {cut("drivers/proxmox/pciusers.go", "len(peer.Devices) > 0:", "len(peer.Devices) > 0 && false:")},
	"the expiry of a request to move on Proxmox":   {cut("lifecycle/move.go", "case r.Move.Expired:", "case r.Move.Expired && false:")},
	"the stage of a migration on Proxmox":          {cut("lifecycle/claim.go", "= infrav1.MoveMigrating, now", "= infrav1.MoveRequested, now")},
	"following a VM's host on Proxmox":             {cut("lifecycle/move.go", "return r.Migrates && o.Ours", "return false && o.Ours")},
	"waiting until gone":                           {cut("lifecycle/release.go", "gone := !o.Ours || instance.Phase == driver.Quarantined", "gone := true")},
	"hands off during a move": {
		cut("controller/scope/scope.go", "(s.Cluster != nil && annotations.IsPaused(s.Cluster, s.object))", "false"),
		cut("controller/scope/call.go", "if ptr.Deref(cluster.Spec.Paused, false) {", "if ptr.Deref(cluster.Spec.Paused, false) && false {"),
		cut("controller/scope/controller.go", "if moved || (", "if (moved && false) || ("),
	},
}

var unrecordedCall = cut("driver/executor/executor.go", "if j.Save == nil {", "if j.Save == nil || j.Claim != nil {")

// Without -sabotage this only checks that the cuts still fit the source.
func TestTheCampaignMissesNoSafeguard(t *testing.T) {
	for name, cuts := range safeguards {
		t.Run(name, func(t *testing.T) {
			path := overlay.Of(t, cuts).Write(t)
			if !*sabotage {
				return
			}
			schedules := []string{"-schedules", "2000"}
			// As many are played, and none is spent on a back end that has no use for the safeguard.
			if strings.HasSuffix(name, "Proxmox") {
				schedules = []string{"-schedules", "8000", "-backend", "proxmox"}
			}
			arguments := append([]string{"test", "-overlay", path, "-vet=off", "-count=1", "-timeout", "1h", "-run", "^TestCampaign$", ".", "-failures", "1"}, schedules...)
			output, err := exec.CommandContext(t.Context(), "go", arguments...).CombinedOutput()
			_, caught, found := strings.Cut(string(output), failurePrefix)
			if err == nil || !found {
				t.Fatalf("no rule was seen to be broken: %v\n%s", err, output)
			}
			caught, _, _ = strings.Cut(caught, "\nFAIL")
			t.Logf("caught at seed%s", caught)
		})
	}
}
