package maas

import (
	"net/http"
	"slices"
)

// SetTag gives a host a tag, or takes it away.
func (h *Host) SetTag(tag string, has bool) {
	if h.Tags = slices.DeleteFunc(h.Tags, func(other string) bool { return other == tag }); has {
		h.Tags = append(h.Tags, tag)
	}
}

// tag serves update_nodes, which passes over the system IDs that it does not know.
func (s *Simulator) tag(c call) reply {
	switch {
	case c.method != http.MethodPost || c.op != "update_nodes":
		return unrecognised(c)
	case !c.user.Admin:
		return forbidden
	case !slices.Contains(s.site.Tags, c.id):
		return text(http.StatusNotFound, "No Tag matches the given query.")
	}
	change := func(parameter string) (count int) {
		for _, h := range s.site.Hosts {
			if slices.Contains(c.form[parameter], h.SystemID) {
				h.SetTag(c.id, parameter == "add")
				count++
			}
		}
		return count
	}
	added := change("add")
	return ok(object{"added": added, "removed": change("remove")})
}
