package maas

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

func (s *Simulator) version(call) reply {
	return ok(versionView{Version: fmt.Sprintf("3.%d.0", s.site.Minor), Subversion: "simulated", Capabilities: []string{"authenticate-api"}})
}

// config serves the site settings that any user may read.
func (s *Simulator) config(c call) reply {
	if c.method != http.MethodGet || c.op != "get_config" {
		return unrecognised(c)
	}
	secure, quick := s.site.EraseMode.flags()
	value, known := map[string]bool{
		"enable_disk_erasing_on_release": s.site.ForceErase, "disk_erase_with_secure_erase": secure, "disk_erase_with_quick_erase": quick,
	}[c.query.Get("name")]
	if !known {
		return text(http.StatusBadRequest, "%s is not a valid config setting.", c.query.Get("name"))
	}
	return ok(value)
}

// names serves a collection of things that are little more than a name.
func names(list *[]string, item string) func(call) reply {
	view := func(i int) object { return namedView(item, i, (*list)[i]) }
	return func(c call) reply {
		switch name := c.form.Get("name"); {
		case c.op != "" || (c.method != http.MethodGet && c.method != http.MethodPost):
			return unrecognised(c)
		case c.method == http.MethodGet:
			views := make([]object, len(*list))
			for i := range views {
				views[i] = view(i)
			}
			return ok(views)
		case !c.user.Admin:
			return forbidden
		case name == "":
			return invalid("name", "This field is required.")
		case slices.Contains(*list, name):
			return invalid("name", "An entry with this Name already exists.")
		default:
			*list = append(*list, name)
			return ok(view(len(*list) - 1))
		}
	}
}

// bootResources takes an upload without its content.
func (s *Simulator) bootResources(c call) reply {
	switch {
	case c.op != "" || (c.method != http.MethodGet && c.method != http.MethodPost):
		return unrecognised(c)
	case c.method == http.MethodGet:
		views := make([]object, len(s.site.Images))
		for i := range views {
			views[i] = s.imageView(i)
		}
		return ok(views)
	case !c.user.Admin:
		return forbidden
	case c.form.Get("name") == "":
		return invalid("name", "This field is required.")
	default:
		image := Image{Name: strings.TrimPrefix(c.form.Get("name"), "custom/"), Architecture: cmp.Or(c.form.Get("architecture"), "amd64/generic")}
		s.site.Images = append(s.site.Images, image)
		return jsonReply(http.StatusCreated, s.imageDetail(len(s.site.Images)-1))
	}
}

// bootResource is the only call that shows whether an image is complete.
func (s *Simulator) bootResource(c call) reply {
	switch i, err := strconv.Atoi(c.id); {
	case c.method != http.MethodGet || c.op != "":
		return unrecognised(c)
	case err != nil || i < 0 || i >= len(s.site.Images):
		return text(http.StatusNotFound, "No BootResource matches the given query.")
	default:
		return ok(s.imageDetail(i))
	}
}

// lacksImageData is true if the host is being deployed with an image that it cannot download.
func (s *Simulator) lacksImageData(h *Host) bool {
	image, _ := s.findImage(h.OS + "/" + h.Series)
	return s.resourceFor(h, image).Incomplete
}

// seriesChoices lists the images as MAAS's form does.
func (s *Simulator) seriesChoices() string {
	choices := []string{"''"}
	for _, image := range s.site.Images {
		os, series := image.osAndSeries()
		choices = append(choices, "'"+os+"/"+series+"'")
	}
	slices.Sort(choices)
	return strings.Join(slices.Compact(choices), ", ")
}

func (i Image) osAndSeries() (os, series string) {
	os, series, found := strings.Cut(i.Name, "/")
	if !found {
		return "custom", i.Name
	}
	return os, series
}

// findImage matches a distro_series as MAAS does: exactly, or else by prefix with the highest name.
func (s *Simulator) findImage(wanted string) (Image, bool) {
	wanted = cmp.Or(wanted, "ubuntu/noble")
	wantedOS, wantedSeries, qualified := strings.Cut(wanted, "/")
	if !qualified {
		wantedSeries = wanted
	}
	var best Image
	for _, image := range s.site.Images {
		os, series := image.osAndSeries()
		if qualified && os != wantedOS {
			continue
		}
		if series == wantedSeries && (qualified || os == "ubuntu") {
			return image, true
		}
		byPrefix := os != "ubuntu" && (!qualified || (os == "custom" && s.site.Minor >= 6))
		_, bestSeries := best.osAndSeries()
		if byPrefix && strings.HasPrefix(series, wantedSeries) && series >= bestSeries {
			best = image
		}
	}
	return best, best.Name != ""
}

var levels = []string{"DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"}

func (s *Simulator) events(c call) reply {
	if c.method != http.MethodGet || c.op != "query" {
		return unrecognised(c)
	}
	least := slices.Index(levels, cmp.Or(c.query.Get("level"), "INFO"))
	limit, err := strconv.Atoi(cmp.Or(c.query.Get("limit"), "100"))
	if least < 0 || err != nil || limit > 1000 {
		return text(http.StatusBadRequest, "Unrecognised log level or limit.")
	}
	view := eventsView{Events: []eventView{}}
	before, _ := strconv.Atoi(c.query.Get("before"))
	for _, event := range slices.Backward(s.site.Events) {
		if len(view.Events) < limit && (before == 0 || event.ID < before) && slices.Index(levels, event.Level) >= least && oneOf(c.query["id"], event.SystemID) {
			view.Events = append(view.Events, eventView{
				ID: event.ID, Node: event.SystemID, Level: event.Level, Type: event.Type, Description: event.Description,
				Created:  event.Created.UTC().Format("Mon, 02 Jan. 2006 15:04:05"),
				Username: cmp.Or(event.User, "unknown"), Hostname: cmp.Or(s.site.Host(event.SystemID), &Host{}).Hostname,
			})
		}
	}
	view.NextURI = apiRoot + "events/?op=query"
	if view.Count = len(view.Events); view.Count > 0 {
		view.PrevURI = new(fmt.Sprintf("%s&before=%d", view.NextURI, view.Events[view.Count-1].ID))
	}
	return ok(view)
}

// oneOf is true if there is no filter, or the filter has the value.
func oneOf(filter []string, value string) bool {
	return len(filter) == 0 || slices.Contains(filter, value)
}
