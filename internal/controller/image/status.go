package image

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/account"
	machines "github.com/nodeyard/nodeyard/internal/lifecycle"
)

// report writes the whole status, after a reconcile that ended with err. Nothing else touches it.
func (s *imageScope) report(err error) {
	s.ReportBackend(err)
	if errors.Is(err, account.ErrNotYet) && conditions.Has(s.image, infrav1.ReadyCondition) {
		return
	}
	status := s.image.SharedStatus()
	status.Copies = s.copyStatuses()
	var parts []string
	for _, c := range status.Copies {
		parts = append(parts, strings.TrimSpace(fmt.Sprintf("%s: %s %s", c.Host, c.Phase, c.Progress)))
	}
	status.Summary = strings.Join(parts, ", ")
	reason, message := s.readiness(status.Copies, cmp.Or(err, s.siteErr))
	s.SetCondition(infrav1.ReadyCondition, reason == infrav1.ReadyReason || reason == infrav1.NoCopyNeededReason, reason, message)
}

func (s *imageScope) copyStatuses() []infrav1.ImageCopyStatus {
	var all []infrav1.ImageCopyStatus
	claim := s.view().Claim
	for _, c := range claim.Copies {
		status := s.looked[copyKey(c)].status
		if status.Phase == "" {
			// The back end could not be asked, which makes no copy worse (rule 11).
			if status = (infrav1.ImageCopyStatus{Host: c.Host, ID: c.ID, Phase: infrav1.ImageCopyUnavailable}); c.Usable() {
				status.Phase = infrav1.ImageCopyReady
			}
		}
		all = append(all, status)
	}
	has := func(host string) bool {
		return slices.ContainsFunc(all, func(c infrav1.ImageCopyStatus) bool { return c.Host == host && c.Phase != infrav1.ImageCopyRemoving })
	}
	for _, f := range claim.Failures {
		message := f.Reason
		if !isDue(f) {
			message += ". The next try is at " + f.RetryAt.UTC().Format(time.RFC3339)
			s.RequeueWithin(time.Until(f.RetryAt.Time))
		}
		if !has(f.Host) {
			all = append(all, infrav1.ImageCopyStatus{Host: f.Host, Phase: infrav1.ImageCopyFailed, Message: message})
		}
	}
	for _, latest := range s.looked {
		if latest.status.Phase == infrav1.ImageCopyPending && !has(latest.status.Host) {
			all = append(all, latest.status)
		}
	}
	slices.SortStableFunc(all, func(a, b infrav1.ImageCopyStatus) int { return cmp.Compare(a.Host, b.Host) })
	return all
}

// readiness returns the reason and the message of Ready. err is about the image as a whole.
func (s *imageScope) readiness(copies []infrav1.ImageCopyStatus, err error) (reason, message string) {
	claim, trouble := s.view().Claim, troubleOf(copies)
	switch {
	case s.Deleting():
		return s.deletion(trouble, err)
	case slices.ContainsFunc(claim.Copies, infrav1.ImageCopy.Usable) && s.siteErr != nil:
		return infrav1.ReadyReason, "No further copy can be made, because " + s.siteErr.Error()
	case slices.ContainsFunc(claim.Copies, infrav1.ImageCopy.Usable):
		return infrav1.ReadyReason, trouble
	case err != nil:
		return s.Reason(err), err.Error()
	case len(claim.Failures) > 0 && trouble != "" && !slices.ContainsFunc(claim.Copies, func(c infrav1.ImageCopy) bool { return !c.Removing }):
		return infrav1.ImportFailedReason, trouble
	case len(copies) > 0:
		return infrav1.ImportingReason, cmp.Or(trouble, "The first copy is being made, and status.copies shows how far it is")
	case s.shared:
		return infrav1.MisconfiguredReason, "no host that accepts new VMs has the image's storage active: check the hosts and that storage"
	default:
		return infrav1.NoCopyNeededReason, "Each host gets its copy when it is to run a machine"
	}
}

func (s *imageScope) deletion(trouble string, err error) (reason, message string) {
	blocked := false
	for _, latest := range s.looked {
		blocked = blocked || latest.err != nil
	}
	switch {
	case s.users.any():
		return infrav1.DeletionBlockedReason, "the image is named by " + driver.Enumerate(s.users.names) + ": delete those, and the image goes by itself. Until then it keeps working"
	case errors.Is(err, account.ErrNotYet):
		return infrav1.DeletingReason, ""
	case err != nil:
		return infrav1.DeletionBlockedReason, err.Error() + machines.AbandonRemedy
	case blocked:
		return infrav1.DeletionBlockedReason, trouble + machines.AbandonRemedy
	default:
		return infrav1.DeletingReason, cmp.Or(trouble, "The copies are being removed")
	}
}

// troubleOf joins the copies' messages, each once.
func troubleOf(copies []infrav1.ImageCopyStatus) string {
	var messages []string
	hosts := map[string][]string{}
	for _, c := range copies {
		if c.Message != "" && hosts[c.Message] == nil {
			messages = append(messages, c.Message)
		}
		hosts[c.Message] = append(hosts[c.Message], c.Host)
	}
	for i, message := range messages {
		messages[i] = "On " + driver.Enumerate(hosts[message]) + ", " + message
	}
	return strings.Join(messages, ". ")
}
