package maas

import (
	"cmp"
	"context"
	"maps"
	"slices"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

const bytesPerGB = 1e9

// architectures are by MAAS's names for them.
var architectures = map[string]infrav1.Architecture{
	"amd64": infrav1.ArchitectureAmd64, "arm64": infrav1.ArchitectureArm64, "s390x": infrav1.ArchitectureS390x, "ppc64el": infrav1.ArchitecturePpc64le,
}

// shapeOf returns the least that the settings accept.
func shapeOf(m driver.Machine) (driver.Shape, error) {
	s := typed(m).Settings
	least := driver.Hardware{CPUs: int64(s.MinCPU), MemoryMiB: int64(s.MinMemory)}
	if !s.DeployInMemory {
		least.DiskBytes = int64(s.MinDiskSize) * bytesPerGB
	}
	return driver.Shape{NodeShape: least.Node(), Open: true}, nil
}

// Shape implements driver.ShapeReader. Hosts in use count too, so that scaling does not change the answer.
func (d *Driver) Shape(ctx context.Context, request driver.Machine) (infrav1.NodeShape, error) {
	m := typed(request)
	s := m.Settings
	image, err := d.checkSettings(ctx, m)
	if err != nil {
		return infrav1.NodeShape{}, err
	}
	matching, err := d.readyHosts(ctx, m)
	if err != nil {
		return infrav1.NodeShape{}, err
	}
	d.mu.Lock()
	matching = slices.AppendSeq(matching, maps.Values(d.own))
	d.mu.Unlock()
	// A host with a dead BMC counts, since it may be repaired at any time.
	usable := need{text: "a disk, a network link and power control", metBy: func(h host) bool { return h.defect(s) == "" }}
	for _, need := range append(needs(m, image), usable) {
		if matching = slices.DeleteFunc(matching, func(h host) bool { return !need.metBy(h) }); len(matching) == 0 {
			return infrav1.NodeShape{}, driver.Errorf(driver.NoCapacity, "no host that meets the other requirements has %s: add such a host, or ask for less", need.text)
		}
	}

	smallest := slices.MinFunc(matching, func(a, b host) int {
		return cmp.Or(cmp.Compare(a.size(), b.size()), cmp.Compare(a.SystemID, b.SystemID))
	})
	least := smallest.hardware()
	for _, h := range matching {
		least = least.Least(h.hardware())
	}
	if s.DeployInMemory {
		least.DiskBytes = 0
	}
	return least.Node(), nil
}

func (h host) hardware() driver.Hardware {
	return driver.Hardware{
		CPUs: int64(h.CPUCount), MemoryMiB: int64(h.MemoryMiB), DiskBytes: h.bootDiskGB() * bytesPerGB, Architecture: architectures[cpuFamily(h.Architecture)],
	}
}

// size is MAAS's own measure of a host.
func (h host) size() float64 { return float64(h.CPUCount) + float64(h.MemoryMiB)/1024 }
