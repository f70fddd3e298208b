package proxmox

import (
	"fmt"
	"slices"
	"strconv"
)

// statusRow describes the cluster, or one of its hosts.
type statusRow struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	Name string `json:"name"`

	Nodes   int  `json:"nodes,omitempty"`
	Quorate *int `json:"quorate,omitempty"`
	Version int  `json:"version,omitempty"`

	NodeID *int    `json:"nodeid,omitempty"`
	IP     string  `json:"ip,omitempty"`
	Local  *int    `json:"local,omitempty"`
	Online *int    `json:"online,omitempty"`
	Level  *string `json:"level,omitempty"`
}

func (s *Simulator) clusterStatus(c call) (reply, error) {
	var rows []statusRow
	hosts, o := s.site.Hosts, s.observer(c.entry)
	if entry := s.site.Host(c.entry); entry.WithoutCorosync {
		hosts = []*Host{entry}
	}
	clustered := len(hosts) > 1
	if clustered {
		// When corosync stops, nothing tells the API's workers that their copy of this flag is outdated.
		quorate := s.site.quorate(c.entry) || o.frozen != nil
		rows = append(rows, statusRow{ID: "cluster", Type: "cluster", Name: "simulated", Nodes: len(hosts), Quorate: new(bit(quorate)), Version: len(hosts)})
	}
	for i, h := range hosts {
		rows = append(rows, statusRow{
			ID: "node/" + h.Name, Type: "node", Name: h.Name, NodeID: new(i + bit(clustered)), IP: s.site.hostAddress(h.Name),
			Local: new(bit(h.Name == c.entry)), Online: new(bit(o.seesOnline(h))), Level: new(""),
		})
	}
	return ok(rows), nil
}

// haStatus has only its first row, which is there whether or not HA is in use, and is never outdated.
func (s *Simulator) haStatus(c call) (reply, error) {
	quorate, status := s.site.quorate(c.entry), "OK"
	if !quorate {
		status = fmt.Sprintf("No quorum on node '%s'!", c.entry)
	}
	return ok([]map[string]any{{"id": "quorum", "type": "quorum", "node": c.entry, "status": status, "quorate": bit(quorate)}}), nil
}

// hostAddress is from a range for examples. Nothing listens on it.
func (s *Site) hostAddress(host string) string {
	return fmt.Sprintf("192.0.2.%d", 11+slices.Index(s.Hosts, s.Host(host)))
}

// nextID reserves nothing, and answers with a string although the schema says integer.
func (s *Simulator) nextID(c call) (reply, error) {
	vmid := c.params.number("vmid", 100)
	for c.site.VMs[vmid] != nil {
		if c.params.has("vmid") {
			return reply{}, invalid("vmid", "VM %d already exists", vmid)
		}
		vmid++
	}
	return ok(strconv.Itoa(vmid)), nil
}

type releaseView struct {
	Version string `json:"version"`
	Release string `json:"release"`
	RepoID  string `json:"repoid"`
}

func (s *Site) release() releaseView {
	if s.Version < 9 {
		return releaseView{Version: "8.4.1", Release: "8.4", RepoID: "0000000000008401"}
	}
	return releaseView{Version: "9.2.11", Release: "9.2", RepoID: "0000000000009211"}
}

func (s *Simulator) version(call) (reply, error) { return ok(s.site.release()), nil }
