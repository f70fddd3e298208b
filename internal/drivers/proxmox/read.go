package proxmox

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// reading is one fresh look at a claimed VMID.
type reading struct {
	placedVM
	// config is nil if there is no VM that the token can see.
	config config
	notes  notes
	// free is true if no guest has the ID.
	free bool
	// power is unknown until readPower is called.
	power  driver.Power
	uptime int64
	// provisioned is true if the claim's set-up is over, and listed is then the power in the latest list.
	provisioned bool
	listed      driver.Power
}

func (r reading) bears(claim driver.Claim) bool { return r.notes.mark == claim.Mark }

// undecided is true if there is something under the ID that shows no mark and may yet be the claim's:
// a clone before its description is written, a VM outside the token's pool, or one whose notes were erased.
func (r reading) undecided(claim driver.Claim) bool {
	stub := r.notes.mark == "" && slices.Contains([]string{"clone", "destroyed"}, r.config.text("lock"))
	return claim.Taken && !r.free && (r.config == nil || stub || r.lostItsNotes(claim))
}

func (r reading) lostItsNotes(claim driver.Claim) bool {
	return r.notes.mark == "" && strings.EqualFold(claim.ProviderID, providerIDPrefix+r.config.uuid())
}

func (r reading) instance() driver.Instance {
	instance := driver.Instance{ID: r.id, Phase: driver.Foreign, Power: cmp.Or(r.power, driver.PowerUnknown)}
	switch {
	case r.free:
		instance.Phase = driver.Absent
	case r.config != nil:
		instance.Phase, instance.State = driver.Held, r.state()
		instance.Mark, instance.Holder = r.notes.mark, r.notes.holder
		instance.ProviderID, instance.Hostname, instance.Host = providerIDPrefix+r.config.uuid(), r.config.text("name"), r.host
	}
	return instance
}

func (r reading) state() string {
	switch power := cmp.Or(r.power, r.listed); {
	case !r.provisioned:
		return "being set up"
	case power == driver.PowerOn:
		return "running"
	case power == driver.PowerOff:
		return "stopped"
	default:
		return "in an unknown power state"
	}
}

// read finds the claimed VM wherever it is.
func (d *Driver) read(ctx context.Context, claim driver.Claim) (reading, error) {
	r, err := readOn(ctx, d.client, d.likelyHost(claim), claim)
	// The list may be from before a clone or a migration put the VM on its host.
	if err != nil && claim.Taken && claim.ProviderID == "" && r.host != claim.Host && !d.memory.site().offline(claim.Host) {
		r, err = readOn(ctx, d.client, claim.Host, claim)
	}
	// A host without quorum may be showing an earlier VM with that VMID.
	if lost := claim.Taken && !r.bears(claim) && !r.undecided(claim); err != nil || r.config == nil || lost {
		if r, err = d.search(ctx, claim); err != nil {
			return r, err
		}
	}
	if r.provisioned = claim.ProviderID != ""; r.provisioned {
		r.listed = power(d.memory.site().guests[claim.ID].Status)
	}
	if !r.bears(claim) {
		d.memory.forget(claim.ID, claim.Mark)
	} else if claim.ProviderID == "" {
		d.memory.remember(sighting{instance: r.instance()})
	}
	return r, nil
}

// readOn reads the VM on one host. Without a host it finds nothing.
func readOn(ctx context.Context, c *client, host string, claim driver.Claim) (reading, error) {
	r := reading{placedVM: placedVM{host, claim.ID}}
	if host == "" {
		return r, nil
	}
	var err error
	if r.config, err = readConfig(ctx, c, r.placedVM, currentValues); err == nil && r.config["digest"] == "" {
		err = driver.Errorf(driver.Transient, "the configuration of VM %s came back empty: check any proxy on the way", r.id)
	}
	r.notes = readNotes(r.config.text("description"), claim.ID)
	// A copy of our VM that was then given our VMID has everything but the UUID.
	if claim.ProviderID != "" && r.bears(claim) && !strings.EqualFold(claim.ProviderID, providerIDPrefix+r.config.uuid()) {
		r.notes = notes{}
	}
	return r, err
}

// search asks a host that has quorum where the VM is. Only /cluster/nextid proves it absent: the
// error for a VM on another host is the same as for none, and lists hide what the token may not see.
func (d *Driver) search(ctx context.Context, claim driver.Claim) (reading, error) {
	r := reading{placedVM: placedVM{id: claim.ID}}
	view, err := d.client.viewQuorum(ctx)
	if err != nil {
		return r, err
	}
	free, err := isFree(ctx, view.client, claim.ID)
	if err != nil {
		return r, err
	}
	// While every host is in the quorum, none has an outdated copy that a load balancer could lead to.
	if r.free = free && len(view.offline) == 0; r.free {
		return r, nil
	}
	site, err := view.readSite(ctx)
	if err != nil {
		return r, err
	}
	d.memory.update(site)
	row := site.guests[claim.ID]
	switch r.host = row.Node; {
	case row.Type == "":
		r.free = free
	case row.Type == "lxc":
		r.config = config{}
	case !site.offline(r.host):
		return readOn(ctx, view.client, r.host, claim)
	case claim.Taken || claim.ProviderID != "":
		err = &driver.Error{Class: driver.Transient, HostOffline: true,
			Err: fmt.Errorf("VM %s is on %s, which is offline: bring that host back or, if it is lost, run `nodeyard host dead %[2]s`", r.id, r.host)}
	}
	return r, err
}

