package doctor

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/address"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/tools/manifest"
)

const (
	talosControlPlaneKind = "TalosControlPlane"
	talosTemplateKind     = "TalosConfigTemplate"
)

// talosPatches is what the patches of a Talos configuration set, as far as it matters here.
type talosPatches struct {
	vips     []string
	hostname string
}

// checkTalos must follow the dry runs, which find the machines' addresses. Those also refuse spec.cloudConfig.
func (e *evaluation) checkTalos(g *group) {
	if !g.config.isTalos() {
		return
	}
	patches, err := readTalosPatches(g.config.spec)
	if err != nil {
		e.fault(g.name, err.Error(), "correct its YAML")
		return
	}
	role := textAt(g.config.spec, "generateType")
	if isPlane := role == "controlplane" || role == "init"; role != "" && role != "none" && isPlane != g.controlPlane {
		e.fault(g.name, "its Talos configuration has the generateType "+role+", which is for the other role", "use controlplane for the control plane, and worker for workers")
	}
	e.checkTalosPatchForm(g)
	e.checkTalosHostname(g, patches.hostname)
	if g.controlPlane {
		e.checkTalosEndpoint(g, patches.vips)
	} else if len(patches.vips) > 0 {
		e.fault(g.name, "its Talos configuration has a vip, which Talos allows only on the control plane", "remove the vip from the workers' patches")
	}
	if machine, is := g.machine.(*infrav1.ProxmoxMachine); is {
		e.checkTalosNetwork(g, machine.Spec.ProxmoxMachineSettings)
	}
}

func (e *evaluation) checkTalosPatchForm(g *group) {
	const problem = "it has configPatches, which Talos cannot apply to a configuration of several documents, as every one is from talosVersion v1.12"
	if operations, _ := g.config.spec["configPatches"].([]any); len(operations) == 0 || textAt(g.config.spec, "generateType") == "none" {
		return
	}
	switch given, err := version.ParseGeneric(textAt(g.config.spec, "talosVersion")); {
	case err != nil:
		e.Findings.Add(Warning, g.name, problem+", and it leaves that version to its provider", "write them as strategicPatches, or set talosVersion")
	case given.AtLeast(version.MajorMinor(1, 12)):
		e.fault(g.name, problem, "write them as strategicPatches")
	}
}

// checkTalosHostname knows that a MachineSet gives a Machine and its infrastructure one name, and that Talos's control plane does not.
func (e *evaluation) checkTalosHostname(g *group, fixed string) {
	const expelled = "so it differs from the name that Nodeyard reports, and Talos's control plane would force the machine out of etcd"
	switch source := textAt(g.config.spec, "hostname", "source"); {
	case source == "MachineName" && g.controlPlane:
		e.fault(g.name, "hostname.source is MachineName, which names the guest after the Machine, "+expelled, "remove hostname.source")
	case source != "" || fixed == "":
	case g.controlPlane && g.rolls:
		e.fault(g.name, "a Talos patch sets the host name "+fixed+", "+expelled, "remove the host name from the patch")
	case g.rolls:
		e.fault(g.name, "a Talos patch sets the host name "+fixed+", which all its machines would share", "remove the host name from the patch")
	}
}

