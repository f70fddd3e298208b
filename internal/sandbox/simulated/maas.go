package simulated

import (
	"encoding/json"
	"fmt"

	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
)

const maasVersions = "from 3.2 to 3.7"

var maas = Backend{
	Name: simmaas.Name, Title: "MAAS", Hosts: 24, MaxHosts: 2000, Version: "3.7", Versions: maasVersions, Path: "/MAAS",
	Credentials: func(a Access) map[string]string {
		return map[string]string{"MAAS_ENDPOINT": a.URLs[0], "MAAS_API_KEY": simmaas.AdminKey}
	},
	Exports: func(a Access) []Variable {
		return []Variable{{"MAAS_ENDPOINT", a.URLs[0]}, {"MAAS_API_KEY", simmaas.AdminKey}, {"MAAS_NON_ADMIN_API_KEY", simmaas.OperatorKey}}
	},
	AdminExports: func(a Access) []Variable {
		return []Variable{{"MAAS_ENDPOINT", a.URLs[0]}, {"MAAS_ADMIN_API_KEY", simmaas.AdminKey}}
	},
	SiteVariables: maasSiteVariables,
	Start:         startMaas,
}

func maasSiteVariables(int) []Variable {
	variables := []Variable{{"MAAS_DNS_DOMAIN", simmaas.DefaultDomain}}
	for _, role := range []string{"CONTROL_PLANE_MACHINE_", "WORKER_MACHINE_"} {
		variables = append(variables,
			Variable{role + "IMAGE", simmaas.DefaultImage}, Variable{role + "MINCPU", "4"}, Variable{role + "MINMEMORY", "8192"},
			Variable{role + "RESOURCEPOOL", simmaas.DefaultPool}, Variable{role + "TAG", simmaas.DefaultTag})
	}
	return variables
}

func startMaas(o Options) (Simulator, error) {
	site := simmaas.NewSite(0)
	if o.Empty {
		site = simmaas.NewEmptySite(0)
	}
	if _, err := fmt.Sscanf(o.Version, "3.%d", &site.Minor); err != nil || site.Minor < 2 || site.Minor > 7 {
		return nil, fmt.Errorf("--version is %q: choose one %s", o.Version, maasVersions)
	}
	if o.Stored != nil {
		site = &simmaas.Site{}
		if err := json.Unmarshal(o.Stored, site); err != nil {
			return nil, err
		}
	}
	for len(site.Hosts) < o.Hosts {
		site.AddHost()
	}
	if !site.StartedEmpty {
		furnishMaas(site)
	}
	return maasSimulator{simmaas.Start(site, o.run())}, nil
}

type maasSimulator struct{ *simmaas.Simulator }

var _ NameServer = maasSimulator{}

func (m maasSimulator) FindMachine(name string) (string, bool) { return m.Find(name) }

func (m maasSimulator) FindHost(name string) (string, bool) { return m.Find(name) }

func (m maasSimulator) SetHost(id string, state HostState) {
	failDeployments := func(text string) { m.Edit(func(site *simmaas.Site) { site.Host(id).Faults.Deploy = text }) }
	switch state {
	case HostUp:
		failDeployments("")
		m.SetDead(id, false)
	case HostDown:
		m.SetDead(id, true)
	case HostFailsDeployments:
		failDeployments("Installation failed (refer to the installation log for more information).")
	}
}
