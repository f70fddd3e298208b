package convert

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/nodeyard/nodeyard/internal/tools/manifest"
)

const (
	oldHeader   = "apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1\n"
	machineHead = oldHeader + "kind: ProxmoxMachine\nmetadata: {name: one}\nspec:\n  templateID: 9000\n"
	clusterHead = oldHeader + "kind: ProxmoxCluster\nmetadata: {name: one, namespace: here}\nspec:\n  allowedNodes: [pve1]\n"
)

var samples = []string{"comments", "anchors", "brackets"}

func sample(tb testing.TB, name string) string {
	tb.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name+".yaml"))
	if err != nil {
		tb.Fatal(err)
	}
	return string(content)
}

func convertText(t *testing.T, text string) Result {
	t.Helper()
	result, err := File(manifest.File{Name: "in.yaml", Content: []byte(text)})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func problemsIn(findings []Finding) []Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return f.Severity == Note })
}

func TestLayoutIsKept(t *testing.T) {
	for _, name := range samples {
		t.Run(name, func(t *testing.T) {
			result := convertText(t, sample(t, name))
			if diff := cmp.Diff(sample(t, name+".converted"), string(result.Content)); diff != "" {
				t.Error(diff)
			}
			if problems := problemsIn(result.Findings); len(problems) > 0 {
				t.Error(problems)
			}
			if again := convertText(t, string(result.Content)); again.Changed > 0 || len(again.Findings) > 0 || !bytes.Equal(again.Content, result.Content) {
				t.Errorf("a second run changed %d documents, and found %v", again.Changed, again.Findings)
			}
		})
	}
}

func TestAFileStaysAsItWasSaved(t *testing.T) {
	wide := func(text string, high, low int) string {
		var out []byte
		for _, unit := range utf16.Encode([]rune(text)) {
			out = append(out, byte(unit>>high), byte(unit>>low))
		}
		return string(out)
	}
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	plain := convertText(t, sample(t, "comments"))
	for name, save := range map[string]func(string) string{
		"CRLF":               crlf,
		"CR":                 func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		"one CRLF":           func(text string) string { return strings.Replace(text, "pve1\n", "pve1\r\n", 1) },
		"BOM":                func(text string) string { return "\ufeff" + text },
		"UTF-16LE":           func(text string) string { return wide("\ufeff"+crlf(text), 0, 8) },
		"UTF-16BE":           func(text string) string { return wide("\ufeff"+text, 8, 0) },
		"UTF-16 with no BOM": func(text string) string { return wide(text, 0, 8) },
		"Latin-1":            func(text string) string { return strings.Replace(text, "jumbo", "gro\xdf", 1) },
		"a line separator":   func(text string) string { return strings.Replace(text, "jumbo", "a\u2028b: c", 1) },
		"no last line feed":  func(text string) string { return strings.TrimSuffix(text, "\n") },
	} {
		result := convertText(t, save(sample(t, "comments")))
		if diff := cmp.Diff(save(string(plain.Content)), string(result.Content)) + cmp.Diff(plain.Findings, result.Findings); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestFindingsNameTheLine(t *testing.T) {
	for _, c := range []struct {
		text     string
		severity Severity
		line     int
		says     string
		// stays is in the output.
		stays string
	}{
		{machineHead + "  numCore: 2\n", NoEqual, 6, "numCore is not a field", "\n  numCore: 2"},
		{machineHead + "  network:\n    default:\n      bridge: a\n      vlam: 3\n", NoEqual, 9, "network.default.vlam is not", "  vlam: 3"},
		{machineHead + "numCores: 2\n", NoEqual, 6, "numCores is not a field", "\nnumCores: 2"},
		{machineHead + "  network: ${NETWORK}\n", NoEqual, 6, "network is a variable", "network: ${NETWORK}"},
		{machineHead + "  network:\n    default: {bridge: a}\n    additionalDevices: ${NICS}\n", NoEqual, 8, "additionalDevices is a variable", "default: {bridge: a}"},
		{machineHead + "  network:\n    additionalDevices:\n    - {name: storage, bridge: a}\n", Refused, 8, "networkDevices[1].name", "name: storage"},
		{machineHead + "  checks:\n    skipCloudInitStatus: false\n", Note, 7, "runs no command", "# skipCloudInitStatus: false"},
		{machineHead + "  target: a\n  allowedNodes: [b]\n", Note, 7, "target overrode it", "# allowedNodes: [b]"},
		{machineHead + "${MORE}\n", Note, 6, "${MORE} stands for whole lines", "\n${MORE}\n"},
		{clusterHead + "  credentialsRef: {name: a, namespace: there}\n", NoEqual, 6, "another namespace", "namespace: there"},
		{clusterHead + "  credentialsRef: {name: a, namespace: '${NS}'}\n", Note, 6, "is in ${NS} too", "${NS}"},
		{strings.Replace(clusterHead, "[pve1]", "[]", 1), Note, 5, "uses every host", "allowedNodes: []"},
		{"kind: A\n---\n" + clusterHead + "  dnsServers: [dns.example]\n", Refused, 8, "must be an IP address", "dns.example"},
		{oldHeader + "kind: ProxmoxMachineTemplate\nspec: {template: {spec: {numCores: 2}}}\n", Note, 1, "patch for Kustomize", "numCores: 2"},
		{"kind: Kustomization\npatches:\n- target:\n    kind: ProxmoxMachine\n    version: v1alpha1\n", NoEqual, 5, "would select nothing", "version: v1alpha1"},
		{"kind: ConfigMap\ndata:\n  a: |\n    " + oldHeader + "    kind: ProxmoxCluster\n", NoEqual, 3, "text is not converted", oldHeader},
		{oldHeader + "kind: ${KIND}\n", NoEqual, 1, "kind is a variable", oldHeader},
	} {
		result := convertText(t, c.text)
		if f := result.Findings; len(f) != 1 || f[0].Severity != c.severity || f[0].Line != c.line || !strings.Contains(f[0].Message, c.says) {
			t.Errorf("%s\nwant %q on line %d, got %+v", c.text, c.says, c.line, f)
		}
		if !strings.Contains(string(result.Content), c.stays) {
			t.Errorf("%q is gone from\n%s", c.stays, result.Content)
		}
	}
}

func TestUnreadableFilesNameTheCause(t *testing.T) {
	const helm = "this is a template, such as a Helm chart's. Render it first"
	nested := strings.Repeat("[", mostDepth) + strings.Repeat("]", mostDepth)
	bomb := machineHead + "  a0: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("  a%d: &a%d [*a%d, *a%d]\n", i, i, i-1, i-1)
	}
	for text, says := range map[string]string{
		"":           "in.yaml: it holds no Kubernetes object",
		"some words": "in.yaml: it holds no Kubernetes object",
		machineHead + "  numCores: {{ .Values.cores }}\n":               "in.yaml:6: " + helm,
		machineHead + "  pool: \"{{ .Values.pool }}\"\n":                "in.yaml:6: " + helm,
		"{{- range $pool := .Values.pools }}\n---\n" + machineHead:      "in.yaml:1: " + helm,
		machineHead + "%{ if big }\n  numCores: ${cores}\n%{ endif }\n": "in.yaml:6: " + helm,
		machineHead + "\tnumCores: 2\n":                                 "in.yaml:6: the line is indented with a tab",
		machineHead + "\u00a0\u00a0numCores: 2\n":                       "in.yaml:6: the line has a no-break space",
		strings.Replace(machineHead, "kind: ", "kind:\u00a0", 1):        "in.yaml:2: the line has a no-break space",
		strings.Replace(machineHead, "Machine", "Machine\u00a0", 1):     "in.yaml:2: the line has a no-break space",
		"```yaml\n" + machineHead + "```\n":                             "in.yaml:1: the line is the fence",
		machineHead + "  templateID: 1\n":                               `in.yaml:6: the key "templateID" is already on line 5`,
		"kind: A\n---\n" + machineHead + "  pool: a: b\n":               "in.yaml:8: this is not valid YAML",
		machineHead + "  pool: \x1b[2J\n":                               "in.yaml:6: the line holds a control character",
		machineHead + "  pool: &a [*a]\n":                               "in.yaml:6: the anchor a contains itself",
		machineHead + "  ? pool\n  : a\n":                               "in.yaml:6: this document cannot be changed without harm",
		machineHead + "  pool: " + nested:                               "more than 100 levels",
		bomb:                                                            "its aliases expand",
		strings.Repeat("kind: A\n---\n", manifest.Usual.Objects+1):      "more than 20000 objects",
		strings.Repeat("\n", manifest.Usual.Entries+1):                  "lines and entries",
	} {
		if _, err := File(manifest.File{Name: "in.yaml", Content: []byte(text)}); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%.300s\nwant %q, got %v", text, says, err)
		}
	}
}

