package maas

import (
	"context"
	"net/url"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/backend"
)

// Release implements backend.MachineDriver.
func (d *driver) Release(ctx context.Context, m machine) (backend.Step, error) {
	r, err := d.read(ctx, m.Claim)
	if err != nil {
		return backend.Step{}, err
	}
	return d.towardReleased(m, r)
}

func (d *driver) towardReleased(m machine, r reading) (backend.Step, error) {
	step := backend.Step{Instance: r.instance(), Landed: r.landed(m.Claim)}
	// Releasing a Broken host would make it Ready, and undo the operator's quarantine.
	if !r.bears(m.Claim.Mark) || r.phase() == backend.Releasing || r.Status == statusBroken {
		return step, nil
	}
	switch {
	case r.Locked:
		return step, lockedError(r.host)
	case r.Status == statusFailedReleasing, r.Status == statusFailedDiskErasing:
		return step, backend.Errorf(backend.Misconfigured,
			"%s is in state %q (%s): mend it and release it in MAAS, or mark it broken", r.host, r.StatusName, backend.OneLine(r.StatusMessage))
	case r.phase() == backend.OutOfService:
		return step, backend.Errorf(backend.Misconfigured,
			"%s is in state %q, in which MAAS cannot release it: let that end or abort it in MAAS", r.host, r.StatusName)
	case r.unannotated && r.Owner == d.user().Name:
		step.Next = d.annotate(m.Claim, func(_ context.Context, r reading) (backend.Step, error) { return d.towardReleased(m, r) })
	default:
		step.Next = d.release(m)
	}
	return step, nil
}

func (d *driver) release(m machine) *backend.Call[backend.Step] {
	form := url.Values{"comment": {"Nodeyard: " + m.Claim.Holder}}
	mode := m.Settings.DiskErase
	if mode != "" {
		// Up to MAAS 3.4, a mode alone erases nothing.
		form.Set("erase", "true")
	}
	if mode == infrav1.MaasDiskEraseQuick || mode == infrav1.MaasDiskEraseSecureOrQuick {
		form.Set("quick_erase", "true")
	}
	if mode == infrav1.MaasDiskEraseSecure || mode == infrav1.MaasDiskEraseSecureOrQuick {
		form.Set("secure_erase", "true")
	}
	return &backend.Call[backend.Step]{Name: callRelease, Do: func(ctx context.Context) (backend.Step, error) {
		h, err := post[host](ctx, d.client, hostPath(m.Claim.ID), "release", form)
		if err != nil {
			return backend.Step{}, err
		}
		if h.SystemID != m.Claim.ID {
			return backend.Step{}, backend.Errorf(backend.OutcomeUnknown, "the answer to the release of host %s is not MAAS's: check any proxy on the way", m.Claim.ID)
		}
		return backend.Step{Instance: h.instance()}, nil
	}}
}

func lockedError(h host) error {
	return backend.Errorf(backend.Misconfigured, "%s is locked: unlock it in MAAS", h)
}