// likelyHost saves four requests when it is right. It is empty if there is no reason to expect a VM.
func (d *Driver) likelyHost(claim driver.Claim) string {
	site := d.memory.site()
	seen, _ := d.memory.recall(claim.ID)
	host := cmp.Or(seen.instance.Host, site.guests[claim.ID].Node)
	if claim.Taken {
		host = cmp.Or(host, claim.Host)
	}
	if site.offline(host) {
		return ""
	}
	return host
}

// isFree ignores ACLs, and knows of containers and of hosts that are down. It is proof only from a host that has quorum.
func isFree(ctx context.Context, c *client, id string) (bool, error) {
	answer, err := get[scalar](ctx, c, "/cluster/nextid", url.Values{"vmid": {id}})
	if refused, ok := httpkit.RefusedWith(err, http.StatusBadRequest); ok && strings.Contains(refused.Fields["vmid"], "already exists") {
		return false, nil
	}
	if err == nil && string(answer) != id {
		err = driver.Errorf(driver.Transient, "Proxmox was asked whether the VMID %s is free, and answered something else: check any proxy on the way", id)
	}
	return err == nil, err
}

func (d *Driver) readPower(ctx context.Context, r *reading) error {
	reply, err := get[powerReply](ctx, d.client, vmPath(r.host, r.id)+"/status/current", nil)
	if r.power, r.uptime = power(reply.Status), reply.Uptime.int(); err == nil && r.power == driver.PowerUnknown {
		err = driver.Errorf(driver.Transient, "Proxmox does not report whether VM %s is running", r.id)
	}
	return err
}

// Read implements driver.Driver.
func (d *Driver) Read(ctx context.Context, request driver.Machine) (driver.Instance, error) {
	m := typed(request)
	r, err := d.read(ctx, m.Claim)
	switch {
	case err != nil:
		return driver.Instance{}, err
	case r.undecided(m.Claim):
		return driver.Instance{}, d.undecidedError(r, m.Claim)
	case !r.bears(m.Claim) || m.Claim.ProviderID == "":
		return r.instance(), nil
	}
	if err := d.readPower(ctx, &r); err != nil {
		return driver.Instance{}, err
	}
	return d.running(ctx, m, r), nil
}

// running is the instance of a VM that has been set up, and whose power has been read.
func (d *Driver) running(ctx context.Context, m machine, r reading) driver.Instance {
	seen := sighting{instance: r.instance(), uptime: r.uptime}
	seen.instance.Phase, seen.instance.State, seen.instance.Region = driver.Running, "stopped", d.knownName()
	if r.power == driver.PowerOn {
		seen.instance.State, seen.instance.GuestReported = "running", true
		var keepFor time.Duration
		if seen.instance.Addresses, seen.instance.AwaitsAddresses, keepFor = d.askAgent(ctx, m, r); keepFor > 0 {
			seen.expires = time.Now().Add(keepFor)
		}
	}
	d.memory.remember(seen)
	return seen.instance
}

func (d *Driver) undecidedError(r reading, claim driver.Claim) error {
	if r.lostItsNotes(claim) {
		return driver.Errorf(driver.Misconfigured,
			"VM %s on %s has this machine's UUID but not its mark, so Nodeyard leaves it alone: destroy it by hand, or add to its notes the four lines "+
				"`nodeyard-mark: %s`, `nodeyard-holder: %s`, `nodeyard-vmid: %[1]s` and `nodeyard-disks: %[5]s`",
			r.id, r.host, claim.Mark, claim.Holder, strings.Join(r.ownSlots(), " "))
	}
	if r.config == nil {
		return driver.Errorf(driver.Misconfigured,
			"VMID %s is in use, but the token %s cannot see the VM, so it may belong to this machine: "+
				"if it does, add it to the token's pool or destroy it; if it does not, give the token VM.Audit on /vms/%[1]s", r.id, d.client.tokenID)
	}
	return driver.Errorf(driver.Misconfigured,
		"VM %s on %s is locked (%s) and has no mark, so it may be left over from a task of this machine: once no task is running on the VM, run `qm unlock %[1]s` and `qm destroy %[1]s` on that host",
		r.id, r.host, r.config.text("lock"))
}
