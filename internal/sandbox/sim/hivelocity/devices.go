package hivelocity

import (
	"net/http"
	"slices"
	"strconv"
)

func (s *Simulator) getBareMetal(_ call, d *Device) reply { return ok(s.bareMetalView(s.read(d))) }

func (s *Simulator) getDump(_ call, d *Device) reply { return ok(s.dumpView(s.read(d))) }

func (s *Simulator) listBareMetal(c call) reply {
	views := []bareMetalView{}
	for _, v := range s.list(c.user, 0) {
		views = append(views, s.bareMetalView(v))
	}
	return ok(views)
}

func (s *Simulator) listDumps(c call) reply {
	views := []dumpView{}
	if c.query.Has("rack_id") {
		rack, err := strconv.Atoi(c.query.Get("rack_id"))
		if err != nil {
			return badFields("rack_id", "Invalid literal for integer.")
		}
		// Zero is no filter, and the account rents no rack of its own.
		if rack != 0 {
			return ok(views)
		}
	}
	for _, v := range s.list(c.user, s.site.Quirks.ListLag) {
		if s.site.Quirks.ListOmitsState {
			v.Power, v.Status, v.IsReload = "", "", false
		}
		views = append(views, s.dumpView(v))
	}
	return ok(views)
}

func (s *Simulator) getEvents(_ call, d *Device) reply {
	views := []eventView{}
	for _, e := range d.Events {
		view := eventView{Time: e.Time.Unix(), Action: e.Action}
		if s.site.Quirks.EventTimesInMilliseconds {
			view.Time = e.Time.UnixMilli()
		}
		views = append(views, view)
	}
	if s.site.Quirks.EventsNewestFirst {
		slices.Reverse(views)
	}
	return ok(views)
}

// buy and cancel cost money or a server, so they are violations whoever sends them.
func (s *Simulator) buy(call) reply {
	s.violations = append(s.violations, "A client tried to buy a server")
	return message(http.StatusBadRequest, "This product is out of stock.")
}

func (s *Simulator) cancel(c call) reply {
	s.violations = append(s.violations, "A client tried to cancel the server "+strconv.Itoa(c.id))
	return onDevice(func(s *Simulator, _ call, d *Device) reply {
		s.remove(d)
		return reply{status: http.StatusNoContent}
	}, documented404)(s, c)
}
