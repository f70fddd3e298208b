package world

import (
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

// FirstVMID starts the range of the rig's machines.
const FirstVMID = 500

// Proxmox is the rig for Proxmox VE.
type Proxmox struct {
	*simproxmox.Simulator
	// Site may be changed until the world starts, and from then on through Edit.
	Site *simproxmox.Site
	// Token is the one in the credentials. By default it is the admin's.
	Token simproxmox.Token
	// Machine is what each machine starts as.
	Machine infrav1.ProxmoxMachineSettings
	// Via names what the credentials have URLs for: hosts, or the Balancer. By default they have one URL,
	// which leads to the first host that is up.
	Via []string
}

// Balancer is a load balancer that gives each request to any host that is up, with quorum or without.
const Balancer = "balancer"

const viaDomain = ".proxmox.test"

// Address is the host name of an entry of Via.
func (*Proxmox) Address(via string) string { return via + viaDomain }

func (p *Proxmox) join(w *World) {
	random := rand.New(&lockedSource{source: rand.NewPCG(3, 4)})
	for _, name := range p.Via {
		w.AddServer(p.Address(name), http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
			if name == Balancer {
				p.Edit(func(site *simproxmox.Site) {
					up := slices.DeleteFunc(slices.Clone(site.Hosts), func(h *simproxmox.Host) bool { return h.Down })
					request.Host = up[random.IntN(len(up))].Name
				})
			}
			p.ServeHTTP(reply, request)
		}))
	}
}

// NewProxmox returns a rig with three hosts, and a range of so many VMIDs.
func NewProxmox(vmIDs int) *Proxmox {
	site := simproxmox.NewSite(3)
	// Each second of a task costs real time, since it is polled.
	site.Delays.Copy, site.Delays.Migrate = 5*time.Second, 3*time.Second
	return &Proxmox{Site: site, Token: simproxmox.AdminToken, Machine: infrav1.ProxmoxMachineSettings{
		TemplateID: simproxmox.DefaultTemplateID, NumCores: 2, MemoryMiB: 4096, Pool: simproxmox.DefaultPool,
		VMIDRange: &infrav1.ProxmoxVMIDRange{Start: FirstVMID, End: FirstVMID + int64(vmIDs) - 1},
		Disks:     infrav1.ProxmoxDisks{BootVolume: &infrav1.ProxmoxDisk{Disk: "scsi0", SizeGB: 40}},
	}}
}

// proxmoxVariants differ in what the driver is told, and between them take every way of setting a VM up.
var proxmoxVariants = map[string]func(*Proxmox){
	"proxmox-8-phrase-only": func(p *Proxmox) {
		p.Site.Version, p.Site.ErrorText = 8, simproxmox.PhraseOnly
		p.Machine.Disks.AdditionalVolumes = []infrav1.ProxmoxDataDisk{{ProxmoxDisk: infrav1.ProxmoxDisk{Disk: "scsi1", SizeGB: 10}}}
	},
	"proxmox-no-text": func(p *Proxmox) {
		p.Site.ErrorText = simproxmox.NoText
		p.Machine.Storage, p.Machine.ISOStorage = simproxmox.LocalDiskStorage, simproxmox.LocalISOStorage
		p.Machine.AllowedNodes = []string{"pve2", "pve3"}
	},
	"proxmox-pool-token": func(p *Proxmox) { p.Token = simproxmox.PoolToken },
}

// Backend implements Rig.
func (*Proxmox) Backend() manager.Backend { return backendNamed(simproxmox.Name) }

// Start implements Rig.
func (p *Proxmox) Start(hardware sim.Hardware) (http.Handler, func()) {
	p.Simulator = simproxmox.Start(p.Site, sim.Options{Hardware: hardware})
	return p.Simulator, p.Close
}

// Credentials implements Rig.
func (p *Proxmox) Credentials(host string) map[string]string {
	urls := "https://" + host + ":8006"
	if len(p.Via) > 0 {
		urls = "https://" + strings.Join(p.Via, viaDomain+":8006 https://") + viaDomain + ":8006"
	}
	return map[string]string{"url": urls, "token": p.Token.ID, "secret": p.Token.Secret}
}

// NewMachine implements Rig.
func (p *Proxmox) NewMachine() infrav1.Machine {
	return &infrav1.ProxmoxMachine{Spec: infrav1.ProxmoxMachineSpec{ProxmoxMachineSettings: *p.Machine.DeepCopy()}}
}

// NewCluster implements Rig. It takes its endpoint from its range.
func (*Proxmox) NewCluster(secretName string) infrav1.Cluster {
	cluster := &infrav1.ProxmoxCluster{}
	cluster.Spec.CredentialsRef = &infrav1.CredentialsReference{Name: secretName}
	cluster.Spec.IPv4Config = &infrav1.AddressRange{Addresses: []string{"198.18.64.10-198.18.65.254"}, Prefix: 20, Gateway: "198.18.64.1"}
	return cluster
}

var proxmoxObject = regexp.MustCompile(`^/api2/json/nodes/[^/]+/|/(\d+|UPID.*|[^/]+:iso/.*)(/|$)`)

// Describe implements Rig: "POST qemu/clone", "DELETE storage/shared/content".
func (*Proxmox) Describe(request *http.Request) string {
	return request.Method + " " + proxmoxObject.ReplaceAllString(request.URL.Path, "$2")
}

// Traits implements Rig.
func (*Proxmox) Traits() Traits { return Traits{} }

// Held implements Rig.
func (p *Proxmox) Held() []sim.Instance { return p.Inventory() }

// IDs implements Rig.
func (p *Proxmox) IDs() []string {
	var ids []string
	for id := p.Machine.VMIDRange.Start; id <= p.Machine.VMIDRange.End; id++ {
		ids = append(ids, strconv.FormatInt(id, 10))
	}
	return ids
}

// FailNext implements Rig.
func (p *Proxmox) FailNext(instances int, reason string) {
	p.Edit(func(site *simproxmox.Site) {
		site.Faults = slices.DeleteFunc(site.Faults, func(f simproxmox.Fault) bool { return f.Task == simproxmox.TaskStart })
	})
	if instances > 0 {
		p.AddFault(simproxmox.Fault{Task: simproxmox.TaskStart, Times: instances, Exit: reason})
	}
}

// ReleaseAsAdmin implements Rig.
func (p *Proxmox) ReleaseAsAdmin(id string) { p.DestroyVM(VMID(id)) }

// RunAsStranger implements Rig.
func (p *Proxmox) RunAsStranger(id string) { p.run(id, "") }

// RunUnmarked implements Rig.
func (p *Proxmox) RunUnmarked(id string) string { return p.run(id, "#cloud-config\n") }

func (p *Proxmox) run(id, userData string) string {
	return "proxmox://" + strings.ToLower(p.CreateVM(simproxmox.VMSpec{VMID: VMID(id), Name: "theirs-" + id, Pool: simproxmox.DefaultPool, UserData: userData}))
}

// VMOf returns a copy of a machine's VM, or the zero one.
func (p *Proxmox) VMOf(machine Machine) simproxmox.VM {
	vm, _ := p.VM(VMID(machine.ID()))
	return vm
}

// VMID returns zero for what is no number.
func VMID(id string) int {
	number, _ := strconv.Atoi(id)
	return number
}
