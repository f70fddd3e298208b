package maas

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// The types of the events that the driver reads.
const (
	eventDeploying = "Deploying"
	// eventDeployed is logged when the installed system first fetches its user data.
	eventDeployed      = "Deployed"
	eventAborted       = "Aborted deployment"
	eventEraseAborted  = "Aborted disk erasing"
	eventReleasing     = "Releasing"
	eventReleased      = "Released"
	eventMarkedFailed  = "Marking node failed"
	eventBMCFailed     = "Failed to query node's BMC"
	eventDeployRequest = "User starting deployment"
	eventEraseRequest  = "User erasing disk"
	eventBrokenRequest = "User marking node broken"
	eventPXERequest    = "PXE Request"
	eventPXEBoot       = "Performing PXE boot"
)

// pxeForScripts describes a PXE request that MAAS answers with the system that erases and commissions.
const pxeForScripts = "commissioning"

// maxEvents is the most that MAAS gives in one reply. A dead BMC logs that many in three days.
const maxEvents = 1000

// history is what a host has logged since its latest deployment began or its last tenant left,
// newest first. MAAS keeps every tenant's events, and error_description outlives a release too.
type history struct {
	events []event
	// start is the event that came before these. It is zero if the log does not show one.
	start event
	// truncated is true if the log goes on beyond what MAAS gave.
	truncated bool
}

func (d *Driver) events(ctx context.Context, id, level string, limit, before int) ([]event, error) {
	query := url.Values{"id": {id}, "level": {level}, "limit": {strconv.Itoa(limit)}}
	if before > 0 {
		query.Set("before", strconv.Itoa(before))
	}
	reply, err := send[eventsReply](ctx, d.client, request{method: http.MethodGet, path: "events/", op: "query", params: query})
	return reply.Events, driver.Settled(err)
}

// history proves nothing, and is empty, if the user may not read events.
func (d *Driver) history(ctx context.Context, id string) (history, error) {
	events, err := d.events(ctx, id, "INFO", maxEvents, 0)
	if _, denied := httpkit.RefusedWith(err, http.StatusForbidden); denied {
		return history{truncated: true}, nil
	}
	if i := slices.IndexFunc(events, func(e event) bool { return e.Type == eventDeploying || e.Type == eventReleased }); i >= 0 {
		return history{events: events[:i], start: events[i]}, nil
	}
	return history{events: events, truncated: len(events) >= maxEvents}, err
}

func (h history) has(eventType string) bool {
	return slices.ContainsFunc(h.events, func(e event) bool { return e.Type == eventType })
}

// neverFetched proves that the host has not been given its user data.
func (h history) neverFetched() bool { return h.start.Type != "" && !h.has(eventDeployed) }

// deploymentEnded does not go by the level: an installer logs errors and goes on.
func (h history) deploymentEnded() bool {
	return slices.ContainsFunc(h.events, func(e event) bool {
		return e.Type == eventMarkedFailed || (e.Type == eventBMCFailed && strings.Contains(e.Description, "Aborting DEPLOYING"))
	})
}

// lastFailure is zero if nothing has failed. MAAS's poll of a dead BMC does not count.
func (h history) lastFailure() event {
	for _, e := range h.events {
		if e.Level == "ERROR" || (e.Type == eventBMCFailed && strings.Contains(e.Description, "Aborting")) {
			return e
		}
	}
	return event{}
}

func (e event) text() string { return driver.OneLine(cmp.Or(e.Description, e.Type)) }

var eraseFailed = regexp.MustCompile(`^(Failed to erase disks|Failed to release machine|Aborted disk erasing)`)

// eraseFailure is empty if no erasing has failed or been aborted.
func (h history) eraseFailure() string {
	if h.truncated && len(h.events) == 0 {
		return "its events cannot be read"
	}
	for i, e := range h.events {
		if eraseFailed.MatchString(e.text()) && (e.Type != eventEraseAborted || !beganReleasing(h.events[i:])) {
			return e.text()
		}
	}
	return ""
}

// beganReleasing reports whether the last thing that a host did was to begin its final power-off.
func beganReleasing(events []event) bool {
	i := slices.IndexFunc(events, func(e event) bool { return e.Type != eventEraseAborted && !aboutPower.MatchString(e.Type) })
	return i >= 0 && events[i].Type == eventReleasing
}

// failureReason says why a deployment failed. From 3.6 MAAS often logs no reason.
func (h history) failureReason(failed host) string {
	switch failure := h.lastFailure(); {
	case failure.Type != "":
		return failure.text()
	case failed.bmcFails():
		return bmcSilent
	case failed.PowerState == "off":
		return "MAAS logged no reason, and the host is off: check its BMC"
	default:
		return "MAAS logged no reason, as when a deployment times out: check the host's console"
	}
}

// requestWindow is more events than lie between a request and the event for its effect.
const requestWindow = 20

// deployedByMarker reports whether the user who wrote a host's annotations also made its latest
// deployment. If not, the annotations are left over from an earlier tenant.
func (d *Driver) deployedByMarker(ctx context.Context, h host) (bool, error) {
	past, err := d.history(ctx, h.SystemID)
	if err != nil || (past.start.Type != eventDeploying && !past.truncated) {
		return err == nil, err
	}
	var before []event
	if !past.truncated {
		if before, err = d.events(ctx, h.SystemID, "DEBUG", requestWindow, past.start.ID); err != nil {
			return false, err
		}
	}
	if i := slices.IndexFunc(before, func(e event) bool { return e.Type == eventDeployRequest }); i >= 0 {
		return before[i].Username == h.Annotations.User, nil
	}
	return false, driver.Errorf(driver.Misconfigured, "%s has no owner, and its events do not show who deployed it: release it in MAAS", h)
}

// addBrokenComment fills in why a host was marked broken. Before 3.5 only the event log has that.
func (d *Driver) addBrokenComment(ctx context.Context, h *host) {
	d.mu.Lock()
	comment, known := d.brokenComments[h.SystemID]
	if h.Status != statusBroken {
		delete(d.brokenComments, h.SystemID)
	}
	d.mu.Unlock()
	if h.Status != statusBroken || h.ErrorDescription != nil {
		return
	}
	if !known {
		// The comment is only for a message, so the next poll may try again.
		events, err := d.events(ctx, h.SystemID, "DEBUG", requestWindow, 0)
		if err != nil {
			return
		}
		if i := slices.IndexFunc(events, func(e event) bool { return e.Type == eventBrokenRequest }); i >= 0 {
			_, comment, _ = strings.Cut(events[i].Description, ") - ")
		}
		d.mu.Lock()
		d.brokenComments[h.SystemID] = comment
		d.mu.Unlock()
	}
	h.ErrorDescription = &comment
}
