package faults_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var sabotage = flag.Bool("sabotage", false, "Run the campaign without each safeguard in turn.")

// cut replaces a piece of the manager's source. Its file is relative to internal.
type cut struct{ file, old, new string }

// safeguards say how to take each out. That happens only in an overlay, so no such switch ships.
var safeguards = map[string][]cut{
	"a claim is recorded first": {{"controller/scope/connection.go", "change()\n\t\treturn s.Save(ctx)", "change()\n\t\treturn nil"}, unrecordedCall},
	"a call is recorded first":  {unrecordedCall},
	"the settle time":           {{"driver/executor/settle.go", "CallInFlight.Since.Add(j.SettleTime)", "CallInFlight.Since.Time"}},
	"the mark check":            {{"driver/executor/executor.go", "&& string(instance.Mark) == claim.Mark", "&& instance.Phase != driver.Free && instance.Phase != driver.Absent"}},
	"proven absence": {{
		"controller/machine/backend.go", "\treturn s.learn(ctx, step, err)\n}\n\n// call",
		"\tif goal == driver.GoalGone && driver.Is(err, driver.Transient) {\n\t\tstep, err = driver.Step{Instance: driver.Instance{Phase: driver.Absent}}, nil\n\t}\n\treturn s.learn(ctx, step, err)\n}\n\n// call",
	}},
	"quorum on Proxmox":                            {{"drivers/proxmox/quorum.go", " && row.Quorate.bool() {", " {"}},
	"freeing disks first on Proxmox":               {{"drivers/proxmox/destroy.go", "if len(doomed) == 0 {", "if len(doomed) >= 0 {"}},
	"the wait for an unanswered upload to Proxmox": {{"driver/executor/settle.go", "UnansweredUpload.Add(j.SettleTime)", "UnansweredUpload.Time"}},
	"waiting until gone":                           {{"lifecycle/release.go", "gone := !o.Ours || instance.Phase == driver.Quarantined", "gone := true"}},
	"hands off during a move": {
		{"controller/scope/scope.go", "(s.Cluster != nil && annotations.IsPaused(s.Cluster, s.object))", "false"},
		{"controller/scope/call.go", "if ptr.Deref(cluster.Spec.Paused, false) {", "if ptr.Deref(cluster.Spec.Paused, false) && false {"},
		{"controller/scope/controller.go", "if moved || (", "if (moved && false) || ("},
	},
}

var unrecordedCall = cut{"driver/executor/executor.go", "if j.Save == nil {", "if j.Save == nil || j.Claim != nil {"}

// overlay returns the path of a file for go's -overlay.
func overlay(t *testing.T, cuts []cut) string {
	t.Helper()
	dir, replace := t.TempDir(), map[string]string{}
	write := func(name string, data []byte) string {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	for i, c := range cuts {
		original := filepath.Join("..", "..", "internal", c.file)
		source, err := os.ReadFile(original)
		if count := strings.Count(string(source), c.old); err != nil || count != 1 {
			t.Fatalf("%s has %q %d times: say anew how to take this safeguard out (%v)", c.file, c.old, count, err)
		}
		replace[original] = write(fmt.Sprintf("%d.go", i), []byte(strings.Replace(string(source), c.old, c.new, 1)))
	}
	description, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		t.Fatal(err)
	}
	return write("overlay.json", description)
}

// Without -sabotage this only checks that the cuts still fit the source.
func TestTheCampaignMissesNoSafeguard(t *testing.T) {
	for name, cuts := range safeguards {
		t.Run(name, func(t *testing.T) {
			path := overlay(t, cuts)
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
