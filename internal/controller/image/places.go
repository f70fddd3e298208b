package image

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	machines "github.com/nodeyard/nodeyard/internal/lifecycle"
	lifecycle "github.com/nodeyard/nodeyard/internal/lifecycle/image"
)

// users are the machines and machine templates that name an image.
type users struct {
	// names has each one's kind and name.
	names []string
	// hosts are as in lifecycle.Demand.
	hosts []string
}

func (u users) any() bool { return len(u.names) > 0 }

// useOf returns the image that a machine or a machine template names, and the host that waits for a copy of it.
func useOf(object client.Object) (image, host string) {
	if template, is := object.(infrav1.MachineTemplate); is {
		object = template.NewMachine()
	}
	machine, isMachine := object.(infrav1.Machine)
	user, isUser := object.(infrav1.ImageUser)
	if !isMachine || !isUser || user.GetImageRef() == nil {
		return "", ""
	}
	if kinds.OwnClaim(machine) != nil && machine.Binding().ProviderID == "" && machine.GetDeletionTimestamp().IsZero() {
		host = machine.Binding().Claim.Host
	}
	return user.GetImageRef().Name, host
}

func (r *Reconciler) userKinds() []kinds.Kind[client.Object] {
	return slices.Concat(kinds.Of(r.Backend.Name, r.Kinds.Templates), kinds.Of(r.Backend.Name, r.Kinds.Machines))
}

func (s *imageScope) readUsers(ctx context.Context, reader client.Reader) (found users, _ error) {
	for _, kind := range s.reconciler.userKinds() {
		objects, err := kind.List(ctx, reader, client.InNamespace(s.image.GetNamespace()))
		if err != nil {
			return found, err
		}
		for _, object := range objects {
			if image, host := useOf(object); image == s.image.GetName() {
				if found.names = append(found.names, kind.Name+" "+object.GetName()); host != "" {
					found.hosts = append(found.hosts, host)
				}
			}
		}
	}
	slices.Sort(found.hosts)
	found.hosts = slices.Compact(found.hosts)
	return found, nil
}

// addCopies records a claim on each copy that is wanted.
func (s *imageScope) addCopies(ctx context.Context) error {
	site, err := s.keeper.ImageSite(ctx, s.view())
	if s.shared, s.siteErr = site.Shared, err; err == nil && !s.SameIdentity() {
		s.siteErr = s.UntrustedError()
	} else if err == nil {
		s.siteErr = s.Limits.NoClaims
	}
	if s.siteErr != nil {
		return nil //nolint:nilerr // The status reports it, and the copies that exist go on.
	}
	// A host can be in the cluster and not answer. No machine can claim a host then, so the image asks for them.
	for _, c := range s.claim().Copies {
		if c.Usable() && s.looked[copyKey(c)].stuck() && s.users.any() && !slices.Contains(site.Down, c.Host) {
			site.Down, s.users.hosts = append(site.Down, c.Host), append(s.users.hosts, c.Host)
		}
	}
	if site.Shared && lifecycle.Serves(*s.claim(), site, infrav1.ImageCopy.Usable) {
		s.claim().Failures = nil
	}
	closed, err := s.ClosedHosts(ctx)
	if err != nil {
		return err
	}
	site.Hosts = slices.DeleteFunc(slices.Clone(site.Hosts), closed.Closed)
	hosts, one := lifecycle.Wanted(*s.claim(), site, lifecycle.Demand{Hosts: s.users.hosts, Due: isDue})
	for _, host := range hosts {
		if added, err := s.addCopy(ctx, host); err != nil || (added && one) {
			return err
		}
	}
	return nil
}

