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

// cut replaces a piece of the manager's source. Its file is relative to internal/controller.
type cut struct{ file, old, new string }

// safeguards say how to take each out. That happens only in an overlay, so no such switch ships.
var safeguards = map[string][]cut{
	"a claim is recorded first": {
		{"scope/connection.go", "change()\n\t\treturn s.Save(ctx)", "change()\n\t\treturn nil"},
		{"scope/call.go", "Rfc3339Copy()}\n\treturn s.Save(ctx)", "Rfc3339Copy()}\n\treturn nil"},
	},
	"a call is recorded first": {{"scope/call.go", "Rfc3339Copy()}\n\treturn s.Save(ctx)", "Rfc3339Copy()}\n\treturn nil"}},
	"the settle time":          {{"scope/call.go", "call.Since.Add(s.SettleTime)", "call.Since.Time"}},
	"the mark check":           {{"machine/steps.go", "&& instance.Mark == s.DriverClaim().Mark", "&& instance.Phase != driver.Free && instance.Phase != driver.Absent"}},
	"proven absence": {{
		"machine/release.go", "\tif err != nil || s.waiting {",
		"\tif driver.Is(err, driver.Transient) {\n\t\ts.instance = &driver.Instance{Phase: driver.Absent}\n\t\treturn true, nil\n\t}\n\tif err != nil || s.waiting {",
	}},
	"quorum on Proxmox":                            {{"../drivers/proxmox/quorum.go", " && row.Quorate.bool() {", " {"}},
	"freeing disks first on Proxmox":               {{"../drivers/proxmox/destroy.go", "if len(doomed) == 0 {", "if len(doomed) >= 0 {"}},
	"the wait for an unanswered upload to Proxmox": {{"scope/call.go", "claim.UnansweredUpload.Add(s.SettleTime)", "claim.UnansweredUpload.Time"}},
	"waiting until gone":                           {{"machine/release.go", "return !s.ours(*s.instance) || s.instance.Phase == driver.Quarantined, nil", "return true, nil"}},
	"hands off during a move": {
		{"scope/scope.go", "(s.Cluster != nil && annotations.IsPaused(s.Cluster, s.object))", "false"},
		{"scope/call.go", "if ptr.Deref(cluster.Spec.Paused, false) {", "if ptr.Deref(cluster.Spec.Paused, false) && false {"},
		{"scope/controller.go", "if moved || (", "if (moved && false) || ("},
	},
}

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
		original := filepath.Join("..", "..", "internal", "controller", c.file)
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
