package bootstrap

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

const networkdPrefix = "/etc/systemd/network/10-nodeyard-"

// The JSON parser's own message could quote the config.
var errIgnitionMalformed = errors.New("the bootstrap data is not a well-formed Ignition config: correct the bootstrap configuration")

// ignitionConfig is the part of a config that decides what is added to it.
type ignitionConfig struct {
	Ignition struct {
		Version string `json:"version"`
		Config  struct {
			Replace ignitionResource `json:"replace"`
		} `json:"config"`
	} `json:"ignition"`
	Storage struct {
		Files       []ignitionNode `json:"files"`
		Links       []ignitionNode `json:"links"`
		Directories []ignitionNode `json:"directories"`
	} `json:"storage"`
	Systemd struct {
		Units []ignitionUnit `json:"units"`
	} `json:"systemd"`
}

type ignitionNode struct {
	// Filesystem exists only in spec 2, where a path is relative to it.
	Filesystem string `json:"filesystem,omitempty"`
	Path       string `json:"path"`
}

type ignitionFile struct {
	ignitionNode
	Overwrite bool             `json:"overwrite"`
	Mode      int              `json:"mode"`
	Contents  ignitionResource `json:"contents"`
}

type ignitionResource struct {
	Source string `json:"source"`
}

type ignitionUnit struct {
	Name    string `json:"name"`
	Enabled bool   `json:"enabled"`
}

// extendIgnition adds the guest's settings to a config. What the config has itself is left to it.
func extendIgnition(data []byte, guest Guest) ([]byte, error) {
	var config ignitionConfig
	if json.Unmarshal(data, &config) != nil {
		return nil, errIgnitionMalformed
	}
	var filesystem string
	switch major, _, _ := strings.Cut(config.Ignition.Version, "."); {
	case config.Ignition.Config.Replace.Source != "":
		return nil, errors.New("the Ignition config replaces itself with another config, which would drop the host name and network settings: merge or append that config instead")
	case major == "2":
		filesystem = "root"
	case major != "3":
		return nil, errors.New("the Ignition config has an unknown version: set the bootstrap provider to write Ignition spec 2 or 3")
	}

	var files []ignitionFile
	existing := slices.Concat(config.Storage.Files, config.Storage.Links, config.Storage.Directories)
	write := func(path, content string) {
		if slices.ContainsFunc(existing, func(n ignitionNode) bool { return n.Filesystem == filesystem && samePath(n.Path, path) }) {
			return
		}
		files = append(files, ignitionFile{
			ignitionNode: ignitionNode{Filesystem: filesystem, Path: path},
			Overwrite:    true,
			Mode:         0o644,
			Contents:     ignitionResource{Source: "data:;base64," + base64.StdEncoding.EncodeToString([]byte(content))},
		})
	}
	write("/etc/hostname", guest.Hostname+"\n")
	if hosts := hostsFile(guest); hosts != "" {
		write("/etc/hosts", hosts)
	}
	write(environmentPath, environment(guest))
	for _, nic := range guest.Interfaces {
		// The first unit that matches wins: this one precedes Afterburn's and the image's.
		write(networkdPrefix+nic.Name+".network", networkdUnit(nic, guest.vrfOf(nic)))
	}
	for _, vrf := range guest.VRFs {
		netdev, network := networkdVRF(vrf)
		write(networkdPrefix+vrf.Name+".netdev", netdev)
		write(networkdPrefix+vrf.Name+".network", network)
	}
	data, err := appendJSON(data, []string{"storage", "files"}, files)
	if err != nil {
		return nil, err
	}

	// networkd hands its DNS servers to this service.
	resolver := ignitionUnit{Name: "systemd-resolved.service", Enabled: true}
	if slices.ContainsFunc(config.Systemd.Units, func(u ignitionUnit) bool { return u.Name == resolver.Name }) {
		return data, nil
	}
	return appendJSON(data, []string{"systemd", "units"}, []ignitionUnit{resolver})
}

// appendJSON appends to the list at a path of keys. All else stays raw, so unknown fields survive.
func appendJSON[T any](data json.RawMessage, keys []string, items []T) (json.RawMessage, error) {
	if len(keys) == 0 {
		list := []json.RawMessage{}
		if data != nil && json.Unmarshal(data, &list) != nil {
			return nil, errIgnitionMalformed
		}
		for _, item := range items {
			encoded, err := json.Marshal(item)
			if err != nil {
				return nil, err
			}
			list = append(list, encoded)
		}
		return json.Marshal(list)
	}
	var object map[string]json.RawMessage
	if data != nil && json.Unmarshal(data, &object) != nil {
		return nil, errIgnitionMalformed
	}
	if object == nil {
		object = map[string]json.RawMessage{}
	}
	var err error
	if object[keys[0]], err = appendJSON(object[keys[0]], keys[1:], items); err != nil {
		return nil, err
	}
	return json.Marshal(object)
}
