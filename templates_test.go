package nodeyard_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/yamlprocessor"
	capiyaml "sigs.k8s.io/cluster-api/util/yaml"
)

// readAll returns the files that match any of the patterns, by name.
func readAll(t *testing.T, patterns ...string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, pattern := range patterns {
		names, err := filepath.Glob(pattern)
		if err != nil || len(names) == 0 {
			t.Fatalf("no file matches %s: %v", pattern, err)
		}
		for _, name := range names {
			text, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			texts[name] = string(text)
		}
	}
	return texts
}

// eachManifest runs a check on every template, class and example of a cluster.
func eachManifest(t *testing.T, check func(t *testing.T, name, text string)) {
	t.Helper()
	for name, text := range readAll(t, "templates/*.yaml", "examples/*.yaml") {
		if !strings.Contains(name, "pool-") {
			t.Run(name, func(t *testing.T) { check(t, name, text) })
		}
	}
}

// generate does what clusterctl does. A required variable that is not given gets a plain word.
func generate(t *testing.T, text string, given map[string]string) []unstructured.Unstructured {
	t.Helper()
	processor := yamlprocessor.NewSimpleProcessor()
	defaults, err := processor.GetVariableMap([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	rendered, err := processor.Process([]byte(text), func(name string) (string, error) {
		if value, ok := given[name]; ok || defaults[name] != nil {
			return value, nil
		}
		return "word", nil
	})
	if err != nil {
		t.Fatal(err)
	}
	objects, err := capiyaml.ToUnstructured(rendered)
	if err != nil {
		t.Fatalf("with %q: %v", given, err)
	}
	return objects
}

// leaves returns every value of the objects that is no list or map, by its kind and path.
func leaves(objects []unstructured.Unstructured) map[string]any {
	found := map[string]any{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, field := range value {
				walk(path+"."+key, field)
			}
		case []any:
			for i, item := range value {
				walk(fmt.Sprintf("%s[%d]", path, i), item)
			}
		default:
			found[path] = value
		}
	}
	for _, object := range objects {
		walk(object.GetKind()+"/"+object.GetName(), object.Object)
	}
	return found
}

func TestNoManifestGivesUpOnADrain(t *testing.T) {
	eachManifest(t, func(t *testing.T, _, text string) {
		t.Helper()
		for path, value := range leaves(generate(t, text, nil)) {
			if (strings.HasSuffix(path, ".nodeDrainTimeoutSeconds") || strings.HasSuffix(path, ".nodeVolumeDetachTimeoutSeconds")) && fmt.Sprint(value) != "0" {
				t.Errorf("%s is %v", path, value)
			}
		}
	})
}

func TestEveryManifestKeepsPodsOffHomeNetworks(t *testing.T) {
	eachManifest(t, func(t *testing.T, _, text string) {
		t.Helper()
		for path, value := range leaves(generate(t, text, nil)) {
			if strings.Contains(path, ".pods.cidrBlocks") && value != "10.244.0.0/16" {
				t.Errorf("%s is %v", path, value)
			}
		}
	})
}

func TestEveryControlPlaneRenewsItsCertificates(t *testing.T) {
	eachManifest(t, func(t *testing.T, name, text string) {
		t.Helper()
		objects := generate(t, text, nil)
		paths := slices.Collect(maps.Keys(leaves(objects)))
		hasControlPlane := slices.ContainsFunc(objects, func(o unstructured.Unstructured) bool { return strings.HasPrefix(o.GetKind(), "KubeadmControlPlane") })
		// Renewing replaces machines, and that example's endpoint is its one machine.
		wanted := hasControlPlane && name != "examples/hivelocity.yaml"
		if renews := slices.ContainsFunc(paths, func(path string) bool { return strings.HasSuffix(path, ".certificatesExpiryDays") }); renews != wanted {
			t.Errorf("whether it renews its certificates: got %t, want %t", renews, wanted)
		}
	})
}

// A class leaves the mode to its flavor, so that clusters that run keep their machines.
func TestEveryMaasMachineIsToldHowToErase(t *testing.T) {
	eachManifest(t, func(t *testing.T, name, text string) {
		t.Helper()
		all := leaves(generate(t, text, nil))
		for path := range all {
			if spec, isMaas := strings.CutSuffix(path, ".minMemory"); isMaas && !strings.Contains(name, "clusterclass") {
				// A stated Secure would wipe the volumes on a worker's data disks at every rollout.
				want := "Auto"
				if strings.Contains(spec, "control-plane") || strings.Contains(spec, "controlPlane") {
					want = "Secure"
				}
				if got := all[spec+".diskErase"]; got != want {
					t.Errorf("%s has the mode %v, want %s", spec, got, want)
				}
			}
		}
	})
}

var (
	textVariable = regexp.MustCompile(`_(TOKEN|SECRET|KEY|POOL|RESOURCEPOOL)$|(MACHINE|UBUNTU|HIVELOCITY)_IMAGE$`)
	listVariable = regexp.MustCompile(`_(KEYS|ZONES|TAG)$`)
)

func TestAVariablesTextStaysText(t *testing.T) {
	texts := []string{"me: laptop", "key #1", `Bob's "old" key`, `CORP\nina`, "a] {b} [c", "*a &b !c", "{{ d }} $HOME", "10", "no", "null"}
	eachManifest(t, func(t *testing.T, _, manifest string) {
		t.Helper()
		names, err := yamlprocessor.NewSimpleProcessor().GetVariables([]byte(manifest))
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range names {
			form := "%s"
			if listVariable.MatchString(name) {
				form = "first,%s, last"
			} else if !textVariable.MatchString(name) {
				continue
			}
			plain := leaves(generate(t, manifest, map[string]string{name: fmt.Sprintf(form, "TEXT")}))
			for _, text := range texts {
				want, uses := maps.Clone(plain), 0
				for path, value := range plain {
					if value == "TEXT" {
						want[path] = text
						uses++
					}
				}
				if got := leaves(generate(t, manifest, map[string]string{name: fmt.Sprintf(form, text)})); uses == 0 || !reflect.DeepEqual(got, want) {
					t.Errorf("%s=%q does not arrive as it is, or changes something else", name, text)
				}
			}
		}
	})
}

func TestAnUnsetListIsEmpty(t *testing.T) {
	eachManifest(t, func(t *testing.T, _, text string) {
		t.Helper()
		for path, value := range leaves(generate(t, text, nil)) {
			if value == nil || value == "" && strings.HasSuffix(path, "]") && !strings.Contains(path, ".enum[") {
				t.Errorf("%s is %#v", path, value)
			}
		}
	})
}

func TestBothClassesInstallKubernetesAlikeOnHivelocity(t *testing.T) {
	script := regexp.MustCompile(`(?s)#!/bin/sh.*systemctl enable containerd kubelet`)
	classes := readAll(t, "templates/clusterclass-*.yaml")
	own, mixed := script.FindString(classes["templates/clusterclass-nodeyard-hivelocity.yaml"]), script.FindString(classes["templates/clusterclass-nodeyard-mixed.yaml"])
	if own == "" || own != mixed {
		t.Errorf("the scripts differ:\n%s\n%s", own, mixed)
	}
}

// A flavor that does not name a variable ignores it in silence.
func TestFlavorsShareTheirVariables(t *testing.T) {
	shared := map[string][]string{
		"PROXMOX_URL":          {"PROXMOX_POOL", "PROXMOX_ROOT_CA_BASE64", "PROXMOX_INSECURE", "ALLOWED_NODES", "BRIDGE", "NUM_SOCKETS", "NUM_CORES", "MEMORY_MIB", "BOOT_VOLUME_SIZE"},
		"MAAS_ENDPOINT":        {"MAAS_CA_CERT_BASE64", "MAAS_INSECURE_SKIP_VERIFY", "WORKER_MACHINE_RESOURCEPOOL", "WORKER_MACHINE_TAG", "WORKER_DISK_ERASE"},
		"KUBE_VIP_IMAGE":       {"CONTROL_PLANE_ENDPOINT_IP"},
		"WORKER_MACHINE_COUNT": {"WORKER_MAX_SURGE", "WORKER_MAX_UNAVAILABLE", "WORKER_MAX_UNHEALTHY", "NODE_DRAIN_TIMEOUT_SECONDS"},
	}
	for name, text := range readAll(t, "templates/cluster-template*.yaml") {
		defaults, err := yamlprocessor.NewSimpleProcessor().GetVariableMap([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		given := map[string]string{}
		for sign, variables := range shared {
			if _, has := defaults[sign]; has {
				for _, variable := range variables {
					given[variable] = "of-" + variable
				}
			}
		}
		result := fmt.Sprint(leaves(generate(t, text, given)))
		for variable, value := range given {
			if !strings.Contains(result, value) {
				t.Errorf("%s ignores %s", name, variable)
			}
		}
		if image, has := defaults["KUBE_VIP_IMAGE"]; has && image == nil {
			t.Errorf("%s requires KUBE_VIP_IMAGE", name)
		}
	}
}

// A cluster whose manifest is generated again must keep its machines, and even a changed comment in a file replaces them.
// If you mean to change a flavor, say in CHANGELOG.md what that replaces, and then update its sum.
func TestAFlavorGivesTheObjectsThatItGaveBefore(t *testing.T) {
	// Those that some of these flavors ignored at first.
	later := []string{"PROXMOX_POOL", "MAAS_CA_CERT_BASE64", "MAAS_INSECURE_SKIP_VERIFY"}
	for flavor, want := range map[string]string{
		"hivelocity":       "1bae43539e57",
		"hivelocity-class": "1f4cff81c028",
		"kubemark":         "6a5fefb4ecb9",
		"maas":             "f50ba01f977e",
		"maas-class":       "151f7577d60b",
		"maas-kube-vip":    "4e20b908e8db",
		"maas-ubuntu":      "4ff7929e4011",
		"mixed-class":      "c6f5811b8f8e",
		"proxmox":          "41d80f9578f7",
		"proxmox-class":    "940551faac2f",
		"proxmox-dhcp":     "8cb945f346d2",
		"proxmox-flatcar":  "f4c762cbbc93",
		"proxmox-maas":     "f24715029ae2",
		"proxmox-talos":    "d7f0c5478405",
		"proxmox-ubuntu":   "9887b0bcc2e5",
	} {
		name := "templates/cluster-template-" + flavor + ".yaml"
		text := readAll(t, name)[name]
		variables, err := yamlprocessor.NewSimpleProcessor().GetVariables([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		all := map[string]string{}
		for _, variable := range slices.DeleteFunc(variables, func(v string) bool { return slices.Contains(later, v) }) {
			all[variable] = "of-" + variable
		}
		sum := sha256.Sum256(fmt.Append(nil, generate(t, text, map[string]string{"KUBE_VIP_IMAGE": "kube-vip"}), generate(t, text, all)))
		if got := fmt.Sprintf("%x", sum[:6]); got != want {
			t.Errorf("%q: %q,", flavor, got)
		}
	}
}
