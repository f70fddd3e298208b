package hivelocity

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
)

const maxHostnameLength = 253

var fqdn = regexp.MustCompile(`(?i)^([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z]([a-z0-9-]{0,61}[a-z0-9])$`)

// reloadRequest is what the two routes have in common.
type reloadRequest struct {
	Installation
	// keyIDs and ignitionID are those that the request names.
	keyIDs         []int
	ignitionID     *int
	skipPowerCheck bool
}

func (s *Simulator) newReloadRequest(d *Device) reloadRequest {
	r := reloadRequest{Installation: unlessOmittedIsCleared(s.site.Quirks, d.Installation)}
	r.Hostname = d.Hostname
	return r
}

// putDevice reloads only if it is forced to, or more than the tags would change.
func (s *Simulator) putDevice(c call, d *Device) reply {
	r, tags := s.newReloadRequest(d), unlessOmittedIsCleared(s.site.Quirks, d.Tags)
	var (
		force bool
		keyID *int
	)
	if refusal, bad := c.decode(
		required("hostname", &r.Hostname), required("osName", &r.OSName), optional("script", &r.Script), optional("publicSshKeyId", &keyID),
		optional("tags", &tags), optional("forceReload", &force), optional("ignitionId", &r.ignitionID),
		optional("customIPXEScriptURL", new(string)), optional("customIPXEScriptContents", new(string)),
	); bad {
		return refusal
	}
	if keyID != nil {
		r.SSHKeyID, r.keyIDs = *keyID, []int{*keyID}
	}
	if c.query.Has("skipPowerCheck") {
		var err error
		if r.skipPowerCheck, err = strconv.ParseBool(c.query.Get("skipPowerCheck")); err != nil {
			return badFields("skipPowerCheck", "Invalid literal for boolean.")
		}
	}
	if problems := s.site.Quirks.tagProblems(tags); len(problems) > 0 {
		return badFields("tags", problems)
	}
	if force || r.Installation != d.Installation {
		if refusal, refused := s.reload(c, d, r); refused {
			return refusal
		}
	}
	s.setTags(c, d, tags)
	return ok(s.bareMetalView(s.show(d)))
}

func (s *Simulator) postReload(c call, d *Device) reply {
	r := s.newReloadRequest(d)
	var imageID int
	if refusal, bad := c.decode(
		required("operatingSystemId", &imageID), optional("script", &r.Script), optional("publicSshKeyIds", &r.keyIDs),
		optional("ignitionId", &r.ignitionID), optional("customIPXEScriptUrl", new(string)),
		optional("controlPanelId", new(int)), optional("body", new(string)),
	); bad {
		return refusal
	}
	image, found := first(s.site.product(d.ProductID).Images, func(i Image) bool { return i.ID == imageID })
	if !found {
		return description(http.StatusBadRequest, []string{fmt.Sprintf("Operating system %d is not available for this product.", imageID)})
	}
	r.OSName = image.Name
	if len(r.keyIDs) > 0 {
		r.SSHKeyID = r.keyIDs[0]
	}
	if refusal, refused := s.reload(c, d, r); refused {
		return refusal
	}
	return ok(optionView{OptionID: image.ID, OptionName: image.Name})
}

func (s *Simulator) reload(c call, d *Device, r reloadRequest) (refusal reply, refused bool) {
	// An attempt counts, since only luck has the server refuse it.
	if c.fromNodeyard {
		s.judgeReload(d, r.Script)
	}
	if problems := s.reloadProblems(c, d, r); len(problems) > 0 {
		return message(http.StatusBadRequest, problems), true
	}
	switch quirks := s.site.Quirks; {
	case d.Faults.NullStatus, d.Status == Failed && quirks.ReloadOfFailedRefused:
		return s.refuse("This device cannot be reloaded automatically. Please contact support."), true
	case d.Reload != nil && !quirks.ReloadDuringReloadAccepted:
		return s.refuse("This device is already being reloaded."), true
	case d.VLANID != 0 && quirks.ReloadInVLANRefused:
		return s.refuse("Remove the ports of this device from all VLANs before reloading."), true
	case d.Power != Off && !r.skipPowerCheck:
		return s.refuse("Please Power Off device before reloading."), true
	}
	s.startReload(c, d, r.Installation)
	return reply{}, false
}

func (s *Simulator) reloadProblems(c call, d *Device, r reloadRequest) (problems []string) {
	if len(r.Hostname) > maxHostnameLength || !fqdn.MatchString(r.Hostname) {
		problems = append(problems, fmt.Sprintf("Hostname '%s' is not a valid FQDN.", r.Hostname))
	}
	if _, found := s.site.image(d.ProductID, r.OSName); !found {
		problems = append(problems, fmt.Sprintf("Operating system '%s' is not available for this product.", r.OSName))
	}
	for _, id := range r.keyIDs {
		if _, found := s.site.sshKey(c.user.ClientID, id); !found {
			problems = append(problems, fmt.Sprintf("Public ssh key %d not found.", id))
		}
	}
	if r.ignitionID != nil {
		problems = append(problems, fmt.Sprintf("Ignition config %d not found.", *r.ignitionID))
	}
	if limit := s.site.Quirks.MaxScriptBytes; limit > 0 && len(r.Script) > limit {
		problems = append(problems, fmt.Sprintf("Script is longer than %d bytes.", limit))
	}
	return problems
}
