package simulated

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

func editProxmox(simulator Simulator, edit func(*simproxmox.Site) error) error {
	err := errOtherBackend
	if p, is := simulator.(proxmoxSimulator); is {
		p.Edit(func(site *simproxmox.Site) { err = edit(site) })
	}
	return err
}

// ProxmoxTemplate is a new VM template, which the pool token may clone.
type ProxmoxTemplate struct {
	VMID                int
	Host, Storage, Name string
	Tags                []string
}

// Target implements Change.
func (ProxmoxTemplate) Target() (backend, kind string) { return simproxmox.Name, "add-template" }

// Apply implements Change.
func (t ProxmoxTemplate) Apply(simulator Simulator) error {
	return editProxmox(simulator, func(site *simproxmox.Site) error {
		err := site.CheckTemplate(t.VMID, t.Host, t.Storage, t.Name, t.Tags...)
		if err == nil {
			site.AddTemplate(t.VMID, t.Host, t.Storage, t.Name, t.Tags...)
		}
		return err
	})
}

// ProxmoxImage is a file that the hosts can download from now on. Its URL is never dialled.
type ProxmoxImage struct {
	URL, Checksum string
	// Format is what the file is to be. The default is qcow2, unless the URL says raw or vmdk.
	Format string
}

var imageChecksum = regexp.MustCompile(`^(?:(?:sha256:)?([0-9a-f]{64})|(?:sha512:)?([0-9a-f]{128}))$`)

// Target implements Change.
func (ProxmoxImage) Target() (backend, kind string) { return simproxmox.Name, "add-image" }

// Apply implements Change.
func (i ProxmoxImage) Apply(simulator Simulator) error {
	location, err := url.Parse(i.URL)
	if err != nil || location.Host == "" || (location.Scheme != "http" && location.Scheme != "https") {
		return fmt.Errorf("%q is not the URL of a file: give one that starts with http:// or https://", i.URL)
	}
	sums := imageChecksum.FindStringSubmatch(strings.ToLower(i.Checksum))
	if sums == nil {
		return errors.New("the checksum is neither SHA-256 nor SHA-512: give 64 or 128 hex digits")
	}
	formats := []string{"qcow2", "raw", "vmdk"}
	named := slices.IndexFunc(formats, func(format string) bool { return strings.HasSuffix(location.Path, "."+format) })
	format := cmp.Or(i.Format, formats[max(named, 0)])
	if !slices.Contains(formats, format) {
		return fmt.Errorf("the format is %q: choose from %s", format, strings.Join(formats, ", "))
	}
	return editProxmox(simulator, func(site *simproxmox.Site) error {
		image := site.AddImage(i.URL)
		image.Format, image.Checksums = format, map[string]string{"sha256": sums[1], "sha512": sums[2]}
		return nil
	})
}

// ProxmoxGrant gives the pool token's user privileges on a path, or takes them away.
type ProxmoxGrant struct {
	Path       string
	Privileges []string
	Revoke     bool
}

// Target implements Change.
func (ProxmoxGrant) Target() (backend, kind string) { return simproxmox.Name, "grant" }

// Apply implements Change.
func (g ProxmoxGrant) Apply(simulator Simulator) error {
	user, _, _ := strings.Cut(simproxmox.PoolToken.ID, "!")
	return editProxmox(simulator, func(site *simproxmox.Site) error {
		if err := site.CheckGrant(g.Path, g.Privileges); err != nil {
			return fmt.Errorf("%w: give a path such as /pool/kubernetes, and privileges of Proxmox VE %d such as VM.Clone", err, site.Version)
		}
		accounts := site.AccountsOf(user)
		for _, account := range accounts {
			if err := g.check(account); err != nil {
				return err
			}
		}
		for _, account := range accounts {
			g.applyTo(account)
		}
		return nil
	})
}

func (g ProxmoxGrant) check(account *simproxmox.Account) error {
	for _, privilege := range g.Privileges {
		granted := slices.ContainsFunc(account.ACLs, func(acl simproxmox.ACL) bool { return acl.Path == g.Path && slices.Contains(acl.Privileges, privilege) })
		if g.Revoke && !granted {
			return fmt.Errorf("%s is not granted on %s itself: revoke it on the path on which it was granted", privilege, g.Path)
		}
	}
	return nil
}

func (g ProxmoxGrant) applyTo(account *simproxmox.Account) {
	if !g.Revoke {
		account.ACLs = append(account.ACLs, simproxmox.ACL{Path: g.Path, Privileges: slices.Clone(g.Privileges)})
		return
	}
	for i, acl := range account.ACLs {
		if acl.Path == g.Path {
			account.ACLs[i].Privileges = slices.DeleteFunc(acl.Privileges, func(privilege string) bool { return slices.Contains(g.Privileges, privilege) })
		}
	}
	// An empty grant would hide those further up.
	account.ACLs = slices.DeleteFunc(account.ACLs, func(acl simproxmox.ACL) bool { return len(acl.Privileges) == 0 })
}
