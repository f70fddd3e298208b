package image

import (
	"slices"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// Demand is what the choice of places needs beside the claim and the site.
type Demand struct {
	// Hosts are those in the claims of machines that name the image, and are not provisioned yet.
	Hosts []string
	// Due reports whether the time has come to try again after a failure.
	Due func(infrav1.ImageFailure) bool
}

// Wanted returns the hosts that are to get a new copy. If one is true, they are choices for a single copy, the best first.
//
// Machines avoid a host that has failed, so that host is tried again although nothing asks for it.
func Wanted(claim infrav1.ImageClaim, site driver.ImageSite, demand Demand) (hosts []string, one bool) {
	var failed, closed []string
	suspect := false
	for _, f := range claim.Failures {
		if f.Everywhere && !demand.Due(f) {
			return nil, false
		}
		if suspect, failed = suspect || f.Everywhere, append(failed, f.Host); !demand.Due(f) {
			closed = append(closed, f.Host)
		}
	}
	for _, c := range claim.Copies {
		// A retired copy stays for as long as a linked clone does, so it must not be in the way.
		if !c.Complete || !c.Removing {
			closed = append(closed, c.Host)
		}
	}
	switch {
	case site.Shared && Serves(claim, site, func(infrav1.ImageCopy) bool { return true }):
	// A host that is down may only be rebooting, so its copy is replaced only once a machine needs one.
	case site.Shared && len(claim.Copies) > 0 && len(demand.Hosts)+len(failed) == 0:
	case suspect && Serves(claim, site, func(c infrav1.ImageCopy) bool { return !c.Complete }):
	case site.Shared, suspect:
		hosts, one = slices.Concat(demand.Hosts, failed, site.Hosts), true
		if site.Shared {
			hosts = append(slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return slices.Contains(failed, host) }), failed...)
		}
	default:
		hosts = slices.Concat(demand.Hosts, failed)
	}
	var open []string
	for _, host := range hosts {
		if slices.Contains(site.Hosts, host) && !slices.Contains(closed, host) && !slices.Contains(open, host) {
			open = append(open, host)
		}
	}
	return open, one
}

// Serves reports whether a copy that matches is on a host that is up, and is not being removed.
func Serves(claim infrav1.ImageClaim, site driver.ImageSite, matches func(infrav1.ImageCopy) bool) bool {
	return slices.ContainsFunc(claim.Copies, func(c infrav1.ImageCopy) bool {
		return !c.Removing && !slices.Contains(site.Down, c.Host) && matches(c)
	})
}
