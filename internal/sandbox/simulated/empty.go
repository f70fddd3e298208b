package simulated

import (
	"strings"

	"github.com/nodeyard/nodeyard/internal/sandbox/pki"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

// ExportsFor returns the variables that lead to a site, which may have started empty.
func (b Backend) ExportsFor(a Access, empty bool) []Variable {
	if empty && b.AdminExports != nil {
		return b.AdminExports(a)
	}
	return b.Exports(a)
}

// certifyHosts gives each host a certificate to report, for its own among the names.
func certifyHosts(simulator *simproxmox.Simulator, hosts []string, ca pki.Pair, names []string) error {
	for _, host := range hosts {
		identity := pki.Identity{Name: host, Hosts: []string{"localhost"}}
		for _, name := range names {
			if strings.HasPrefix(name, host+".") {
				identity.Hosts = append(identity.Hosts, name)
			}
		}
		own, err := ca.Issue(identity)
		if err != nil {
			return err
		}
		simulator.SetCertificates(host, simproxmox.Certificates{CA: ca.Cert, Own: own.Cert})
	}
	return nil
}
