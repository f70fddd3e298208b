package proxmox

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/nodeyard/nodeyard/internal/backend"
	"github.com/nodeyard/nodeyard/internal/userdata"
)

// iso is where a VM's bootstrap data is stored. It stays on that host wherever the VM goes.
type iso struct{ host, storage, file string }

func newISO(host, storage string, mark backend.Mark) iso {
	return iso{host, storage, string(mark) + ".iso"}
}

// String is the form in claims: pve1/local:iso/nodeyard-….iso.
func (i iso) String() string { return i.host + "/" + i.volume() }

func (i iso) volume() string { return i.storage + ":iso/" + i.file }

func (i iso) storagePath() string { return hostPath(i.host) + "/storage/" + url.PathEscape(i.storage) }

// parseISO takes only a file that is named for the claim's mark.
func parseISO(claim backend.Claim) (iso, error) {
	host, volume, _ := strings.Cut(claim.BootstrapMedium, "/")
	storage, _, _ := strings.Cut(volume, ":")
	if i := newISO(host, storage, claim.Mark); i.String() == claim.BootstrapMedium {
		return i, nil
	}
	return iso{}, backend.Errorf(backend.Misconfigured, "spec.claim.bootstrapMedium names no ISO of this machine: restore the claim from a backup")
}

// attachedTo returns the slot, or "".
func (i iso) attachedTo(c config) string {
	for _, d := range c.drives(func(d drive) bool { return d.volume == i.volume() }) {
		return d.slot
	}
	return ""
}

func makeImage(ctx context.Context, m machine, c config) ([]byte, error) {
	data, err := m.BootstrapData(ctx)
	if err != nil {
		return nil, err
	}
	guest := userdata.Guest{
		InstanceID: c.uuid(), Hostname: m.Hostname, ControlPlaneHost: m.ControlPlaneHost, KubernetesVersion: m.KubernetesVersion,
		Zone: m.Settings.failureDomainOf(m.Claim.Host),
	}
	if ptr.Deref(m.Settings.MetadataSettings.ProviderIDInjection, true) {
		guest.ProviderID = providerIDPrefix + c.uuid()
	}
	if guest.Interfaces, err = guestInterfaces(m, c); err != nil {
		return nil, err
	}
	image, err := userdata.NoCloudImage(data, guest)
	if err != nil {
		return nil, &backend.Error{Class: backend.Misconfigured, Err: err}
	}
	return image, nil
}

// checkGuest makes the image of a VM that does not exist yet, so that none is cloned in vain.
func checkGuest(ctx context.Context, m machine, host string) error {
	m.Claim.Host = host
	_, err := makeImage(ctx, m, config{"smbios1": "uuid=00000000-0000-0000-0000-000000000000"})
	return err
}

// upload is recorded although it only overwrites: landing after a deletion, it would leave the
// cluster's keys behind.
func (d *driver) upload(ctx context.Context, m machine, r reading, to iso) (*backend.Call[backend.Step], error) {
	if r.config.uuid() == "" {
		return nil, backend.Errorf(backend.InstanceFailed, "VM %s has no SMBIOS UUID", r.id)
	}
	image, err := makeImage(ctx, m, r.config)
	if err != nil {
		return nil, err
	}
	var body bytes.Buffer
	form, sum := multipart.NewWriter(&body), sha256.Sum256(image)
	// Proxmox reads the parts only in this order.
	err = errors.Join(form.WriteField("content", "iso"), form.WriteField("checksum-algorithm", "sha256"), form.WriteField("checksum", hex.EncodeToString(sum[:])))
	file, fileErr := form.CreateFormFile("filename", to.file)
	if fileErr == nil {
		_, fileErr = file.Write(image)
	}
	if err := errors.Join(err, fileErr, form.Close()); err != nil {
		return nil, backend.Errorf(backend.Transient, "packing the ISO: %w", err)
	}
	return d.startTask(m, callUpload, request{method: http.MethodPost, path: to.storagePath() + "/upload", body: body.Bytes(), contentType: form.FormDataContentType()}, d.towardRunning), nil
}

// RemoveBootstrapData implements backend.BootstrapRemover. The ISO is ejected first, because a VM
// whose ISO is missing cannot start.
func (d *driver) RemoveBootstrapData(ctx context.Context, m machine) (backend.Step, error) {
	image, err := parseISO(m.Claim)
	if err != nil {
		return backend.Step{}, err
	}
	r, step, err := d.inspect(ctx, m, task{})
	if err != nil || !r.bears(m.Claim) {
		return step, cmp.Or(err, backend.Errorf(backend.Transient, "VM %s no longer bears this machine's mark", r.id))
	}
	if seen, _ := d.memory.recall(r.id); seen.instance.Phase == backend.Running && seen.instance.Host == r.host {
		step.Instance = seen.instance
	} else if step.Instance, err = d.Read(ctx, m); err != nil {
		return step, err
	}
	slot := image.attachedTo(r.config)
	switch {
	case step.Wait > 0:
		return step, nil
	case slot == "":
		return d.towardNoISO(ctx, image, step)
	}
	ejected := step
	step.Next = d.update(m, r, "eject-iso", url.Values{slot: {emptyCDROM}}, func(context.Context, machine, task) (backend.Step, error) {
		ejected.Next = d.deleteISO(d.reachable(image), ejected)
		return ejected, nil
	})
	return step, nil
}

// reachable returns a shared ISO as a host that is up sees it.
func (d *driver) reachable(image iso) iso {
	if site := d.memory.site(); site.shared(image.storage) {
		for _, host := range site.hostNames() {
			if !site.online(image.host) && site.online(host) && site.offers(host, image.storage, "iso") {
				image.host = host
			}
		}
	}
	return image
}

// towardNoISO adds to a step the deletion of an ISO that no VM needs, unless it is gone.
func (d *driver) towardNoISO(ctx context.Context, image iso, step backend.Step) (backend.Step, error) {
	image = d.reachable(image)
	switch site := d.memory.site(); {
	case !site.has(image.host) && !site.shared(image.storage):
		// The host has been removed from the cluster, and its disks with it.
		return step, nil
	case site.offline(image.host):
		return step, backend.Errorf(backend.Transient, "the ISO %s with the bootstrap data is on %s, which is offline: bring that host back, or remove it from the Proxmox cluster", image.volume(), image.host)
	}
	volumes, err := get[[]volumeReply](ctx, d.client, image.storagePath()+"/content", url.Values{"content": {"iso"}})
	if slices.Contains(volumes, volumeReply{image.volume()}) {
		step.Next = d.deleteISO(image, step)
	}
	return step, err
}

// deleteISO returns a call that ends with the given step.
func (d *driver) deleteISO(image iso, after backend.Step) *backend.Call[backend.Step] {
	return &backend.Call[backend.Step]{Name: "delete-iso", Aside: true, Repeatable: true, Do: func(ctx context.Context) (backend.Step, error) {
		started, err := send[upid](ctx, d.client, request{method: http.MethodDelete, path: image.storagePath() + "/content/" + url.PathEscape(image.volume())})
		if err != nil {
			return after, err
		}
		t, err := d.readTask(ctx, machine{Claim: backend.Claim{InFlight: backend.InFlight{Since: time.Now(), Task: string(started)}}}, true)
		switch {
		case t.state == taskFailed:
			err = backend.Errorf(backend.Transient, "the ISO %s could not be deleted: %s", image, t.failure)
		case t.state != taskSucceeded:
			after.Wait = isoDeletionTime
		}
		return after, err
	}}
}

// isoDeletionTime is how long an ISO's deletion is given before the storage is listed again.
const isoDeletionTime = 2 * time.Second
