package nodeyard_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodeyard/nodeyard/test/support/talosctl"
)

const talosFlavor = "templates/cluster-template-proxmox-talos.yaml"

func TestTalosAcceptsWhatTheFlavorAsksFor(t *testing.T) {
	tool := talosctl.Find(t)
	secrets, err := tool.Secrets()
	if err != nil {
		t.Fatal(err)
	}
	specs := map[string][]string{"TalosControlPlane": {"spec", "controlPlaneConfig", "controlplane"}, "TalosConfigTemplate": {"spec", "template", "spec"}}
	for _, c := range []struct{ address, givenLink, link string }{{"192.0.2.10", "", "eth0"}, {"2001:db8::10", "eth1", "eth1"}} {
		configs := map[string]string{}
		for _, object := range generate(t, readAll(t, talosFlavor)[talosFlavor], map[string]string{"CONTROL_PLANE_ENDPOINT_IP": c.address, "VIP_NETWORK_INTERFACE": c.givenLink}) {
			if specs[object.GetKind()] == nil {
				continue
			}
			spec, _, _ := unstructured.NestedMap(object.Object, specs[object.GetKind()]...)
			request := talosctl.Request{Secrets: secrets, Endpoint: "https://192.0.2.10:6443", Type: fmt.Sprint(spec["generateType"]), TalosVersion: fmt.Sprint(spec["talosVersion"])}
			request.Patches, _, _ = unstructured.NestedStringSlice(spec, "strategicPatches")
			config, err := tool.Generate(request)
			if err == nil {
				err = tool.Validate(config)
			}
			if err != nil {
				t.Fatalf("%s: %v", object.GetKind(), err)
			}
			configs[request.Type] = string(config)
		}
		if want := fmt.Sprintf("kind: Layer2VIPConfig\nname: %s\nlink: %s\n", c.address, c.link); !strings.Contains(configs["controlplane"], want) {
			t.Errorf("the control plane's configuration lacks %q", want)
		}
		if len(configs) != 2 || configs["worker"] == "" {
			t.Errorf("got %d configurations, want a control plane's and a worker's", len(configs))
		}
		for kind, config := range configs {
			if strings.Contains(config, "hostname:") || strings.Contains(config, "externalCloudProvider") {
				t.Errorf("the configuration of a %s sets a host name, or waits for a cloud controller", kind)
			}
		}
	}
}

func TestTheTalosFlavorPutsEveryVMInThePool(t *testing.T) {
	for _, pool := range []string{"", "kubernetes"} {
		all := leaves(generate(t, readAll(t, talosFlavor)[talosFlavor], map[string]string{"CLUSTER_NAME": "mine", "PROXMOX_POOL": pool}))
		for _, name := range []string{"mine-control-plane", "mine-md-0"} {
			if got := all["ProxmoxMachineTemplate/"+name+".spec.template.spec.pool"]; got != pool {
				t.Errorf("%s has the pool %q, want %q", name, got, pool)
			}
		}
	}
}
