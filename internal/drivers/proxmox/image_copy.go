package proxmox

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// The names of the calls that are recorded for an image's copy, beside callFreeDisks and callDestroy. Each starts a task.
const (
	callDownload   = "download"
	callCreate     = "create"
	callImport     = "import"
	callTemplate   = "make-template"
	callDeleteFile = "delete-file"
)

// imageCopy is one look at a claimed copy.
type imageCopy struct {
	infrav1.ImageCopy
	image image
	// task is that of the call in flight, or one that was found at work on the copy.
	task task
	vm   reading
	// stored is true if the file exists.
	stored bool
}

func (c imageCopy) claim() driver.Claim {
	claim := driver.ClaimOf(infrav1.Claim{ID: c.ID, Mark: c.image.claim.Mark, CallInFlight: c.CallInFlight})
	claim.Holder, claim.Host, claim.Taken = c.image.namespace+imageHolder+c.image.name, c.Host, c.Taken
	return claim
}

func (c imageCopy) ours() bool { return c.vm.bears(c.claim()) }

func (c imageCopy) fileStorage() placedStorage {
	return placedStorage{c.Host, drive{volume: c.File}.storage()}
}

// step is what the reads have shown. The effect of a call proves that it has landed, except a destruction's:
// an admin's looks the same, and ours could yet hit the next VM with that VMID.
func (c imageCopy) step(phase infrav1.ImageCopyPhase) driver.Step {
	shown := map[string]bool{
		callDownload: c.stored, callCreate: c.ours(), callImport: c.ours() && c.vm.config[imageDisk] != "",
		callTemplate:  c.ours() && c.vm.config["template"].bool(),
		callFreeDisks: c.ours() && len(c.vm.doomedDisks()) == 0, callDeleteFile: !c.stored,
	}
	step := driver.Step{Instance: c.vm.instance(), Landed: c.task.over() || shown[c.task.Name]}
	step.Instance.State = string(phase)
	return step
}

// NextCopy implements driver.ImageKeeper.
func (d *Driver) NextCopy(ctx context.Context, request driver.Image, claimed infrav1.ImageCopy, goal driver.Goal) (driver.Step, error) {
	c, site := imageCopy{ImageCopy: claimed, image: typedImage(request)}, d.memory.site()
	// Anyone who can write the image can write its claim, and the calls on a file check no mark but this one.
	if c.File != "" && submatch(imageFile, c.File) != c.image.claim.Mark {
		return driver.Step{}, driver.Errorf(driver.Misconfigured, "the claim names the file %q, which does not have this image's mark: restore the claim", c.File)
	}
	// A complete copy goes wherever someone moves it.
	if c.Complete {
		c.Host = cmp.Or(site.guests[c.ID].Node, c.Host)
	}
	if site.offline(c.Host) {
		return driver.Step{}, driver.Errorf(driver.Transient, "%s is offline: bring that host back, or remove it from the Proxmox cluster", c.Host)
	}
	atRest := c.Complete && goal == driver.GoalRunning
	if atRest {
		// This only reports, so a recent read will do.
		if c.vm = (reading{placedVM: placedVM{c.Host, c.ID}}); d.readTemplate(ctx, &c.vm, c.image.mark()) == nil {
			return c.step(infrav1.ImageCopyReady), nil
		}
	}
	// The tasks come first: once none runs, the reads that follow show all that they did.
	left := d.hasLeft(ctx, c.Host)
	err := d.readCopyTask(ctx, &c, left || atRest)
	switch {
	case err != nil:
		return driver.Step{}, err
	case c.task.state == taskRunning:
		return d.awaitCopyTask(ctx, c, goal)
	}
	if err := d.readCopy(ctx, &c, left); err != nil {
		return driver.Step{}, err
	}
	switch {
	case c.undecided():
		return driver.Step{Landed: c.task.over()}, d.undecidedCopy(c, goal)
	case goal == driver.GoalGone:
		return d.towardNoCopy(ctx, c)
	case atRest:
		return c.step(infrav1.ImageCopyReady), nil
	case left:
		return c.step(infrav1.ImageCopyFailed), driver.Errorf(driver.InstanceFailed, "%s has been removed from the Proxmox cluster", c.Host)
	default:
		return d.towardCopy(ctx, c)
	}
}

// readTemplate completes a reading from the cache, and fails unless that shows a template with the mark.
func (d *Driver) readTemplate(ctx context.Context, r *reading, mark driver.Mark) (err error) {
	r.config, err = d.catalog.templates.Get(ctx, r.placedVM)
	if r.notes = readNotes(r.config.text("description"), r.id); err == nil && (r.notes.mark != mark || !r.config["template"].bool()) {
		err = driver.Errorf(driver.Transient, "VM %s on %s is no longer a template with the image's mark", r.id, r.host)
	}
	return err
}

