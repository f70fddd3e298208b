package sim

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
)

// answer is a status, and a body to send as JSON.
type answer struct {
	status int
	body   any
}

func refuse(status int, code, format string, args ...any) answer {
	return answer{status, map[string]string{"code": code, "message": fmt.Sprintf(format, args...)}}
}

// ServeHTTP implements http.Handler.
func (s *Simulator) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.routes.ServeHTTP(w, r) }

func (s *Simulator) newRoutes() *http.ServeMux {
	routes := http.NewServeMux()
	for pattern, handle := range map[string]func(*http.Request) answer{
		"GET /account":          s.account,
		"GET /vms":              s.list,
		"GET /vms/{id}":         s.onVM(func(v *vm, _ *http.Request) answer { return show(v) }),
		"PUT /vms/{id}":         s.create,
		"POST /vms/{id}/labels": s.onVM(s.label),
		"POST /vms/{id}/stop":   s.onVM(s.stop),
		"POST /vms/{id}/start":  s.onVM(s.start),
		"DELETE /vms/{id}":      s.onVM(s.delete),
		"/":                     func(r *http.Request) answer { return s.malformed(r, "there is no such operation") },
	} {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			reply := s.admit(r, handle)
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(reply.status)
			_ = json.NewEncoder(w).Encode(reply.body) // The client may have gone.
		})
	}
	return routes
}

func (s *Simulator) admit(r *http.Request, handle func(*http.Request) answer) answer {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls++
	if r.Header.Get("Authorization") != "Bearer "+Token {
		return refuse(http.StatusUnauthorized, "BadToken", "the token is not valid")
	}
	return handle(r)
}

// idOf returns zero for anything but a plain positive number.
func idOf(r *http.Request) int {
	id, _ := strconv.Atoi(r.PathValue("id"))
	if id < 1 || strconv.Itoa(id) != r.PathValue("id") {
		return 0
	}
	return id
}

func (s *Simulator) onVM(handle func(*vm, *http.Request) answer) func(*http.Request) answer {
	return func(r *http.Request) answer {
		switch id := idOf(r); {
		case id == 0:
			return s.malformed(r, "the ID is no number")
		case s.vms[id] == nil:
			return refuse(http.StatusNotFound, "NoSuchVM", "there is no VM %d", id)
		default:
			return handle(s.vms[id], r)
		}
	}
}

// decode reports whether the body is JSON with no unknown field.
func decode(r *http.Request, into any) bool {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	return r.Header.Get("Content-Type") == "application/json" && decoder.Decode(into) == nil
}

// show never reveals the user data.
func show(v *vm) answer {
	view := map[string]any{"id": strconv.Itoa(v.id), "name": v.Name, "state": v.state, "zone": "north", "labels": maps.Clone(v.Labels)}
	if v.state == failed {
		view["failure"] = v.failure
	} else if v.state != creating {
		view["addresses"] = v.addresses()
	}
	return answer{http.StatusOK, view}
}

func (s *Simulator) account(*http.Request) answer {
	return answer{http.StatusOK, map[string]any{"user": "operator", "maxVMs": s.maxVMs}}
}

func (s *Simulator) list(*http.Request) answer {
	views := []any{}
	for _, v := range s.sorted() {
		views = append(views, show(v).body)
	}
	return answer{http.StatusOK, views}
}

var nameForm = regexp.MustCompile(`^[a-z0-9]([-.a-z0-9]{0,61}[a-z0-9])?$`)

func (s *Simulator) create(r *http.Request) answer {
	v := &vm{id: idOf(r)}
	switch {
	case v.id == 0 || v.id > s.maxVMs:
		return s.malformed(r, "the ID is out of the account's range")
	case !decode(r, &v.order) || !nameForm.MatchString(v.Name) || len(v.UserData) == 0:
		return s.malformed(r, "the body is no VM with a name and user data")
	case v.Image != Image:
		return refuse(http.StatusUnprocessableEntity, "UnknownImage", "cannot boot %q with the user data %q", v.Image, v.UserData)
	case v.CPUs < 1 || v.MemoryMiB < 512:
		return refuse(http.StatusUnprocessableEntity, "TooSmall", "a VM needs 1 CPU and 512 MiB")
	case s.vms[v.id] != nil:
		return refuse(http.StatusConflict, "Taken", "there is a VM %d already", v.id)
	}
	s.witnessTake(v, v.Labels)
	s.vms[v.id] = v
	s.pass(v, creating, createTime, s.finishCreating)
	return show(v)
}

func (s *Simulator) label(v *vm, r *http.Request) answer {
	var added map[string]string
	if !decode(r, &added) || len(added) == 0 {
		return s.malformed(r, "the body is no map of labels")
	}
	for _, key := range slices.Sorted(maps.Keys(added)) {
		if old, has := v.Labels[key]; has && old != added[key] {
			return refuse(http.StatusConflict, "Taken", "the label %s has another value", key)
		}
	}
	s.witnessTake(v, added)
	maps.Copy(added, v.Labels)
	v.Labels = added
	return show(v)
}

func (s *Simulator) stop(v *vm, _ *http.Request) answer {
	if s.witnessChange(v, "stop"); v.state != running {
		return refuse(http.StatusConflict, "WrongState", "VM %d is %s", v.id, v.state)
	}
	s.pass(v, stopping, changeTime, s.powerOff)
	return show(v)
}

func (s *Simulator) start(v *vm, _ *http.Request) answer {
	if s.witnessChange(v, "start"); v.state != stopped {
		return refuse(http.StatusConflict, "WrongState", "VM %d is %s", v.id, v.state)
	}
	s.pass(v, starting, changeTime, s.powerOn)
	return show(v)
}

func (s *Simulator) delete(v *vm, _ *http.Request) answer {
	if s.witnessChange(v, "delete"); v.state != deleting {
		s.pass(v, deleting, changeTime, s.remove)
	}
	return show(v)
}
