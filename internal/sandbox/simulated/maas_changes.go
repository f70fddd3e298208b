package simulated

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
)

// maasArchitectures are those for which the simulated MAAS has its images.
var maasArchitectures = []string{"amd64", "arm64"}

// furnishMaas gives each of the default images a newer kernel and a second architecture to choose.
func furnishMaas(site *simmaas.Site) {
	for _, architecture := range maasArchitectures {
		site.Images = appendMissing(site.Images, simmaas.Image{Name: "kubernetes", Architecture: architecture + "/generic"})
		for _, kernel := range []string{"/ga-", "/hwe-"} {
			site.Images = appendMissing(site.Images,
				simmaas.Image{Name: "ubuntu/jammy", Architecture: architecture + kernel + "22.04"},
				simmaas.Image{Name: "ubuntu/noble", Architecture: architecture + kernel + "24.04"})
		}
	}
}

// MaasHostChange edits hosts. What is empty stays as it is.
type MaasHostChange struct {
	// Hosts are system IDs or host names.
	Hosts []string
	// Tags that MAAS does not have are created.
	Tags, RemoveTags []string
	Architecture     string
	// UnlistDataDisks removes all but the boot disk from MAAS's records.
	UnlistDataDisks bool
}

var maasTagName = regexp.MustCompile(`^[\w-]{1,256}$`)

// Target implements Change.
func (MaasHostChange) Target() (backend, kind string) { return simmaas.Name, "edit-host" }

// Apply implements Change.
func (c MaasHostChange) Apply(simulator Simulator) (err error) {
	m, is := simulator.(maasSimulator)
	if !is {
		return errOtherBackend
	}
	m.Edit(func(site *simmaas.Site) {
		if err = c.check(site); err != nil {
			return
		}
		site.Tags = appendMissing(site.Tags, c.Tags...)
		for _, name := range c.Hosts {
			h := site.Host(name)
			for _, tag := range slices.Concat(c.Tags, c.RemoveTags) {
				h.SetTag(tag, slices.Contains(c.Tags, tag))
			}
			h.DisksUnlisted = h.DisksUnlisted || c.UnlistDataDisks
			if c.Architecture != "" {
				h.Architecture = c.Architecture + "/generic"
			}
		}
	})
	return err
}

func (c MaasHostChange) check(site *simmaas.Site) error {
	if c.Architecture != "" && !slices.Contains(maasArchitectures, c.Architecture) {
		return fmt.Errorf("the simulated MAAS has no images for the architecture %q: choose %s", c.Architecture, strings.Join(maasArchitectures, " or "))
	}
	for _, tag := range c.Tags {
		if !maasTagName.MatchString(tag) {
			return fmt.Errorf("MAAS allows no tag %q: use only letters, digits, dashes and underscores", tag)
		}
	}
	for _, tag := range c.RemoveTags {
		if !slices.Contains(site.Tags, tag) {
			return fmt.Errorf("the simulated MAAS has no tag %q: choose from %s", tag, strings.Join(site.Tags, ", "))
		}
	}
	for _, name := range c.Hosts {
		switch h := site.Host(name); {
		case h == nil:
			return fmt.Errorf("the simulated MAAS has no host %q: give a host name such as metal-01, or a system ID such as h00001", name)
		case c.UnlistDataDisks && h.Status != simmaas.Ready && !h.DisksUnlisted:
			return fmt.Errorf("%s is %s, and MAAS removes disks only from a Ready host: choose a host that `nodeyard sandbox inventory` does not list", name, h.Status)
		case c.Architecture != "" && h.Status != simmaas.Ready && h.Architecture != c.Architecture+"/generic":
			return fmt.Errorf("%s is %s, so its architecture cannot change: choose a host that `nodeyard sandbox inventory` does not list", name, h.Status)
		}
	}
	return nil
}
