package proxmox

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// An image's copy is a VM template with the usual notes. Its file cannot have notes, so it has the mark in its name.

var _ driver.ImageKeeper = &Driver{}

const (
	contentImport = "import"
	// imageHolder stands between the namespace and the name in a template's notes, so that no machine of the
	// same name takes the template for its own.
	imageHolder = "/ProxmoxImage/"
	// imageDisk is the slot of a template's only disk.
	imageDisk = "scsi0"

	defaultDownloadTimeout = 2 * time.Hour
)

// image is a ProxmoxImage.
type image struct {
	infrav1.ProxmoxImageSettings
	namespace, name string
	claim           infrav1.ImageClaim
}

func typedImage(request driver.Image) image {
	i := image{claim: request.Claim}
	if object, is := request.Object.(*infrav1.ProxmoxImage); is {
		i.ProxmoxImageSettings, i.namespace, i.name = object.Spec.ProxmoxImageSettings, object.Namespace, object.Name
	}
	return i
}

func (i image) mark() driver.Mark { return driver.Mark(i.claim.Mark) }

func (i image) format() string {
	if parsed, err := url.Parse(i.URL); err == nil && i.Format == "" {
		if extension := strings.ToLower(path.Ext(parsed.Path)); extension == ".raw" || extension == ".vmdk" {
			return extension[1:]
		}
	}
	return cmp.Or(string(i.Format), "qcow2")
}

func (i image) checksum() (algorithm, sum string) {
	const sha512Digits = 128
	if sum = strings.ToLower(i.Checksum[strings.LastIndex(i.Checksum, ":")+1:]); len(sum) == sha512Digits {
		return "sha512", sum
	}
	return "sha256", sum
}

func (i image) downloadTimeout() time.Duration {
	if i.DownloadTimeout == nil {
		return defaultDownloadTimeout
	}
	return i.DownloadTimeout.Duration
}

// imageFile matches the files that fileFor names, with the mark, the namespace and the name.
var imageFile = regexp.MustCompile(`^[^:]+:import/(nodeyard-[0-9a-f]{24})_\d+_([^_]+)_([^_]+)\.(?:qcow2|raw|vmdk)$`)

// fileFor keeps the name short, since Proxmox makes it part of the name of the task's log file. It has the
// VMID because two hosts may download to the same storage.
func (i image) fileFor(storage, id string) string {
	const mostOfBoth = 68
	return fmt.Sprintf("%s:import/%s_%s_%s_%s.%s", storage, i.mark(), id, i.namespace, i.name[:min(len(i.name), mostOfBoth-len(i.namespace))], i.format())
}

// imageHardware boots every common cloud image. Debian's panics without a serial port once its disk has grown,
// Talos needs x86-64-v2, and Talos's guest agent waits for its device. It has no NIC, since only a machine knows its bridge.
func imageHardware() config {
	return config{
		"ostype": "l26", "cpu": "x86-64-v2-AES", "cores": "2", "memory": "2048",
		"scsihw": "virtio-scsi-single", "serial0": "socket", "agent": "1",
	}
}

// ImageSite implements driver.ImageKeeper.
func (d *Driver) ImageSite(ctx context.Context, request driver.Image) (driver.ImageSite, error) {
	i, site := typedImage(request), d.memory.site()
	found := driver.ImageSite{Shared: site.shared(i.Storage)}
	if err := d.requireImport(); err != nil {
		return found, err
	}
	for _, host := range site.hostNames() {
		if !site.online(host) {
			found.Down = append(found.Down, host)
		} else if site.takesVMs(host) && d.catalog.offers(ctx, site, host, i.Storage, "images") {
			found.Hosts = append(found.Hosts, host)
		}
	}
	if !slices.ContainsFunc(site.hostNames(), func(host string) bool { return site.defines(host, i.Storage, "images") }) {
		return found, driver.Errorf(driver.Misconfigured,
			"Proxmox shows no storage %q for the content \"images\": correct spec.storage, or give the token Datastore.Audit on it; Proxmox shows %s", i.Storage, driver.Enumerate(site.storageNames("images")))
	}
	return found, nil
}

func (d *Driver) requireImport() error {
	if d.catalog.since(8, 4) {
		return nil
	}
	return driver.Errorf(driver.Misconfigured,
		"Proxmox VE %s cannot import a disk image through its API: upgrade to 8.4 or later, or create a VM template by hand and name it in templateID", d.catalog.release.Load())
}