func (e *evaluation) checkTalosEndpoint(g *group, vips []string) {
	c := g.cluster
	// Other back ends keep an endpoint that leads to the machines.
	if c.infra == nil || c.backend.PlanEndpoint == nil || c.hosted {
		return
	}
	endpoint, err := netip.ParseAddr(c.host)
	isEndpoint := func(vip string) bool { parsed, _ := netip.ParseAddr(vip); return parsed == endpoint }
	switch {
	case c.host == "":
		e.fault(g.name, "the endpoint is left for Nodeyard to choose, so no Talos patch can name it, and nothing would answer at it",
			"set spec.controlPlaneEndpoint.host in the "+c.backend.Cluster.Name+", and the same address as the vip in the control plane's patches")
	case err != nil:
		// It is a name, which may lead to the vip.
	case len(vips) > 0 && !slices.ContainsFunc(vips, isEndpoint):
		e.fault(g.name, fmt.Sprintf("the endpoint is %s, but Talos would hold the vip %s", c.host, driver.Enumerate(vips)), "use one address for both")
		return
	case len(vips) == 0 && !c.announced:
		e.Findings.Add(Warning, g.name, "no Talos patch has a vip, so no machine holds the endpoint "+c.host, "add it as the vip, unless a load balancer answers at that address")
	}
	for _, vip := range vips {
		held, _ := netip.ParseAddr(vip)
		i := slices.IndexFunc(c.ranges, func(from *driver.AddressRange) bool { return address.GivesOut(from, held) })
		if i >= 0 && c.host != "" && !isEndpoint(vip) {
			e.fault(g.name, fmt.Sprintf("the vip %s is an address that %s assigns to machines", vip, c.ranges[i].Field), "remove that address from the range")
		}
	}
}

func (e *evaluation) checkTalosNetwork(g *group, s infrav1.ProxmoxMachineSettings) {
	const needsAddress = "its machines use DHCP, and Talos's control plane needs a machine's address before it has a Node, which only the guest agent can tell"
	switch {
	case !g.leased || !g.controlPlane:
	case s.Checks.SkipQemuGuestAgent:
		e.fault(g.name, needsAddress+", but checks.skipQemuGuestAgent is set", "use static addresses, or remove skipQemuGuestAgent and use an image with the extension siderolabs/qemu-guest-agent")
	default:
		e.Findings.Add(Warning, g.name, needsAddress+"; Talos's stock image has none, and doctor cannot look into the image", "check that the image has the extension siderolabs/qemu-guest-agent, or use static addresses")
	}
	// A route without via needs no finding: the network configuration gives it the unspecified address.
	if len(s.Network.VRFs) > 0 || slices.ContainsFunc(s.Network.NetworkDevices, func(d infrav1.ProxmoxNetworkDevice) bool { return len(d.RoutingPolicy) > 0 }) {
		e.Findings.Add(Warning, g.name, "vrfs and routingPolicy are written for netplan, and Talos is not known to read them", "set them in a Talos patch")
	}
}

func readTalosPatches(spec map[string]any) (talosPatches, error) {
	var p talosPatches
	operations, _ := spec["configPatches"].([]any)
	for _, operation := range operations {
		if textAt(operation, "op") != "remove" {
			p.scan(textAt(operation, "path"), valueAt(operation, "value"))
		}
	}
	texts, _ := spec["strategicPatches"].([]any)
	for i, text := range append(slices.Clip(texts), spec["data"]) {
		if err := p.scanText(textAt(text)); err != nil {
			// The parser's message may quote a key.
			return p, fmt.Errorf("item %d of its strategicPatches and data is not valid YAML", i+1)
		}
	}
	return p, nil
}

func (p *talosPatches) scanText(text string) error {
	for reader := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text))); ; {
		part, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = manifest.CheckAliases(part)
		}
		var document any
		if err == nil {
			err = utilyaml.Unmarshal(part, &document)
		}
		if err != nil {
			return err
		}
		switch textAt(document, "kind") {
		case "Layer2VIPConfig":
			p.vips = append(p.vips, textAt(document, "name"))
		case "HostnameConfig":
			p.hostname = cmp.Or(textAt(document, "hostname"), p.hostname)
		default:
			p.scan("", document)
		}
	}
}

// scan takes a value, and its place in the configuration as a JSON pointer.
func (p *talosPatches) scan(path string, value any) {
	switch value := value.(type) {
	case string:
		if path == "/machine/network/hostname" {
			p.hostname = value
		} else if strings.HasPrefix(path, "/machine/network/") && strings.HasSuffix(path, "/vip/ip") {
			p.vips = append(p.vips, value)
		}
	case []any:
		for _, item := range value {
			p.scan(path+"/-", item)
		}
	case map[string]any:
		for key, inner := range value {
			p.scan(path+"/"+key, inner)
		}
	}
}
