package bootstrap

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
)

func proxmoxGuest() Guest {
	guest := sampleGuest()
	guest.Host, guest.Region, guest.InstanceType = "pve1", "lab", "2VCPU-4GB"
	return guest
}

// booted is what real cloud-init makes of a guest's meta-data.
type booted struct {
	Names    [][]string `json:"names"`
	Rendered []*string  `json:"rendered"`
}

func bootNoCloud(t *testing.T, templates ...string) (result booted) {
	t.Helper()
	need(t, "cloud-init")
	input, err := json.Marshal(map[string]any{"metaData": imageFile(t, jinja+"# {{ v1.region }}\n", proxmoxGuest(), "meta-data"), "templates": templates})
	must(t, err)
	must(t, json.Unmarshal([]byte(run(t, input, python, "testdata/boot_nocloud.py")), &result))
	return result
}

// variableCases have the name that is refused, if any.
var variableCases = map[string]string{
	`{{ ds.meta_data.proxmox_node }} {{ ds.meta_data['proxmox-node'] }} {{ ds["meta_data"].instance_type }}`: "",
	`{{ local_hostname }} {{ v1.region }} {{ sys_info.dist[0] }} {{ ds.meta_data.hostname.split('.')[0] }}`:  "",
	`{{ ds.meta_data.rack | default('a') }} {{ rack|d }} {{ (v1.rack) | default(1) }}`:                       "",
	`{{ ds.meta_data.zone | default(rack) }} {{ ds.meta_data.get('rack', 'a') }}`:                            "",
	`{{ rack or 'a' }} {{ rack if rack is defined else 'a' }} {{ rack is defined }} {{ not rack }}`:          "",
	`{{ rack == 'a' }} {{ 'rack' }} {{ "}} rack" | upper }} {{ 1 + 1e3 }} {{ dict(rack=1) }} {{ none }}`:     "",
	`{% if ds.meta_data.rack is defined %}{{ ds.meta_data.rack }}{% endif %}`:                                "",
	`{% if ds.meta_data.rack %}{{ ds.meta_data.rack.row }}{% else %}a{% endif %}`:                            "",
	`{% if not rack is defined %}a{% else %}{{ rack }}{% endif %}`:                                           "",
	`{% if ds.meta_data.zone is defined %}a{% elif rack.row %}b{% else %}{{ rack }}{% endif %}`:              "",
	`{% if 'rack' in ds.meta_data %}{{ ds.meta_data.rack }}{% endif %}`:                                      "",
	`{% if v1.cloud_name == 'aws' %}{{ ds.meta_data.placement.region }}{% endif %}`:                          "",
	`{% set rack = 'a' %}{% set a, b = 1, 2 %}{% set c %}3{% endset %}{{ rack ~ a ~ b ~ c }}`:                "",
	`{% set rack = ds.meta_data.rack %}{{ rack | default('a') }}`:                                            "",
	`{% for key in v1.public_ssh_keys %}{{ key }}{{ loop.index }}{{ rack }}{% endfor %}`:                     "",
	`{% macro m(a) %}{{ a }}{% endmacro %}{{ m(1) }}{% with a = 1, b = 2 %}{{ a + b }}{% endwith %}`:         "",
	`{% raw %}{{ rack }}{% endraw %}{# {{ rack }} #}`:                                                        "",

	`{{ ds.meta_data.rack }}`:                      "ds.meta_data.rack",
	`{{- ds['meta_data']["rack-1"] -}}`:            "ds.meta_data.rack-1",
	`{{ ds.metadata.hostname }}`:                   "ds.metadata",
	`{{ ds.meta_data.local-hostname }}`:            "ds.meta_data.local",
	`{{ v1.provider_id }}`:                         "v1.provider_id",
	`{{ hostname }}`:                               "hostname",
	`{{ 'a' ~ v1.region ~ (rack | upper) }}`:       "rack",
	`{{ rack | trim | default('a') }}`:             "rack",
	`{{ ds.meta_data.rack.row | default('a') }}`:   "ds.meta_data.rack",
	`{% if v1.rack.row is defined %}a{% endif %}`:  "v1.rack",
	`{% set a = ds.meta_data.rack %}{{ a }}`:       "ds.meta_data.rack",
	`{% filter trim %}{{ rack }}{% endfilter %}`:   "rack",
	`{% if rack %}a{% endif %}{{ rack }}`:          "rack",
	`{% if rack %}a{% else %}{{ row }}{% endif %}`: "row",

	`{% if ds.meta_data.zone is defined %}{{ ds.meta_data.zones }}{% endif %}`: "ds.meta_data.zones",
}

