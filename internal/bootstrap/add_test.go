package bootstrap

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"sigs.k8s.io/yaml"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

func added(t *testing.T, data string, additions *infrav1.CloudConfig) string {
	t.Helper()
	result, err := Add([]byte(data), additions)
	must(t, err)
	return string(result)
}

func TestAddWithoutAdditionsReturnsTheData(t *testing.T) {
	for _, data := range []string{"", "\xff", talos, jinja + "{% broken"} {
		for _, additions := range []*infrav1.CloudConfig{nil, {}, {PreCommands: []string{}}} {
			equal(t, "data", added(t, data, additions), data)
		}
	}
}

func TestAddOnlyInsertsLines(t *testing.T) {
	const data = jinja + `
write_files:
-   path: /a
    content: |
      name: {{ ds.meta_data.hostname }}
runcmd:
  - kubeadm join
ntp:
  enabled: true
`
	const want = jinja + `
users:
  - default
  - {name: "ops"}
write_files:
- {path: "/etc/motd", content: "hello\n"}
-   path: /a
    content: |
      name: {{ ds.meta_data.hostname }}
runcmd:
  - "pre 1"
  - "pre 2"
  - kubeadm join
  - "post 1"
  - "post 2"
ntp:
  enabled: true
`
	equal(t, "with LF", added(t, data, someOfEach()), want)
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	equal(t, "with CRLF", added(t, crlf(data), someOfEach()), crlf(want))
}

func TestAddTouchesOnlyTheKeysItNeeds(t *testing.T) {
	const data = plain + "users: a,b\nruncmd:\n- |\n  a"
	equal(t, "result", added(t, data, &infrav1.CloudConfig{PostCommands: []string{"b"}}), data+"\n- \"b\"\n")
}

func TestAddCopesWithALongLineOfJinja(t *testing.T) {
	line := "- " + strings.Repeat("{{ a }} ", 1<<16) + "\n"
	result := added(t, jinja+"runcmd:\n"+line, &infrav1.CloudConfig{PostCommands: []string{"b"}})
	equal(t, "the command follows the line", strings.HasSuffix(result, line+"- \"b\"\n"), true)
}

func TestAddDefersFilesThatNeedUsers(t *testing.T) {
	for file, want := range map[infrav1.CloudConfigFile]bool{
		{Path: "/a"}:                     false,
		{Path: "/a", Owner: "root"}:      false,
		{Path: "/a", Owner: "root:root"}: false,
		{Path: "/a", Owner: "ops"}:       true,
		{Path: "/a", Owner: "root:ops"}:  true,
		{Path: "//home/ops/a"}:           true,
	} {
		result := added(t, plain, &infrav1.CloudConfig{Files: []infrav1.CloudConfigFile{file}})
		equal(t, result, strings.Contains(result, "defer: true"), want)
	}
}

// refusals are data that takes no additions, and the cause that the error names.
var refusals = map[string]string{
	"":                                  "other than cloud-config",
	"#!/bin/sh\n":                       "other than cloud-config",
	"#cloud-config-archive\n":           "other than cloud-config",
	"MIME-Version: 1.0\n":               "other than cloud-config",
	talos:                               "Talos",
	"## template: jinja\n#!/bin/sh\n":   "something other than a cloud-config",
	plain + "a: *" + secret + "\n":      "not valid YAML",
	plain + "a: \xff\n":                 "not valid YAML",
	plain + "a: b\n---\nc: d\n":         "single YAML document",
	plain + "- a\n":                     "not a YAML mapping",
	plain + "runcmd: [a]\nruncmd: []\n": "runcmd more than once",
	plain + "users: a,b\n":              "users in a form other than a list",
	plain + "runcmd: &a [b]\nc: *a\n":   "anchor",
	plain + "c: &a [b]\nruncmd: *a\n":   "anchor",
	plain + "<<: {runcmd: [a]}\n":       "merge",
	plain + "runcmd:\n- a\n...\n":       "runcmd cannot be extended safely",
	plain + "runcmd: !!seq\n- a\n":      "runcmd cannot be extended safely",

	jinja + "a: {{ b\n":                                          "not closed",
	jinja + "a: ${#b}\n":                                         "not closed",
	jinja + "{% if a %}\n":                                       "not closed",
	jinja + "{% raw %}\n":                                        "not closed",
	jinja + "{% endif %}\n":                                      "not opened",
	jinja + "a: b\n{{ more }}\nc: d\n":                           "only after its jinja is rendered",
	jinja + "{{ key }}: [a]\n":                                   "key that comes from jinja",
	jinja + "runcmd: {{ commands }}\n":                           "runcmd in a form other than a list",
	jinja + "{% if a %}\nusers: [b]\n{% endif %}\n":              "users inside a jinja block",
	jinja + "{% set a %}\nusers: [b]\n{% endset %}\n":            "users inside a jinja block",
	jinja + "runcmd: [a, {% if b %}c{% endif %}]\n":              "ends runcmd with a jinja statement",
	jinja + "runcmd:\n  - {{ a -}}\n\nb: c\n":                    "runcmd cannot be extended safely",
	jinja + "runcmd:\n{%- if a %}\n\n- b\n{% endif %}\n":         "runcmd cannot be extended safely",
	jinja + "runcmd:\n- a\n{% if b %}\n- c\nd: e\n{% endif %}\n": "runcmd cannot be extended safely",
}

func TestAddRefusesDataItCannotExtend(t *testing.T) {
	for data, cause := range refusals {
		t.Run(cause, func(t *testing.T) {
			t.Log(data)
			result, err := Add([]byte(data+"# "+secret), someOfEach())
			refused(t, result, err, cause, "remove spec.cloudConfig")
		})
	}
	result, err := Add([]byte(`{"ignition": {"version": "`+secret+`"}}`), someOfEach())
	refused(t, result, err, "Ignition", "remove spec.cloudConfig")
}