// readCopy reads the VM and the file. A claim that `nodeyard orphans` makes up names only one of them.
func (d *Driver) readCopy(ctx context.Context, c *imageCopy, hostHasLeft bool) (err error) {
	if c.vm = (reading{free: true}); c.ID != "" {
		c.Taken = c.Taken && !c.task.succeeded(callDestroy)
		if c.vm, err = d.read(ctx, c.claim()); err != nil {
			return err
		}
	}
	if c.File == "" || hostHasLeft {
		return nil
	}
	// Proxmox lists nothing of a content that the storage is not set up for.
	storage := c.fileStorage()
	if !d.memory.site().defines(storage.host, storage.name, contentImport) {
		return driver.Errorf(driver.Misconfigured,
			"%s shows no storage %q for the content \"import\", which may hold %s: bring the storage back, or give the token Datastore.Audit on it", storage.host, storage.name, c.File)
	}
	files, err := listVolumes(ctx, d.client, storage, url.Values{"content": {contentImport}})
	c.stored = slices.ContainsFunc(files, func(file volumeReply) bool { return file.ID == c.File })
	return err
}

// undecided is true if the VMID has something that shows no mark, and may yet be ours. Proxmox writes the notes,
// and puts the VM in its pool, only at the end of its creation.
func (c imageCopy) undecided() bool {
	return c.vm.undecided(c.claim()) || (c.Taken && c.vm.notes.mark == "" && c.vm.config.text("lock") == "create")
}

func (d *Driver) undecidedCopy(c imageCopy, goal driver.Goal) error {
	class := driver.Misconfigured
	switch {
	case c.task.Name != "" && c.task.state == noTask:
		return driver.Errorf(driver.Transient, "VMID %s is in use, and shows no mark yet", c.ID)
	case goal == driver.GoalRunning && !c.Complete:
		class = driver.InstanceFailed
	}
	if c.vm.config == nil {
		return driver.Errorf(class, "VMID %s is in use, but the token %s cannot see the VM, so it may belong to this image: "+
			"if it does, add it to the token's pool or destroy it; if it does not, give the token VM.Audit on /vms/%[1]s", c.ID, d.client.tokenID)
	}
	return driver.Errorf(class, "VM %s on %s is locked (%s) and has no mark, so it may be left over from a task of this image: "+
		"run `qm unlock %[1]s` and `qm destroy %[1]s` on that host", c.ID, c.vm.host, c.vm.config.text("lock"))
}

// towardCopy serves driver.GoalRunning: download, create a VM, import, make a template, delete the file.
// The VM is born without a disk, so that it has the mark all through the long import.
func (d *Driver) towardCopy(ctx context.Context, c imageCopy) (driver.Step, error) {
	step, isTemplate := c.step(infrav1.ImageCopyImporting), c.vm.config["template"].bool()
	switch disk := c.vm.config.drive(imageDisk); {
	case c.task.state == taskFailed:
		return step, d.copyTaskError(ctx, c)
	case !c.ours() && !c.vm.free:
	case !c.ours() && c.stored:
		step.Result = driver.Propose(d.create(c))
	case !c.ours() && c.task.succeeded(callDownload):
		return step, driver.Errorf(driver.InstanceFailed, "%s downloaded %s, and the file is not there: check that nothing else clears that storage", c.Host, c.File)
	case !c.ours():
		step.Instance.State, step.Result = string(infrav1.ImageCopyDownloading), driver.Propose(d.download(c))
	case c.vm.host != c.Host:
		return step, driver.Errorf(driver.InstanceFailed, "someone moved VM %s to %s before it was a template", c.ID, c.vm.host)
	case !disk.isDisk():
		call, err := d.nextImport(ctx, c)
		step.Result = driver.Propose(call)
		return step, err
	case !isTemplate:
		step.Result = driver.Propose(d.startCopyTask(c, callTemplate, request{method: http.MethodPost, path: vmPath(c.Host, c.ID) + "/template"}))
	// Proxmox sets the flag before it converts the disk.
	case isBuiltIn(d.memory.site().storageType(c.Host, disk.storage())) && !strings.Contains(disk.volume, "base-"):
		return step, driver.Errorf(driver.InstanceFailed, "Proxmox made VM %s a template, and did not convert its disk %s: see the log of the task qmtemplate on %s", c.ID, disk.volume, c.Host)
	case c.stored:
		step.Result = driver.Propose(d.deleteFile(c))
	default:
		step.Instance.State = string(infrav1.ImageCopyReady)
	}
	return step, nil
}

func (d *Driver) download(c imageCopy) *driver.Call {
	algorithm, sum := c.image.checksum()
	form := url.Values{"content": {contentImport}, "url": {c.image.URL}, "filename": {volumeName(c.File)}, "checksum": {sum}, "checksum-algorithm": {algorithm}}
	call := d.startCopyTask(c, callDownload, request{method: http.MethodPost, path: c.fileStorage().path() + "/download-url", params: form})
	call.Auxiliary = true
	return call
}

