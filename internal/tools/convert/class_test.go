package convert

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard/internal/tools/manifest"
)

// classWith returns a class whose patches start on line 10, and its template.
func classWith(kind, patches, spec string) string {
	return fmt.Sprintf(`apiVersion: cluster.x-k8s.io/v1beta1
kind: ClusterClass
metadata: {name: class}
spec:
  controlPlane: {machineInfrastructure: {ref: {apiVersion: %[1]s, kind: %[2]s, name: base}}}
  patches:
  - name: one
    definitions:
    - selector: {apiVersion: %[1]s, kind: %[2]s}
      jsonPatches: [%[3]s]
---
apiVersion: %[1]s
kind: %[2]s
metadata: {name: base}
spec: {template: {spec: %[4]s}}
`, oldGroupVersion, kind, patches, spec)
}

const classVariables = `
name: vmbr7
size: 9000
with-dash: [{host: pve7}]
pool: {kind: InClusterIPPool, name: four}
nic: {bridge: vmbr7, mtu: 1400, ipv6PoolRef: {kind: InClusterIPPool, name: six}}
extra: {name: net2, bridge: vmbr2, ipv4PoolRef: {kind: InClusterIPPool, name: four}}
empty: {}
checks: {skipCloudInitStatus: false, skipQemuGuestAgent: true}
skipped: {skipCloudInitStatus: true}
injected: {providerIDInjection: true}
small: {default: {bridge: vmbr7}}
big:
  default: {bridge: vmbr7, mtu: 9000, ipv4PoolRef: {kind: InClusterIPPool, name: four}}
  additionalDevices:
  - {name: net1, bridge: a, ipv6PoolRef: {kind: InClusterIPPool, name: six}, ipv4PoolRef: {kind: InClusterIPPool, name: four}}
  vrfs: [{name: red, table: 4000000000, interfaces: [net1]}]
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// patched applies a file's class to its template, as Cluster API does.
func patched(t *testing.T, content []byte) *unstructured.Unstructured {
	t.Helper()
	objects := must(manifest.File{Name: "class", Content: content}.Objects())
	var variables map[string]any
	if err := yaml.Unmarshal([]byte(classVariables), &variables); err != nil {
		t.Fatal(err)
	}
	ops, _ := at(objects[0].Object, "spec.patches[].definitions[].jsonPatches").([]any)
	if ops != nil && at(objects[0].Object, "spec.patches[].definitions[].selector.apiVersion") != objects[1].GetAPIVersion() {
		t.Errorf("the selector misses the template:\n%s", content)
	}
	for _, item := range ops {
		op, _ := item.(map[string]any)
		if index := regexp.MustCompile(`/(\d+)(/|$)`).FindStringSubmatch(fmt.Sprint(op["path"])); index != nil && (index[1] != "0" || op["op"] != "add") {
			t.Errorf("Cluster API refuses %v", op)
		}
		if name, is := at(op, "valueFrom.variable").(string); is {
			op["value"] = at(variables, name)
		} else if text, is := at(op, "valueFrom.template").(string); is {
			var out strings.Builder
			if err := must(template.New("").Funcs(sprig.HermeticTxtFuncMap()).Parse(text)).Execute(&out, variables); err != nil {
				t.Fatal(err)
			}
			op["value"] = json.RawMessage(must(yaml.YAMLToJSON([]byte(out.String()))))
		}
	}
	result := &unstructured.Unstructured{}
	if err := result.UnmarshalJSON(must(must(jsonpatch.DecodePatch(must(json.Marshal(ops)))).Apply(must(objects[1].MarshalJSON())))); err != nil {
		t.Fatal(err)
	}
	return result
}

func patch(op, path, value string) string {
	return fmt.Sprintf("{op: %s, path: %s, %s}", op, strings.TrimSuffix(templateSpecPath+"/"+path, "/"), value)
}

func fromVariable(name string) string { return fmt.Sprintf("valueFrom: {variable: %q}", name) }

func fromTemplate(text string) string { return fmt.Sprintf("valueFrom: {template: %q}", text) }

const (
	oneNIC  = "{templateID: 100, target: pve1, checks: {skipCloudInitStatus: false}, metadataSettings: {providerIDInjection: true}, network: {default: {bridge: a, vlan: 2, mtu: 1500}}}"
	twoNICs = "{templateID: 100, network: {default: {bridge: a, ipv4PoolRef: {kind: A, name: a}}, additionalDevices: [{name: net1, ipv6PoolRef: {kind: A, name: b}}]}}"
)

// Else a takeover would replace every machine of a class.
func TestPatchingAndConvertingCommute(t *testing.T) {
	for patches, spec := range map[string]string{
		patch("add", "numCores", fromVariable("size")):                                                 oneNIC,
		patch("replace", "target", "value: pve2"):                                                      oneNIC,
		patch("replace", "target", fromVariable("with-dash[0].host")):                                  oneNIC,
		patch("add", "target", fromTemplate("{{ .name }}-host")):                                       oneNIC,
		patch("add", "network", fromVariable("small")):                                                 twoNICs,
		patch("add", "network", fromVariable("big")):                                                   oneNIC,
		patch("add", "network", fromVariable("empty")):                                                 oneNIC,
		patch("add", "network", fromTemplate("{{ .big | toJson }}")):                                   oneNIC,
		patch("add", "network", fromTemplate("default:\n  bridge: {{ .name }}\n  mtu: {{ .size }}\n")): oneNIC,
		patch("add", "network", "value: {default: {bridge: b, mtu: 9000}}"):                            twoNICs,
		patch("remove", "network", ""):                                                                 twoNICs,
		patch("replace", "network/default", fromVariable("nic")):                                       oneNIC,
		patch("replace", "network/default", "value: {bridge: b}"):                                      oneNIC,
		patch("add", "network/default", fromTemplate("bridge: {{ .name }}")):                           "{templateID: 100, network: {}}",
		patch("replace", "network/default/bridge", fromVariable("name")):                               twoNICs,
		patch("replace", "network/default/mtu", fromVariable("size")):                                  oneNIC,
		patch("add", "network/default/ipv4PoolRef", fromVariable("pool")):                              oneNIC,
		patch("add", "network/default/ipv6PoolRef", "value: {kind: A, name: a}"):                       oneNIC,
		patch("replace", "network/default/ipv4PoolRef/name", fromVariable("name")):                     twoNICs,
		patch("add", "network/additionalDevices/-", fromVariable("extra")):                             twoNICs,
		patch("add", "network/additionalDevices/-", "value: {name: net2, ipv4PoolRef: {name: a}}"):     twoNICs,
		patch("add", "network/vrfs", fromVariable("big.vrfs")):                                         twoNICs,
		patch("add", "checks", fromVariable("checks")):                                                 oneNIC,
		patch("add", "checks", fromVariable("skipped")):                                                oneNIC,
		patch("replace", "checks/skipCloudInitStatus", "value: false"):                                 oneNIC,
		patch("replace", "checks/skipCloudInitStatus", "value: true"):                                  oneNIC,
		patch("add", "metadataSettings", fromVariable("empty")):                                        oneNIC,
		patch("add", "metadataSettings", fromVariable("injected")):                                     twoNICs,
		patch("remove", "metadataSettings", ""):                                                        oneNIC,
		patch("remove", "metadataSettings/providerIDInjection", ""):                                    oneNIC,
		patch("replace", "", "value: "+twoNICs):                                                        oneNIC,
		"{op: replace, path: /spec/template, value: {spec: " + oneNIC + "}}":                           twoNICs,
		"{op: add, path: /spec/template/metadata, value: {labels: {target: a}}}":                       oneNIC,
	} {
		t.Run(patches, func(t *testing.T) {
			text := classWith(machineTemplateKind, patches, spec)
			result := convertText(t, text)
			for _, f := range result.Findings {
				if f.Severity == NoEqual {
					t.Fatal(f)
				}
			}
			want := patched(t, []byte(text))
			Object(want)
			if diff := cmp.Diff(want, patched(t, result.Content)); diff != "" {
				t.Errorf("%s\n%s", diff, result.Content)
			}
		})
	}
}

func TestAPatchWithNoEqualIsNamedAndLeft(t *testing.T) {
	for _, c := range []struct{ patch, spec, says string }{
		{patch("remove", "network/default/vlan", ""), oneNIC, "remove part of a list"},
		{patch("replace", "network/default", "value: {bridge: b}"), twoNICs, "cannot replace one item"},
		{patch("add", "network/default/ipv4PoolRef", fromVariable("pool")), twoNICs, "both pools"},
		{patch("add", "network/additionalDevices", fromVariable("big.additionalDevices")), oneNIC, "follow net0"},
		{patch("add", "network/additionalDevices/0/bridge", "value: b"), twoNICs, "follow net0"},
		{patch("add", "allowedNodes", "value: [a]"), oneNIC, "also uses target"},
		{patch("add", "network", fromTemplate("{{ if .name }}default: {bridge: a}{{ end }}")), oneNIC, "more than YAML"},
		{patch("add", "network", fromTemplate("default: {{ toJson .nic }}")), oneNIC, "network.default is a variable"},
		{patch("replace", "", fromVariable("empty")), oneNIC, "a variable hides"},
		{patch("add", "checks/skipCloudInitStatus", fromVariable("skipped.skipCloudInitStatus")), oneNIC, "accepts only true"},
		{patch("add", "checks/skipCloudInitStatus", "value: false"), "{templateID: 100, checks: {skipCloudInitStatus: true}}", "true would stay"},
		{patch("add", "network/vrfs", "value: [{name: red, table: 500, interfaces: [eth1]}]"), twoNICs, "the NIC name eth1"},
		{patch("add", "network/vrfs", fromTemplate("[{name: red, table: {{ .size }}, interfaces: [eth1]}]")), twoNICs, "the NIC name eth1"},
		{patch("add", "network/vrfs/-", `value: {name: red, table: 500, routes: [{to: default, via: ""}]}`), twoNICs, "an empty via"},
		{patch("add", "numCore", "value: 2"), oneNIC, "numCore is not a field"},
		{patch("add", "disks", "value: {bootDisk: {}}"), oneNIC, "disks.bootDisk is not a field"},
	} {
		result := convertText(t, classWith(machineTemplateKind, c.patch, c.spec))
		if f := problemsIn(result.Findings); len(f) != 1 || f[0].Line != 10 || !strings.Contains(f[0].Message, c.says) || !strings.Contains(string(result.Content), c.patch) {
			t.Errorf("%s: want %q on line 10, got %v in\n%s", c.patch, c.says, f, result.Content)
		}
	}
}

func TestAPatchThatDependsOnAnAbsentTemplateIsNotGuessedAt(t *testing.T) {
	class, _, _ := strings.Cut(classWith(machineTemplateKind, patch("replace", "network/default", "value: {bridge: b}"), oneNIC), "---")
	if f := convertText(t, class).Findings; len(f) != 1 || f[0].Severity != NoEqual || !strings.Contains(f[0].Message, "in the same file") {
		t.Errorf("got %v", f)
	}
}

func TestAPatchThatAnAbsentTemplatesTargetMayHaveOverriddenIsNamed(t *testing.T) {
	class, _, _ := strings.Cut(classWith(machineTemplateKind, patch("add", "allowedNodes", "value: [a]"), oneNIC), "---")
	if f := convertText(t, class).Findings; len(f) != 1 || f[0].Line != 10 || !strings.Contains(f[0].Message, "If that template has target") {
		t.Errorf("got %v", f)
	}
}

func TestAClustersVariableWithOldRoutingIsNamed(t *testing.T) {
	for value, says := range map[string]string{
		"{vrfs: [{name: red, table: 500, interfaces: [net1, eth2]}]}":            "the NIC name eth2",
		"{additionalDevices: [{bridge: a, routingPolicy: [{to: a, table: 0}]}]}": "an empty table",
		"{vrfs: [{name: red, table: 500, interfaces: [net1]}]}":                  "",
		`{bond: {interfaces: [eth0]}, routes: [{via: ""}]}`:                      "",
	} {
		f := convertText(t, "apiVersion: cluster.x-k8s.io/v1beta1\nkind: Cluster\nspec:\n  topology:\n    variables:\n    - {name: network, value: "+value+"}\n").Findings
		if named := len(f) == 1 && f[0].Severity == NoEqual && f[0].Line == 6 && strings.Contains(f[0].Message, says); named != (says != "") {
			t.Errorf("%s: got %v", value, f)
		}
	}
}

func TestNoEmptyListOfPatchesIsLeft(t *testing.T) {
	result := convertText(t, classWith("ProxmoxClusterTemplate", patch("add", "cloneSpec/sshAuthorizedKeys", "value: []"), "{}"))
	class := must(manifest.File{Content: result.Content}.Objects())[0]
	if at(class.Object, "spec.patches") != nil || !strings.Contains(string(result.Content), "# patches:\n  # - name: one") {
		t.Errorf("got\n%s", result.Content)
	}
}