func TestAMissingVariableIsRefusedByName(t *testing.T) {
	for text, name := range variableCases {
		err := CheckNoCloud([]byte(jinja+"# "+secret+" "+text+"\n"), proxmoxGuest())
		if (err != nil) != (name != "") {
			t.Errorf("%s: got %v, want a refusal of %q", text, err, name)
		} else if name != "" {
			refused(t, nil, err, "variable "+name+",")
		}
	}
	guest := proxmoxGuest()
	guest.ProviderID = ""
	err := CheckNoCloud([]byte(jinja+"# {{ ds.meta_data.provider_id }}\n"), guest)
	refused(t, nil, err, "variable ds.meta_data.provider_id,",
		"ds.meta_data has control_plane_host, dsmode, hostname, instance_id, instance_type, kubernetes_version, local_hostname, proxmox_node, region, zone")

	all := samples(t)
	all["no template"] = plain + "# {{ rack }}\n"
	for name, data := range all {
		if err := CheckNoCloud([]byte(data), proxmoxGuest()); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestCloudInitMissesJustWhatIsRefused(t *testing.T) {
	texts := slices.Sorted(maps.Keys(variableCases))
	var templates []string
	for _, text := range texts {
		templates = append(templates, jinja+"# "+text+"\n")
	}
	result := bootNoCloud(t, append(templates, jinja+"{{ ds.meta_data.proxmox_node }} {{ v1.region }} {{ ds.meta_data.instance_type }}")...)
	for i, text := range texts {
		got := result.Rendered[i]
		equal(t, text+" misses a variable", got == nil || strings.Contains(strings.ToUpper(*got), "CI_MISSING_JINJA_VAR"), variableCases[text] != "")
	}
	equal(t, "values", *result.Rendered[len(texts)], plain+"pve1 lab 2VCPU-4GB")

	known := cloudInitVariables(proxmoxGuest().metaData())
	for _, path := range result.Names {
		if known.follow(path) < len(path) {
			t.Errorf("cloud-init has %s, which would be refused", strings.Join(path, "."))
		}
	}
	equal(t, "cloud-init named its variables", len(result.Names) > 50, true)
}

func TestCloudInitGetsARegionOnlyIfTheTemplateAsks(t *testing.T) {
	for data, has := range map[string]bool{
		talos: true, ignition3: true, jinja + "# {{ ds.meta_data.region }}\n": true, jinja + "{% if region %}{% endif %}": true,
		plain: false, jinja + "# region {{ ds.meta_data.zone }}\n": false, "#!/bin/sh": false,
	} {
		meta := imageFile(t, data, proxmoxGuest(), "meta-data")
		contains(t, meta, "proxmox-node: \"pve1\"\n", "instance-type: \"2VCPU-4GB\"\n")
		equal(t, data, strings.Contains(meta, "region: \"lab\"\n"), has)
	}
}

func TestASketchIsRefusedAsTheRealDataWouldBe(t *testing.T) {
	check := func(spec string) error {
		var decoded map[string]any
		must(t, json.Unmarshal([]byte(spec), &decoded))
		data, err := Add(Sketch(decoded), someOfEach())
		if err == nil {
			err = CheckNoCloud(data, proxmoxGuest())
		}
		return err
	}
	must(t, check(`{"preKubeadmCommands": ["{% if rack %}", "echo {{ rack }}", "{% endif %}"], "files": [{"content": "a: {{\nv1.region }}\n- b"}],
		"users": [{"sshAuthorizedKeys": ["ssh-ed25519 AAAA {{ laptop }}"]}]}`))
	must(t, check(`{"preKubeadmCommands": ["{% set rack = 1 %}"], "postKubeadmCommands": ["echo {{ rack }}"]}`))
	refused(t, nil, check(`{"joinConfiguration": {"nodeRegistration": {"kubeletExtraArgs": [{"value": "a={{ ds.meta_data.rack }}"}]}}}`), "ds.meta_data.rack")
	refused(t, nil, check(`{"format": "ignition"}`), "Ignition")
}

func FuzzCheckVariables(f *testing.F) {
	for text := range variableCases {
		f.Add(text)
	}
	for _, text := range []string{"{%%}{{}}{% else %}{% elif %}{% set %}{% if %}{% endif %}", "{{ ( }}{{ a[ }}", "{% set = %}{{ not }}{{ v1. }}"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if err := checkVariables([]byte(jinja+text), proxmoxGuest().metaData()); err != nil && len(err.Error()) > 1000 {
			t.Errorf("the error has %d bytes", len(err.Error()))
		}
	})
}
