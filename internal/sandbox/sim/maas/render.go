package maas

import (
	"maps"
	"net/http"
	"reflect"
	"slices"
)

// rendering is a host's JSON, and all that it was made from. Encoding 27 kB for each host of each
// poll would be most of a test's work.
type rendering struct {
	host       Host
	minor      int
	powerState string
	json       []byte
}

// render returns a host's JSON, which the caller must not change.
func (s *Simulator) render(h *Host) []byte {
	last := s.rendered[h.SystemID]
	if last.minor == s.site.Minor && last.powerState == h.powerState() && reflect.DeepEqual(&last.host, h) {
		return last.json
	}
	next := rendering{host: *h, minor: s.site.Minor, powerState: h.powerState(), json: encode(s.hostView(h))}
	next.host.Tags, next.host.NICs, next.host.Annotations = slices.Clone(h.Tags), slices.Clone(h.NICs), maps.Clone(h.Annotations)
	if h.SwapSize != nil {
		next.host.SwapSize = new(*h.SwapSize)
	}
	s.rendered[h.SystemID] = next
	return next.json
}

func (s *Simulator) show(h *Host) reply {
	return reply{status: http.StatusOK, contentType: jsonType, body: s.render(h)}
}

// array joins JSON values.
func array(values [][]byte) []byte {
	size := len("[]")
	for _, value := range values {
		size += len(value) + len(",")
	}
	joined := append(make([]byte, 0, size), '[')
	for i, value := range values {
		if i > 0 {
			joined = append(joined, ',')
		}
		joined = append(joined, value...)
	}
	return append(joined, ']')
}
