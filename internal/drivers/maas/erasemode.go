package maas

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// statedErase returns "" if the settings leave the mode to the default.
func statedErase(m machine) infrav1.MaasDiskErase {
	if m.Settings.DiskErase == infrav1.MaasDiskEraseAuto {
		return ""
	}
	return m.Settings.DiskErase
}

// defaultErase is recorded in the claim. MAAS can only erase all of a host's disks, so a worker with
// further disks, which may hold volumes, is spared. With hostReuse it has such disks, which MAAS does not list.
// A control-plane host has the cluster's keys.
func defaultErase(m machine, h host) infrav1.MaasDiskErase {
	if m.Settings.DeployInMemory || (!m.ControlPlane && (len(h.Disks) > 1 || reusesHost(m))) {
		return infrav1.MaasDiskEraseNone
	}
	return infrav1.MaasDiskEraseSecure
}

// eraseNote is the annotation that makes an orphan's release ask for a mode. Only a claim from a pick has one.
func eraseNote(m machine) string {
	mode := cmp.Or(statedErase(m), infrav1.MaasDiskErase(m.Claim.DefaultErase))
	if m.Claim.DefaultErase == "" || mode == infrav1.MaasDiskEraseNone {
		return ""
	}
	return string(mode)
}

// notedErase is empty for a host whose release would ask for no new erasure.
func (h host) notedErase() string {
	if h.unerased() || h.markedBroken() || (h.Status == statusDiskErasing && !h.erasureMayBeStuck()) {
		return ""
	}
	return h.marks().Erase
}

// modeFor returns "" if the release is to ask for no erasing.
func (d *Driver) modeFor(ctx context.Context, m machine, h host) (infrav1.MaasDiskErase, error) {
	mode := cmp.Or(statedErase(m), infrav1.MaasDiskErase(m.Claim.DefaultErase))
	var spared bool
	var err error
	switch {
	case mode == "", mode == infrav1.MaasDiskEraseNone, h.interrupted() && h.Status == statusFailedDeployment:
		spared = true
	case m.Claim.ProviderID != "":
	case statedErase(m) != "":
		spared, err = d.neverInstalled(ctx, h)
	default:
		spared, err = d.neverHadSecrets(ctx, h)
	}
	if spared {
		return "", err
	}
	return mode, err
}

// neverInstalled proves that nothing was written to the host's disks.
func (d *Driver) neverInstalled(ctx context.Context, h host) (bool, error) {
	if h.Status != statusAllocated {
		return false, nil
	}
	// An installation that has begun leads back to Allocated only through an abort.
	events, err := d.events(ctx, h.SystemID, "INFO", maxEvents, 0)
	if _, denied := httpkit.RefusedWith(err, http.StatusForbidden); denied {
		return false, nil
	}
	for _, e := range events {
		if e.Type == eventAborted || e.Type == eventReleased {
			return e.Type == eventReleased, nil
		}
	}
	return len(events) < maxEvents, err
}

// neverHadSecrets proves that the host has not fetched its bootstrap data, and is in no state to do so.
func (d *Driver) neverHadSecrets(ctx context.Context, h host) (bool, error) {
	if h.Status != statusAllocated && h.Status != statusFailedDeployment && h.Status != statusFailedReleasing {
		return false, nil
	}
	past, err := d.history(ctx, h.SystemID)
	neverDeployed := h.Status == statusAllocated && !past.truncated && !past.has(eventDeployed)
	return neverDeployed || past.neverFetched(), err
}

const (
	forcesQuick       = "MAAS forces a quick erase on every release, which leaves the data on the disks"
	forcesQuickRemedy = "turn off the MAAS setting disk_erase_with_quick_erase or enable_disk_erasing_on_release"
)

// weakenedDefault tells of a site that would erase planned machines less thoroughly than their default.
func (d *Driver) weakenedDefault(ctx context.Context, planned []driver.Machine) error {
	for _, m := range planned {
		if statedErase(typed(m)) != "" || m.Claim.DefaultErase != string(infrav1.MaasDiskEraseSecure) {
			continue
		}
		if weakens, err := d.siteWeakens(ctx, infrav1.MaasDiskEraseSecure); err != nil || !weakens {
			return err
		}
		return fmt.Errorf("%s, so a host's next user could recover the cluster's secrets: %s", forcesQuick, forcesQuickRemedy)
	}
	return nil
}

func (d *Driver) siteWeakens(ctx context.Context, mode infrav1.MaasDiskErase) (bool, error) {
	version, err := d.catalog.version.Get(ctx)
	if err != nil {
		return false, err
	}
	policy, err := d.catalog.erasePolicy.Get(ctx)
	return policy.weakens(version, mode), err
}

func weakerThanStated(mode infrav1.MaasDiskErase) error {
	return driver.Errorf(driver.Misconfigured, "spec.diskErase is %s, but %s: %s, or set spec.diskErase to Auto", mode, forcesQuick, forcesQuickRemedy)
}