func (s *imageScope) addCopy(ctx context.Context, host string) (added bool, _ error) {
	if !s.due(host, s.inputs()) {
		return false, nil
	}
	picked, err := s.pick(ctx, host)
	if _, fromBackend := errors.AsType[*driver.Error](err); fromBackend {
		s.note(host, s.inputs(), look{status: infrav1.ImageCopyStatus{Host: host, Phase: infrav1.ImageCopyPending, Message: err.Error()}, err: err})
		if isRefusal(err) {
			return false, s.fail(ctx, host, err, false)
		}
		return false, nil
	} else if err != nil {
		return false, err
	}
	claim := s.claim()
	claim.Copies = append(claim.Copies, picked)
	claim.Failures = slices.DeleteFunc(claim.Failures, func(f infrav1.ImageFailure) bool { return f.Host == host && f.RetryAt == nil })
	if err := s.Save(ctx); err != nil {
		return false, err
	}
	s.Event(ctx, corev1.EventTypeNormal, "Claimed", "Claimed %s for a copy on %s", picked.ID, host)
	return true, nil
}

func isRefusal(err error) bool {
	return driver.Is(err, driver.Misconfigured) || driver.Is(err, driver.NoCapacity)
}

// pick skips the IDs that are claimed, and not taken yet. If two still race for one, the back end's lock decides (rule 2).
func (s *imageScope) pick(ctx context.Context, host string) (infrav1.ImageCopy, error) {
	held := map[string]bool{}
	for _, kind := range kinds.Of(s.Backend.Name, s.Kinds.Machines) {
		all, err := kind.List(ctx, s.Everywhere)
		if err != nil {
			return infrav1.ImageCopy{}, err
		}
		for _, object := range all {
			if machine, is := object.(infrav1.Machine); is && kinds.OwnClaim(machine) != nil && driver.SameServer(machine.GetClaim().Server, s.Server()) {
				held[machine.GetClaim().ID] = true
			}
		}
	}
	images, err := s.reconciler.Kind.List(ctx, s.Everywhere)
	if err != nil {
		return infrav1.ImageCopy{}, err
	}
	for _, image := range append(images, s.image) {
		claim := driver.ImageOf(image).Claim
		for _, c := range claim.Copies {
			held[c.ID] = held[c.ID] || driver.SameServer(claim.Server, s.Server())
		}
	}
	picked, err := s.keeper.PickCopy(ctx, s.view(), host, func(id string) bool { return held[id] })
	picked.Settings = s.view().Settings()
	return picked, err
}

func isDue(f infrav1.ImageFailure) bool {
	return f.RetryAt == nil || !time.Now().Before(f.RetryAt.Time)
}

// retryAfter doubles with each failure. A bad file costs a whole download each time, and seldom mends itself.
func retryAfter(f infrav1.ImageFailure) time.Duration {
	const mostDoublings = 6
	if f.Everywhere {
		return 10 * time.Minute << min(f.Count-1, mostDoublings)
	}
	return time.Minute << min(f.Count-1, mostDoublings)
}

// fail records why a host got no copy. tried is false if only a check was made, which is cheap to repeat.
func (s *imageScope) fail(ctx context.Context, host string, cause error, tried bool) error {
	failure := infrav1.ImageFailure{
		Host: host, Reason: machines.Truncate(cause.Error(), machines.MaxFailureBytes), Everywhere: errors.Is(cause, driver.ErrEverywhere), Settings: s.view().Settings(), Count: 1,
	}
	if slices.Contains(s.claim().Failures, failure) && !tried {
		return nil
	}
	if stored := lifecycle.Failed(s.claim(), failure, isDue); tried {
		stored.RetryAt = new(metav1.NewTime(time.Now().Add(retryAfter(*stored))).Rfc3339Copy())
	} else {
		stored.Count = 1
	}
	if err := s.Save(ctx); err != nil {
		return err
	}
	s.warn(ctx, infrav1.ImportFailedReason, "%s", describeFailure(failure))
	return nil
}

func describeFailure(f infrav1.ImageFailure) string {
	return fmt.Sprintf("No copy could be made on %s, because %s", f.Host, f.Reason)
}
