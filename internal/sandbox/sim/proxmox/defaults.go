package proxmox

import (
	"crypto/rand"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"
)

// What the default site offers.
const (
	DefaultPool         = "kubernetes"
	DefaultBridge       = "vmbr0"
	DefaultTemplateID   = 9000
	DefaultTemplateName = "ubuntu-2404-kube"
	FlatcarTemplateID   = 9001
	FlatcarTemplateName = "flatcar-kube"
	// RealTemplateID is for a site whose hardware can boot a real system.
	RealTemplateID = 9002

	// LocalISOStorage and LocalDiskStorage are each host's own. SharedStorage takes disks and ISOs.
	// Those that take ISOs also take files to import.
	LocalISOStorage  = "local"
	LocalDiskStorage = "local-lvm"
	SharedStorage    = "shared"
)

// The tags of the default site's templates.
var (
	DefaultTemplateTags = []string{"kubernetes", "ubuntu-2404"}
	FlatcarTemplateTags = []string{"flatcar", "kubernetes"}
)

// The tokens of the default site. They open nothing but a simulator.
var (
	// AdminToken may do everything that a token can.
	AdminToken = Token{ID: "admin@pve!nodeyard", Secret: "00000000-0000-4000-8000-00000000ad01"}
	// PoolToken has what the guide to a first cluster grants, on the VMs of DefaultPool.
	PoolToken = Token{ID: "nodeyard@pve!capi", Secret: "00000000-0000-4000-8000-00000000b002"}
	// StrangerToken is another administrator's.
	StrangerToken = Token{ID: "stranger@pve!automation", Secret: "00000000-0000-4000-8000-00000000c003"}
)

// The network of the default site, from the ranges that are reserved for benchmarks and examples.
// What DHCP does not hand out is free for static addresses.
var (
	Subnet    = netip.MustParsePrefix("198.18.64.0/20")
	Gateway   = netip.MustParseAddr("198.18.64.1")
	Subnet6   = netip.MustParsePrefix("2001:db8:64::/64")
	DHCPRange = netip.MustParsePrefix("198.18.72.0/21")
)

// NewSite returns a Proxmox VE 9.1 with two templates on the first host. One host is standalone.
func NewSite(hosts int) *Site {
	site := &Site{
		Version: 9,
		Delays: Delays{
			Fork: 100 * time.Millisecond, Allocate: 500 * time.Millisecond, Free: 200 * time.Millisecond,
			Copy: 40 * time.Second, CloneStep: 100 * time.Millisecond, Resize: 500 * time.Millisecond, Upload: time.Second, Download: time.Minute,
			Start: 2 * time.Second, Stop: 2 * time.Second, Shutdown: 10 * time.Second, Destroy: 500 * time.Millisecond,
			Migrate: 15 * time.Second, Unlock: 4 * time.Second,
			Agent: 30 * time.Second, HA: 15 * time.Second, Fence: 2 * time.Minute, Push: 10 * time.Second, Expiry: 5 * time.Minute,
			Unauthorized: 3 * time.Second, Unreachable: 3 * time.Second, AgentTimeout: 3 * time.Second,
		},
		Storages: []*Storage{
			{Name: LocalISOStorage, Type: "dir", Content: []string{contentISO, contentImport}, SizeGiB: 100, UsedGiB: 8},
			{Name: LocalDiskStorage, Type: "lvmthin", Content: []string{contentImages}, SizeGiB: 4 << 10, UsedGiB: 40},
			{Name: SharedStorage, Type: "nfs", Content: []string{contentImages, contentISO, contentImport}, Shared: true, SizeGiB: 64 << 10, UsedGiB: 400},
		},
		Pools: []string{DefaultPool},
		Accounts: []*Account{
			{Token: AdminToken, ACLs: []ACL{{Path: "/", Privileges: slices.Clone(allPrivileges)}}},
			{Token: PoolToken, ACLs: leastPrivileges()},
			{Token: StrangerToken, ACLs: []ACL{{Path: "/", Privileges: slices.Clone(allPrivileges)}}},
		},
		VNets: map[string]string{}, VMs: map[int]*VM{}, Volumes: map[string]*Volume{},
		Locks: map[string]string{}, Samples: map[int]Sample{}, Leases: map[string]netip.Addr{},
	}
	for range max(hosts, 1) {
		site.AddHost()
	}
	site.addGPUs()
	host := site.Hosts[0].Name
	site.AddTemplate(DefaultTemplateID, host, SharedStorage, DefaultTemplateName, DefaultTemplateTags...)
	site.AddTemplate(FlatcarTemplateID, host, SharedStorage, FlatcarTemplateName, FlatcarTemplateTags...)
	site.AddImage(DefaultImageURL)
	return site
}

// AddHost adds a host like those of NewSite, and returns it.
func (s *Site) AddHost() *Host {
	n := len(s.Hosts) + 1
	for s.Host(fmt.Sprintf("pve%d", n)) != nil {
		n++
	}
	h := &Host{Name: fmt.Sprintf("pve%d", n), CPUs: 64, MemoryMiB: 256 << 10, Bridges: []string{DefaultBridge, "vmbr1"}}
	if s.StartedEmpty {
		h.Bridges = h.Bridges[:1]
	}
	s.Hosts = append(s.Hosts, h)
	return h
}

