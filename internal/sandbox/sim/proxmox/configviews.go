package proxmox

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
)

// snapshot returns a copy of a snapshot's configuration.
func (vm *VM) snapshot(name string) (Config, error) {
	saved, exists := vm.Snapshots[name]
	if !exists {
		return nil, failure("snapshot '%s' does not exist", name)
	}
	config := Config{}
	maps.Copy(config, saved)
	return config, nil
}

// encode gives each value of a configuration the JSON type that Proxmox sends.
func (s *Site) encode(config Config) map[string]json.RawMessage {
	config = s.parsed(config)
	config.set("description", normalDescription(config["description"]))
	if config["cipassword"] != "" {
		config["cipassword"] = "**********"
	}
	view := map[string]json.RawMessage{}
	for key, value := range config {
		if n, err := strconv.Atoi(value); err == nil && (settingFor(key).numeric || key == "snaptime") {
			view[key] = strconv.AppendInt(nil, int64(n), 10)
		} else {
			view[key], _ = json.Marshal(value) // Any string can be encoded.
		}
	}
	return view
}

func (s *Simulator) readConfig(c call) (reply, error) {
	if c.params.has("snapshot") && c.params.flag("current") {
		return reply{}, invalidFields(map[string]string{
			"snapshot": "cannot use 'snapshot' parameter with 'current'", "current": "cannot use 'snapshot' parameter with 'current'",
		})
	}
	vm, err := s.site.load(c.host, c.vmid)
	if err != nil {
		return reply{}, err
	}
	config := vm.intended()
	if c.params.flag("current") {
		config = maps.Clone(vm.Config)
	} else if c.params.has("snapshot") {
		if config, err = vm.snapshot(c.params["snapshot"]); err != nil {
			return reply{}, err
		}
	}
	config["digest"] = vm.digest()
	return ok(s.site.encode(config)), nil
}

type pendingView struct {
	Key     string          `json:"key"`
	Value   json.RawMessage `json:"value,omitempty"`
	Pending json.RawMessage `json:"pending,omitempty"`
	// Delete is 2 if the drive's disk is to be freed too.
	Delete int `json:"delete,omitempty"`
}

func (s *Simulator) readPending(c call) (reply, error) {
	vm, err := s.site.load(c.host, c.vmid)
	if err != nil {
		return reply{}, err
	}
	config := maps.Clone(vm.Config)
	config["digest"] = vm.digest()
	values, pending := s.site.encode(config), s.site.encode(vm.Pending)
	keys := slices.AppendSeq(vm.pendingKeys(), maps.Keys(values))
	slices.Sort(keys)
	var rows []pendingView
	for _, key := range slices.Compact(keys) {
		force, deleted := vm.PendingDeletes[key]
		rows = append(rows, pendingView{Key: key, Value: values[key], Pending: pending[key], Delete: bit(deleted) + bit(force)})
	}
	return ok(rows), nil
}

type snapshotView struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Parent      string `json:"parent,omitempty"`
	SnapTime    *int   `json:"snaptime,omitempty"`
	VMState     *int   `json:"vmstate,omitempty"`
	Digest      string `json:"digest,omitempty"`
	Running     *int   `json:"running,omitempty"`
}

// listSnapshots ends with a row "current", which is not a snapshot.
func (s *Simulator) listSnapshots(c call) (reply, error) {
	vm, err := s.site.load(c.host, c.vmid)
	if err != nil {
		return reply{}, err
	}
	var rows []snapshotView
	for name, config := range vm.Snapshots {
		rows = append(rows, snapshotView{
			Name: name, Description: config["description"], Parent: config["parent"], SnapTime: new(atoi(config["snaptime"])), VMState: new(bit(config["vmstate"] != "")),
		})
	}
	slices.SortFunc(rows, func(a, b snapshotView) int { return cmp.Compare(a.Name, b.Name) })
	return ok(append(rows, snapshotView{Name: "current", Description: "You are here!", Parent: vm.Config["parent"], Digest: vm.digest(), Running: new(bit(vm.Running))})), nil
}
