package maas

import (
	"context"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

const bytesPerGB = 1e9

// shapeOf returns the least that the settings accept.
func shapeOf(m driver.Machine) (driver.Shape, error) {
	s := typed(m).Settings
	least := driver.Hardware{CPUs: int64(s.MinCPU), MemoryMiB: int64(s.MinMemory), Architecture: s.Architecture}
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
	ready, err := d.readyHosts(ctx, m)
	if err != nil {
		return infrav1.NodeShape{}, err
	}
	matching, lacking := d.fitting(m, image, ready)
	if len(matching) == 0 {
		return infrav1.NodeShape{}, driver.Errorf(driver.NoCapacity, "no host that meets the other requirements has %s: add such a host, or ask for less", lacking)
	}
	// If all are closed, a scale-up waits for one of them.
	matching = driver.Prefer(matching, func(h host) bool { return !request.Closed(h.SystemID) })
	// The first machine of a group chooses its architecture in the same way.
	matching = tallyOf(matching).keepCommonest(matching)

	least := matching[0].hardware()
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
		CPUs: int64(h.CPUCount), MemoryMiB: int64(h.MemoryMiB), DiskBytes: h.bootDiskGB() * bytesPerGB, Architecture: architectures[h.family()],
	}
}

// size is MAAS's own measure of a host.
func (h host) size() float64 { return float64(h.CPUCount) + float64(h.MemoryMiB)/1024 }
