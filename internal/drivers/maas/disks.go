package maas

import (
	"fmt"
	"regexp"
	"slices"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// MAAS has its installer wipe the partition table and the superblocks of every disk that it lists for a host, used or
// not, and has no option to spare one. Only a disk that MAAS does not list keeps its data through a deployment.

// wipeTag, on a disk in MAAS, says that it holds nothing to keep.
const wipeTag = "nodeyard-wipe"

// wouldWipe says which data disks a deployment would destroy, or returns "".
func (h host) wouldWipe(s infrav1.MaasMachineSettings) string {
	var names []string
	for _, disk := range h.Disks {
		if !s.DeployInMemory && !h.isSystemDisk(disk) && !slices.Contains(disk.Tags, wipeTag) {
			names = append(names, disk.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("MAAS lists its disks %s, and wipes every listed disk when it deploys a host", driver.Enumerate(names))
}

func (h host) hideRemedy() string {
	remedy := "remove those disks from the host's storage in MAAS, which leaves their data alone, or give them the tag " + wipeTag + " if they hold none"
	if h.Status != statusReady {
		return releaseByHand + ", and then " + remedy
	}
	return remedy
}

// isSystemDisk is true for the boot disk, a disk that has the root file system, and their mirrors.
func (h host) isSystemDisk(disk blockDevice) bool {
	boot := h.Disks[0]
	if h.BootDisk != nil {
		boot = *h.BootDisk
	}
	isRoot := func(p partition) bool { return p.Filesystem.MountPoint == "/" }
	return disk.ID == boot.ID || disk.Filesystem.MountPoint == "/" || slices.ContainsFunc(disk.Partitions, isRoot) ||
		slices.ContainsFunc(disk.raids(), func(name string) bool { return slices.Contains(boot.raids(), name) })
}

// raidMember is the only place in which a host's record says what a RAID is made of.
var raidMember = regexp.MustCompile(`^(?:Active|Spare) \S+ device for (.+)$`)

// raids names those that the disk or one of its partitions is part of.
func (disk blockDevice) raids() (names []string) {
	for _, part := range append([]partition{{UsedFor: disk.UsedFor}}, disk.Partitions...) {
		if member := raidMember.FindStringSubmatch(part.UsedFor); member != nil {
			names = append(names, member[1])
		}
	}
	return names
}

// reusesHost is true if the host's data disks are to outlive the machine.
func reusesHost(m machine) bool { return m.Settings.HostReuse || m.Claim.Inherited != "" }
