package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// proxmox may clone one template into the pool, and change only those clones and the ISOs that it uploaded.
type proxmox struct {
	// Target gives the objects, and names the writes.
	world.Target
	*fence
	pool, authorization string
	template            string
	// clones says of each VMID whether its VM has been seen yet.
	clones map[string]bool
	isos   []uploadedISO
}

type uploadedISO struct{ storagePath, file string }

var (
	vmWrite      = regexp.MustCompile(`^/api2/json/nodes/[^/]+/qemu/(\d+)(|/clone|/config|/resize|/migrate|/status/(?:start|shutdown|stop))$`)
	driveKey     = regexp.MustCompile(`^(ide|sata|scsi|virtio|unused|efidisk|tpmstate)\d+$`)
	isoDrive     = regexp.MustCompile(`^(?:none|[^:,]+:iso/([^,]+)),media=cdrom$`)
	storageWrite = regexp.MustCompile(`^/api2/json(/nodes/[^/]+/storage/[^/]+)/(?:upload|content/[^/]+:iso/([^/]+))$`)
	taskWrite    = regexp.MustCompile(`^/api2/json/nodes/[^/]+/tasks/(UPID:.+)$`)
	isoName      = regexp.MustCompile(`filename="(nodeyard-[0-9a-f]+\.iso)"`)
)

// Proxmox reads the variables of the cluster templates, and checks that the server answers.
func Proxmox(env Environment, pool string) (world.Target, error) {
	if err := env.require("PROXMOX_URL", "PROXMOX_TOKEN", "PROXMOX_SECRET", "TEMPLATE_VMID"); err != nil {
		return nil, err
	}
	template, err := strconv.ParseInt(env("TEMPLATE_VMID"), 10, 32)
	if err != nil {
		return nil, errors.New("TEMPLATE_VMID is no number: give the ID of a template")
	}
	rig := world.NewProxmox(1)
	rig.Token = simproxmox.Token{ID: env("PROXMOX_TOKEN"), Secret: env("PROXMOX_SECRET")}
	rig.Machine = infrav1.ProxmoxMachineSettings{TemplateID: int32(template), Pool: pool, NumCores: 1, MemoryMiB: 1024}
	p := &proxmox{Target: rig, clones: map[string]bool{}, pool: pool, authorization: rig.Token.Header(), template: strconv.FormatInt(template, 10)}
	locations := strings.Fields(strings.ReplaceAll(env("PROXMOX_URL"), ",", " "))
	if len(locations) == 0 {
		return nil, errors.New("PROXMOX_URL has no URL: give it as in a credentials Secret")
	}
	if p.fence, err = newFence(locations[0], env("PROXMOX_ROOT_CA_BASE64"), env("PROXMOX_INSECURE")); err != nil {
		return nil, err
	}
	p.others = map[string]*url.URL{}
	for i, location := range locations {
		if p.others[port(i)], err = parseLocation(location); err != nil {
			return nil, err
		}
	}
	p.judge = p.confine
	_, err = p.guests()
	return p, err
}

// port is that of the nth URL as the driver knows it.
func port(nth int) string { return strconv.Itoa(8006 + nth) }

// Credentials have as many URLs as the user's, in the same order.
func (p *proxmox) Credentials(host string) map[string]string {
	credentials, urls := p.Target.Credentials(host), make([]string, len(p.others))
	for i := range urls {
		urls[i] = "https://" + host + ":" + port(i)
	}
	credentials["url"] = strings.Join(urls, " ")
	return credentials
}

func (p *proxmox) Start(h sim.Hardware) (http.Handler, func()) { return p.fence.Start(h) }
func (p *proxmox) Violations() []string                        { return p.fence.Violations() }
func (*proxmox) Traits() world.Traits                          { return world.Traits{Text: true, OwnEndpoint: true} }

// NewCluster has no range, so that no address of the user's network is taken but by DHCP.
func (*proxmox) NewCluster(secretName string) infrav1.Cluster {
	cluster := &infrav1.ProxmoxCluster{}
	cluster.Spec.CredentialsRef, *cluster.Endpoint() = &infrav1.CredentialsReference{Name: secretName}, noEndpoint
	return cluster
}

// proxmoxList reads from a host that has quorum, since any other could hide a leak.
func proxmoxList[Item any](p *proxmox, path string) ([]Item, error) {
	type row struct {
		Type    string
		Quorate int
	}
	var failures []error
	for i := range len(p.others) {
		host := p.others[port(i)]
		rows, err := proxmoxListAt[row](p, host, "/cluster/ha/status/current")
		if err == nil && slices.Contains(rows, row{Type: "quorum", Quorate: 1}) {
			return proxmoxListAt[Item](p, host, path)
		}
		failures = append(failures, cmp.Or(err, fmt.Errorf("%s has no quorum", host.Host)))
	}
	return nil, errors.Join(failures...)
}

