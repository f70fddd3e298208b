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

// proxmox may clone one template into the pool, and import one image there. It may change only the VMs and the files
// that it has made.
type proxmox struct {
	// Target gives the objects, and names the writes.
	world.Target
	*fence
	pool, authorization string
	template, imageURL  string
	// mappings are the PCI mappings that the user has lent to the test.
	mappings []string
	// made says of each VMID whether its VM has been seen yet.
	made  map[string]bool
	files []storedFile
}

// storedFile has a name such as "iso/nodeyard-00.iso".
type storedFile struct{ storagePath, name string }

var (
	vmWrite      = regexp.MustCompile(`^/api2/json/nodes/[^/]+/qemu/(\d+)(|/clone|/config|/resize|/migrate|/template|/status/(?:start|shutdown|stop))$`)
	vmCreation   = regexp.MustCompile(`^/api2/json/nodes/[^/]+/qemu$`)
	storageWrite = regexp.MustCompile(`^/api2/json(/nodes/[^/]+/storage/[^/]+)/(upload|download-url|content/[^/]+:([^/]+/[^/]+))$`)
	taskWrite    = regexp.MustCompile(`^/api2/json/nodes/[^/]+/tasks/(UPID:.+)$`)
	isoName      = regexp.MustCompile(`filename="(nodeyard-[0-9a-f]+\.iso)"`)
	imageName    = regexp.MustCompile(`^nodeyard-[0-9a-f]{24}_[\w.-]+$`)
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
	p := &proxmox{Target: rig, made: map[string]bool{}, pool: pool, authorization: rig.Token.Header(), template: strconv.FormatInt(template, 10)}
	p.imageURL, p.mappings = env("PROXMOX_IMAGE_URL"), []string{env("PROXMOX_PCI_MAPPING"), env("PROXMOX_MDEV_MAPPING")}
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

// proxmoxRead reads from a host that has quorum, since any other could hide a leak.
func proxmoxRead[Data any](p *proxmox, path string) (data Data, err error) {
	type row struct {
		Type    string
		Quorate int
	}
	var failures []error
	for i := range len(p.others) {
		host := p.others[port(i)]
		rows, err := proxmoxReadAt[[]row](p, host, "/cluster/ha/status/current")
		if err == nil && slices.Contains(rows, row{Type: "quorum", Quorate: 1}) {
			return proxmoxReadAt[Data](p, host, path)
		}
		failures = append(failures, cmp.Or(err, fmt.Errorf("%s has no quorum", host.Host)))
	}
	return data, errors.Join(failures...)
}

func proxmoxReadAt[Data any](p *proxmox, host *url.URL, path string) (data Data, err error) {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodGet, host.Scheme+"://"+host.Host+"/api2/json"+path, http.NoBody)
	if err != nil {
		return data, err
	}
	request.Header.Set("Authorization", p.authorization)
	reply, err := read[struct{ Data Data }](p.fence, request)
	return reply.Data, err
}

type guest struct {
	VMID       int
	Pool, Node string
}

func (g guest) is(id string) bool { return strconv.Itoa(g.VMID) == id }

func (p *proxmox) guests() ([]guest, error) {
	return proxmoxRead[[]guest](p, "/cluster/resources?type=vm")
}

// readGuests also forgets the VMs that are gone, whose VMIDs are anyone's again.
func (p *proxmox) readGuests() ([]guest, error) {
	guests, err := p.guests()
	if err != nil {
		return nil, err
	}
	for id, seen := range p.made {
		if slices.ContainsFunc(guests, func(g guest) bool { return g.is(id) }) {
			p.made[id] = true
		} else if seen {
			delete(p.made, id)
		}
	}
	return guests, nil
}

