package proxmox

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// A machine picks its host as if the image had a copy wherever it can get one. The machine's claim then has the
// image make that copy. So placement decides where copies go, and never the other way round.

// imageWait is the time between two looks at the image of a machine that waits for a copy. They cost no request.
const imageWait = 3 * time.Second

// imageSources returns the image's complete copies on hosts that are up, and those that can still be made.
func (d *Driver) imageSources(ctx context.Context, s Settings, site *site) ([]source, error) {
	if s.image.Object == nil {
		return nil, driver.Errorf(driver.Misconfigured, "ProxmoxImage %s does not exist: create it in this namespace, or correct spec.imageRef", s.ImageRef.Name)
	}
	i := typedImage(s.image)
	if own := d.client.identity().Server; i.claim.Server != "" && !driver.SameServer(i.claim.Server, own) {
		return nil, driver.Errorf(driver.Misconfigured,
			"ProxmoxImage %s is on %s, and this machine's credentials point to %s: use an image on that Proxmox or, if both are the same, give both Secrets a URL in common", i.name, i.claim.Server, own)
	}
	sources, unread := d.completeCopies(ctx, i, site)
	shared := site.shared(i.Storage)
	if shared && len(sources) > 0 {
		return sources, nil
	}
	place, err := d.ImageSite(ctx, s.image)
	for _, host := range place.Hosts {
		has := func(c infrav1.ImageCopy) bool {
			return c.Usable() && (c.Host == host || (shared && !site.offline(c.Host)))
		}
		if err == nil && i.failureOn(host) == nil && !slices.ContainsFunc(i.claim.Copies, has) {
			sources = append(sources, i.comingCopy(host))
		}
	}
	if len(sources) > 0 {
		return sources, nil
	}
	if err != nil {
		return nil, driver.Errorf(driver.NoCapacity, "ProxmoxImage %s cannot be used, because %s", i.name, err.Error())
	}
	return nil, cmp.Or(unread, i.noCopyOn(cmp.Or(append(place.Hosts, "any host")...)))
}

// completeCopies also returns why it has left one out.
func (d *Driver) completeCopies(ctx context.Context, i image, site *site) (sources []source, first error) {
	for _, c := range i.claim.Copies {
		r := reading{placedVM: placedVM{cmp.Or(site.guests[c.ID].Node, c.Host), c.ID}}
		if !c.Usable() || site.offline(r.host) {
			continue
		}
		if err := d.readTemplate(ctx, &r, i.mark()); err != nil {
			first = cmp.Or(first, driver.Errorf(driver.NoCapacity, "the template %s of ProxmoxImage %s cannot be read, because %s", c.ID, i.name, err.Error()))
		} else {
			sources = append(sources, source{placedVM: r.placedVM, config: r.config})
		}
	}
	return sources, first
}

// comingCopy is a template as it will be, but for the size of its disk. Its ID is only for messages.
func (i image) comingCopy(host string) source {
	coming := source{placedVM: placedVM{host, "of ProxmoxImage " + i.name}, config: imageHardware(), coming: true}
	coming.config["template"], coming.config[imageDisk] = "1", scalar(i.Storage+":base-0-disk-0")
	coming.config["boot"] = "order=" + imageDisk
	return coming
}

// failureOn returns what keeps a host from getting a copy, or nil.
func (i image) failureOn(host string) *infrav1.ImageFailure {
	if at := slices.IndexFunc(i.claim.Failures, func(f infrav1.ImageFailure) bool { return f.Everywhere || f.Host == host }); at >= 0 {
		return &i.claim.Failures[at]
	}
	return nil
}

// noCopyOn is of the class that has a machine pick again soon, since the image mends itself.
func (i image) noCopyOn(host string) error {
	if failure := i.failureOn(host); failure != nil {
		return driver.Errorf(driver.NoCapacity, "ProxmoxImage %s has no template for %s, because %s", i.name, host, failure.Reason)
	}
	return driver.Errorf(driver.NoCapacity, "ProxmoxImage %s has no template that %s can use now: check its status, and that its storage %s is active there", i.name, host, i.Storage)
}

// sourcesFor returns those from which a VM may get onto a host. An image on local storage serves each host with its own copy.
func (pl planner) sourcesFor(host string) ([]source, error) {
	i := typedImage(pl.settings.image)
	if pl.settings.ImageRef == nil || pl.site.shared(i.Storage) {
		return pl.sources, nil
	}
	if at := slices.IndexFunc(pl.sources, func(from source) bool { return from.host == host }); at >= 0 {
		return pl.sources[at : at+1], nil
	}
	return nil, i.noCopyOn(host)
}

// requireClone asks for the right to clone a template. An image's is new, so a grant on its pool is the one to name.
func (a *audit) requireClone(s Settings, from source) {
	switch pool := typedImage(s.image).Pool; {
	case s.ImageRef == nil:
		a.require("/vms/"+from.id, "VM.Clone")
	case pool != "" && !a.allow("/vms/"+from.id, "VM.Clone"):
		a.require("/pool/"+pool, "VM.Audit", "VM.Clone")
	case !a.allow("/vms/"+from.id, "VM.Clone"):
		a.lack("/vms (or on a pool that the image's spec.pool names)", "VM.Clone")
	}
}

// awaitingImage is the step of a machine whose template is still to be made. It makes no request.
func (d *Driver) awaitingImage(m machine) driver.Step {
	step := d.awaiting(m, task{activity: activity{state: "waiting for ProxmoxImage " + m.Settings.ImageRef.Name}})
	step.Result = driver.Wait(imageWait)
	// These are only words for the user. The progress is left out, or each waiting machine would be written all the time.
	status := m.Settings.image.Object.SharedStatus()
	if backend := meta.FindStatusCondition(status.Conditions, infrav1.BackendAvailableCondition); backend != nil && backend.Reason != infrav1.AvailableReason {
		step.Instance.Detail = backend.Message
	} else if ready := meta.FindStatusCondition(status.Conditions, infrav1.ReadyCondition); ready != nil && ready.Reason == infrav1.MisconfiguredReason {
		step.Instance.Detail = ready.Message
	}
	return step
}
