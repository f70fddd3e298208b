package proxmox

import (
	"maps"
	"slices"
	"strings"
)

const customPrefix = "custom-"

// customModel returns the name of the custom CPU model in a cpu value, or "".
func customModel(cpu string) string {
	if name, custom := strings.CutPrefix(parseProperties(cpu, "cputype").get("cputype"), customPrefix); custom {
		return name
	}
	return ""
}

func (s *Site) lacksCPUModel(cpu string) bool {
	name := customModel(cpu)
	return name != "" && !slices.Contains(s.CustomCPUs, name) && !slices.Contains(s.CustomCPUs, customPrefix+name)
}

func (s *Site) checkCPUModel(cpu string) error {
	if s.lacksCPUModel(cpu) {
		return invalid("cpu", "invalid format - Custom cputype '%s' not found\n", customModel(cpu))
	}
	return nil
}

// parsed returns a copy of a configuration as Proxmox reads it. It skips a line that is not valid,
// so a VM whose CPU model has been removed gets the default one.
func (s *Site) parsed(file Config) Config {
	config := Config{}
	maps.Copy(config, file)
	if s.lacksCPUModel(config["cpu"]) {
		delete(config, "cpu")
	}
	return config
}

// needCPUModel guards the change to a custom model.
func (r rights) needCPUModel(cpu, was string) error {
	switch name := customModel(cpu); {
	case name == "" || name == customModel(was):
		return nil
	case r.site.Version < 9:
		return r.need("/nodes", "Sys.Audit")
	default:
		return r.need("/mapping/cpu/"+name, "Mapping.Use")
	}
}
