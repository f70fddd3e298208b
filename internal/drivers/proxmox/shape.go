package proxmox

import (
	"cmp"
	"context"
	"strings"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// shapeOf returns what the settings alone say. Hardware that they leave out is the template's.
func shapeOf(m driver.Machine) (driver.Shape, error) {
	s := typed(m).Settings
	stated := driver.Hardware{CPUs: int64(s.NumCores) * int64(max(s.NumSockets, 1)), MemoryMiB: int64(s.MemoryMiB), Architecture: infrav1.ArchitectureAmd64}
	if boot := s.Disks.BootVolume; boot != nil {
		stated.DiskBytes = int64(boot.SizeGB) * gibibyte
	}
	return driver.Shape{NodeShape: stated.Node(), Open: s.NumSockets == 0 || stated.CPUs == 0 || stated.MemoryMiB == 0 || stated.DiskBytes == 0}, nil
}

// Shape implements driver.ShapeReader.
func (d *Driver) Shape(ctx context.Context, m driver.Machine) (infrav1.NodeShape, error) {
	s := typed(m).Settings
	sources, err := d.findSources(ctx, s, d.memory.site())
	if err != nil {
		return infrav1.NodeShape{}, err
	}
	least := s.hardwareFrom(sources[0].config)
	for _, copied := range sources[1:] {
		least = least.Least(s.hardwareFrom(copied.config))
	}
	return least.Node(), nil
}

// hardwareFrom is that of a clone of the template, once it is set up.
func (s Settings) hardwareFrom(template config) driver.Hardware {
	hardware := driver.Hardware{
		CPUs:      s.cpus(template),
		MemoryMiB: s.memoryMiB(template), DiskBytes: template.bootDiskBytes(), Architecture: infrav1.ArchitectureAmd64,
	}
	// Only so many are plugged in at the start.
	if plugged := template["vcpus"].int(); plugged > 0 {
		hardware.CPUs = min(hardware.CPUs, plugged)
	}
	if boot := s.Disks.BootVolume; boot != nil {
		hardware.DiskBytes = int64(boot.SizeGB) * gibibyte
	}
	if template.isARM() {
		hardware.Architecture = infrav1.ArchitectureArm64
	}
	return hardware
}

// bootDiskBytes is zero if the boot order names no disk.
func (c config) bootDiskBytes() int64 {
	for slot := range strings.SplitSeq(cmp.Or(c.properties("boot")["order"], c.text("bootdisk")), ";") {
		if d := c.drive(slot); d.isDisk() && d.bytes > 0 {
			return d.bytes
		}
	}
	return 0
}
