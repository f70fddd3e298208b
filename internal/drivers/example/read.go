package example

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// connection implements driver.Driver. It remembers nothing, so a restart loses nothing.
type connection struct{ client }

func (c connection) Identify(ctx context.Context) (driver.Identity, error) {
	own, err := send[account](ctx, c.client, http.MethodGet, "/account", nil)
	return driver.Identity{Server: c.server, User: own.User}, err
}

// List has no use for a narrower scope, since one request shows every VM.
func (c connection) List(ctx context.Context, _ driver.Scope) ([]driver.Instance, error) {
	vms, err := send[[]vm](ctx, c.client, http.MethodGet, "/vms", nil)
	if err != nil {
		return nil, err
	}
	instances := make([]driver.Instance, len(vms))
	for i, v := range vms {
		instances[i] = v.instance()
	}
	return instances, nil
}

// Pick chooses the lowest ID that no VM has and no machine claims. If someone else takes that ID
// first, the service refuses our create, and the core picks again.
func (c connection) Pick(ctx context.Context, _ driver.Machine, fleet driver.Fleet) (driver.Choice, error) {
	own, err := send[account](ctx, c.client, http.MethodGet, "/account", nil)
	if err != nil {
		return driver.Choice{}, err
	}
	existing, err := c.List(ctx, driver.Scope{All: true})
	if err != nil {
		return driver.Choice{}, err
	}
	for n := 1; n <= own.MaxVMs; n++ {
		id := strconv.Itoa(n)
		if !fleet.Held(id) && !slices.ContainsFunc(existing, func(i driver.Instance) bool { return i.ID == id }) {
			return driver.Choice{ID: id}, nil
		}
	}
	return driver.Choice{}, driver.Errorf(driver.NoCapacity, "all %d VMs of the account are in use: delete one, or have the limit raised", own.MaxVMs)
}

func (c connection) Read(ctx context.Context, machine driver.Machine) (driver.Instance, error) {
	id := machine.Claim.ID
	found, err := send[vm](ctx, c.client, http.MethodGet, "/vms/"+url.PathEscape(id), nil)
	// Only the service's own code proves absence. A bare 404 may come from a proxy or a wrong URL.
	switch refusal, notFound := httpkit.RefusedWith(err, http.StatusNotFound); {
	case notFound && refusal.Text == codeNoSuchVM:
		return driver.Instance{ID: id, Phase: driver.Absent}, nil
	case err != nil:
		return driver.Instance{}, err
	case found.ID != id: // Any JSON would pass for a VM that has lost its mark.
		return driver.Instance{}, remote.Garbled(c.server)
	default:
		return found.instance(), nil
	}
}
