package world

import (
	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simhivelocity "github.com/nodeyard/nodeyard/internal/sandbox/sim/hivelocity"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
)

// StorageRig is a Rig whose hosts have data disks.
type StorageRig interface {
	Rig
	// Data is what is on a host's data disks. It is never the same again once they have been wiped.
	Data(id string) string
	// Scrubbed reports whether a host was erased, as far as its back end can, when it was last released.
	Scrubbed(id string) bool
	// FailInstall has a host's installations fail, until the reason is empty again.
	FailInstall(id, reason string)
}

// StorageRigs are set up as hostReuse needs.
var StorageRigs = map[string]func(size int) StorageRig{
	"maas":       func(size int) StorageRig { return NewStorageMaas(size, 7) },
	"maas-3.4":   func(size int) StorageRig { return NewStorageMaas(size, 4) },
	"hivelocity": func(size int) StorageRig { return NewHivelocity(size) },
	"hivelocity-lagging": func(size int) StorageRig {
		rig := NewHivelocity(size)
		rig.Site.Quirks = hivelocityVariants["hivelocity-lagging"]
		return rig
	},
}

// Erasing has a machine's release erase its host, on a back end that leaves the choice.
func Erasing(m infrav1.Machine) {
	if maas, is := m.(*infrav1.MaasMachine); is {
		maas.Spec.DiskErase = infrav1.MaasDiskEraseQuick
	}
}

// NewStorageMaas returns a MAAS 3.minor that does not list its hosts' data disks.
func NewStorageMaas(hosts, minor int) *Maas {
	rig := NewMaas(hosts)
	rig.Site.Minor = minor
	for _, h := range rig.Site.Hosts {
		h.DisksUnlisted = true
	}
	return rig
}

// Data implements StorageRig.
func (m *Maas) Data(id string) string { return m.Host(id).Data }

// Scrubbed implements StorageRig.
func (m *Maas) Scrubbed(id string) bool { return m.Host(id).Erased != "" }

// FailInstall implements StorageRig.
func (m *Maas) FailInstall(id, reason string) {
	m.EditHost(id, func(h *simmaas.Host) { h.Faults.Deploy = reason })
}

// Data implements StorageRig.
func (h *Hivelocity) Data(id string) string { return h.Device(id).Data }

// Scrubbed implements StorageRig.
func (h *Hivelocity) Scrubbed(id string) bool { return h.Device(id).Hostname == "released.example.com" }

// FailInstall implements StorageRig.
func (h *Hivelocity) FailInstall(id, reason string) {
	h.EditDevice(id, func(d *simhivelocity.Device) { d.Faults.FailInstall = reason })
}