// AddTemplate adds a template with a 20 GiB disk and a cloud-init drive on a storage, which must
// exist, and lets PoolToken clone it.
func (s *Site) AddTemplate(vmid int, host, storage, name string, tags ...string) *VM {
	vm := s.addVM(vmid, host, s.baseConfig(name, 2048))
	vm.Config["template"] = "1"
	if len(tags) > 0 {
		vm.Config["tags"] = normalTags(strings.Join(tags, ";"))
	}
	vm.Config["scsi0"] = s.newDisk(vm, s.Storage(storage), 20*gib, "").drive().String()
	vm.Config["ide2"] = s.newCloudInitDrive(vm, s.Storage(storage)).ID + ",media=cdrom"
	if account := s.Account(PoolToken.ID); account != nil {
		account.ACLs = append(account.ACLs, grantRole(vmPath(vmid), templateRole))
	}
	return vm
}

// CheckTemplate says why AddTemplate could not take these values from a user.
func (s *Site) CheckTemplate(vmid int, host, storage, name string, tags ...string) error {
	var hosts, storages []string
	for _, h := range s.Hosts {
		hosts = append(hosts, h.Name)
	}
	for _, candidate := range s.Storages {
		if candidate.takes(contentImages) {
			storages = append(storages, candidate.Name)
		}
	}
	switch list := strings.Join(tags, ","); {
	case validVMID(strconv.Itoa(vmid)) != "":
		return fmt.Errorf("%d is not a VMID: choose one from 100 to 999999999", vmid)
	case s.VMs[vmid] != nil:
		return fmt.Errorf("VMID %d is in use: choose another", vmid)
	case !slices.Contains(hosts, host):
		return fmt.Errorf("there is no host %q: choose from %s", host, strings.Join(hosts, ", "))
	case !slices.Contains(storages, storage):
		return fmt.Errorf("there is no storage %q for disks: choose from %s", storage, strings.Join(storages, ", "))
	case dnsName(name) != "":
		return fmt.Errorf("a VM cannot have the name %q: use only letters, digits, dashes and dots", name)
	case tagList(list) != "":
		return fmt.Errorf("a VM cannot have the tags %q: use only letters, digits and the characters _ + . -", list)
	}
	return nil
}

// AddLocalTemplate adds a copy of the default template, name and tags included, on a host's own storage.
func (s *Site) AddLocalTemplate(vmid int, host string) *VM {
	return s.AddTemplate(vmid, host, LocalDiskStorage, DefaultTemplateName, DefaultTemplateTags...)
}

// AttachVolume makes a 10 GiB disk and attaches it to a VM, as an administrator would. The owner is
// that VM's ID, or another, as with a CSI volume. The VM and the storage must exist.
func (s *Site) AttachVolume(vmid int, slot, storage string, owner int) *Volume {
	vm := s.VMs[vmid]
	volume := s.newDisk(&VM{ID: owner, Host: vm.Host}, s.Storage(storage), 10*gib, "")
	volume.Foreign = true
	vm.Config[slot] = volume.drive().String()
	return volume
}

// AddCSIVolume makes a 10 GiB disk that no VM refers to, named as the CSI driver names its own.
func (s *Site) AddCSIVolume(host, storage string, owner int) *Volume {
	id := s.Storage(storage).volumeID(owner, fmt.Sprintf("vm-%d-pvc-%s", owner, newUUID()), "raw")
	return s.store(&Volume{ID: id, Host: host, Owner: owner, Bytes: 10 * gib, Foreign: true})
}

// AddISO puts a file on a storage, in place of any of that name.
func (s *Site) AddISO(host, storage, name string, data []byte) *Volume {
	return s.store(&Volume{ID: storage + ":iso/" + name, Host: host, Bytes: int64(len(data)), Data: data})
}

// Revoke takes a privilege from all of a token's ACLs.
func (s *Site) Revoke(token Token, privilege string) {
	acls := s.Account(token.ID).ACLs
	for i := range acls {
		acls[i].Privileges = slices.DeleteFunc(acls[i].Privileges, func(p string) bool { return p == privilege })
	}
}

func (s *Site) addVM(vmid int, host string, config Config) *VM {
	vm := &VM{ID: vmid, Host: host, Serial: s.nextSerial(), Config: config}
	s.VMs[vmid] = vm
	return vm
}

func (s *Site) baseConfig(name string, memoryMiB int) Config {
	config := Config{
		"memory": fmt.Sprint(memoryMiB), "cores": "2", "ostype": "l26", "scsihw": "virtio-scsi-single", "boot": "order=scsi0",
		"net0": "virtio=" + s.newMAC() + ",bridge=" + DefaultBridge, "smbios1": "uuid=" + newUUID(), "vmgenid": newUUID(),
		"meta": "creation-qemu=9.2.0,ctime=1750000000",
	}
	if name != "" {
		config["name"] = name
	}
	return config
}

// newMAC scatters the serial numbers with an odd factor, which keeps them distinct.
func (s *Site) newMAC() string {
	n := uint32(s.nextSerial()) * 0x9e3779
	return fmt.Sprintf("BC:24:11:%02X:%02X:%02X", byte(n>>16), byte(n>>8), byte(n))
}

func newUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // It never fails.
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
