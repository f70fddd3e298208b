package bootstrap

import (
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
)

const keyRegion = "region"

// metaDatum is one entry of the file meta-data.
type metaDatum struct{ key, value string }

// metaData returns the entries that have a value.
func (g Guest) metaData() []metaDatum {
	return slices.DeleteFunc([]metaDatum{
		{"instance-id", g.InstanceID}, {"local-hostname", g.Hostname}, {"hostname", g.Hostname}, {"provider-id", g.ProviderID},
		{keyRegion, g.Region}, {"zone", g.Zone}, {"proxmox-node", g.Host}, {"instance-type", g.InstanceType},
		{"control-plane-host", g.ControlPlaneHost}, {"kubernetes-version", g.KubernetesVersion},
	}, func(datum metaDatum) bool { return datum.value == "" })
}

var namesRegion = regexp.MustCompile(`\b` + keyRegion + `\b`)

// metaDataFor keeps the region from cloud-init unless the template asks for it. With a region,
// Ubuntu takes its packages from REGION.clouds.archive.ubuntu.com, which a proxy may not allow.
func (g Guest) metaDataFor(kind format, data []byte) []metaDatum {
	asked := slices.ContainsFunc(jinjaTags(data), func(tag tagSource) bool { return namesRegion.MatchString(tag.body) })
	if kind != formatTalos && kind != formatIgnition && !asked {
		g.Region = ""
	}
	return g.metaData()
}

func marshalMetaData(meta []metaDatum) ([]byte, error) {
	var file []byte
	for _, datum := range meta {
		line, err := yaml.Marshal(map[string]quoted{datum.key: quoted(datum.value)})
		if err != nil {
			return nil, err
		}
		file = append(file, line...)
	}
	return file, nil
}
