package convert

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard/internal/tools/crds"
	"github.com/nodeyard/nodeyard/internal/tools/manifest"
	"github.com/nodeyard/nodeyard/test/support/reference"
)

// leaves returns a value for each field of a schema that has no fields itself.
func leaves(schema apiextensionsv1.JSONSchemaProps, path string, into map[string]any) {
	switch {
	case len(schema.Properties) > 0:
		for key, below := range schema.Properties {
			leaves(below, strings.TrimPrefix(path+"."+key, "."), into)
		}
	case schema.Type == "array" && schema.Items.Schema.Type == "object":
		leaves(*schema.Items.Schema, path+"[]", into)
	default:
		into[path] = map[string]any{"string": "probe", "integer": int64(4242), "boolean": true, "array": []any{"probe"}, "object": map[string]any{"probe": "probe"}}[schema.Type]
	}
}

// holding returns an object's content with a value at a path.
func holding(path string, value any) map[string]any {
	key, rest, deeper := strings.Cut(path, ".")
	if deeper {
		value = holding(rest, value)
	}
	if key, isList := strings.CutSuffix(key, "[]"); isList {
		return map[string]any{key: []any{value}}
	}
	return map[string]any{key: value}
}

// at follows a path. [] stands for a list's last item.
func at(value any, path string) any {
	for key := range strings.SplitSeq(path, ".") {
		key, index, isList := strings.Cut(key, "[")
		members, _ := value.(map[string]any)
		value = members[key]
		if items, _ := value.([]any); isList && len(items) > 0 {
			value = items[map[string]int{"0]": 0, "]": len(items) - 1}[index]]
		} else if isList {
			return nil
		}
	}
	return value
}

func TestEveryFieldOfTheOldSchemaIsConvertedOrNamed(t *testing.T) {
	for kind, fields := range map[string]table{
		"ProxmoxMachine": machineFields, "ProxmoxMachineTemplate": machineFields, "ProxmoxCluster": clusterFields, "ProxmoxClusterTemplate": clusterFields,
	} {
		var theirs crds.CRD
		if err := yaml.Unmarshal(reference.Read(t, "proxmox/capmox/crds/infrastructure.cluster.x-k8s.io_"+strings.ToLower(kind)+"s.yaml"), &theirs); err != nil {
			t.Fatal(err)
		}
		version := slices.IndexFunc(theirs.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == OldVersion })
		values := map[string]any{}
		leaves(*theirs.Spec.Versions[version].Schema.OpenAPIV3Schema, "", values)
		maps.DeleteFunc(values, func(path string, _ any) bool { return !strings.Contains(path, ".") })
		spec := "spec."
		if strings.HasSuffix(kind, "Template") {
			spec = "spec.template.spec."
		}
		unused := slices.Clone(fields.rows)
		for path, value := range values {
			becomes := strings.Replace(path, "status.ready", "status.initialization.provisioned", 1)
			if strings.HasPrefix(path, spec) {
				covers := func(row field) bool { return strings.HasPrefix(path+".", spec+row.path+".") }
				i := slices.IndexFunc(fields.rows, covers)
				if i < 0 {
					t.Errorf("%s: the table lacks %s", kind, path)
					continue
				}
				becomes, unused = strings.Replace(path, spec+fields.rows[i].path, spec+fields.rows[i].becomes, 1), slices.DeleteFunc(unused, covers)
			}
			checkField(t, kind, path, becomes, value)
		}
		if len(unused) > 0 {
			t.Errorf("%s: the schema lacks %v", kind, unused)
		}
	}
}

func checkField(t *testing.T, kind, path, becomes string, value any) {
	t.Helper()
	object := &unstructured.Unstructured{Object: holding(path, value)}
	object.SetGroupVersionKind(oldGroupVersion.WithKind(kind))
	findings := Object(object)
	ours, err := schemas()
	if err != nil {
		t.Fatal(err)
	}
	if pruned := ours[kind].Prune(object); len(pruned) > 0 {
		t.Errorf("%s: of %s, Nodeyard's CRD drops %v", kind, path, pruned)
	}
	mayGo := regexp.MustCompile(`^(?:status\.(\w+)|spec\.template\.spec\.(providerID)$|spec\.(?:template\.spec\.)?(cloneSpec)\.)`).FindStringSubmatch(path)
	named := mayGo != nil && slices.ContainsFunc(findings, func(f Finding) bool { return strings.Contains(f.Message, strings.Join(mayGo[1:], "")) })
	if got := at(object.Object, becomes); !named && !cmp.Equal(got, value) {
		t.Errorf("%s: %s is neither at %s nor named: got %v, and %v", kind, path, becomes, object.Object, findings)
	}
}

