package simulated

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

const (
	proxmoxVersions = "8 or 9"
	// The templates on local storage have a name and a tag of their own, so that nothing that selects 9000 finds them.
	localTemplateID   = 9010
	localTemplateName = "ubuntu-2404-local"
	localTemplates    = 2
	// RealImageURL is the image that hardware for real guests can boot.
	RealImageURL = "https://images.example.com/real-guest.qcow2"
)

var proxmox = Backend{
	Name: simproxmox.Name, Title: "Proxmox VE", Hosts: 3, MinHosts: 1, MaxHosts: 100, Version: "9", Versions: proxmoxVersions,
	// The first label of a name says which host answers.
	ServerNames: []string{"pve1.sandbox.invalid", "pve2.sandbox.invalid", "pve3.sandbox.invalid"}, Port: 8006,
	Credentials: func(a Access) map[string]string {
		return map[string]string{
			"url": strings.Join(a.URLs, ","), "token": simproxmox.AdminToken.ID, "secret": simproxmox.AdminToken.Secret, "root_ca": string(a.CA),
		}
	},
	Exports: func(a Access) []Variable {
		return []Variable{
			{"PROXMOX_URL", strings.Join(a.URLs, ",")},
			{"PROXMOX_TOKEN", simproxmox.AdminToken.ID},
			{"PROXMOX_SECRET", simproxmox.AdminToken.Secret},
			{"PROXMOX_POOL_TOKEN", simproxmox.PoolToken.ID},
			{"PROXMOX_POOL_SECRET", simproxmox.PoolToken.Secret},
			// clusterctl cannot indent a value of several lines.
			{"PROXMOX_ROOT_CA_BASE64", base64.StdEncoding.EncodeToString(a.CA)},
		}
	},
	AdminExports: func(a Access) []Variable {
		return []Variable{
			{"PROXMOX_URL", strings.Join(a.URLs, ",")},
			{"PROXMOX_ADMIN_PASSWORD", simproxmox.RootPassword},
			{"PROXMOX_ROOT_CA_BASE64", base64.StdEncoding.EncodeToString(a.CA)},
		}
	},
	SiteVariables: proxmoxSiteVariables,
	Start:         startProxmox,
}

func proxmoxSiteVariables(hosts int) []Variable {
	var names []string
	site := simproxmox.NewSite(hosts)
	for _, host := range site.Hosts {
		names = append(names, host.Name)
	}
	return []Variable{
		{"PROXMOX_SOURCENODE", names[0]},
		{"ALLOWED_NODES", "[" + strings.Join(names, ",") + "]"},
		{"TEMPLATE_VMID", strconv.Itoa(simproxmox.DefaultTemplateID)},
		{"FLATCAR_TEMPLATE_VMID", strconv.Itoa(simproxmox.FlatcarTemplateID)},
		{"TEMPLATE_TAGS", strings.Join(simproxmox.DefaultTemplateTags, ",")},
		{"PROXMOX_IMAGE_URL", simproxmox.DefaultImageURL},
		{"PROXMOX_IMAGE_CHECKSUM", site.Images[simproxmox.DefaultImageURL].Checksum("sha256")},
		{"BOOT_VOLUME_DEVICE", "scsi0"},
		{"BRIDGE", simproxmox.DefaultBridge},
		// The rest of the subnet is the DHCP server's.
		{"NODE_IP_RANGES", "[198.18.64.10-198.18.71.254]"},
		{"IP_PREFIX", strconv.Itoa(simproxmox.Subnet.Bits())},
		{"GATEWAY", simproxmox.Gateway.String()},
		{"DNS_SERVERS", "[" + simproxmox.Gateway.String() + "]"},
		{"NODE_IPV6_RANGES", `["2001:db8:64::10-2001:db8:64::ffff"]`},
		{"IPV6_PREFIX", strconv.Itoa(simproxmox.Subnet6.Bits())},
		{"IPV6_GATEWAY", simproxmox.Subnet6.Addr().Next().String()},
	}
}

