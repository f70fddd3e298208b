package server

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/test/support/maasuser"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// noEndpoint is in no domain of the user's, so a cluster keeps no record for it.
var noEndpoint = infrav1.APIEndpoint{Host: "nodeyard-test.invalid", Port: 6443}

// maas may allocate Ready hosts of the pool, and change only those.
type maas struct {
	// Target names the writes.
	world.Target
	*fence
	pool, key, image string
	// root is the path of the region's URL.
	root      string
	allocated map[string]bool
}

var (
	hostWrite      = regexp.MustCompile(`/api/2\.0/machines/(?:([^/]+)/)?$`)
	hostOperations = []string{"set_workload_annotations", "deploy", "abort", "release"}
)

// Maas reads the variables of the cluster templates, and checks that the pool has a free host.
func Maas(env Environment, pool string) (world.Target, error) {
	if err := env.require("MAAS_ENDPOINT", "MAAS_API_KEY", "WORKER_MACHINE_IMAGE"); err != nil {
		return nil, err
	}
	m := &maas{Target: world.NewMaas(0), allocated: map[string]bool{}, pool: pool, key: strings.TrimSpace(env("MAAS_API_KEY")), image: env("WORKER_MACHINE_IMAGE")}
	if strings.Count(m.key, ":") != 2 {
		return nil, errors.New("MAAS_API_KEY does not have three parts: copy it whole from the user's profile")
	}
	var err error
	if m.fence, err = newFence(env("MAAS_ENDPOINT"), env("MAAS_CA_CERT_BASE64"), env("MAAS_INSECURE_SKIP_VERIFY")); err != nil {
		return nil, err
	}
	prefix, _, _ := strings.Cut(m.origin.Path, "/MAAS")
	m.root, m.judge = strings.TrimSuffix(prefix, "/")+"/MAAS", m.confine
	hosts, err := m.hosts()
	if err != nil {
		return nil, fmt.Errorf("listing the resource pool %q: %w; check its name too", pool, err)
	}
	if !slices.ContainsFunc(hosts, host.free) {
		return nil, fmt.Errorf("no host of the resource pool %q is Ready: move one there whose disks may be overwritten", pool)
	}
	return m, nil
}

func (m *maas) Start(h sim.Hardware) (http.Handler, func()) { return m.fence.Start(h) }
func (m *maas) Violations() []string                        { return m.fence.Violations() }
func (*maas) Traits() world.Traits                          { return world.Traits{Text: true, OwnEndpoint: true} }

func (m *maas) Credentials(host string) map[string]string {
	return map[string]string{"MAAS_ENDPOINT": "http://" + host + m.root, "MAAS_API_KEY": m.key}
}

func (m *maas) NewCluster(secretName string) infrav1.Cluster {
	cluster := m.Target.NewCluster(secretName)
	*cluster.Endpoint() = noEndpoint
	return cluster
}

func (m *maas) NewMachine() infrav1.Machine {
	machine := &infrav1.MaasMachine{}
	machine.Spec.Image, machine.Spec.ResourcePool, machine.Spec.MinCPU, machine.Spec.MinMemory = m.image, m.pool, 1, 1
	return machine
}

type host struct {
	ID     string `json:"system_id"`
	Status string `json:"status_name"`
	Pool   struct{ Name string }
}

func (h host) free() bool { return h.Status == "Ready" }

// hosts returns those of the pool. It does not count on the server's filter.
func (m *maas) hosts() ([]host, error) {
	endpoint := m.origin.Scheme + "://" + m.origin.Host + m.root
	hosts, err := read[[]host](m.fence, maasuser.Request(endpoint, m.key, http.MethodGet, "machines/?pool="+url.QueryEscape(m.pool), nil))
	return slices.DeleteFunc(hosts, func(h host) bool { return h.Pool.Name != m.pool }), err
}

func (m *maas) confine(request *http.Request, body []byte) (func(), error) {
	target, op := hostWrite.FindStringSubmatch(request.URL.Path), request.URL.Query().Get("op")
	form, _ := url.ParseQuery(string(body))
	if target == nil {
		return nil, errors.New("it is about no host")
	}
	id, allocates := target[1], target[1] == "" && op == "allocate"
	turnsSwapOff := request.Method == http.MethodPut && string(body) == "swap_size=0"
	if allocates {
		id = form.Get("system_id")
	} else if !turnsSwapOff && (request.Method != http.MethodPost || !slices.Contains(hostOperations, op)) {
		return nil, errors.New("it is nothing that a driver does")
	}
	hosts, err := m.hosts()
	switch i := slices.IndexFunc(hosts, func(h host) bool { return h.ID == id }); {
	case err != nil:
		return nil, err
	case i < 0:
		return nil, fmt.Errorf("host %q is not in the pool %s", id, m.pool)
	case allocates && hosts[i].free():
		return func() { m.allocated[id] = true }, nil
	case !m.holds(hosts[i]):
		return nil, fmt.Errorf("this test has not allocated host %s", id)
	default:
		return nil, nil
	}
}

// holds is false again once a host has been Ready.
func (m *maas) holds(h host) bool {
	if h.free() {
		delete(m.allocated, h.ID)
	}
	return m.allocated[h.ID]
}

// Held returns the hosts that were allocated, and are not Ready again.
func (m *maas) Held() []sim.Instance {
	m.mu.Lock()
	defer m.mu.Unlock()
	hosts, err := m.hosts()
	if err != nil {
		return unknown(err)
	}
	var held []sim.Instance
	for _, h := range hosts {
		if m.holds(h) {
			held = append(held, sim.Instance{Backend: simmaas.Name, ID: h.ID, State: h.Status})
		}
	}
	return held
}