func TestAddReplacesNothing(t *testing.T) {
	for data, name := range map[string]string{
		"users:\n- name: ops\n":                                   `user "ops"`,
		"users: ['a, ops']\n":                                     `user "ops"`,
		"a: &a {name: ops}\nusers: [*a]\n":                        `user "ops"`,
		"users:\n{% if a %}\n- ops\n{% endif %}\n":                `user "ops"`,
		"write_files:\n- path: /etc//./motd\n  append: true\n":    `file "/etc/motd"`,
		"a: &a {path: etc/motd}\nwrite_files: [{<<: *a, b: c}]\n": `file "/etc/motd"`,
	} {
		result, err := Add([]byte(jinja+data+"# "+secret), someOfEach())
		refused(t, result, err, name, "also in the bootstrap data", "spec.cloudConfig")
	}
	contains(t, added(t, plain+"users:\n- {name: a, groups: [ops]}\nwrite_files:\n- {path: /a, content: /etc/motd}\n", someOfEach()), `{name: "ops"}`)
}

func TestAddRefusesBadAdditions(t *testing.T) {
	type (
		users = []infrav1.CloudConfigUser
		files = []infrav1.CloudConfigFile
	)
	encoded := func(encoding infrav1.FileEncoding, content string) infrav1.CloudConfig {
		return infrav1.CloudConfig{Files: files{{Path: "/a", Encoding: encoding, Content: content}}}
	}
	packed := gzipBase64(t, []byte(secret))
	for _, c := range []struct {
		additions infrav1.CloudConfig
		cause     string
	}{
		{infrav1.CloudConfig{Users: users{{}}}, "no name"},
		{infrav1.CloudConfig{Users: users{{Name: "default"}}}, "choose another name"},
		{infrav1.CloudConfig{Users: users{{Name: "a"}, {Name: "a"}}}, `user "a" is listed twice`},
		{infrav1.CloudConfig{Users: users{{Name: "a", Sudo: secret + "\xff"}}}, "UTF-8"},
		{infrav1.CloudConfig{Files: files{{Path: "a"}}}, "relative path"},
		{infrav1.CloudConfig{Files: files{{Path: "/a"}, {Path: "//a"}}}, `file "//a" is listed twice`},
		{infrav1.CloudConfig{PostCommands: []string{secret + "\xff"}}, "UTF-8"},
		{encoded("", secret+"\xff"), "UTF-8"},
		{encoded("rot13", secret), "unknown encoding"},
		{encoded(infrav1.FileEncodingBase64, secret+"!"), `file "/a" is not valid base64`},
		{encoded(infrav1.FileEncodingGzipBase64, secret+"AA"), "not valid gzip"},
		{encoded(infrav1.FileEncodingGzipBase64, ""), "not valid gzip"},
		{encoded(infrav1.FileEncodingGzipBase64, packed[:len(packed)-8]), "not valid gzip"},
		{encoded(infrav1.FileEncodingGzipBase64, gzipBase64(t, make([]byte, maxUnpackedBytes+1))), "more than 64 MiB"},
	} {
		result, err := Add([]byte(plain), &c.additions)
		refused(t, result, err, c.cause, "spec.cloudConfig")
	}
}

// cloudConfig is what the tests read back. Entries of the bootstrap provider come in many shapes.
type cloudConfig struct {
	Users    []any `json:"users"`
	Files    []any `json:"write_files"`
	Commands []any `json:"runcmd"`
}

// checkEverywhere checks a cloud-config that holds nothing but everywhere(text).
func checkEverywhere(t *testing.T, got cloudConfig, text string) {
	t.Helper()
	additions := everywhere(text)
	user := map[string]any{"name": additions.Users[0].Name, "groups": []any{text}, "sudo": text, "ssh_authorized_keys": []any{text}}
	file := map[string]any{"path": additions.Files[0].Path, "owner": text, "permissions": text, "content": text}
	if needsUsers(additions.Files[0]) {
		file["defer"] = true
	}
	equal(t, "config", got, cloudConfig{Users: []any{"default", user}, Files: []any{file}, Commands: []any{text, text}})
}

func FuzzAddKeepsTextAsText(f *testing.F) {
	for _, text := range hostile {
		f.Add(text)
	}
	markup := regexp.MustCompile(`(?i)\{[{%#]|mime-version:|[^\n -~]`)
	f.Fuzz(func(t *testing.T, text string) {
		if text == "" || !utf8.ValidString(text) {
			t.Skip("an empty field is left out, and invalid UTF-8 is refused")
		}
		result := added(t, jinja, everywhere(text))
		equal(t, "markup", markup.FindString(result), "")
		var got cloudConfig
		must(t, yaml.Unmarshal([]byte(result), &got))
		checkEverywhere(t, got, text)
	})
}

func FuzzAddKeepsTheData(f *testing.F) {
	for _, data := range samples(f) {
		f.Add(data)
	}
	for data := range refusals {
		f.Add(data)
	}
	null := regexp.MustCompile(`null|Null|NULL|~`)
	f.Fuzz(func(t *testing.T, data string) {
		input := []byte(data)
		result, err := Add(input, someOfEach())
		equal(t, "the caller's data", string(input), data)
		if err != nil {
			contains(t, err.Error(), "spec.cloudConfig")
			return
		}
		contains(t, string(result), `"ops"`, `"/etc/motd"`, `"pre 1"`, `"post 2"`)
		rest := []byte(null.ReplaceAllString(data, ""))
		for _, c := range result {
			if len(rest) > 0 && rest[0] == c {
				rest = rest[1:]
			}
		}
		equal(t, "bytes that were lost", string(rest), "")
	})
}