// markdown is the manual's table: a row for each field that changes, and a list of the others.
func (t table) markdown() string {
	rows, unchanged := []string{"| `v1alpha1` | Nodeyard | Also |", "|---|---|---|"}, []string{}
	listed := map[string]bool{}
	for from, to := range map[string]string{oldDefault: firstDevice, oldAdditional: otherDevice} {
		var names []string
		for _, row := range t.rows {
			if name, is := strings.CutPrefix(row.path, from); is && row.becomes == to+name && row.note == "" {
				names, listed[row.path] = append(names, "`"+name+"`"), true
			}
		}
		if len(names) > 0 {
			rows = append(rows, fmt.Sprintf("| `%s` | `%s` | These keep their names: %s. |", strings.TrimSuffix(from, "."), strings.TrimSuffix(to, "."), strings.Join(names, ", ")))
		}
	}
	slices.Sort(rows[2:])
	slices.Reverse(rows[2:])
	for _, row := range t.rows {
		switch {
		case listed[row.path]:
		case row.becomes == "":
			rows = append(rows, fmt.Sprintf("| `%s` | None | %s |", row.path, row.note))
		case row.becomes == row.path && row.note == "":
			unchanged = append(unchanged, "`"+row.path+"`")
		case row.becomes == row.path:
			rows = append(rows, fmt.Sprintf("| `%s` | The same | %s |", row.path, row.note))
		default:
			rows = append(rows, fmt.Sprintf("| `%s` | `%s` | %s |", row.path, row.becomes, row.note))
		}
	}
	return strings.Join(rows, "\n") + "\n\nThese stay as they are: " + strings.Join(unchanged, ", ") + ".\n"
}

func TestTheManualHasTheTableOfFields(t *testing.T) {
	page, err := os.ReadFile("../../../docs/migrate/ionos.md")
	if err != nil {
		t.Fatal(err)
	}
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for _, fields := range []table{machineFields, clusterFields} {
		if !strings.Contains(words(string(page)), words(fields.markdown())) {
			t.Errorf("docs/migrate/ionos.md must hold:\n%s", fields.markdown())
		}
	}
}

func TestThePublishedFilesAreAcceptedOnceConverted(t *testing.T) {
	values := map[string]string{
		"NODE_IP_RANGES": "[192.0.2.10-192.0.2.50]", "IP_PREFIX": "24", "GATEWAY": "192.0.2.1", "CONTROL_PLANE_ENDPOINT_IP": "192.0.2.9",
		"NODE_IPV6_RANGES": `["2001:db8::10-2001:db8::50"]`, "IPV6_PREFIX": "64", "IPV6_GATEWAY": "2001:db8::1", "DNS_SERVERS": "[192.0.2.1]",
		"TEMPLATE_VMID": "9000", "BOOT_VOLUME_DEVICE": "scsi0", "METALLB_IPV4_RANGE": "198.51.100.0/24", "METALLB_IPV6_RANGE": "2001:db8:1::/64",
	}
	render := func(text string) string {
		return variable.ReplaceAllStringFunc(text, func(v string) string {
			name, fallback, hasDefault := strings.Cut(v[2:len(v)-1], "=")
			if value, given := values[name]; given {
				return value
			} else if hasDefault {
				return fallback
			}
			return "some"
		})
	}
	ours, err := schemas()
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"class", "template", "template-dual-stack", "template-cilium-load-balancer"} {
		text := string(reference.Read(t, "proxmox/capmox/v0.7.7/cluster-"+name+".yaml"))
		result := convertText(t, text)
		converted := render(string(result.Content))
		if problems := problemsIn(result.Findings); len(problems) > 0 || strings.Contains(converted, oldGroupVersion.String()) {
			t.Errorf("%s still has the old version, or has problems: %v", name, problems)
		}
		if diff := cmp.Diff(string(convertText(t, render(text)).Content), converted); diff != "" {
			t.Errorf("%s depends on whether it is rendered first: %s", name, diff)
		}
		objects, err := manifest.File{Name: name, Content: []byte(converted)}.Objects()
		if err != nil {
			t.Fatal(err)
		}
		objects = slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool { return ours[o.GetKind()] == nil })
		if len(objects) < 3 {
			t.Errorf("%s has only %d objects of Proxmox", name, len(objects))
		}
		for _, object := range objects {
			schema := ours[object.GetKind()]
			if pruned, refused := schema.Prune(object), schema.Admit(t.Context(), object); len(pruned)+len(refused) > 0 {
				t.Errorf("%s: %s: dropped %v, refused %v", name, object.GetName(), pruned, refused)
			}
		}
	}
}

func TestLaterVersionsStayAsTheyAre(t *testing.T) {
	for _, name := range []string{"class", "template-cilium-load-balancer", "template-proxmox-labels"} {
		text := string(reference.Read(t, "proxmox/capmox/v0.9.0/cluster-"+name+".yaml"))
		if result := convertText(t, text); string(result.Content) != text || len(result.Findings) > 0 {
			t.Errorf("%s: changed %d documents, and found %v", name, result.Changed, result.Findings)
		}
	}
}
