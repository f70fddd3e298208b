package hivelocity

import (
	"cmp"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// Path is where the API is served.
const Path = "/api/v2"

const maxRequestBytes = 10 << 20

// call is one authenticated request.
type call struct {
	// id is the number in the path, if it has one.
	id          int
	query       url.Values
	contentType string
	body        []byte
	user        User
	// fromNodeyard is true for the requests that the witness judges.
	fromNodeyard bool
}

type handler func(*Simulator, call) reply

// routes is keyed by path and method.
var routes = map[string]map[string]handler{
	"/bare-metal-devices/": {http.MethodGet: (*Simulator).listBareMetal, http.MethodPost: (*Simulator).buy},
	"/bare-metal-devices/{id}": {
		http.MethodGet:    onDevice((*Simulator).getBareMetal, documented404),
		http.MethodPut:    onDevice((*Simulator).putDevice, documented404),
		http.MethodDelete: (*Simulator).cancel,
	},
	"/device/":     {http.MethodGet: (*Simulator).listDumps},
	"/device/{id}": {http.MethodGet: onDevice((*Simulator).getDump, undocumented404)},
	"/device/{id}/tags": {
		http.MethodGet: onDevice((*Simulator).getTags, undocumented404),
		http.MethodPut: onDevice((*Simulator).putTags, undocumented404),
	},
	"/device/{id}/power": {
		http.MethodGet:  onDevice((*Simulator).getPower, undocumented404),
		http.MethodPost: onDevice((*Simulator).postPower, undocumented404),
	},
	"/device/{id}/reload":             {http.MethodPost: onDevice((*Simulator).postReload, documented404)},
	"/device/{id}/events":             {http.MethodGet: onDevice((*Simulator).getEvents, documented404)},
	"/product/{id}/operating-systems": {http.MethodGet: (*Simulator).listImages},
	"/ssh_key/":                       {http.MethodGet: (*Simulator).listSSHKeys, http.MethodPost: (*Simulator).addSSHKey},
	"/inventory/locations":            {http.MethodGet: (*Simulator).listLocations},
}

func documented404(Quirks) int { return http.StatusNotFound }

func undocumented404(q Quirks) int { return cmp.Or(q.UnknownDeviceStatus, http.StatusNotFound) }

func onDevice(handle func(*Simulator, call, *Device) reply, unknownStatus func(Quirks) int) handler {
	return func(s *Simulator, c call) reply {
		switch d := s.site.Device(strconv.Itoa(c.id)); {
		case d == nil:
			return message(unknownStatus(s.site.Quirks), "Device not found")
		case d.Faults.Hidden || c.user.ClientID != ClientID:
			return message(http.StatusUnauthorized, "Access to Deployment not Allowed")
		default:
			return handle(s, c, d)
		}
	}
}

// ServeHTTP implements http.Handler.
func (s *Simulator) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body []byte
	var err error
	if r.Body != nil {
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	}
	answer := page(http.StatusRequestEntityTooLarge)
	if err == nil {
		answer = s.handle(r, body, w.Header())
	}
	if answer.contentType != "" {
		w.Header().Set("Content-Type", answer.contentType)
	}
	w.WriteHeader(answer.status)
	_, _ = w.Write(answer.body)
}

func (s *Simulator) handle(r *http.Request, body []byte, header http.Header) reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls++
	if s.down || s.closed {
		return page(http.StatusServiceUnavailable)
	}
	user, known := first(s.site.Users, func(u User) bool { return u.Key == r.Header.Get("X-API-KEY") })
	allowance := &s.keyless
	if known {
		allowance = &s.keyed
	}
	if !s.admit(allowance, header) {
		return description(http.StatusTooManyRequests, "Your IP is rate limited.")
	}

	pattern, id := patternOf(r.URL.Path)
	handle := routes[pattern][r.Method]
	switch {
	case routes[pattern+"/"] != nil && s.site.Quirks.MissingSlashRedirects:
		header.Set("Location", (&url.URL{Path: r.URL.Path + "/", RawQuery: r.URL.RawQuery}).String())
		return page(http.StatusPermanentRedirect)
	case routes[pattern] == nil:
		return page(http.StatusNotFound)
	case handle == nil:
		return message(http.StatusMethodNotAllowed, "The method is not allowed for the requested URL.")
	case !known:
		return description(cmp.Or(s.site.Quirks.WrongKeyStatus, http.StatusUnauthorized), "Invalid API key.")
	case user.ReadOnly && r.Method != http.MethodGet:
		return message(http.StatusForbidden, "You have not been granted permission to complete this action.")
	}

	// A request must not overtake the timer of a step that is due at the same instant.
	if s.advance() {
		s.changed(byServer)
	}
	if r.Method != http.MethodGet {
		defer s.changed(byServer)
	}
	return handle(s, call{
		id: id, query: r.URL.Query(), contentType: r.Header.Get("Content-Type"), body: body, user: user, fromNodeyard: r.UserAgent() == "nodeyard",
	})
}

// patternOf returns the key in routes that a path would have, and its number.
func patternOf(path string) (pattern string, id int) {
	path, inAPI := strings.CutPrefix(path, Path)
	if !inAPI || strings.Contains(path, "{") {
		return "", 0
	}
	elements := strings.Split(path, "/")
	for i, element := range elements {
		if number, err := strconv.ParseUint(element, 10, 31); err == nil {
			elements[i], id = "{id}", int(number)
		}
	}
	return strings.Join(elements, "/"), id
}