func proxmoxListAt[Item any](p *proxmox, host *url.URL, path string) ([]Item, error) {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodGet, host.Scheme+"://"+host.Host+"/api2/json"+path, http.NoBody)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", p.authorization)
	reply, err := read[struct{ Data []Item }](p.fence, request)
	return reply.Data, err
}

type guest struct {
	VMID int
	Pool string
}

func (g guest) is(id string) bool { return strconv.Itoa(g.VMID) == id }

func (p *proxmox) guests() ([]guest, error) {
	return proxmoxList[guest](p, "/cluster/resources?type=vm")
}

// readGuests also forgets the clones that are gone, whose VMIDs are anyone's again.
func (p *proxmox) readGuests() ([]guest, error) {
	guests, err := p.guests()
	if err != nil {
		return nil, err
	}
	for id, seen := range p.clones {
		if slices.ContainsFunc(guests, func(g guest) bool { return g.is(id) }) {
			p.clones[id] = true
		} else if seen {
			delete(p.clones, id)
		}
	}
	return guests, nil
}

func (p *proxmox) confine(request *http.Request, body []byte) (func(), error) {
	path := request.URL.Path
	if vm := vmWrite.FindStringSubmatch(path); vm != nil && vm[2] == "/clone" {
		return p.confineClone(vm[1], body)
	} else if vm != nil {
		return nil, p.confineChange(vm[1], body)
	}
	storage, name, task := storageWrite.FindStringSubmatch(path), isoName.FindSubmatch(body), taskWrite.FindStringSubmatch(path)
	switch {
	case storage != nil && storage[2] == "" && name != nil:
		return func() { p.isos = append(p.isos, uploadedISO{storage[1], string(name[1])}) }, nil
	case storage != nil && p.uploaded(storage[2]):
		return nil, nil
	case task != nil && slices.ContainsFunc(p.answers, func(answer string) bool { return strings.Contains(answer, `"`+task[1]+`"`) }):
		return nil, nil
	default:
		return nil, errors.New("it is about nothing that this test has made, or is nothing that a driver does")
	}
}

func (p *proxmox) uploaded(file string) bool {
	return slices.ContainsFunc(p.isos, func(iso uploadedISO) bool { return iso.file == file })
}

func (p *proxmox) confineChange(id string, body []byte) error {
	form, formErr := url.ParseQuery(string(body))
	guests, err := p.readGuests()
	if err := errors.Join(formErr, err); err != nil {
		return err
	}
	if !p.clones[id] || !slices.ContainsFunc(guests, func(g guest) bool { return g.is(id) && g.Pool == p.pool }) {
		return fmt.Errorf("VM %s is no clone of this test's in the pool %s (the token needs Pool.Audit to see that)", id, p.pool)
	}
	for key := range form {
		if iso := isoDrive.FindStringSubmatch(form.Get(key)); driveKey.MatchString(key) && (iso == nil || (iso[1] != "" && !p.uploaded(iso[1]))) {
			return fmt.Errorf("%s would be a volume that this test has not made", key)
		}
	}
	return nil
}

func (p *proxmox) confineClone(source string, body []byte) (func(), error) {
	form, formErr := url.ParseQuery(string(body))
	guests, err := p.readGuests()
	switch id := form.Get("newid"); {
	case errors.Join(formErr, err) != nil:
		return nil, errors.Join(formErr, err)
	case source != p.template || form.Get("pool") != p.pool:
		return nil, fmt.Errorf("only template %s may be cloned, into the pool %s", p.template, p.pool)
	case slices.ContainsFunc(guests, func(g guest) bool { return g.is(id) }):
		return nil, fmt.Errorf("VM %s exists", id)
	default:
		return func() { p.clones[id] = false }, nil
	}
}

// Held returns the clones and ISOs that exist.
func (p *proxmox) Held() []sim.Instance {
	p.mu.Lock()
	defer p.mu.Unlock()
	guests, err := p.readGuests()
	if err != nil {
		return unknown(err)
	}
	var held []sim.Instance
	for _, g := range guests {
		if id := strconv.Itoa(g.VMID); p.clones[id] {
			held = append(held, sim.Instance{Backend: simproxmox.Name, ID: id, State: "VM"})
		}
	}
	for _, iso := range slices.Compact(slices.Clone(p.isos)) {
		volumes, err := proxmoxList[struct{ VolID string }](p, iso.storagePath+"/content?content=iso")
		if err != nil {
			return unknown(err)
		}
		for _, volume := range volumes {
			if strings.HasSuffix(volume.VolID, "/"+iso.file) {
				held = append(held, sim.Instance{Backend: simproxmox.Name, ID: volume.VolID, State: "ISO"})
			}
		}
	}
	return held
}