// PickCopy implements driver.ImageKeeper.
func (d *Driver) PickCopy(ctx context.Context, request driver.Image, host string, held func(string) bool) (infrav1.ImageCopy, error) {
	i, none := typedImage(request), infrav1.ImageCopy{}
	pl := planner{site: d.memory.site(), catalog: d.catalog}
	pl.settings.Pool, pl.settings.VMIDRange = i.Pool, i.VMIDRange
	var err error
	if pl.granted, err = d.catalog.permissions.Get(ctx); err != nil {
		return none, err
	}
	storage, err := pl.downloadStorage(ctx, i, host)
	if err := cmp.Or(d.requireQuorumPrivilege(pl.granted), err, d.requireImagePrivileges(pl, i, host, storage), pl.checkPool()); err != nil {
		return none, err
	}
	// The file's size is not known yet. This much is less than any system image takes.
	const leastBytes = 128 * mebibyte
	for _, name := range []string{storage, i.Storage} {
		if pl.lacksRoom(host, name, leastBytes) {
			return none, driver.Errorf(driver.NoCapacity, "the storage %s on %s is full: free some space, or name another storage", name, host)
		}
		noted, _ := d.tooSmall.Load(d.roomKey(i, host, name))
		if was, known := noted.(lackOfRoom); known && time.Since(was.at) < lackOfRoomTime && pl.lacksRoom(host, name, was.free+leastBytes) {
			return none, driver.Errorf(driver.NoCapacity, "the storage %s on %s has no room for the image, as the last try showed: free some space, or name another storage", name, host)
		}
	}
	id, err := d.pickVMID(ctx, pl, driver.Fleet{Held: held})
	return infrav1.ImageCopy{ID: id, Host: host, File: i.fileFor(storage, id)}, err
}

// lackOfRoom is how much was free on a storage that an image did not fit on. Another try would cost a download, and
// fill that storage again.
type lackOfRoom struct {
	free int64
	at   time.Time
}

// lackOfRoomTime allows for a storage that was full only for a moment, which no list has shown.
const lackOfRoomTime = 3 * time.Hour

func (d *Driver) roomKey(i image, host, storage string) string {
	return i.Checksum + " " + d.storageKeys(host, []string{storage})[0]
}

// downloadStorage returns one that the token may not use only if there is no other, so that the check of the
// privileges names it.
func (pl planner) downloadStorage(ctx context.Context, i image, host string) (string, error) {
	if i.DownloadStorage != "" {
		return i.DownloadStorage, pl.requireStorage(ctx, host, i.DownloadStorage, contentImport)
	}
	offered := slices.DeleteFunc(pl.site.storageNames(contentImport), func(storage string) bool { return !pl.catalog.offers(ctx, pl.site, host, storage, contentImport) })
	if len(offered) == 0 {
		return "", driver.Errorf(driver.Misconfigured,
			"%s shows no active storage for the content \"import\", to which it could download the image: run `pvesm add dir nodeyard-import --path /var/lib/nodeyard-import --content import`, and give the token %s on it",
			host, strings.Join(isoPrivileges, ", "))
	}
	return slices.MaxFunc(driver.Prefer(offered, pl.granted.allowISOs), func(a, b string) int {
		freeA, _ := pl.site.freeBytes(host, a)
		freeB, _ := pl.site.freeBytes(host, b)
		return cmp.Compare(freeA, freeB)
	}), nil
}

// requireImagePrivileges checks for all that a copy's whole life needs, so that none is made that could not be removed.
func (d *Driver) requireImagePrivileges(pl planner, i image, host, downloadStorage string) error {
	a := audit{permissions: pl.granted}
	if !a.allow("/", "Sys.Modify") {
		a.require("/nodes/"+host, "Sys.AccessNetwork")
	}
	a.require("/storage/"+downloadStorage, isoPrivileges...)
	a.require("/storage/"+i.Storage, "Datastore.AllocateSpace")
	a.requireOnVM(fmt.Sprint(pl.settings.vmIDs().Start), i.Pool,
		"VM.Allocate", "VM.Audit", "VM.Config.CPU", "VM.Config.Disk", "VM.Config.HWType", "VM.Config.Memory", "VM.Config.Options")
	return a.err(d.client.tokenID)
}

// ListCopies implements driver.ImageKeeper. A VM that is no template yet is in the List of instances.
func (d *Driver) ListCopies(ctx context.Context) ([]driver.FoundCopy, error) {
	var (
		found []driver.FoundCopy
		first error
	)
	site := d.memory.site()
	for id, row := range site.guests {
		if row.Type != "qemu" || !row.Template.bool() || site.offline(row.Node) {
			continue
		}
		c, err := readConfig(ctx, d.client, placedVM{row.Node, id}, currentValues)
		first = cmp.Or(first, err)
		n := readNotes(c.text("description"), id)
		if namespace, name, isImage := strings.Cut(n.holder, imageHolder); isImage {
			found = append(found, driver.FoundCopy{ImageCopy: infrav1.ImageCopy{ID: id, Host: row.Node, Taken: true, Complete: true}, Mark: n.mark, Namespace: namespace, Name: name})
		}
	}
	for _, storage := range site.places(contentImport) {
		files, err := listVolumes(ctx, d.client, storage, url.Values{"content": {contentImport}})
		first = cmp.Or(first, err)
		for _, file := range files {
			if parts := imageFile.FindStringSubmatch(file.ID); parts != nil {
				found = append(found, driver.FoundCopy{ImageCopy: infrav1.ImageCopy{Host: storage.host, File: file.ID}, Mark: driver.Mark(parts[1]), Namespace: parts[2], Name: parts[3]})
			}
		}
	}
	return found, first
}
