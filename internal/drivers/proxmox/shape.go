package proxmox

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"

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
	return driver.Shape{NodeShape: stated.Node(), Open: s.NumSockets == 0 || stated.CPUs == 0 || stated.MemoryMiB == 0 || stated.DiskBytes == 0 || len(s.PCIDevices) > 0}, nil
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
	shape := least.Node()
	gpus, err := d.leastGPUs(ctx, s, sources)
	for name, count := range gpus {
		shape.Capacity[name] = *apiresource.NewQuantity(count, apiresource.DecimalSI)
	}
	return shape, err
}

// gpuResources has, by PCI vendor, the name under which that vendor's device plug-in offers a GPU. Intel is missing,
// since its devices are as often NICs.
var gpuResources = map[string]corev1.ResourceName{"10de": "nvidia.com/gpu", "1002": "amd.com/gpu"}

// leastGPUs counts those that a clone of any copy of the template has.
func (d *Driver) leastGPUs(ctx context.Context, s Settings, sources []source) (map[corev1.ResourceName]int64, error) {
	var least map[corev1.ResourceName]int64
	for i, from := range sources {
		gpus, err := d.countGPUs(ctx, s, from.config)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			least = gpus
		}
		for name := range least {
			least[name] = min(least[name], gpus[name])
		}
	}
	maps.DeleteFunc(least, func(name corev1.ResourceName, count int64) bool { return name == "" || count == 0 })
	return least, nil
}

func (d *Driver) countGPUs(ctx context.Context, s Settings, template config) (map[corev1.ResourceName]int64, error) {
	var used []mappingReply
	for _, use := range s.pciUses(template) {
		mappings, err := d.catalog.mappings.Get(ctx, "pci")
		if err != nil {
			return nil, err
		}
		if at := slices.IndexFunc(mappings, func(m mappingReply) bool { return m.ID == use.mapping }); at >= 0 {
			used = append(used, mappings[at])
		} else if len(s.PCIDevices) > 0 {
			return nil, driver.Errorf(driver.Misconfigured,
				"Proxmox does not show the PCI mapping %q: create it, or give the token Mapping.Use on /mapping/pci/%[1]s", use.mapping)
		}
	}
	return gpusIn(used), nil
}

func gpusIn(used []mappingReply) map[corev1.ResourceName]int64 {
	gpus := map[corev1.ResourceName]int64{}
	for _, m := range used {
		if !slices.ContainsFunc(used, m.accompanies) {
			gpus[m.gpuResource()]++
		}
	}
	return gpus
}

// accompanies is true for a mapping that has only further functions of the other's cards, such as their audio.
func (m mappingReply) accompanies(other mappingReply) bool {
	return m.ID != other.ID && !slices.ContainsFunc(m.Entries, func(entry string) bool {
		p := parseProperties(entry)
		card, function, _ := strings.Cut(p["path"], ".")
		return function == "" || function[0] == '0' || !slices.Contains(other.on(p["node"]), card+".0")
	})
}

// gpuResource is empty unless all of the mapping's devices are GPUs of one vendor.
func (m mappingReply) gpuResource() (name corev1.ResourceName) {
	for i, entry := range m.Entries {
		vendor, _, _ := strings.Cut(strings.ToLower(parseProperties(entry)["id"]), ":")
		if i > 0 && gpuResources[vendor] != name {
			return ""
		}
		name = gpuResources[vendor]
	}
	return name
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
