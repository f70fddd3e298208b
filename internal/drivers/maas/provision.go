package maas

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/nodeyard/nodeyard/internal/bootstrap"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// maxBootstrapBytes keeps the encoded request under MAAS's limit of 10 MB.
const maxBootstrapBytes = 4 << 20

// nextRunning serves driver.GoalRunning: allocate, annotate, turn swap off, deploy.
func (d *Driver) nextRunning(ctx context.Context, m machine) (driver.Step, error) {
	r, err := d.read(ctx, m.Claim)
	if err != nil {
		return driver.Step{}, err
	}
	return d.towardDeployed(ctx, m, r)
}

func (d *Driver) towardDeployed(ctx context.Context, m machine, r reading) (driver.Step, error) {
	step := r.step(m.Claim)
	var err error
	switch {
	case m.Claim.Inherited != "" && !r.bears(m.Claim.Mark):
		return d.towardInherited(ctx, m, r)
	case r.Status == statusReady && !r.Locked && r.hasBMC() && !r.bmcFails():
		step.Result = driver.Propose(d.allocate(m))
	case !r.bears(m.Claim.Mark):
		d.noteTaken(m.Claim.ID)
	case r.phase() == driver.Quarantined, r.markedFixed(), r.interrupted():
	case r.Locked && r.Status == statusAllocated:
		err = lockedError(r.host)
	case r.unannotated && !r.Locked:
		step.Result = driver.Propose(d.annotate(m, func(ctx context.Context, r reading) (driver.Step, error) { return d.towardDeployed(ctx, m, r) }))
	case r.Status == statusAllocated && r.bmcFails():
		step.Instance.Phase, step.Instance.Detail = driver.Failed, bmcSilent
	case r.Status == statusAllocated && reusesHost(m) && r.wouldWipe(m.Settings) != "":
		err = cmp.Or(d.requirePlainRelease(ctx, driver.Misconfigured),
			driver.Errorf(driver.Misconfigured, "%s is not deployed, because %s: %s", r.host, r.wouldWipe(m.Settings), r.hideRemedy()))
	case r.Status == statusAllocated && d.user().IsAdmin && (r.SwapSize == nil || *r.SwapSize != 0):
		step.Result = driver.Propose(d.disableSwap(m))
	case r.Status == statusAllocated:
		call, err := d.deploy(ctx, m)
		step.Result = driver.Propose(call)
		return step, err
	case r.Status == statusFailedDeployment:
		return d.judgeFailure(ctx, m, r)
	case (r.Status == statusDeploying || r.Status == statusDeployed) && r.Series == "":
		step.Instance.Phase, step.Instance.Detail = driver.Failed, "someone else tried to release it or to mark it broken"
	case (r.Status == statusDeploying || r.Status == statusDeployed) && !r.runs(m.Settings.Image):
		// The image was removed after we checked, and MAAS matched another by its prefix.
		step.Instance.Phase = driver.Failed
		step.Instance.Detail = fmt.Sprintf("MAAS is deploying %s/%s in place of %s", r.OS, r.Series, m.Settings.Image)
	case r.Status == statusDeployed:
		d.noteDeployment(r.SystemID, false)
	}
	return step, err
}

func (h host) runs(image string) bool { return image == h.Series || image == h.OS+"/"+h.Series }

func (d *Driver) allocate(m machine) *driver.Call {
	// The needs go along because the pick came from a list that may be stale.
	form := url.Values{"system_id": {m.Claim.ID}, "agent_name": {string(m.Claim.Mark)}, "comment": {comment(m.Claim)}}
	add := func(given bool, key, value string) {
		if given {
			form.Add(key, value)
		}
	}
	add(m.Settings.MinCPU > 0, "cpu_count", strconv.Itoa(int(m.Settings.MinCPU)))
	add(m.Settings.MinMemory > 0, "mem", strconv.Itoa(int(m.Settings.MinMemory)))
	add(zone(m) != "", "zone", zone(m))
	add(m.Settings.ResourcePool != "", "pool", m.Settings.ResourcePool)
	for _, tag := range m.Settings.Tags {
		add(tag != "", "tags", tag)
	}
	for _, tag := range m.Settings.NotTags {
		add(tag != "", "not_tags", tag)
	}
	return &driver.Call{Name: callAllocate, Takes: true, Do: func(ctx context.Context) (driver.Step, error) {
		h, err := post[host](ctx, d.client, "machines/", "allocate", form)
		if refused, ok := httpkit.RefusedWith(err, http.StatusConflict); ok {
			d.noteTaken(m.Claim.ID)
			return driver.Step{}, driver.Errorf(driver.NotOurs, "host %s could not be allocated: %s", m.Claim.ID, refused.Text)
		}
		if err != nil {
			return driver.Step{}, err
		}
		d.noteTaken(m.Claim.ID)
		if h.SystemID != m.Claim.ID {
			return driver.Step{}, driver.Errorf(driver.OutcomeUnknown, "MAAS was asked for host %s and answered with %q", m.Claim.ID, h.SystemID)
		}
		d.mu.Lock()
		d.own[h.SystemID] = h
		d.mu.Unlock()
		return d.towardDeployed(ctx, m, allocated(h, m.Claim))
	}}
}

// annotate writes the mark where it can be read back, and where it outlasts a failed release,
// which clears agent_name.
func (d *Driver) annotate(m machine, then func(context.Context, reading) (driver.Step, error)) *driver.Call {
	claim := m.Claim
	return &driver.Call{Name: callAnnotate, Do: func(ctx context.Context) (driver.Step, error) {
		h, err := post[host](ctx, d.client, hostPath(claim.ID), "set_workload_annotations", url.Values{
			markAnnotation: {string(claim.Mark)}, holderAnnotation: {claim.Holder}, userAnnotation: {d.user().Name},
			// An empty value removes what an earlier tenancy left, which the new mark would make count again.
			quarantineAnnotation: {""}, outageAnnotation: {""}, eraseAnnotation: {eraseNote(m)},
		})
		if err != nil {
			return driver.Step{}, err
		}
		return then(ctx, reading{host: h})
	}}
}

