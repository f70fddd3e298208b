package proxmox

import (
	"slices"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// singlePoints finds what one host would take with it, although other hosts could go on.
func (d *Driver) singlePoints(machines []driver.Machine) []error {
	site := d.memory.site()
	hosts := len(site.hostNames())
	if hosts < 2 {
		return nil
	}
	var concerns []error
	if len(d.client.urls) == 1 {
		concerns = append(concerns, driver.Errorf(driver.Transient,
			"the credentials have one URL and Proxmox has %d hosts, so no machine can be replaced while that URL's host is down: "+
				"list every host's URL, with commas between them, unless this one is a load balancer's", hosts))
	}
	var seen []string
	for _, m := range machines {
		s := typed(m).Settings
		// A VM that may run on only one host is lost with that host, wherever the template is.
		if source := s.describeSource(); s.ImageRef == nil && len(s.allowedHosts()) != 1 && !slices.Contains(seen, source) {
			seen = append(seen, source)
			if copies, err := matchTemplates(s, site); err == nil && len(copies) == 1 && !s.hasTaggedCopy(site, copies[0].Node) {
				concerns = append(concerns, driver.Errorf(driver.Transient,
					"the VM template %s is only on %s, so no machine can be replaced while that host is down: use a ProxmoxImage, or put a copy on another host and give it %s",
					copies[0].VMID, copies[0].Node, s.copyMarking()))
			}
		}
	}
	return concerns
}
