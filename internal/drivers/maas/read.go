package maas

import (
	"context"
	"net/http"
	"net/url"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// reading is one fresh look at a claimed host.
type reading struct {
	host
	// hidden is Absent or Foreign if MAAS did not show the host.
	hidden driver.Phase
	// unannotated is true if the mark is only in agent_name, as it is right after the allocation.
	unannotated bool
}

func (r reading) instance() driver.Instance {
	if r.hidden != "" {
		return driver.Instance{ID: r.SystemID, Phase: r.hidden, Power: driver.PowerUnknown}
	}
	return r.host.instance()
}

// step proposes nothing yet.
func (r reading) step(claim driver.Claim) driver.Step {
	return driver.Step{Instance: r.instance(), Landed: r.landed(claim)}
}

// Read implements driver.Driver.
func (d *Driver) Read(ctx context.Context, request driver.Machine) (driver.Instance, error) {
	m := typed(request)
	r, err := d.read(ctx, m.Claim)
	return r.instance(), err
}

func (d *Driver) read(ctx context.Context, claim driver.Claim) (reading, error) {
	h, err := get[host](ctx, d.client, hostPath(claim.ID), nil)
	if refused, ok := httpkit.RefusedWith(err, http.StatusNotFound, http.StatusForbidden); ok {
		return d.proveHidden(ctx, claim.ID, refused.Status)
	}
	if err != nil {
		return reading{}, err
	}
	if h.SystemID != claim.ID {
		return reading{}, driver.Errorf(driver.Transient, "%s answered with something other than host %s: check any proxy on the way", d.client.server, claim.ID)
	}
	d.addBrokenComment(ctx, &h)
	d.watchErasure(&h)
	if h.lostOwner() {
		h.markChecked = true
		if h.markCounts, err = d.deployedByMarker(ctx, h); err != nil {
			return reading{}, err
		}
	}
	if h.Owner == "" || h.bears(claim.Mark) {
		return reading{host: h}, nil
	}
	// MAAS never returns agent_name, but it filters by it.
	marked, err := get[[]host](ctx, d.client, "machines/", url.Values{"id": {claim.ID}, "agent_name": {string(claim.Mark)}})
	if err != nil || len(marked) == 0 {
		return reading{host: h}, err
	}
	return allocated(marked[0], claim), nil
}

// allocated is the reading of a host whose agent_name is known to be the claim's mark.
func allocated(h host, claim driver.Claim) reading {
	if h.bears(claim.Mark) {
		return reading{host: h}
	}
	h.Annotations = annotations{Mark: string(claim.Mark), Holder: claim.Holder, User: h.Owner}
	return reading{host: h, unannotated: true}
}

// proveHidden seeks a second witness for a 404 or 403, either of which a proxy could have sent.
func (d *Driver) proveHidden(ctx context.Context, id string, status int) (reading, error) {
	listed, err := get[[]host](ctx, d.client, "machines/", url.Values{"id": {id}})
	if err != nil {
		return reading{}, err
	}
	if listed == nil || len(listed) > 0 {
		return reading{}, driver.Errorf(driver.Transient, "MAAS answered %d for host %s, and its list disagrees: check any proxy on the way", status, id)
	}
	if status == http.StatusNotFound {
		return reading{host: host{SystemID: id}, hidden: driver.Absent}, nil
	}
	self, err := d.whoami(ctx)
	if err != nil {
		return reading{}, err
	}
	// A local user can see every host but those of other users. Any other may have lost a right.
	if !self.IsLocal || self.IsAdmin {
		return reading{}, driver.Errorf(driver.Misconfigured,
			"MAAS does not let user %s see host %s, which may still be claimed: give the user access to the host's resource pool", self.Name, id)
	}
	return reading{host: host{SystemID: id}, hidden: driver.Foreign}, nil
}

// landed reports whether the reading proves that the call in flight has had its effect. No reading
// proves that of a release or an abort: an admin's looks the same, and ours could still hit the next tenant.
func (r reading) landed(claim driver.Claim) bool {
	// Only a power call stays in flight once it is answered, and only Power cares for its effect.
	if claim.InFlight.Task != "" {
		return true
	}
	if !r.bears(claim.Mark) {
		return false
	}
	switch claim.InFlight.Name {
	case callAllocate:
		return true
	case callAnnotate:
		return !r.unannotated
	case callQuarantine:
		return r.quarantined()
	case callNoteOutage:
		return r.Annotations.Outage != ""
	case callDeploy:
		return r.Status == statusDeploying || r.Status == statusDeployed || r.Status == statusFailedDeployment
	default:
		return false
	}
}
