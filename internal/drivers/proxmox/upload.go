package proxmox

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"mime/multipart"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// Proxmox does not forward an upload. The host that takes it writes it to /var/tmp, and copies it to any
// other host over SSH. It drops the connection if the login takes 5 s, and if it refuses the upload it
// leaves the file there, readable by all, where no API call can remove it.

const (
	// routeTrustTime is how long one upload over SSH vouches for the next.
	routeTrustTime = time.Minute
	// routeAvoidTime is how long a host that SSH did not reach gets its ISOs on shared storage, if there is any.
	routeAvoidTime = 10 * time.Minute
	// balancedProbes must all get through a load balancer, since one may reach a host that needs no SSH.
	balancedProbes = 16
)

// route is a way to a storage.
type route struct {
	// server is the URL that takes the upload.
	server            string
	to                placedStorage
	overSSH, balanced bool
}

// routeTo avoids SSH wherever the URLs allow it.
func (d *Driver) routeTo(ctx context.Context, image iso) route {
	site, current := d.memory.site(), d.client.currentURL()
	shared := site.shared(image.storage)
	reaches := func(host string) bool {
		return host == image.host || (shared && site.online(host) && site.offers(host, image.storage, "iso"))
	}
	if shared && !slices.ContainsFunc(site.hostNames(), func(host string) bool { return !site.offline(host) && !reaches(host) }) {
		return route{server: current, to: placedStorage{"localhost", image.storage}}
	}
	if len(site.hosts) == 1 {
		return route{server: current, to: placedStorage{image.host, image.storage}}
	}
	for _, server := range d.client.urls {
		if leads, _ := d.catalog.entries.Get(ctx, server); reaches(leads.host) {
			return route{server: server, to: placedStorage{leads.host, image.storage}}
		}
	}
	leads, _ := d.catalog.entries.Get(ctx, current)
	return route{server: current, to: placedStorage{image.host, image.storage}, overSSH: true, balanced: leads.balanced}
}

// uploadRoutes remembers how the last upload on each route went.
type uploadRoutes struct {
	mu   sync.Mutex
	last map[route]uploadResult
}

type uploadResult struct {
	at      time.Time
	refused bool
}

// trusted is true if a route may be given bootstrap data without a probe.
func (u *uploadRoutes) trusted(r route) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	last := u.last[r]
	return !last.refused && (!r.overSSH || time.Since(last.at) < routeTrustTime)
}

// sshFails is true if a recent upload over SSH did not get to a host.
func (u *uploadRoutes) sshFails(host string) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	for r, last := range u.last {
		if r.overSSH && r.to.host == host && last.refused && time.Since(last.at) < routeAvoidTime {
			return true
		}
	}
	return false
}

func (u *uploadRoutes) note(r route, err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.last == nil {
		u.last = map[route]uploadResult{}
	}
	if err == nil || r.overSSH || leftACopy(err) {
		u.last[r] = uploadResult{time.Now(), err != nil}
	}
}

// leftACopy is true for a refusal by Proxmox's handler. After a dropped connection Proxmox does remove the file.
func leftACopy(err error) bool {
	_, refused := httpkit.RefusedWith(err, http.StatusBadRequest, http.StatusInternalServerError)
	return refused
}

// upload returns the call that stores the ISO or, on a route that is in doubt, a probe that leads on to
// it. step is the one that proposes the call.
func (d *Driver) upload(ctx context.Context, m machine, r reading, to iso, step driver.Step) (*driver.Call, error) {
	if r.config.uuid() == "" {
		return nil, driver.Errorf(driver.InstanceFailed, "VM %s has no SMBIOS UUID", r.id)
	}
	image, err := d.makeImage(ctx, m, r.config)
	if err != nil {
		return nil, err
	}
	m.Claim.BootstrapMedium = to.String()
	via := d.routeTo(ctx, to)
	if via.overSSH {
		// Proxmox would copy the file below a mount point that has nothing mounted, and call that a success.
		if status, err := d.catalog.storages.Get(ctx, via.to); !status.Active.bool() {
			return nil, cmp.Or(err, driver.Errorf(driver.Misconfigured, "the storage %q for the ISO is not active on %s: bring it back", to.storage, to.host))
		}
	}
	// It is recorded although it only overwrites: landing after a deletion, it would leave the cluster's keys behind.
	store := &driver.Call{Name: callUpload, Uploads: true, Do: func(ctx context.Context) (driver.Step, error) {
		started, err := d.sendFile(ctx, via, to.file, image, sha256.Sum256(image))
		if d.routes.note(via, err); leftACopy(err) {
			return driver.Step{Warning: fmt.Sprintf(
				"Proxmox refused the ISO with the bootstrap data, and may have left a copy on the host that answers at %s: delete /var/tmp/pveupload-* there", via.server)}, err
		}
		if err != nil {
			return driver.Step{}, err
		}
		return d.followTask(ctx, m, callUpload, started, d.onFrom(r))
	}}
	if d.routes.trusted(via) {
		return store, nil
	}
	step.Landed, step.Result = false, driver.Propose(store)
	return d.probe(via, to.file, step), nil
}

// probe uploads a few harmless bytes with a wrong checksum. Proxmox accepts them only once it has
// reached the storage, and its task then throws them away, so there is nothing to record or remove.
func (d *Driver) probe(via route, file string, then driver.Step) *driver.Call {
	return &driver.Call{Name: "probe-upload", Auxiliary: true, Repeatable: true, Do: func(ctx context.Context) (driver.Step, error) {
		probes := 1
		if via.balanced {
			probes = balancedProbes
		}
		var err error
		for ; probes > 0 && err == nil; probes-- {
			_, err = d.sendFile(ctx, via, file, []byte("Nodeyard checks that an upload gets through.\n"), [sha256.Size]byte{})
		}
		if d.routes.note(via, err); err != nil {
			return driver.Step{}, driver.Settled(err)
		}
		return then, nil
	}}
}

func (d *Driver) sendFile(ctx context.Context, via route, name string, content []byte, sum [sha256.Size]byte) (upid, error) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	// Proxmox reads the parts only in this order.
	err := errors.Join(form.WriteField("content", "iso"), form.WriteField("checksum-algorithm", "sha256"), form.WriteField("checksum", hex.EncodeToString(sum[:])))
	file, fileErr := form.CreateFormFile("filename", name)
	if fileErr == nil {
		_, fileErr = file.Write(content)
	}
	if err := errors.Join(err, fileErr, form.Close()); err != nil {
		return "", driver.Errorf(driver.Transient, "packing the ISO: %w", err)
	}
	started, err := sendForTask(ctx, d.client.through(via.server),
		request{method: http.MethodPost, path: via.to.path() + "/upload", body: body.Bytes(), contentType: form.FormDataContentType()})
	if err != nil && via.overSSH {
		err = driver.Errorf(driver.ClassOf(err), "%w. Proxmox forwards the ISO to %s over SSH, which must log in within 5 s: to avoid SSH, add the URL of %[2]s to %s, or use a shared isoStorage",
			err, via.to.host, urlKey)
	}
	return started, err
}
