package bootstrap

import (
	"strings"
	"testing"
)

const jinjaStart = "## template: jinja\n#cloud-config\n"

// The values are those that testdata/read_user_data.py gives cloud-init.
var renderedGuest = Guest{InstanceID: "1234", Hostname: "node-1", ProviderID: "proxmox://1234"}

func TestRenderAgreesWithCloudInit(t *testing.T) {
	var texts []string
	for _, body := range []string{
		"a: b\n",
		"name: '{{ ds.meta_data.hostname }}'\nid: {{ds.meta_data.provider_id}}\n",
		"id: {{ ds.meta_data[\"provider-id\"] }} and {{ ds['meta_data']['hostname'] }}\n",
		"a: x  {{- ds.meta_data.hostname -}}  y\nb: c\n",
		"{# one\n{{ two }} #}\na: b {#- three -#}\n  c\n",
		"a: |\n  {% raw %}{{ .Go }} {% if %}{% endraw %}\n  b\n",
		"a: |\n  first\n{% raw %}\n  {{ .Go }}\n{% endraw %}\n  last\n",
		"a: |\n  first\n  {%- raw -%}\n  {{ .Go }}\n  {%- endraw -%}\n  last\n",
		"a: '${shell} { not: jinja } }}'\n",
	} {
		texts = append(texts, jinjaStart+body)
	}
	for i, theirs := range readByCloudInit(t, texts...) {
		ours, err := Render([]byte(texts[i]), renderedGuest)
		must(t, err)
		equal(t, texts[i], string(ours), theirs.Rendered)
	}
}

func TestRenderLeavesOtherDataAsItIs(t *testing.T) {
	for _, data := range []string{"#cloud-config\na: '{{ ds.meta_data.hostname }}'\n", "#!/bin/sh\necho {%\n", "\xff"} {
		got, err := Render([]byte(data), renderedGuest)
		must(t, err)
		equal(t, data, string(got), data)
	}
}

func TestRenderRefusesWhatItCannotFillInAndQuotesNoSecret(t *testing.T) {
	for body, says := range map[string]string{
		"a: b\nc: {{ ds.meta_data.local_ipv4 }}\n":  "line 4 of the bootstrap data uses the variable ds.meta_data.local_ipv4",
		"a: {{ v1.zone }}\n":                        "the variable v1.zone",
		"a: {{ 'a-secret' | upper }}\n":             "line 3 of the bootstrap data has jinja",
		"a: {{ a-secret }}\n":                       "raw block",
		"{% include 'a-secret' %}\n":                "plain variables",
		"{% if 1 %}a-secret{% endif %}\n":           "plain variables",
		"a: {{ a-secret\n":                          "not closed",
		"{% raw %}a-secret\n":                       "not closed",
		"{% ds.meta_data.hostname %} # a-secret \n": "plain variables",
	} {
		_, err := Render([]byte(jinjaStart+body), renderedGuest)
		if err == nil || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "a-secret") {
			t.Errorf("%q gives %v, want an error with %q", body, err, says)
		}
	}
}

func FuzzRender(f *testing.F) {
	for _, seed := range []string{"{{ v1.local_hostname }}", "{#-#}", "{%- raw -%} {%- endraw -%}", "{##}{{}}", "{{-}}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		got, err := Render([]byte(jinjaStart+body), renderedGuest)
		if err == nil && !strings.HasPrefix(string(got), "#cloud-config") {
			t.Errorf("%q lost its header: %q", body, got)
		}
	})
}
