package bootstrap

import (
	"errors"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// MaxDataBytes is the most bootstrap data that NoCloudImage takes. A Secret holds 1 MiB, and the
// rest is room for additions.
const MaxDataBytes = 8 << 20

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

// CheckNoCloud refuses what NoCloudImage does, and also a jinja template that needs a variable which the
// guest would lack. That may be harmless, so it is no reason to stop a VM that already exists.
func CheckNoCloud(data []byte, guest Guest) error {
	if _, err := NoCloudImage(data, guest); err != nil {
		return err
	}
	return checkVariables(unpack(data), guest.metaData())
}

// noCloudFiles returns the files in the order of their names. Afterburn fails unless all four exist.
func noCloudFiles(data []byte, guest Guest) ([]isoFile, error) {
	if len(data) > MaxDataBytes {
		return nil, fmt.Errorf("the bootstrap data has %d bytes, and the limit is %d: download large files with a command instead", len(data), MaxDataBytes)
	}
	if err := guest.validate(); err != nil {
		return nil, err
	}
	plain := unpack(data)
	kind := detect(plain)
	meta, err := marshalMetaData(guest.metaDataFor(kind, plain))
	if err != nil {
		return nil, err
	}
	network, err := networkConfig(kind, guest)
	if err != nil {
		return nil, err
	}
	if kind == formatIgnition {
		if data, err = extendIgnition(plain, guest); err != nil {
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

func networkConfig(kind format, guest Guest) ([]byte, error) {
	switch interfaces := guest.Interfaces; {
	case kind == formatIgnition:
		return yaml.Marshal(newNetworkV1(interfaces))
	case kind == formatTalos && guest.usesOtherTables():
		return nil, errors.New("a Talos guest gets no VRFs, routing policy or routing tables from Nodeyard: remove vrfs, routingPolicy and table, and set them up in the Talos machine config")
	case kind == formatTalos:
		return yaml.Marshal(newNetworkV2(forTalos(interfaces), nil))
	case len(interfaces) == 0:
		// cloud-init falls back to DHCP for an empty file, but not for an empty list of interfaces.
		return nil, nil
	default:
		return yaml.Marshal(newNetworkV2(interfaces, guest.VRFs))
	}
}
