package bootstrap

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

// MaxDataBytes is the most bootstrap data that NoCloudImage takes. A Secret holds 1 MiB, and the
// rest is room for additions.
const MaxDataBytes = 8 << 20

type metaData struct {
	InstanceID        quoted `yaml:"instance-id"`
	LocalHostname     quoted `yaml:"local-hostname"`
	Hostname          quoted `yaml:"hostname"`
	ProviderID        quoted `yaml:"provider-id,omitempty"`
	Zone              quoted `yaml:"zone,omitempty"`
	ControlPlaneHost  quoted `yaml:"control-plane-host,omitempty"`
	KubernetesVersion quoted `yaml:"kubernetes-version,omitempty"`
}

// NoCloudImage makes the ISO in memory, with the same bytes for the same arguments. An Ignition
// config gains the guest's host name, network and environment file, because Ignition reads nothing
// else on the image. Any other data goes onto it byte for byte.
func NoCloudImage(data []byte, guest Guest) ([]byte, error) {
	files, err := noCloudFiles(data, guest)
	if err != nil {
		return nil, fmt.Errorf("cannot create the NoCloud image: %w", err)
	}
	// Ignition looks for the label in lower case only.
	return isoImage("cidata", files), nil
}

// noCloudFiles returns the files in the order of their names. Afterburn fails unless all four exist.
func noCloudFiles(data []byte, guest Guest) ([]isoFile, error) {
	if len(data) > MaxDataBytes {
		return nil, fmt.Errorf("the bootstrap data has %d bytes, and the limit is %d: download large files with a command instead", len(data), MaxDataBytes)
	}
	if err := guest.validate(); err != nil {
		return nil, err
	}
	meta, err := yaml.Marshal(metaData{
		InstanceID:        quoted(guest.InstanceID),
		LocalHostname:     quoted(guest.Hostname),
		Hostname:          quoted(guest.Hostname),
		ProviderID:        quoted(guest.ProviderID),
		Zone:              quoted(guest.Zone),
		ControlPlaneHost:  quoted(guest.ControlPlaneHost),
		KubernetesVersion: quoted(guest.KubernetesVersion),
	})
	if err != nil {
		return nil, err
	}
	kind := detect(data)
	network, err := networkConfig(kind, guest.Interfaces)
	if err != nil {
		return nil, err
	}
	if kind == formatIgnition {
		if data, err = extendIgnition(data, guest); err != nil {
			return nil, err
		}
	}
	return []isoFile{
		{name: "meta-data", content: meta},
		{name: "network-config", content: network},
		{name: "user-data", content: data},
		{name: "vendor-data", content: vendorData(guest)},
	}, nil
}

func vendorData(guest Guest) []byte {
	// Without this, cloud-init takes a boot without the image for a new instance, and falls back to DHCP.
	return []byte("#cloud-config\nmanual_cache_clean: true\n" + hostsConfig(guest))
}

func networkConfig(kind format, interfaces []Interface) ([]byte, error) {
	switch {
	case kind == formatIgnition:
		return yaml.Marshal(newNetworkV1(interfaces))
	case kind == formatTalos:
		return yaml.Marshal(newNetworkV2(forTalos(interfaces)))
	case len(interfaces) == 0:
		// cloud-init falls back to DHCP for an empty file, but not for an empty list of interfaces.
		return nil, nil
	default:
		return yaml.Marshal(newNetworkV2(interfaces))
	}
}
