package guest

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
)

// ignitionConfig is of spec 2, which Cluster API's kubeadm bootstrap provider writes.
type ignitionConfig struct {
	Ignition struct {
		Version string `json:"version"`
		Config  struct {
			Append  []struct{} `json:"append"`
			Replace *struct{}  `json:"replace"`
		} `json:"config"`
	} `json:"ignition"`
	Storage struct {
		Files []ignitionFile `json:"files"`
	} `json:"storage"`
	Systemd struct {
		Units []ignitionUnit `json:"units"`
	} `json:"systemd"`
}

type ignitionFile struct {
	Filesystem string `json:"filesystem"`
	Path       string `json:"path"`
	Append     bool   `json:"append"`
	Contents   struct {
		Source      string `json:"source"`
		Compression string `json:"compression"`
	} `json:"contents"`
}

type ignitionUnit struct {
	Name     string `json:"name"`
	Contents string `json:"contents"`
	// Enable is the older form of Enabled.
	Enable  bool  `json:"enable"`
	Enabled *bool `json:"enabled"`
	Mask    bool  `json:"mask"`
	Dropins []struct {
		Name     string `json:"name"`
		Contents string `json:"contents"`
	} `json:"dropins"`
}

// readIgnition returns the command with which a unit starts kubeadm, and the files as they are then.
func readIgnition(userData []byte) (instructions, error) {
	var config ignitionConfig
	switch {
	// The parser's own message could quote a key.
	case json.Unmarshal(userData, &config) != nil || !strings.HasPrefix(config.Ignition.Version, "2."):
		return instructions{}, errors.New("the user data is not a valid Ignition config of spec 2, and simulated guests read no other spec")
	case len(config.Ignition.Config.Append) > 0 || config.Ignition.Config.Replace != nil:
		return instructions{}, errors.New("simulated guests fetch no further config")
	}
	written := files{}
	for _, file := range config.Storage.Files {
		if err := file.write(written); err != nil {
			return instructions{}, fmt.Errorf("file %s: %w", file.Path, err)
		}
	}
	for _, name := range installUnits(config.Systemd.Units, written) {
		// Each gets a copy, because nothing says that one unit has run before another starts.
		changed := maps.Clone(written)
		command, err := loadUnit(name, written).reachKubeadm(changed)
		if err != nil {
			return instructions{}, fmt.Errorf("unit %s: %w", name, err)
		}
		if command != "" {
			return instructions{files: changed, commands: []string{command}}, nil
		}
	}
	return instructions{}, errors.New("no enabled unit runs `kubeadm init` or `kubeadm join` with --config")
}

func (f ignitionFile) write(written files) error {
	if f.Filesystem == "" || !path.IsAbs(f.Path) {
		return errors.New("it needs a filesystem and an absolute path")
	}
	content, err := readDataURL(f.Contents.Source)
	if err == nil && f.Contents.Compression == "gzip" {
		content, err = gunzip(content)
	}
	if err != nil || f.Filesystem != "root" {
		return err
	}
	name := path.Clean(f.Path)
	if !f.Append {
		delete(written, name)
	}
	written[name] = append(written[name], content...)
	return nil
}

func readDataURL(source string) ([]byte, error) {
	if source == "" {
		return nil, nil
	}
	header, escaped, found := strings.Cut(source, ",")
	if !found || !strings.HasPrefix(header, "data:") {
		return nil, errors.New("simulated guests read only data URLs")
	}
	text, err := url.PathUnescape(escaped)
	if err != nil {
		return nil, errors.New("its data URL is invalid")
	}
	if strings.HasSuffix(header, ";base64") {
		return base64.StdEncoding.DecodeString(text)
	}
	return []byte(text), nil
}

// installUnits writes the units and their drop-ins, and returns the names of the enabled ones. A
// unit may be listed several times, since additional configuration is appended.
func installUnits(units []ignitionUnit, written files) []string {
	enabled := map[string]bool{}
	for _, unit := range units {
		file := path.Join(unitDir, unit.Name)
		if unit.Contents != "" || unit.Mask {
			written[file] = []byte(unit.Contents)
		}
		for _, dropin := range unit.Dropins {
			written[path.Join(file+".d", dropin.Name)] = []byte(dropin.Contents)
		}
		switch {
		case unit.Mask, unit.Enabled != nil && !*unit.Enabled:
			delete(enabled, unit.Name)
		case unit.Enable, unit.Enabled != nil:
			enabled[unit.Name] = true
		}
	}
	return slices.Sorted(maps.Keys(enabled))
}
