package world

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/test/support/maasuser"
)

// Maas is the rig for MAAS.
type Maas struct {
	*simmaas.Simulator
	// Site may be changed until the world starts, and from then on through Edit.
	Site *simmaas.Site
	// Key is the one in the credentials. By default it is the admin's.
	Key string
}

// NewMaas returns a rig with the default site.
func NewMaas(hosts int) *Maas { return &Maas{Site: simmaas.NewSite(hosts), Key: simmaas.AdminKey} }

// Backend implements Rig.
func (*Maas) Backend() manager.Backend { return backendNamed(simmaas.Name) }

// Start implements Rig.
func (m *Maas) Start(hardware sim.Hardware) (http.Handler, func()) {
	m.Simulator = simmaas.Start(m.Site, sim.Options{Hardware: hardware})
	return m.Simulator, m.Close
}

// Credentials implements Rig.
func (m *Maas) Credentials(host string) map[string]string {
	return map[string]string{"MAAS_ENDPOINT": "http://" + host + ":5240/MAAS", "MAAS_API_KEY": m.Key}
}

// NewMachine implements Rig.
func (*Maas) NewMachine() infrav1.Machine {
	machine := &infrav1.MaasMachine{}
	machine.Spec.Image, machine.Spec.MinCPU, machine.Spec.MinMemory = simmaas.DefaultImage, 2, 4096
	return machine
}

// NewCluster implements Rig.
func (*Maas) NewCluster(secretName string) infrav1.Cluster {
	cluster := &infrav1.MaasCluster{}
	cluster.Spec.DNSDomain, cluster.Spec.CredentialsRef = simmaas.DefaultDomain, &infrav1.CredentialsReference{Name: secretName}
	return cluster
}

// Traits implements Rig.
func (*Maas) Traits() Traits { return Traits{} }

// Held implements Rig.
func (m *Maas) Held() []sim.Instance { return m.Inventory() }

// IDs implements Rig. They are in the order in which machines get them.
func (m *Maas) IDs() []string {
	var ids []string
	m.Edit(func(site *simmaas.Site) {
		for _, h := range slices.SortedStableFunc(slices.Values(site.Hosts), func(a, b *simmaas.Host) int { return cmp.Compare(a.CPUs, b.CPUs) }) {
			ids = append(ids, h.SystemID)
		}
	})
	return ids
}

// EditHost changes one host.
func (m *Maas) EditHost(id string, edit func(*simmaas.Host)) {
	m.Edit(func(site *simmaas.Site) { edit(site.Host(id)) })
}

// Host returns a copy of one host.
func (m *Maas) Host(id string) simmaas.Host {
	var host simmaas.Host
	m.EditHost(id, func(h *simmaas.Host) { host = *h })
	return host
}

// Describe implements Rig.
func (*Maas) Describe(request *http.Request) string {
	return request.Method + " " + request.URL.RequestURI()
}

// FailNext implements Rig.
func (m *Maas) FailNext(instances int, reason string) {
	for i, id := range m.IDs() {
		if i >= instances {
			reason = ""
		}
		m.EditHost(id, func(h *simmaas.Host) { h.Faults.Deploy = reason })
	}
}

// ReleaseAsAdmin implements Rig. The host is free at once.
func (m *Maas) ReleaseAsAdmin(id string) {
	m.unhindered(id, func() {
		m.EditHost(id, func(h *simmaas.Host) {
			if h.Status == simmaas.DiskErasing {
				h.Status = simmaas.FailedDiskErasing
			}
		})
		m.Do(simmaas.AdminKey, id, "power_off", nil)
		m.Do(simmaas.AdminKey, id, "release", nil)
	})
}

// unhindered lets someone else act on a host as if its BMC and the rack worked, and the site erased nothing.
func (m *Maas) unhindered(id string, act func()) {
	var (
		faults         simmaas.SiteFaults
		deadBMC, erase bool
	)
	swap := func(site *simmaas.Site) {
		site.Faults, faults = faults, site.Faults
		site.ForceErase, erase = erase, site.ForceErase
		if h := site.Host(id); h != nil {
			h.Faults.DeadBMC, deadBMC = deadBMC, h.Faults.DeadBMC
		}
	}
	m.Edit(swap)
	defer m.Edit(swap)
	act()
}

// RunAsStranger implements Rig.
func (m *Maas) RunAsStranger(id string) {
	m.unhindered(id, func() { m.Do(simmaas.StrangerKey, id, "deploy", nil) })
}

// RunUnmarked implements Rig.
func (m *Maas) RunUnmarked(id string) string {
	m.Do(m.Key, id, "deploy", nil)
	return fmt.Sprintf("maas:///%s/%s", m.Host(id).Zone, id)
}

// Do runs an operation on a host as the user with that key. It must succeed.
func (m *Maas) Do(key, id, op string, form url.Values) {
	m.Request(key, http.MethodPost, "machines/"+id+"/?op="+op, form)
}

// Request makes a request as the user with that key. It must succeed.
func (m *Maas) Request(key, method, path string, form url.Values) {
	reply := httptest.NewRecorder()
	m.ServeHTTP(reply, maasuser.Request("http://"+Server+"/MAAS", key, method, path, form))
	if reply.Code >= http.StatusMultipleChoices {
		panic(fmt.Sprintf("%s %s: %d %s", method, path, reply.Code, strings.TrimSpace(reply.Body.String())))
	}
}
