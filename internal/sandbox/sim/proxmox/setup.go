package proxmox

import (
	"cmp"
	"encoding/pem"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// RootPassword is that of root@pam on an empty site. It opens nothing but a simulator.
const RootPassword = "simulated-root-password"

// NewEmptySite returns a Proxmox as its installer leaves it: with local, local-lvm, vmbr0 and root, and no
// template, pool, role or token.
func NewEmptySite(hosts int) *Site {
	site := NewSite(hosts)
	site.StartedEmpty, site.Pools, site.Mappings, site.MediatedTypes = true, nil, nil, nil
	site.VMs, site.Volumes = map[int]*VM{}, map[string]*Volume{}
	site.Storages = []*Storage{site.Storage(LocalISOStorage), site.Storage(LocalDiskStorage)}
	site.Storages[0].Content, site.Storages[0].Path = []string{contentISO}, "/var/lib/vz"
	site.Accounts = []*Account{{Token: Token{ID: rootUser}, Password: RootPassword, ACLs: []ACL{grant("/", slices.Clone(allPrivileges)...)}}}
	for _, h := range site.Hosts {
		h.Bridges = []string{DefaultBridge}
	}
	return site
}

// setupEndpoints are those with which an administrator prepares a site.
var setupEndpoints = []endpoint{
	{method: http.MethodGet, path: "access/users", serve: (*Simulator).listUsers, rules: rules{"full": boolean}},
	{method: http.MethodPost, path: "access/users", permit: mayCreateUser, serve: (*Simulator).createUser, required: []string{"userid"}, rules: rules{"userid": userID, "comment": anyText}},
	{method: http.MethodGet, path: "access/roles", serve: (*Simulator).listRoles},
	{method: http.MethodGet, path: "access/acl", serve: (*Simulator).listACLs},
	{method: http.MethodGet, path: "pools", serve: (*Simulator).listPools, rules: rules{"poolid": poolID}},
	{method: http.MethodPost, path: "pools", permit: mayCreatePool, serve: (*Simulator).createPool, required: []string{"poolid"}, rules: rules{"poolid": poolID, "comment": anyText}},
	{method: http.MethodGet, path: "storage", serve: (*Simulator).listStorageConfigs},
	// Only directories can be added.
	{method: http.MethodPost, path: "storage", permit: onPath("/storage", "Datastore.Allocate"), serve: (*Simulator).createStorage, required: []string{"storage", "type"}, rules: rules{
		"storage": storageID, "type": oneOf("dir"), "path": format(`/[\w/.-]+`, "value does not look like a valid absolute path"), "content": listOf(contentType),
	}},
	{method: http.MethodGet, path: "cluster/sdn/vnets", serve: (*Simulator).listVNets},
	{method: http.MethodGet, path: "nodes/{node}/certificates/info", serve: (*Simulator).listCertificates},
}

type poolView struct {
	ID      string        `json:"poolid"`
	Comment string        `json:"comment,omitempty"`
	Members *[]memberView `json:"members,omitempty"`
}

type memberView struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	Node string `json:"node"`
	VMID int    `json:"vmid"`
}

func (s *Simulator) listPools(c call) (reply, error) {
	name, rows := c.params["poolid"], []poolView{}
	if !c.params.has("poolid") {
		for _, pool := range slices.Sorted(slices.Values(c.site.Pools)) {
			if c.may("/pool/"+pool, "Pool.Audit") {
				rows = append(rows, poolView{ID: pool, Comment: c.site.PoolComments[pool]})
			}
		}
		return ok(rows), nil
	}
	if !slices.Contains(c.site.Pools, name) {
		return reply{}, failure("pool '%s' does not exist", name)
	}
	members := []memberView{}
	for _, vm := range c.site.sortedVMs() {
		if kind := map[bool]string{false: "qemu", true: "lxc"}[vm.Container]; vm.Pool == name {
			members = append(members, memberView{kind + "/" + strconv.Itoa(vm.ID), kind, vm.Host, vm.ID})
		}
	}
	return ok(append(rows, poolView{name, c.site.PoolComments[name], &members})), nil
}

