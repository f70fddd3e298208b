package main

import "text/template"

// backend is what differs between the back ends' machines. docs/guides/health-checks.md explains the times.
type backend struct {
	// Name is the word in the names of files and objects, and Kind the start of its kinds.
	Name, Kind string
	// Metal is true if a spare host cannot be taken for granted.
	Metal bool
	// These are a health check's timeouts, in seconds.
	Startup, Unreachable, Infrastructure int
	// Reboot is how long a rebooted machine may take to come back.
	Reboot string
	// These are the workers' limits.
	MaxSurge, MaxUnavailable, MaxUnhealthy string
}

var backends = template.FuncMap{
	"proxmox":    func() backend { return virtual("proxmox", "Proxmox", "1", "5") },
	"maas":       func() backend { return metal("maas", "Maas") },
	"hivelocity": func() backend { return metal("hivelocity", "Hivelocity") },
	"kubemark":   func() backend { return virtual("kubemark", "Kubemark", "25%", "100%") },
}

func virtual(name, kind, maxSurge, maxUnhealthy string) backend {
	return backend{
		Name: name, Kind: kind, Startup: 1800, Unreachable: 300, Infrastructure: 3600, Reboot: "5m",
		MaxSurge: maxSurge, MaxUnavailable: "0", MaxUnhealthy: maxUnhealthy,
	}
}

func metal(name, kind string) backend {
	return backend{
		Name: name, Kind: kind, Metal: true, Startup: 7200, Unreachable: 600, Infrastructure: 14400, Reboot: "15m",
		MaxSurge: "0", MaxUnavailable: "1", MaxUnhealthy: "2",
	}
}