// disableSwap spares the kubelet, which refuses to start with swap on. Only an admin may do it.
func (d *Driver) disableSwap(m machine) *driver.Call {
	return &driver.Call{Name: "disable-swap", Repeatable: true, Do: func(ctx context.Context) (driver.Step, error) {
		h, err := send[host](ctx, d.client, request{method: http.MethodPut, path: hostPath(m.Claim.ID), params: url.Values{"swap_size": {"0"}}})
		if _, refused := httpkit.RefusedWith(err, http.StatusBadRequest, http.StatusForbidden); refused {
			// An update validates the whole host. Its other faults need not stop a deployment.
			h, err = get[host](ctx, d.client, hostPath(m.Claim.ID), nil)
		}
		if err != nil {
			return driver.Step{}, err
		}
		h.SwapSize = new(int64)
		return d.towardDeployed(ctx, m, reading{host: h})
	}}
}

func (d *Driver) deploy(ctx context.Context, m machine) (*driver.Call, error) {
	image, err := d.catalog.image(ctx, m.Settings)
	if err != nil {
		return nil, driver.Settled(err)
	}
	data, err := userData(ctx, m)
	if err != nil {
		return nil, err
	}
	// On a host that was released a moment ago, deploy allocates. The mark must go along.
	form := url.Values{"distro_series": {image.name}, "user_data": {base64.StdEncoding.EncodeToString(d.guarded(data))}, "agent_name": {string(m.Claim.Mark)}}
	if m.Settings.DeployInMemory {
		form.Set("ephemeral_deploy", "true")
	}
	if image.kernel != "" {
		form.Set("hwe_kernel", image.kernel)
	}
	return &driver.Call{Name: callDeploy, Do: func(ctx context.Context) (driver.Step, error) {
		h, err := post[host](ctx, d.client, hostPath(m.Claim.ID), "deploy", form)
		if err != nil {
			return driver.Step{}, d.deployError(ctx, m, err)
		}
		return d.towardDeployed(ctx, m, allocated(h, m.Claim))
	}}, nil
}

func userData(ctx context.Context, m machine) ([]byte, error) {
	data, err := m.BootstrapData(ctx)
	if err != nil {
		return nil, err
	}
	// A host that runs from memory gets its network configuration only as vendor data.
	if m.Settings.DeployInMemory {
		if data, err = bootstrap.KeepVendorData(data); err != nil {
			return nil, driver.Errorf(driver.Misconfigured, "a host that runs from memory would lose its network configuration, because %w: use a plain cloud-config, or remove spec.deployInMemory", err)
		}
	}
	if len(data) > maxBootstrapBytes {
		return nil, driver.Errorf(driver.Misconfigured, "the bootstrap data has %d bytes, and MAAS accepts at most %d: move large files into the image", len(data), maxBootstrapBytes)
	}
	return data, nil
}

// deployError tells a fault of this host, which another host can mend, from one of the site or the request.
func (d *Driver) deployError(ctx context.Context, m machine, err error) error {
	if outage := siteOutage(err, "deploy host "+m.Claim.ID); outage != nil {
		return outage
	}
	refused, ok := httpkit.RefusedWith(err, http.StatusBadRequest, http.StatusInternalServerError, http.StatusServiceUnavailable)
	if !ok || refused.Text == "" {
		return err
	}
	if strings.Contains(refused.Text, "distro_series") || strings.Contains(refused.Text, "Deployment to memory") {
		return driver.Errorf(driver.Misconfigured, "MAAS cannot deploy image %q: %s; fix the image, or change spec.image or spec.deployInMemory", m.Settings.Image, refused.Text)
	}
	if kernel := m.Settings.Kernel; kernel != "" && (strings.Contains(refused.Text, kernel+" is not available for") || strings.Contains(refused.Text, kernel+" is too old")) {
		return driver.Errorf(driver.Misconfigured, "MAAS cannot deploy kernel %q: %s; add it to MAAS's images, or change spec.kernel", kernel, refused.Text)
	}
	// A 5xx can come after the deployment has begun, or from a MAAS that is down altogether.
	if r, readErr := d.read(ctx, m.Claim); readErr != nil || r.Status != statusAllocated {
		return driver.Settled(err)
	}
	d.noteDeployment(m.Claim.ID, true)
	return driver.Errorf(driver.InstanceFailed, "%s", refused.Text)
}

// nextMarked serves driver.GoalMarked.
func (d *Driver) nextMarked(ctx context.Context, m machine) (driver.Step, error) {
	claim := m.Claim
	r, err := d.read(ctx, claim)
	if err != nil {
		return driver.Step{}, err
	}
	step := r.step(claim)
	switch self := d.user(); {
	case r.Status != statusDeployed || r.marks().Mark != "":
	case r.Owner != self.Name:
		err = driver.Errorf(driver.Misconfigured, "%s belongs to MAAS user %s, and only its owner can mark it: use a key of that user, not of %s", r.host, r.Owner, self.Name)
	case r.Locked:
		err = lockedError(r.host)
	default:
		step.Result = driver.Propose(d.annotate(m, func(_ context.Context, r reading) (driver.Step, error) {
			return driver.Step{Instance: r.instance()}, nil
		}))
		step.Result.Call.Takes = true
	}
	return step, err
}
