package maas

import (
	"fmt"
	"regexp"
)

// WipeTag is the one that Host.DisksTagged puts on the data disks.
const WipeTag = "nodeyard-wipe"

// listsDataDisks is true if a deployment to disk wipes them: the installer is told to wipe every disk that MAAS lists.
func (h *Host) listsDataDisks() bool { return !h.OneDisk && !h.DisksUnlisted }

// useDataDisks is what a deployed system does: it keeps the data that it finds, and else starts afresh.
func (s *Simulator) useDataDisks(h *Host) {
	if !h.OneDisk && h.DiskGB > 0 && h.Data == "" {
		h.Data = fmt.Sprintf("written after event %d", s.site.Serial)
	}
}

var takeoverComment = regexp.MustCompile(`^Nodeyard: \S+ takes over from (\S+)$`)

// judgeTakeover comes before the release with which a machine takes over a kept host under that mark.
func (s *Simulator) judgeTakeover(h *Host, c call, mark string) {
	switch {
	case mark != h.mark():
		s.violate(c, "took over %s, which has another mark", h.SystemID)
	case h.Status == Broken, h.Status == Deploying, h.Fetched && h.On:
		s.violate(c, "took over %s, which is broken or in use", h.SystemID)
	case s.eraseMode(c) != "":
		s.violate(c, "had the kept host %s erased", h.SystemID)
	}
}