func TestAChartThatHidesItsVersionIsNotSkipped(t *testing.T) {
	chart := manifest.File{Name: "in.yaml", Content: []byte("apiVersion: {{ .Values.version }}\nkind: ProxmoxCluster\n")}
	if _, err := File(chart); !Concerns(chart) || err == nil || !strings.Contains(err.Error(), "Render it first") {
		t.Errorf("got %v and %v", Concerns(chart), err)
	}
}

// FuzzFile holds the edited text to Kubernetes' own reader, and to the conversion of decoded objects.
func FuzzFile(f *testing.F) {
	for _, name := range samples {
		for _, document := range splitDocuments(sample(f, name)) {
			f.Add(document)
			f.Add(variable.ReplaceAllString(document, "a"))
		}
	}
	f.Add(classWith("ProxmoxMachineTemplate", `{op: replace, path: /spec/template/spec/network/default/mtu, value: 9000},
		{op: add, path: /spec/template/spec/network, valueFrom: {template: "default: {bridge: '{{ .bridge }}'}"}}`, "{}"))
	f.Fuzz(func(t *testing.T, text string) {
		input := manifest.File{Name: "in.yaml", Content: []byte(text)}
		result, err := File(input)
		if err != nil {
			return
		}
		output := manifest.File{Name: "out.yaml", Content: result.Content}
		if again, err := File(output); err != nil || !bytes.Equal(again.Content, result.Content) {
			t.Fatalf("a second run gave %v, and\n%s\nfor\n%s", err, again.Content, result.Content)
		}
		want, err := input.Objects()
		if err != nil || strings.Contains(text, "${") {
			return
		}
		got, err := output.Objects()
		if err != nil {
			t.Fatalf("%v:\n%s", err, result.Content)
		}
		if len(problemsIn(result.Findings)) > 0 {
			return
		}
		templates, _ := input.Objects()
		for _, object := range want {
			Object(object, templates...)
		}
		gotJSON, _ := json.Marshal(got)
		if wantJSON, _ := json.Marshal(want); !bytes.Equal(gotJSON, wantJSON) {
			t.Fatalf("the text holds\n%s\nbut the objects become\n%s", gotJSON, wantJSON)
		}
	})
}
