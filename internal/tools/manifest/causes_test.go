package manifest

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// before has six lines, so that a line of the file is not that of its document.
const (
	before  = "---\n# first\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n---\n"
	cluster = "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata:\n"
)

func TestAFileThatCannotBeReadGetsItsLineAndTheCause(t *testing.T) {
	for text, says := range map[string]string{
		cluster + "  name: {{ .Values.name }}\n":                   "line 10: the file is a template, with Helm's",
		cluster + "  name: {{ $name }}\n":                          "line 10: the file is a template, with Helm's",
		cluster + "  name: \"{{ .Release.Name }}\"\n":              "line 10: the file is a template, with Helm's",
		cluster + "  name: a-{{ include \"name\" . }}\n":           "line 10: the file is a template, with Helm's",
		"{{- if .enabled }}\n" + cluster + "{{- end }}\n":          "line 7: the file is a template, with Helm's",
		cluster + "%{ if named }\n  name: a\n%{ endif }\n":         "line 10: the file is a template, with Terraform's",
		cluster + "\tname: a\n":                                    "line 10: it is indented with a tab",
		cluster + "  a: |\n    \t{{ b }}\n  c:\n\t- d\n":           "line 13: it is indented with a tab",
		cluster + "\u00a0\u00a0name: a\n":                          "line 10: there is a no-break space (U+00A0)",
		cluster + "  name:\u00a0a\n":                               "line 10: there is a no-break space (U+00A0)",
		cluster + "  name: a\u00a0\n":                              "line 10: there is a no-break space (U+00A0)",
		cluster + "  name: a\n \u00a0namespace: b\n":               "line 11: there is a no-break space (U+00A0)",
		cluster + "  \u200bname: a\n":                              "line 10: there is an unusual space (U+200B)",
		"# patch\n- op: replace\n  path: /spec/replicas\n":         "line 8: this is a JSON patch, as Kustomize takes it",
		cluster + "  name: a\n$patch: delete\n":                    "line 11: this is a patch for Kustomize",
		"```yaml\n" + cluster:                                      "line 7: this is the fence of a code block",
		"resources: [a.yaml]\n":                                    "line 7: this is a kustomization",
		"apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Any\n": "line 7: this is a kustomization",
		"\nreplicas: 3\n":                                          "line 8: an object lacks its kind",
		cluster + "  name: a\n  name: b\n":                         `document 2: line 11: mapping key "name" already defined at line 10`,
		cluster + "  name: a: b\n":                                 "document 2: yaml: line 10: mapping values",
	} {
		for _, ending := range []string{"\n", "\r\n", "\r"} {
			_, err := File{Name: "a.yaml", Content: []byte(strings.ReplaceAll(before+text, "\n", ending))}.Objects()
			if !strings.HasPrefix(fmt.Sprint(err), "a.yaml: "+says) || errors.Is(err, ErrTemplate) != strings.Contains(says, "template") {
				t.Errorf("%q: got %v, want %s", text, err, says)
			}
		}
	}
}

func TestBracesTabsAndSpacesThatAreMeantAreKept(t *testing.T) {
	for text, want := range map[string]string{
		`"{{ ds.meta_data.hostname }}"`:        "{{ ds.meta_data.hostname }}",
		"a-{{ .builtin.cluster.name }}":        "a-{{ .builtin.cluster.name }}",
		"|\n    {{ .Values.a }}\n    \tb":      "{{ .Values.a }}\n\tb\n",
		"|-\n    \u00a0a\n\n    $patch: b":     "\u00a0a\n\n$patch: b",
		"10\u00a0GiB":                          "10\u00a0GiB",
		"'\u00a0a' # {{ .Values.a }}:\u00a0\t": "\u00a0a",
	} {
		objects, err := File{Content: []byte(before + cluster + "  name: " + text + "\n")}.Located()
		if err != nil || objects[1].GetName() != want || objects[0].Line != 3 || objects[1].Line != 7 {
			t.Errorf("%q: got %v, %v", text, objects, err)
		}
	}
}

func TestABackupIsReadAsItWasWritten(t *testing.T) {
	file, err := Backup.Read("backup", strings.NewReader(cluster+"  name: a-{{ .Values.a }}\u00a0\n"))
	if err == nil {
		_, err = file.Objects()
	}
	if err != nil {
		t.Error(err)
	}
}