func (p *proxmox) confine(request *http.Request, body []byte) (func(), error) {
	path := request.URL.Path
	vm, storage, task := vmWrite.FindStringSubmatch(path), storageWrite.FindStringSubmatch(path), taskWrite.FindStringSubmatch(path)
	if name := isoName.FindSubmatch(body); storage != nil && storage[2] == "upload" && name != nil {
		return func() { p.files = append(p.files, storedFile{storage[1], "iso/" + string(name[1])}) }, nil
	}
	// Proxmox reads parameters from the URL too.
	form, err := url.ParseQuery(request.URL.RawQuery + "&" + string(body))
	switch {
	case err != nil:
		return nil, err
	case vm != nil && vm[2] == "/clone":
		return p.confineClone(vm[1], form)
	case vm != nil:
		return nil, cmp.Or(p.requireOwn(vm[1]), p.confineDevices(vm[1], form))
	case vmCreation.MatchString(path) && !form.Has("archive"):
		return p.confineNew(form.Get("vmid"), form)
	case storage != nil && storage[2] == "download-url" && form.Get("url") == p.imageURL && form.Get("content") == "import" && imageName.MatchString(form.Get("filename")):
		return func() { p.files = append(p.files, storedFile{storage[1], "import/" + form.Get("filename")}) }, nil
	case storage != nil && p.stored(storage[3]):
		return nil, nil
	case task != nil && slices.ContainsFunc(p.answers, func(answer string) bool { return strings.Contains(answer, `"`+task[1]+`"`) }):
		return nil, nil
	default:
		return nil, errors.New("it is about nothing that this test has made, or is nothing that a driver does")
	}
}

func (p *proxmox) stored(name string) bool {
	return slices.ContainsFunc(p.files, func(file storedFile) bool { return file.name == name })
}

func (p *proxmox) requireOwn(id string) error {
	guests, err := p.readGuests()
	if err == nil && (!p.made[id] || !slices.ContainsFunc(guests, func(g guest) bool { return g.is(id) && g.Pool == p.pool })) {
		return fmt.Errorf("VM %s is none of this test's in the pool %s (the token needs Pool.Audit to see that)", id, p.pool)
	}
	return err
}

func (p *proxmox) confineClone(source string, form url.Values) (func(), error) {
	if source != p.template {
		if err := p.requireOwn(source); err != nil {
			return nil, fmt.Errorf("only template %s and the image's templates may be cloned: %w", p.template, err)
		}
	}
	return p.confineNew(form.Get("newid"), form)
}

func (p *proxmox) confineNew(id string, form url.Values) (func(), error) {
	guests, err := p.readGuests()
	switch err := cmp.Or(err, p.confineDevices(id, form)); {
	case err != nil:
		return nil, err
	case form.Get("pool") != p.pool:
		return nil, fmt.Errorf("VMs may be made only in the pool %s", p.pool)
	case slices.ContainsFunc(guests, func(g guest) bool { return g.is(id) }):
		return nil, fmt.Errorf("VM %s exists", id)
	default:
		return func() { p.made[id] = false }, nil
	}
}

// Held returns the VMs and the files that the test has made, and that exist. A file's state is its content type.
func (p *proxmox) Held() []sim.Instance {
	p.mu.Lock()
	defer p.mu.Unlock()
	guests, err := p.readGuests()
	if err != nil {
		return unknown(err)
	}
	var held []sim.Instance
	for _, g := range guests {
		if id := strconv.Itoa(g.VMID); p.made[id] {
			held = append(held, sim.Instance{Backend: simproxmox.Name, ID: id, State: "VM"})
		}
	}
	for _, file := range slices.Compact(slices.Clone(p.files)) {
		content, _, _ := strings.Cut(file.name, "/")
		volumes, err := proxmoxRead[[]struct{ VolID string }](p, file.storagePath+"/content?content="+content)
		if err != nil {
			return unknown(err)
		}
		for _, volume := range volumes {
			if strings.HasSuffix(volume.VolID, ":"+file.name) {
				held = append(held, sim.Instance{Backend: simproxmox.Name, ID: volume.VolID, State: content})
			}
		}
	}
	return held
}
