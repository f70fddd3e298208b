package proxmox

import (
	"cmp"
	"maps"
	"net/http"
	"strings"
	"time"
)

const apiRoot = "/api2/json/"

// call is one authenticated request.
type call struct {
	// entry is the host that took the request. host and vmid are from its path.
	entry, host string
	vmid        int
	params      Params
	// file is the content of an upload.
	file []byte
	rights
	// fromNodeyard is true for the requests that the witness judges.
	fromNodeyard bool
}

// ServeHTTP implements http.Handler.
func (s *Simulator) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer := s.handle(r, readInput(r))
	if answer.delay > 0 {
		timer := time.NewTimer(answer.delay)
		defer timer.Stop()
		select {
		case answer = <-answer.sooner:
		case <-timer.C:
		case <-r.Context().Done():
			// In memory, the caller may still read this reply, so it must not look like Proxmox's.
			answer = unavailable()
		}
	}
	answer.send(w)
}

func (s *Simulator) handle(r *http.Request, in input) reply {
	s.lock()
	defer s.mu.Unlock()
	s.calls++
	entry := s.site.entry(cmp.Or(r.Host, r.URL.Host))
	if s.down || s.closed || entry == nil || entry.Down {
		return unavailable()
	}
	answer, err := s.dispatch(r, in, entry.Name)
	if err != nil {
		return s.errorReply(err)
	}
	if r.Method != http.MethodGet {
		s.changed()
	}
	select {
	case answer = <-answer.sooner:
	default:
	}
	return answer
}

// entry returns the host that a request is addressed to, or else the first that is up.
func (s *Site) entry(address string) *Host {
	label := address[:strings.IndexAny(address+".", ".:")]
	return cmp.Or(s.Host(label), first(s.Hosts, func(h *Host) bool { return !h.Down }))
}

// dispatch checks in Proxmox's order: credentials, path, permission, forwarding, parameters.
func (s *Simulator) dispatch(r *http.Request, in input, entry string) (reply, error) {
	path, inAPI := strings.CutPrefix(r.URL.Path, apiRoot)
	if !inAPI {
		return reply{}, failure("no such file '%s'", r.URL.Path)
	}
	account, err := s.site.authenticate(r.Header.Get("Authorization"))
	if err != nil {
		return reply{}, err
	}
	if in.err != nil {
		return reply{}, in.err
	}
	e, fromPath := route(r.Method, path)
	if e == nil {
		return reply{}, refusal(http.StatusNotImplemented, "Method '%s /%s' not implemented", r.Method, path)
	}
	for name, value := range fromPath {
		if other, given := in.params[name]; given && other != value {
			return reply{}, invalid(name, "duplicate parameter (already defined in URI) with conflicting values!")
		}
	}
	maps.Copy(in.params, fromPath)
	c := call{
		entry: entry, host: fromPath["node"], vmid: atoi(fromPath["vmid"]), params: in.params, file: in.file,
		rights: s.site.rights(account.Token.ID), fromNodeyard: r.UserAgent() == "nodeyard",
	}
	if e.permit != nil {
		if err := e.permit(c); err != nil {
			return reply{}, err
		}
	}
	if err := s.site.forward(c.host, e.local); err != nil {
		return reply{}, err
	}
	if err := e.verify(c.params, fromPath, s.site.Version); err != nil {
		return reply{}, err
	}
	return e.serve(s, c)
}

func (s *Site) forward(host string, local bool) error {
	switch h := s.Host(host); {
	case host == "":
	case h == nil:
		return failure("hostname lookup '%s' failed - failed to get address info for: %[1]s: Name or service not known", host)
	case h.Down && !local:
		return &apiError{status: statusUnreachable, message: "No route to host", delay: s.Delays.Unreachable}
	}
	return nil
}
