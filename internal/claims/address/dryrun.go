package address

import (
	"context"
	"maps"
	"net/netip"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// DryRun gives addresses out on paper, to see whether they would last.
type DryRun struct{ used addressSet }

// NewDryRun starts from the addresses that are in use.
func NewDryRun(ctx context.Context, reader client.Reader, all kinds.All) (*DryRun, error) {
	used, err := inUse(ctx, reader, all, nil)
	return &DryRun{used}, err
}

// Take gives the range's next address out.
func (d *DryRun) Take(from *driver.AddressRange) error {
	prefix, err := d.next(from)
	d.used[prefix.Addr()] = true
	return err
}

// Fits fails if Take would.
func (d *DryRun) Fits(from *driver.AddressRange) error {
	_, err := d.next(from)
	return err
}

// Release frees the addresses of a claim.
func (d *DryRun) Release(claim *infrav1.Claim) {
	held := addressSet{}
	held.addClaim(claim)
	for address := range held {
		delete(d.used, address)
	}
}

// Clone returns a dry run that goes on from here, and leaves this one as it is.
func (d *DryRun) Clone() *DryRun { return &DryRun{maps.Clone(d.used)} }

// GivesOut reports whether an address is among those of a range.
func GivesOut(from *driver.AddressRange, address netip.Addr) bool {
	parsed, err := parseRange(from)
	return err == nil && parsed.has(address)
}

func (d *DryRun) next(from *driver.AddressRange) (netip.Prefix, error) {
	return firstFree(from, func(address netip.Addr) bool { return d.used[address] })
}
