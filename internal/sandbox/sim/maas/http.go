package maas

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	apiRoot         = "/MAAS/api/2.0/"
	maxRequestBytes = 10 << 20
	jsonType        = "application/json; charset=utf-8"
)

// call is one authenticated request.
type call struct {
	method, op string
	// id is the path's second element, if it has one.
	id          string
	query, form url.Values
	user        User
	// fromNodeyard is true for the requests that the witness judges.
	fromNodeyard bool
}

func (c call) flag(name string) bool {
	value := strings.ToLower(c.form.Get(name))
	return value == "true" || value == "1" || value == "on"
}

type reply struct {
	status      int
	contentType string
	body        []byte
	retryAfter  string
	// delay is the server's own time.
	delay time.Duration
}

func jsonReply[Body any](status int, body Body) reply {
	return reply{status: status, contentType: jsonType, body: encode(body)}
}

func encode[Body any](body Body) []byte {
	data, _ := json.MarshalIndent(body, "", "    ") // The views hold nothing that cannot be encoded.
	return data
}

func ok[Body any](body Body) reply { return jsonReply(http.StatusOK, body) }

func text(status int, format string, args ...any) reply {
	return reply{status: status, contentType: "text/plain; charset=utf-8", body: fmt.Appendf(nil, format, args...)}
}

func invalid(field, format string, args ...any) reply {
	return jsonReply(http.StatusBadRequest, map[string][]string{field: {fmt.Sprintf(format, args...)}})
}

func page(status int) reply {
	return reply{status: status, contentType: "text/html", body: fmt.Appendf(nil, "<html><head><title>%d %s</title></head></html>", status, http.StatusText(status))}
}

var (
	forbidden  = text(http.StatusForbidden, "")
	adminsOnly = text(http.StatusForbidden, "This method is reserved for admin users.")
)

func unrecognised(c call) reply {
	op := c.op
	if op == "" {
		op = "None"
	}
	return text(http.StatusBadRequest, "Unrecognised signature: method=%s op=%s", c.method, op)
}

// ServeHTTP implements http.Handler.
func (s *Simulator) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer := page(http.StatusRequestEntityTooLarge)
	r.Body = http.MaxBytesReader(w, r.Body, maxRequestBytes)
	err := errors.Join(r.ParseForm(), r.ParseMultipartForm(maxRequestBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); !tooLarge {
		answer = s.handle(r)
	}
	time.Sleep(answer.delay)
	if answer.retryAfter != "" {
		w.Header().Set("Retry-After", answer.retryAfter)
	}
	w.Header().Set("Content-Type", answer.contentType)
	w.WriteHeader(answer.status)
	_, _ = w.Write(answer.body)
}

func (s *Simulator) handle(r *http.Request) reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls++
	if s.down {
		return page(http.StatusServiceUnavailable)
	}
	if r.URL.Path == authenticatePath {
		return s.keyForPassword(r)
	}
	path, inAPI := strings.CutPrefix(r.URL.Path, apiRoot)
	if !inAPI {
		return page(http.StatusNotFound)
	}
	c := call{method: r.Method, op: r.Form.Get("op"), query: r.URL.Query(), form: r.PostForm, fromNodeyard: r.UserAgent() == "nodeyard"}
	if rest, op, named := strings.Cut(path, "/op-"); named && s.site.Minor >= 3 {
		path, c.op = rest+"/", op
	}
	c.query.Del("op")
	c.form.Del("op")
	collection, id, _ := strings.Cut(strings.TrimSuffix(path, "/"), "/")
	c.id = id
	handler := s.route(collection, id != "")
	if handler == nil || !strings.HasSuffix(path, "/") || strings.Contains(id, "/") {
		return text(http.StatusNotFound, "Unknown API endpoint: %s.", r.URL.Path)
	}
	if collection == "version" {
		return handler(c)
	}

	header := r.Header.Get("Authorization")
	switch {
	case header == "" && path == "machines/":
		return unrecognised(c)
	case header == "":
		return text(http.StatusUnauthorized, "Forbidden")
	}
	var problem string
	if c.user, problem = s.authenticate(header); problem != "" {
		return text(http.StatusUnauthorized, "Authorization Error: %s", problem)
	}
	if c.method == http.MethodGet {
		return handler(c)
	}
	s.observe(collection, c)
	defer s.changed()
	return handler(c)
}

func (s *Simulator) route(collection string, item bool) func(call) reply {
	if item {
		return map[string]func(call) reply{"machines": s.machine, "dnsresources": s.dnsResource, "boot-resources": s.bootResource, "tags": s.tag, "subnets": s.subnet}[collection]
	}
	return map[string]func(call) reply{
		"version": s.version, "users": s.users, "events": s.events, "boot-resources": s.bootResources,
		"maas": s.config, "machines": s.machines, "dnsresources": s.dnsResources, "subnets": s.subnets, "ipranges": s.ipRanges,
		"zones":         names(&s.site.Zones, "zones"),
		"resourcepools": s.pools,
		"tags":          names(&s.site.Tags, "tags"),
		"domains":       names(&s.site.Domains, "domains"),
	}[collection]
}
