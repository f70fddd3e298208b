package conformance_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// pveNotSimulated matches the requests that Nodeyard never sends.
var pveNotSimulated = regexp.MustCompile(`^/cluster/(ha|sdn)/`)

// pveAcceptedDifference is matched against "VERSION SCENARIO: OPERATION PATH: RECORDED, simulated SIMULATED".
type pveAcceptedDifference struct{ pattern, reason string }

var pveAcceptedDifferences = []pveAcceptedDifference{
	{
		`unknown host: .* status: 500 hostname lookup .*, simulated 500 hostname lookup`,
		"The text ends with the resolver's. The recorded hosts had no DNS, and the simulated ones do.",
	},
	{
		`^9 active tasks: GET /tasks \.total: number, simulated absent$`,
		"A task of the driver's was running beside the probe, and the two are replayed apart.",
	},
	{
		`storage full: clone: task: .*exitstatus: "clone failed: .*, simulated "` + pveHostsFault,
		"The simulator does not count the space of disks. A Fault fails such a clone, with the text that the test gives.",
	},
	{
		`^9 (variants|iso-storage-full): .*exitstatus: "(clone|start) failed: .*, simulated "` + pveHostsFault,
		"The recorded hosts had Debian's QEMU, which failed to copy an EFI disk and to open an image of an odd size.",
	},
	{
		`^9 doctor-blind: .*exitstatus: "import failed: cp: cannot create .*, simulated "OK"$`,
		"An upload lost its folder to the deletion of the last ISO. The recording lacks the names of uploads, so the replay cannot tell which ISO is the last.",
	},
	{
		`^9 uefi-scsi-cloudinit: (PUT /qemu/config status: 400 .*, simulated 200 OK|GET /qemu/config \.data\.scsi30: absent, simulated string)$`,
		"A drive could not be hot-plugged on q35, for want of a PCI bridge. That is probably because no firmware ran to number the buses, so the simulator allows it.",
	},
	{
		`^9 uefi-scsi-cloudinit: GET /qemu/config \.data\.sata1: string, simulated absent$`,
		"Root attached this disk beside the API.",
	},
}

// pveSessions splits the recording. The probes ran beside the driver, on VMs of their own.
func pveSessions(lines []pveLine, version int) (all, probes, traffic []pveLine) {
	for _, line := range lines {
		switch {
		case !strings.HasPrefix(line.PVE, fmt.Sprint(version)), pveNotSimulated.MatchString(line.Path):
		case line.Case != "":
			probes = append(probes, line)
		default:
			traffic = append(traffic, line)
		}
	}
	return slices.Concat(probes, traffic), probes, traffic
}

func TestProxmoxSimulatorAnswersAsTheRecordedServerDid(t *testing.T) {
	lines := pveReadLines(t)
	occurs := map[pveAcceptedDifference]int{}
	compared := 0
	for _, version := range []int{8, 9} {
		all, probes, traffic := pveSessions(lines, version)
		for name, session := range map[string][]pveLine{"probes": probes, "the driver's traffic": traffic} {
			replay, equal := pveStartReplay(t, version, session, all), 0
			for _, line := range session {
				replay.stage(line)
				differences := replay.play(line)
				if len(differences) == 0 {
					equal++
				}
				for _, difference := range differences {
					occurs[pveAccept(t, line, fmt.Sprintf("%d %s%s: %s %s", version, line.Case, line.During, line.operation(), difference))]++
				}
			}
			compared += len(session)
			t.Logf("version %d, %s: %d of %d lines agree", version, name, equal, len(session))
		}
	}
	t.Logf("%d of the recording's %d lines were compared", compared, len(lines))
	if compared < len(lines)*95/100 {
		t.Error("too many lines are left out")
	}
	for _, accepted := range pveAcceptedDifferences {
		if occurs[accepted] == 0 {
			t.Errorf("the difference %q no longer occurs: take it off the list", accepted.pattern)
		}
	}
}

// pveAccept returns the entry that explains a difference, and fails the test if none does.
func pveAccept(t *testing.T, line pveLine, difference string) pveAcceptedDifference {
	t.Helper()
	for _, accepted := range pveAcceptedDifferences {
		if regexp.MustCompile(accepted.pattern).MatchString(difference) {
			return accepted
		}
	}
	t.Errorf("line %d: %s", line.Number, difference)
	return pveAcceptedDifference{}
}