func mayCreatePool(c call) error { return c.need("/pool/"+c.params["poolid"], "Pool.Allocate") }

func (s *Simulator) createPool(c call) (reply, error) {
	name := c.params["poolid"]
	if err := s.site.needQuorum(c.entry); err != nil {
		return reply{}, err
	}
	if slices.Contains(s.site.Pools, name) {
		return reply{}, failure("create pool failed: pool '%s' already exists", name)
	}
	if i := strings.LastIndex(name, "/"); i >= 0 && !slices.Contains(s.site.Pools, name[:i]) {
		return reply{}, failure("create pool failed: parent '%s' of pool '%s' does not exist", name[:i], name)
	}
	if s.site.PoolComments == nil {
		s.site.PoolComments = map[string]string{}
	}
	s.site.Pools, s.site.PoolComments[name] = append(s.site.Pools, name), c.params["comment"]
	return null(), nil
}

type storageConfigView struct {
	Storage string `json:"storage"`
	Type    string `json:"type"`
	Content string `json:"content,omitempty"`
	Path    string `json:"path,omitempty"`
	Nodes   string `json:"nodes,omitempty"`
	Shared  int    `json:"shared,omitempty"`
	Disable int    `json:"disable,omitempty"`
}

func (s *Simulator) listStorageConfigs(c call) (reply, error) {
	rows := []storageConfigView{}
	for _, storage := range c.site.Storages {
		if c.may("/storage/"+storage.Name, "Datastore.Audit", "Datastore.AllocateSpace") {
			rows = append(rows, storageConfigView{
				storage.Name, storage.Type, strings.Join(storage.Content, ","), storage.Path, strings.Join(storage.Hosts, ","), bit(storage.Shared), bit(storage.Disabled),
			})
		}
	}
	return ok(rows), nil
}

func (s *Simulator) createStorage(c call) (reply, error) {
	p := c.params
	switch err := s.site.needQuorum(c.entry); {
	case !p.has("path"):
		return reply{}, failure("missing value for required option 'path'")
	case err != nil:
		return reply{}, err
	case s.site.Storage(p["storage"]) != nil:
		return reply{}, failure("create storage failed: storage ID '%s' already defined", p["storage"])
	}
	// It shares the root file system with local.
	s.site.Storages = append(s.site.Storages, &Storage{
		Name: p["storage"], Type: p["type"], Path: p["path"], Content: splitList(cmp.Or(p["content"], "images,rootdir")), SizeGiB: 100, UsedGiB: 8,
	})
	return ok(storageConfigView{Storage: p["storage"], Type: p["type"]}), nil
}

func (s *Simulator) listVNets(c call) (reply, error) {
	rows := []map[string]string{}
	for _, vnet := range slices.Sorted(maps.Keys(c.site.VNets)) {
		if c.may(c.site.bridgePath(vnet), "SDN.Audit", "SDN.Allocate") {
			rows = append(rows, map[string]string{"vnet": vnet, "zone": c.site.VNets[vnet], "type": "vnet"})
		}
	}
	return ok(rows), nil
}

// Certificates are what a host reports of its own, in PEM form. Whoever serves the simulator does the TLS.
type Certificates struct {
	// CA is the cluster's, and has signed Own. Custom, if set, is what an administrator has installed in its place.
	CA, Own, Custom []byte
}

// SetCertificates gives a host its certificates. They are not stored with the site.
func (s *Simulator) SetCertificates(host string, certificates Certificates) {
	s.certificates.Store(host, certificates)
}

// listCertificates has only the first certificate of each file, as in Proxmox. It leaves out what can be read from them.
func (s *Simulator) listCertificates(c call) (reply, error) {
	stored, _ := s.certificates.Load(c.host)
	has, _ := stored.(Certificates)
	rows := []map[string]string{}
	for i, file := range [][]byte{has.CA, has.Own, has.Custom} {
		if leaf, _ := pem.Decode(file); leaf != nil {
			rows = append(rows, map[string]string{"filename": []string{"pve-root-ca.pem", "pve-ssl.pem", "pveproxy-ssl.pem"}[i], "pem": string(pem.EncodeToMemory(leaf))})
		}
	}
	return ok(rows), nil
}
