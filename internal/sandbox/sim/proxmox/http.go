package proxmox

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"
)

const (
	apiRoot = "/api2/json/"
	// localhost stands for the host that takes a request.
	localhost = "localhost"
)

// call is one authenticated request.
type call struct {
	// entry is the host that took the request. host and vmid are from its path.
	entry, host string
	vmid        int
	params      Params
	// file is the content of an upload.
	file []byte
	// rights are those that the serving host knows of, and its site is that host's view.
	rights
	// fromNodeyard is true for the requests that the witness judges.
	fromNodeyard bool
}

// ServeHTTP implements http.Handler. Where Proxmox drops the connection, it panics with http.ErrAbortHandler.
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
	if answer.dropped {
		panic(http.ErrAbortHandler)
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
		answer = s.errorReply(err)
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

// dispatch does what pveproxy does before it looks at the path: it checks the credentials, and reads the body.
func (s *Simulator) dispatch(r *http.Request, in input, entry string) (reply, error) {
	path, inAPI := strings.CutPrefix(r.URL.Path, apiRoot)
	if !inAPI {
		return reply{}, plainRefusal(http.StatusInternalServerError, "no such file '%s'\n", r.URL.Path)
	}
	known := s.site.seenFrom(entry)
	if path == ticketPath && r.Method == http.MethodPost {
		return known.login(in)
	}
	account, err := known.caller(r)
	if err != nil {
		return reply{}, err
	}
	e, fromPath := route(r.Method, path)
	c := call{entry: entry, params: in.params, file: in.file, rights: known.rights(account.Token.ID), fromNodeyard: r.UserAgent() == "nodeyard"}
	isUpload := e != nil && e.path == uploadPath
	if isUpload {
		if err := s.site.admitUpload(c, fromPath["storage"]); err != nil {
			return reply{}, err
		}
	}
	if in.err != nil {
		return reply{}, in.err
	}
	if e == nil {
		return reply{}, &apiError{status: http.StatusNotImplemented, message: fmt.Sprintf("Method '%s /%s' not implemented", r.Method, path), unterminated: true}
	}
	answer, err := s.serve(e, c, fromPath)
	if isUpload && err != nil && c.file != nil {
		s.site.strand(entry, c.params["filename"], c.file)
	}
	return answer, err
}

// serve checks in Proxmox's order: permission, forwarding, permission again on the other host, parameters.
func (s *Simulator) serve(e *endpoint, c call, fromPath Params) (reply, error) {
	for name, value := range fromPath {
		if other, given := c.params[name]; given && other != value {
			return reply{}, invalid(name, "duplicate parameter (already defined in URI) with conflicting values!")
		}
	}
	maps.Copy(c.params, fromPath)
	if err := e.permits(c); err != nil {
		return reply{}, err
	}
	if c.params["node"] == localhost {
		c.params["node"] = c.entry
	}
	if fromPath.has("node") {
		c.host, c.vmid = c.params["node"], atoi(fromPath["vmid"])
	}
	if c.host != "" && c.host != c.entry && !e.local {
		c.rights = s.site.seenFrom(c.host).rights(c.tokenID)
		if err := cmp.Or(s.site.forward(c.host), e.permits(c)); err != nil {
			return reply{}, err
		}
	}
	if err := e.verify(c.params, fromPath, s.site.Version); err != nil {
		return reply{}, err
	}
	return e.serve(s, c)
}

func (s *Site) forward(host string) error {
	switch h := s.Host(host); {
	case h == nil:
		return unknownHost(host)
	case h.Down:
		return &apiError{status: statusUnreachable, message: "No route to host", delay: s.Delays.Unreachable}
	}
	return nil
}

func unknownHost(host string) error {
	return failure("hostname lookup '%s' failed - failed to get address info for: %[1]s: Name or service not known", host)
}
