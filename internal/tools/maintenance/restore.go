package maintenance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/abandoned"
	"github.com/nodeyard/nodeyard/internal/controller/host"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/tools/orphans"
)

// PrepareRestore plans to put a host back into service, and changes nothing.
func (t *Tool) PrepareRestore(ctx context.Context, target Target) (*Job, error) {
	all, err := kinds.All{}.Maintenances(ctx, t.Kube)
	if err != nil {
		return nil, explain(err)
	}
	// A host that is in maintenance is the one that is meant, also if it has been removed or its site is down.
	named := slices.DeleteFunc(slices.Clone(all), func(m infrav1.HostMaintenance) bool { return !target.names(m.Spec) })
	var only *infrav1.HostMaintenanceSpec
	if len(named) > 0 && !slices.ContainsFunc(named, func(m infrav1.HostMaintenance) bool { return !sameHost(m.Spec, named[0].Spec) }) {
		only = &named[0].Spec
		target = Target{Host: only.ID(), Backend: only.Backend, Server: only.Server}
	}
	found, unread := t.locate(ctx, target)
	if unread != nil {
		i := slices.IndexFunc(t.Backends, func(b manager.Backend) bool { return b.Name == target.Backend })
		if only == nil || i < 0 {
			return nil, explain(unread)
		}
		found = located{backend: t.Backends[i], site: host.Site{Server: only.Server, Host: driver.Host{ID: only.ID(), Name: only.Host, Liveness: driver.HostUnknown}}}
	}
	j := t.newJob(found, all)
	if j.Unread, j.Plan = explain(unread), (&host.Plan{Restoring: true}); only != nil {
		j.Existing = named
	}
	if len(j.Existing) > 0 && unread == nil {
		j.Wanted = j.Existing[0].DeepCopy()
		if j.Wanted.DeletionTimestamp.IsZero() {
			j.Wanted.DeletionTimestamp = new(metav1.Now())
		}
		j.Plan, err = found.planner.Plan(ctx, j.Wanted, j.Site)
	}
	return j, explain(errors.Join(err, j.readRecords(ctx)))
}

func (t Target) names(spec infrav1.HostMaintenanceSpec) bool {
	return (t.Host == spec.Host || t.Host == spec.HostID) && (t.Backend == "" || strings.EqualFold(t.Backend, spec.Backend)) &&
		(t.Server == "" || driver.SameServer(t.Server, spec.Server))
}

func sameHost(a, b infrav1.HostMaintenanceSpec) bool {
	return a.Backend == b.Backend && a.ID() == b.ID() && (a.Server == b.Server || driver.SameServer(a.Server, b.Server))
}

// Restore deletes the host's maintenances.
func (j *Job) Restore(ctx context.Context) error {
	for _, m := range j.Existing {
		if err := client.IgnoreNotFound(j.Kube.Delete(ctx, &m, client.Preconditions{UID: &m.UID})); err != nil {
			return explain(err)
		}
	}
	return nil
}

func (j *Job) readRecords(ctx context.Context) error {
	var all infrav1.NodeyardReservationList
	err := j.Kube.List(ctx, &all)
	j.Records = slices.DeleteFunc(all.Items, func(r infrav1.NodeyardReservation) bool {
		return r.Spec.Abandoned == nil || abandoned.DeadHost(&r) != j.Site.Host.ID || r.Spec.HolderKind != j.backend.Machine.Name || !driver.SameServer(r.Spec.Server, j.Site.Server)
	})
	return err
}

// Leftover is an instance that was left on a dead host.
type Leftover struct {
	// Name is as `nodeyard orphans` has it, and Holder is the machine that it was.
	Name, Holder string
	Addresses    []string
	// Disks says what a release does to them. It is empty for an instance that is out of reach.
	Disks string

	release func(ctx context.Context, tell func(string)) error
}

// Release gives the instance back, and then its addresses.
func (l Leftover) Release(ctx context.Context, tell func(string)) error { return l.release(ctx, tell) }

// Leftovers finds the instances of the job's records. Unless they are kept, it fails for one whose erasure the person
// has yet to choose.
func (j *Job) Leftovers(ctx context.Context, erase infrav1.MaasDiskErase, keep bool) ([]Leftover, error) {
	if len(j.Records) == 0 {
		return nil, nil
	}
	finder := &orphans.Finder{Kube: j.Kube, Manager: j.Manager, Backends: []manager.Backend{j.backend}, DiskErase: erase}
	result, err := finder.Find(ctx)
	if err != nil {
		return nil, explain(err)
	}
	byMark := map[string][]orphans.Orphan{}
	for _, orphan := range result.Orphans {
		byMark[orphan.Mark] = append(byMark[orphan.Mark], orphan)
	}
	var found []Leftover
	for _, record := range j.Records {
		// The instance comes first.
		parts := byMark[record.Spec.Mark]
		left := Leftover{Name: j.backend.Name + "/" + record.Spec.Instance, Holder: record.Spec.Holder, release: func(ctx context.Context, tell func(string)) error {
			for _, part := range parts {
				if err := finder.Release(ctx, result, part, tell); err != nil {
					return fmt.Errorf("%s: %w", part.Name, explain(err))
				}
			}
			return nil
		}}
		for _, part := range parts {
			if part.Type == orphans.Address {
				left.Addresses = append(left.Addresses, part.ID)
			} else if part.Type == orphans.Instance && j.Site.Host.Liveness != driver.HostUnknown && !keep {
				if left.Disks, err = finder.Disks(part); err != nil {
					return nil, fmt.Errorf("%s is left from %s, and %w. To leave it as it is, pass --keep-instances", part.Name, part.Holder, err)
				}
			}
		}
		found = append(found, left)
	}
	return found, nil
}
