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
	if model := parseProperties(cpu, "cputype").get("cputype"); model != "" && customModel(cpu) == "" && !slices.Contains(builtInCPUs, model) {
		return invalid("cpu", "invalid format - Built-in cputype '%s' is not defined (missing 'custom-' prefix?)\n", model)
	}
	return nil
}

// builtInCPUs are the models in common use. Proxmox also has numbered versions of each, and older ones.
var builtInCPUs = strings.Fields(`host max kvm64 qemu64 x86-64-v2 x86-64-v2-AES x86-64-v3 x86-64-v4
	Nehalem Westmere SandyBridge IvyBridge Haswell Haswell-noTSX Broadwell Broadwell-noTSX Skylake-Client Skylake-Server
	Cascadelake-Server Cascadelake-Server-noTSX Cooperlake Icelake-Server Icelake-Server-noTSX SapphireRapids GraniteRapids
	Opteron_G5 EPYC EPYC-IBPB EPYC-Rome EPYC-Milan EPYC-Genoa`)

type cpuModelView struct {
	Name   string `json:"name"`
	Custom int    `json:"custom"`
	Vendor string `json:"vendor"`
}

// listCPUModels leaves out the custom ones that the token may not see.
func (s *Simulator) listCPUModels(c call) (reply, error) {
	var rows []cpuModelView
	for _, name := range builtInCPUs {
		rows = append(rows, cpuModelView{name, 0, "default"})
	}
	for _, name := range s.site.CustomCPUs {
		if name = strings.TrimPrefix(name, customPrefix); c.may("/nodes", "Sys.Audit") || (s.site.Version >= 9 && c.may("/mapping/cpu/"+name, mappingPrivileges...)) {
			rows = append(rows, cpuModelView{customPrefix + name, 1, "default"})
		}
	}
	return ok(rows), nil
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