func startProxmox(o Options) (Simulator, error) {
	site := simproxmox.NewSite(o.Hosts)
	if o.Empty {
		site = simproxmox.NewEmptySite(o.Hosts)
	}
	if site.Version = map[string]int{"8": 8, "8.4": 8, "9": 9, "9.1": 9}[o.Version]; site.Version == 0 {
		return nil, fmt.Errorf("--version is %q: choose %s", o.Version, proxmoxVersions)
	}
	if o.Stored != nil {
		site = &simproxmox.Site{}
		if err := json.Unmarshal(o.Stored, site); err != nil {
			return nil, err
		}
	}
	for len(site.Hosts) < o.Hosts {
		site.AddHost()
	}
	if !site.StartedEmpty {
		furnishProxmox(site, o)
	}
	if o.RealGuests {
		site.AddImage(RealImageURL).Real = true
	}
	var hosts []string
	for _, host := range site.Hosts {
		hosts = append(hosts, host.Name)
	}
	simulator := simproxmox.Start(site, o.run())
	if o.CA.Cert != nil {
		if err := certifyHosts(simulator, hosts, o.CA, o.Names); err != nil {
			simulator.Close()
			return nil, err
		}
	}
	return proxmoxSimulator{simulator}, nil
}

// furnishProxmox adds what the sandbox's examples need, also to a site that was stored without it.
func furnishProxmox(site *simproxmox.Site, o Options) {
	grantQuorumRead(site)
	if site.Images == nil {
		upgradeForImages(site)
	} else if o.Stored == nil {
		addLocalTemplates(site)
	}
	if site.Mappings == nil {
		site.Mappings = simproxmox.NewSite(len(site.Hosts)).Mappings
	}
	if o.RealGuests && site.VMs[simproxmox.RealTemplateID] == nil {
		site.AddTemplate(simproxmox.RealTemplateID, site.Hosts[0].Name, simproxmox.SharedStorage, "real-guest").Guest.Real = true
	}
}

// upgradeForImages gives a site that was stored before it could download images what a new one has.
func upgradeForImages(site *simproxmox.Site) {
	fresh := simproxmox.NewSite(1)
	site.Images, site.Delays.Download = fresh.Images, fresh.Delays.Download
	for _, storage := range fresh.Storages {
		if stored := site.Storage(storage.Name); stored != nil {
			stored.Content = appendMissing(stored.Content, storage.Content...)
		}
	}
	addLocalTemplates(site)
}

// addLocalTemplates puts a copy of one template on each of the first hosts. It leaves out one whose VMID is taken.
func addLocalTemplates(site *simproxmox.Site) {
	for i, host := range site.Hosts[:min(localTemplates, len(site.Hosts))] {
		if site.CheckTemplate(localTemplateID+i, host.Name, simproxmox.LocalDiskStorage, localTemplateName) == nil {
			site.AddTemplate(localTemplateID+i, host.Name, simproxmox.LocalDiskStorage, localTemplateName, localTemplateName)
		}
	}
}

// grantQuorumRead updates the pool token of a site that was stored before Nodeyard read the quorum.
func grantQuorumRead(site *simproxmox.Site) {
	account, needed := site.Account(simproxmox.PoolToken.ID), simproxmox.QuorumACL()
	if account != nil && !slices.ContainsFunc(account.ACLs, func(acl simproxmox.ACL) bool { return acl.Path == needed.Path }) {
		account.ACLs = append(account.ACLs, needed)
	}
}

type proxmoxSimulator struct{ *simproxmox.Simulator }

func (p proxmoxSimulator) FindMachine(name string) (string, bool) {
	id, _ := p.Find(name)
	vmid, err := strconv.Atoi(id)
	return simproxmox.HardwareID(vmid), err == nil
}

func (p proxmoxSimulator) FindHost(name string) (id string, found bool) {
	p.Edit(func(site *simproxmox.Site) { found = site.Host(name) != nil })
	return name, found
}

func (p proxmoxSimulator) SetHost(host string, state HostState) {
	failStarts := simproxmox.Fault{Task: simproxmox.TaskStart, Host: host, Times: -1, Exit: "start failed: QEMU exited with code 1"}
	switch state {
	case HostUp:
		p.Edit(func(site *simproxmox.Site) {
			site.Faults = slices.DeleteFunc(site.Faults, func(f simproxmox.Fault) bool { return f == failStarts })
		})
		p.SetHostDown(host, false)
	case HostDown:
		p.SetHostDown(host, true)
	case HostFailsDeployments:
		p.AddFault(failStarts)
	}
}
