package simulated

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	simhivelocity "github.com/nodeyard/nodeyard/internal/sandbox/sim/hivelocity"
)

const (
	hivelocityVersion  = "2"
	hivelocityVersions = "which can only be " + hivelocityVersion

	// A smaller site needs all its devices for a cluster.
	hivelocityMinVariedHosts = 8
)

var hivelocity = Backend{
	Name: simhivelocity.Name, Title: "Hivelocity", Hosts: 12, MaxHosts: 2000, Version: hivelocityVersion, Versions: hivelocityVersions,
	ServerNames: []string{"hivelocity.sandbox.invalid"}, Port: 443, Path: simhivelocity.Path, URLFlag: "--hivelocity-url",
	Credentials: func(a Access) map[string]string {
		return map[string]string{"HIVELOCITY_API_KEY": simhivelocity.APIKey, "HIVELOCITY_API_URL": a.URLs[0], "HIVELOCITY_CA_CERT": string(a.CA)}
	},
	Exports: func(a Access) []Variable {
		return []Variable{
			{"HIVELOCITY_API_KEY", simhivelocity.APIKey},
			{"HIVELOCITY_API_URL", a.URLs[0]},
			// clusterctl cannot indent a value of several lines.
			{"HIVELOCITY_CA_CERT_BASE64", base64.StdEncoding.EncodeToString(a.CA)},
		}
	},
	SiteVariables: func(int) []Variable {
		return []Variable{
			{"HIVELOCITY_REGION", simhivelocity.DefaultLocation},
			{"HIVELOCITY_CONTROL_PLANE_DEVICE_TYPE", simhivelocity.DefaultDeviceType},
			{"HIVELOCITY_WORKER_DEVICE_TYPE", simhivelocity.DefaultDeviceType},
			{"HIVELOCITY_IMAGE", simhivelocity.DefaultImage},
			{"HIVELOCITY_SSH_KEY", simhivelocity.DefaultSSHKey},
		}
	},
	Start: startHivelocity,
}

// newHivelocitySite ends in four devices that the default variables do not select.
func newHivelocitySite(hosts int) *simhivelocity.Site {
	site := simhivelocity.NewSite(hosts)
	if hosts < hivelocityMinVariedHosts {
		return site
	}
	last := site.Devices[hosts-4:]
	last[0].Location, last[1].Location = "NYC1", "TPA1"
	for i, tag := range last[2].Tags {
		last[2].Tags[i] = strings.Replace(tag, "="+simhivelocity.DefaultDeviceType, "=storage", 1)
	}
	last[3].Tags = slices.DeleteFunc(last[3].Tags, func(tag string) bool { return tag == "caphv-use=allow" })
	return site
}

func startHivelocity(o Options) (Simulator, error) {
	if o.Version != hivelocityVersion {
		return nil, fmt.Errorf("--version is %q: the API has only version %s", o.Version, hivelocityVersion)
	}
	site := newHivelocitySite(o.Hosts)
	if o.Stored != nil {
		site = &simhivelocity.Site{}
		if err := json.Unmarshal(o.Stored, site); err != nil {
			return nil, err
		}
	}
	for len(site.Devices) < o.Hosts {
		site.AddDevice()
	}
	return hivelocitySimulator{simhivelocity.Start(site, o.run())}, nil
}

type hivelocitySimulator struct{ *simhivelocity.Simulator }

func (h hivelocitySimulator) FindMachine(name string) (string, bool) { return h.Find(name) }

func (h hivelocitySimulator) FindHost(name string) (string, bool) { return h.Find(name) }

func (h hivelocitySimulator) SetHost(id string, state HostState) {
	hangReloads := func(hang bool) {
		h.Edit(func(site *simhivelocity.Site) {
			if d := site.Device(id); d != nil {
				d.Faults.HangInstall, d.Faults.HangWipe = hang, hang
			}
		})
	}
	switch state {
	case HostUp:
		hangReloads(false)
		h.SetDead(id, false)
	case HostDown:
		h.SetDead(id, true)
	case HostFailsDeployments:
		hangReloads(true)
	}
}
