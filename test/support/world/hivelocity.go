package world

import (
	"net/http"
	"regexp"
	"strconv"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	simhivelocity "github.com/nodeyard/nodeyard/internal/sandbox/sim/hivelocity"
)

// Hivelocity is the rig for Hivelocity.
type Hivelocity struct {
	*simhivelocity.Simulator
	// Site may be changed until the world starts, and from then on through Edit.
	Site *simhivelocity.Site
	// Key is the one in the credentials.
	Key string
}

// NewHivelocity returns a rig with so many free devices.
func NewHivelocity(devices int) *Hivelocity {
	return &Hivelocity{Site: simhivelocity.NewSite(devices), Key: simhivelocity.APIKey}
}

// hivelocityVariants take the other side of what is not known about the vendor.
var hivelocityVariants = map[string]simhivelocity.Quirks{
	"hivelocity-lagging": {
		ReadLag: 15 * time.Second, ListLag: 20 * time.Second, ExtraReloadLag: time.Minute, ScriptShownLate: true, ScriptShownWithCRLF: true,
		IsReloadOnlyEarly: true, PowerOnDuringLag: true, ReloadDuringReloadAccepted: true, RedundantPowerAccepted: true, PowerSkipsPending: true,
		OmittedFieldsCleared: true, TagsSorted: true, OnlyKnownTagCharacters: true, MaxTagLength: 64, EventsNewestFirst: true,
		IsReloadAfterFailure: true, WrongKeyStatus: http.StatusForbidden, UnknownDeviceStatus: http.StatusForbidden,
	},
}

// Backend implements Rig.
func (*Hivelocity) Backend() manager.Backend { return backendNamed(simhivelocity.Name) }

// Traits implements Rig.
func (*Hivelocity) Traits() Traits {
	return Traits{Text: true, LastWriterWins: true, OwnEndpoint: true}
}

// Start implements Rig.
func (h *Hivelocity) Start(hardware sim.Hardware) (http.Handler, func()) {
	h.Simulator = simhivelocity.Start(h.Site, sim.Options{Hardware: hardware})
	return h.Simulator, h.Close
}

// Credentials implements Rig.
func (h *Hivelocity) Credentials(host string) map[string]string {
	return map[string]string{"HIVELOCITY_API_URL": "https://" + host, "HIVELOCITY_API_KEY": h.Key}
}

// NewMachine implements Rig.
func (*Hivelocity) NewMachine() infrav1.Machine {
	machine := &infrav1.HivelocityMachine{}
	machine.Spec.ImageName = simhivelocity.DefaultImage
	return machine
}

// NewCluster implements Rig.
func (*Hivelocity) NewCluster(secretName string) infrav1.Cluster {
	cluster := &infrav1.HivelocityCluster{}
	cluster.Spec.ControlPlaneEndpoint, cluster.Spec.ControlPlaneRegion = foreignEndpoint, simhivelocity.DefaultLocation
	cluster.Spec.HivelocitySecretRef = &infrav1.HivelocitySecretReference{Name: secretName, Key: "HIVELOCITY_API_KEY"}
	cluster.Spec.SSHKey = &infrav1.HivelocitySSHKey{Name: simhivelocity.DefaultSSHKey}
	return cluster
}

// Held implements Rig.
func (h *Hivelocity) Held() []sim.Instance { return h.Inventory() }

var hivelocityObject = regexp.MustCompile(`^/api/v2/|/\d+`)

// Describe implements Rig: "PUT device/tags", "PUT bare-metal-devices".
func (*Hivelocity) Describe(request *http.Request) string {
	return request.Method + " " + hivelocityObject.ReplaceAllString(request.URL.RequestURI(), "")
}

// IDs implements Rig. They are in the order in which machines get them.
func (h *Hivelocity) IDs() []string {
	var ids []string
	h.Edit(func(site *simhivelocity.Site) {
		for _, device := range site.Devices {
			ids = append(ids, strconv.Itoa(device.ID))
		}
	})
	return ids
}

// EditDevice changes one device.
func (h *Hivelocity) EditDevice(id string, edit func(*simhivelocity.Device)) {
	h.Edit(func(site *simhivelocity.Site) { edit(site.Device(id)) })
}

// Device returns a copy of one device.
func (h *Hivelocity) Device(id string) (device simhivelocity.Device) {
	h.EditDevice(id, func(d *simhivelocity.Device) { device = *d })
	return device
}

// FailNext implements Rig.
func (h *Hivelocity) FailNext(instances int, reason string) {
	for i, id := range h.IDs() {
		if i >= instances {
			reason = ""
		}
		h.EditDevice(id, func(d *simhivelocity.Device) { d.Faults.FailInstall = reason })
	}
}

// ReleaseAsAdmin implements Rig.
func (h *Hivelocity) ReleaseAsAdmin(id string) { h.ReleaseByHand(id) }

// RunAsStranger implements Rig.
func (h *Hivelocity) RunAsStranger(id string) { h.RunUnmarked(id) }

// RunUnmarked implements Rig.
func (h *Hivelocity) RunUnmarked(id string) string {
	h.RunAsOldProvider(id, "theirs", "theirs-"+id)
	return "hivelocity://" + id
}
