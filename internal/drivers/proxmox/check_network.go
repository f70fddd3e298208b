package proxmox

import (
	"context"
	"maps"
	"slices"

	"github.com/nodeyard/nodeyard/internal/driver"
)

const defaultMTU = 1500

func checkNICs(s Settings, from source) error {
	for _, device := range s.devices() {
		if device.Bridge == "" && from.config.nic(device.Name).options["bridge"] == "" {
			return driver.Errorf(driver.Misconfigured, "template %s has no NIC %s on a bridge: name a bridge in spec.network.networkDevices", from.id, device.Name)
		}
	}
	return nil
}

// checkBridges covers the NICs that the VM inherits too.
func (pl planner) checkBridges(ctx context.Context, p plan) error {
	nics := p.source.config.nics()
	for _, device := range pl.settings.devices() {
		nics[device.Name] = wantedNIC(p.source.config, device, "")
	}
	return pl.checkNICsOn(ctx, p.host, nics)
}

func (pl planner) checkNICsOn(ctx context.Context, host string, nics map[string]nic) error {
	bridges, err := pl.catalog.bridges.Get(ctx, host)
	if err != nil {
		return err
	}
	// The list also has bridges that are configured and not yet applied.
	active := map[string]interfaceReply{}
	for _, bridge := range bridges {
		if bridge.Active.bool() {
			active[bridge.Name] = bridge
		}
	}
	for _, slot := range slices.Sorted(maps.Keys(nics)) {
		name := nics[slot].options["bridge"]
		if bridge, exists := active[name]; exists {
			err = pl.checkBridge(ctx, host, slot, nics[slot], bridge)
		} else if name != "" {
			err = driver.Errorf(driver.Misconfigured,
				"%s needs the bridge %q, and %s shows no active bridge of that name: correct the name, or create and apply the bridge in that host's network settings; the host shows %s",
				slot, name, host, driver.Enumerate(slices.Collect(maps.Keys(active))))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (pl planner) checkBridge(ctx context.Context, host, slot string, n nic, bridge interfaceReply) error {
	switch {
	case bridge.Type == "vnet" && len(n.vlans()) > 0 && !bridge.VNetVLANAware.bool():
		return driver.Errorf(driver.Misconfigured, "%s has a VLAN, and the VNet %s allows none: remove the VLAN, or make the VNet VLAN aware", slot, bridge.Name)
	case bridge.Type == "bridge" && n.options["trunks"] != "" && !bridge.BridgeVLANAware.bool():
		return driver.Errorf(driver.Misconfigured, "%s has trunks, and the bridge %s on %s is not VLAN aware: make the bridge VLAN aware, or remove the trunks from the template", slot, bridge.Name, host)
	// Proxmox would put the VLAN on the bridge's port.
	case bridge.Type == "bridge" && n.options["tag"] != "" && !bridge.BridgeVLANAware.bool() && bridge.Ports == "":
		return driver.Errorf(driver.Misconfigured, "%s has a VLAN, and the bridge %s on %s has no port to carry it: remove the VLAN, or make the bridge VLAN aware", slot, bridge.Name, host)
	}
	// Other models ignore their MTU, and a VNet does not show its own.
	wanted, most := scalar(n.options["mtu"]).int(), bridge.MTU.int()
	if n.model != "virtio" || bridge.Type == "vnet" || (most == 0 && wanted <= defaultMTU) {
		return nil
	}
	if most == 0 {
		// A bridge that states no MTU may have that of a port.
		interfaces, err := pl.catalog.interfaces.Get(ctx, host)
		if err != nil {
			return err
		}
		most = defaultMTU
		for _, port := range interfaces {
			if port.Type != "bridge" {
				most = max(most, port.MTU.int())
			}
		}
	}
	if wanted > most {
		return driver.Errorf(driver.Misconfigured, "%s needs the MTU %d, and the bridge %s on %s has %d: lower the NIC's MTU, or raise the bridge's MTU", slot, wanted, bridge.Name, host, most)
	}
	return nil
}
