package orphans

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/address"
	"github.com/nodeyard/nodeyard/internal/controller/abandoned"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/manager"
)

func (f *Finder) reservations(ctx context.Context) ([]infrav1.NodeyardReservation, error) {
	var list infrav1.NodeyardReservationList
	if err := f.Kube.List(ctx, &list); err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("listing reservations: %w", err)
	}
	return list.Items, nil
}

// backendOf reports false if the holder's kind is not Nodeyard's at present.
func (f *Finder) backendOf(r *infrav1.NodeyardReservation) (manager.Backend, bool) {
	i := slices.IndexFunc(f.Backends, func(b manager.Backend) bool {
		return r.Spec.HolderKind == b.Machine.Name || (b.Cluster != nil && r.Spec.HolderKind == b.Cluster.Name)
	})
	if i < 0 {
		return manager.Backend{}, false
	}
	return f.Backends[i], true
}

func (f *Finder) orphanOf(r *infrav1.NodeyardReservation, known *owners) (Orphan, bool) {
	b, ours := f.backendOf(r)
	if !ours || known.marks[r.Spec.Mark] || known.addresses[r.Spec.ID] {
		return Orphan{}, false
	}
	orphan := Orphan{
		Name: "reservation/" + r.Name, Type: Reservation, Backend: b.Name, Server: r.Spec.Server, ID: r.Spec.ID, Holder: r.Spec.Holder, Mark: r.Spec.Mark,
		State: "reserved", HolderExists: known.objects[[2]string{r.Spec.HolderKind, r.Spec.Holder}], reservation: r,
	}
	if _, err := netip.ParseAddr(r.Spec.ID); err == nil {
		orphan.Name, orphan.Type = "address/"+r.Spec.ID, Address
	}
	if r.Spec.Abandoned != nil {
		orphan.Name, orphan.Type, orphan.State = b.Name+"/"+r.Spec.ID, Instance, "abandoned, and out of sight"
	}
	return orphan, true
}

// stillHasMachine is true for the record of an abandoned instance that can be seen, and that Cluster API's
// Machine names for a moment longer. The instance becomes an orphan together with its addresses.
func (s *Result) stillHasMachine(record Orphan, known *owners) bool {
	return record.Type == Instance && slices.ContainsFunc(s.servers, func(at *server) bool {
		return slices.ContainsFunc(at.marked, func(i driver.Instance) bool {
			return string(i.Mark) == record.Mark && known.have(at.Backend.Backend, i)
		})
	})
}

// addReservation lists an abandoned instance once, whether or not it could be read.
func (s *Result) addReservation(orphan Orphan) {
	i := slices.IndexFunc(s.Orphans, func(o Orphan) bool { return o.Type == Instance && o.Mark == orphan.Mark && o.ID == orphan.ID })
	if orphan.Type != Instance || i < 0 {
		s.Orphans = append(s.Orphans, orphan)
		return
	}
	s.Orphans[i].reservation = orphan.reservation
	if abandoned.KeptOff(orphan.reservation) {
		s.Orphans[i].State += ", and kept off"
	}
}

func (f *Finder) releaseReservation(ctx context.Context, result *Result, orphan Orphan) error {
	if err := f.requireUnused(ctx, result, orphan); err != nil {
		return err
	}
	r := orphan.reservation
	if orphan.Type == Address {
		if err := address.ReleaseAbandoned(ctx, f.Kube, r); err != nil {
			return err
		}
	}
	return f.deleteReservation(ctx, r)
}

func (f *Finder) deleteReservation(ctx context.Context, r *infrav1.NodeyardReservation) error {
	return client.IgnoreNotFound(f.Kube.Delete(ctx, r, client.Preconditions{UID: &r.UID}))
}

// requireUnused keeps an address from being given out while an instance may still answer at it.
func (f *Finder) requireUnused(ctx context.Context, result *Result, orphan Orphan) error {
	r := orphan.reservation
	if b, _ := f.backendOf(r); r.Spec.HolderKind != b.Machine.Name {
		return requireNoNeighbour(ctx, result, orphan)
	}
	var failure error
	for _, at := range result.servers {
		if !at.serves(orphan) {
			continue
		}
		// Under this claim, an instance that cannot be seen is an error and not an absence.
		instance, err := at.connection.Read(ctx, at.machineOf(driver.Instance{ID: r.Spec.Instance, Holder: r.Spec.Holder, Mark: driver.Mark(r.Spec.Mark)}))
		switch {
		case err != nil:
			failure = err
		case string(instance.Mark) == r.Spec.Mark && orphan.Type == Instance:
			return errors.New("it has become visible since it was listed: run the command again")
		case string(instance.Mark) == r.Spec.Mark:
			return fmt.Errorf("it was not freed, because %s/%s still uses it: run this command again once that instance is released", at.Name, instance.ID)
		default:
			return nil
		}
	}
	if failure == nil {
		failure = fmt.Errorf("no credentials were found for %s: name a Secret for that server with --secret", r.Spec.Server)
	}
	if orphan.Type == Instance {
		return fmt.Errorf("%w. If you know that the instance is permanently gone, run `kubectl delete nodeyardreservation %s`", failure, r.Name)
	}
	return fmt.Errorf("instance %s may still use it, and %w. If you know that the instance is gone, run `kubectl delete nodeyardreservation %s`", r.Spec.Instance, failure, r.Name)
}

// requireNoNeighbour is that check for a cluster's endpoint. A mark does not name its cluster, so any
// orphan of the namespace may be a control-plane machine that answers there.
func requireNoNeighbour(ctx context.Context, result *Result, endpoint Orphan) error {
	wayOut := "If you know that nothing answers at it, run `kubectl delete nodeyardreservation " + endpoint.reservation.Name + "`"
	if len(result.Gaps) > 0 || !slices.ContainsFunc(result.servers, func(at *server) bool { return at.serves(endpoint) }) {
		return fmt.Errorf("it was a cluster's endpoint, and not every server could be asked for that cluster's machines: run `nodeyard orphans`, and name any missing credentials with --secret. %s", wayOut)
	}
	namespace, _, _ := strings.Cut(endpoint.Holder, "/")
	for _, other := range result.Orphans {
		if other.Type != Instance || !strings.HasPrefix(other.Holder, namespace+"/") {
			continue
		}
		if other.server == nil {
			return fmt.Errorf("it was a cluster's endpoint, and %s may answer at it when its host is back: release that instance first. %s", other.Name, wayOut)
		}
		if instance, err := other.server.read(ctx, other.ID, other.Holder); err != nil {
			return err
		} else if string(instance.Mark) == other.Mark {
			return fmt.Errorf("it was a cluster's endpoint, and %s may still answer at it: release that instance too, unless another management cluster owns it. %s", other.Name, wayOut)
		}
	}
	return nil
}

func (s *server) serves(orphan Orphan) bool {
	return s.Name == orphan.Backend && driver.SameServer(s.identity.Server, orphan.Server)
}
