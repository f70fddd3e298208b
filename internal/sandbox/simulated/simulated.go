// Package simulated is the one list of simulated back ends and clouds, for the sandbox and for `nodeyard simulate`.
package simulated

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"net/netip"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/pki"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

// Backends are all of them. Each has the name of its driver.
var Backends = []Backend{maas, proxmox, hivelocity}

// Backend says how to start one simulator, and how clients reach it.
type Backend struct {
	Name, Title string
	// Hosts and Version are the defaults. Versions describes the choice, as in "from 3.2 to 3.7".
	Hosts, MinHosts, MaxHosts int
	Version, Versions         string

	// ServerNames are those under which a sandbox serves it over TLS, on Port. One back end may have
	// none, and speaks plain HTTP on a loopback port.
	ServerNames []string
	Port        uint16
	// Path is what its URLs end in.
	Path string
	// URLFlag is set for a vendor's public API, which needs no URL and no CA in the credentials. It
	// is the manager's flag that puts the simulator in its place.
	URLFlag string

	// Credentials returns the data of a Secret with an admin's credentials.
	Credentials func(Access) map[string]string
	// Exports returns the same for a shell.
	Exports func(Access) []Variable
	// AdminExports takes its place for an empty site. It is nil if the back end cannot start empty.
	AdminExports func(Access) []Variable
	// SiteVariables returns the others that cluster templates need, ours and other providers'.
	SiteVariables func(hosts int) []Variable

	Start func(Options) (Simulator, error)
}

// Variable is a shell export.
type Variable struct{ Name, Value string }

// Access is where a simulator is served.
type Access struct {
	URLs []string
	// CA, in PEM form, has signed its certificate if it has one.
	CA []byte
}

// Options say how a simulator is run.
type Options struct {
	// Stored is what Save was last given, or nil for a new site.
	Stored []byte
	// Empty gives a new site nothing that `nodeyard prepare` would make, and no template.
	Empty bool
	// CA, if set, signs the certificates that the hosts report, for those of Names that are theirs.
	CA    pki.Pair
	Names []string
	// Hosts is the least number of hosts.
	Hosts int
	// Version is that of a new site.
	Version  string
	Speed    float64
	Hardware sim.Hardware
	// RealGuests is true if the hardware can boot a real system.
	RealGuests bool
	// Save is called within SaveDelay of every change.
	Save      func([]byte)
	SaveDelay time.Duration
}

func (o Options) run() sim.Options {
	return sim.Options{Speed: o.Speed, Hardware: o.Hardware, Save: o.Save, SaveDelay: o.SaveDelay}
}

// API is what back ends and clouds have in common.
type API interface {
	http.Handler
	Calls() int
	Violations() []string
	// SetDown takes the API down, and leaves any machines running.
	SetDown(down bool)
}

// Simulator is a running back end.
type Simulator interface {
	API
	Close()
	Inventory() []sim.Instance

	// FindMachine returns the ID by which sim.Hardware knows a machine. The name is an ID from the
	// inventory, a host name, or the name or namespace/name of a machine object.
	FindMachine(name string) (id string, found bool)
	SetPower(id string, on bool)
	// FindHost is the same for hardware that can die: a hypervisor, or the machine itself.
	FindHost(name string) (id string, found bool)
	SetHost(id string, state HostState)
}

// NameServer is a Simulator that also has DNS records.
type NameServer interface {
	Resolve(name string) ([]netip.Addr, bool)
}

// HostState is what is wrong with a host.
type HostState int

// The states.
const (
	HostUp HostState = iota
	HostDown
	HostFailsDeployments
)

// CheckHosts names the flag whose number of hosts the simulator cannot have.
func (b Backend) CheckHosts(flag string, hosts int) error {
	if hosts < b.MinHosts || hosts > b.MaxHosts {
		return fmt.Errorf("%s must be from %d to %d", flag, b.MinHosts, b.MaxHosts)
	}
	return nil
}

// UsesTLS reports whether the back end is served over TLS.
func (b Backend) UsesTLS() bool { return len(b.ServerNames) > 0 }

// TLSConfig has a CA issue the server's certificate, for its names and any further hosts.
func (b Backend) TLSConfig(ca pki.Pair, hosts ...string) (*tls.Config, error) {
	return serverTLS(ca, b.Name, append(hosts, b.ServerNames...))
}

func serverTLS(ca pki.Pair, name string, hosts []string) (*tls.Config, error) {
	pair, err := ca.Issue(pki.Identity{Name: name, Hosts: hosts})
	if err != nil {
		return nil, err
	}
	certificate, err := pair.TLS()
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, err
}