func (c imageCopy) description(disks []string) string {
	algorithm, sum := c.image.checksum()
	return notes{mark: c.image.mark(), holder: c.claim().Holder, disks: disks}.describe("Imported from a file with the checksum "+algorithm+":"+sum, c.ID)
}

// nextImport first notes on the VM that no volume is filed under its VMID, which a token that is confined to a pool
// can see only now. Any volume that turns up after that is an import's.
func (d *Driver) nextImport(ctx context.Context, c imageCopy) (*driver.Call, error) {
	switch volume, err := d.strayVolume(ctx, c); {
	case err != nil:
		return nil, err
	case volume != "" && c.vm.notes.disks == nil:
		return nil, driver.Errorf(driver.InstanceFailed, "the volume %s is stored under the VMID %s, and the template would own it: remove that volume if nothing needs it", volume, c.ID)
	case volume != "" || c.task.succeeded(callImport):
		return nil, driver.Errorf(driver.InstanceFailed, "the import into VM %s did not finish: check whether %s was restarted", c.ID, c.Host)
	case !c.stored:
		return nil, driver.Errorf(driver.InstanceFailed, "%s was removed before it was imported: check that nothing else clears that storage", c.File)
	case c.vm.notes.disks == nil:
		return d.updateCopy(c, "prepare", url.Values{"description": {c.description([]string{imageDisk})}}), nil
	}
	disk := c.image.Storage + ":0,import-from=" + c.File
	// On a file system the disk would stay a vmdk, which Proxmox cannot grow.
	if kind := d.memory.site().storageType(c.Host, c.image.Storage); c.image.format() == "vmdk" && slices.Contains(fileStorages, kind) && kind != "btrfs" {
		disk += ",format=qcow2"
	}
	change := url.Values{imageDisk: {disk}, "boot": {"order=" + imageDisk}, "digest": {c.vm.config.text("digest")}}
	return d.startCopyTask(c, callImport, request{method: http.MethodPost, path: vmPath(c.Host, c.ID) + "/config", params: change}), nil
}

// strayVolume returns one that is filed under the VMID of a VM without disks, or "".
func (d *Driver) strayVolume(ctx context.Context, c imageCopy) (string, error) {
	site := d.memory.site()
	for _, storage := range site.storageNames("images") {
		if !d.catalog.offers(ctx, site, c.vm.host, storage, "images") {
			continue
		}
		volumes, err := listVolumes(ctx, d.client, placedStorage{c.vm.host, storage}, url.Values{"vmid": {c.ID}, "content": {"images"}})
		if len(volumes) > 0 {
			return volumes[0].ID, nil
		}
		// As in listDisks, a broken storage of no concern must not stop everything.
		if err != nil && (storage == c.image.Storage || !cannotList(err)) {
			return "", err
		}
	}
	return "", nil
}

// updateCopy is harmless whenever it lands, as update is.
func (d *Driver) updateCopy(c imageCopy, name string, change url.Values) *driver.Call {
	change.Set("digest", c.vm.config.text("digest"))
	return &driver.Call{Name: name, Repeatable: true, Do: func(ctx context.Context) (driver.Step, error) {
		if _, err := send[scalar](ctx, d.client, request{method: http.MethodPut, path: vmPath(c.vm.host, c.ID) + "/config", params: change}); err != nil {
			return driver.Step{}, c.refusal(err)
		}
		c.task = task{InFlight: driver.InFlight{Since: time.Now()}}
		return c.awaiting(), nil
	}}
}

func (d *Driver) create(c imageCopy) *driver.Call {
	form := url.Values{"vmid": {c.ID}, "name": {c.image.claim.ID}, "description": {c.description(nil)}}
	for key, value := range imageHardware() {
		form.Set(key, string(value))
	}
	if c.image.Pool != "" {
		form.Set("pool", c.image.Pool)
	}
	call := d.startCopyTask(c, callCreate, request{method: http.MethodPost, path: hostPath(c.Host) + "/qemu", params: form})
	send := call.Do
	call.Takes = true
	call.Do = func(ctx context.Context) (driver.Step, error) {
		step, err := send(ctx)
		// Someone may have taken the ID since it was read, and the text that says so may be missing.
		if _, refused := httpkit.RefusedWith(err, http.StatusInternalServerError); refused && !driver.Is(err, driver.OutcomeUnknown) {
			if free, _ := isFree(ctx, d.client, c.ID); !free {
				err = driver.Errorf(driver.Transient, "someone else took the VMID %s", c.ID)
			}
		}
		return step, err
	}
	return call
}

func (d *Driver) deleteFile(c imageCopy) *driver.Call {
	call := d.startCopyTask(c, callDeleteFile, request{method: http.MethodDelete, path: c.fileStorage().path() + "/content/" + url.PathEscape(c.File)})
	call.Auxiliary = true
	return call
}
