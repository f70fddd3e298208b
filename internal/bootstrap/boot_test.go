package bootstrap

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"testing"
)

const bootCommand = `echo "{{ a }}: $(b) #c"`

func TestACloudConfigGainsTheBootCommandAndNothingElse(t *testing.T) {
	all := samples(t)
	names := slices.Sorted(maps.Keys(all))
	var texts []string
	for _, name := range names {
		texts = append(texts, all[name], string(RunAtBoot([]byte(all[name]), bootCommand)))
	}
	readings := readByCloudInit(t, texts...)
	for i, name := range names {
		before, key := readings[2*i], keyBoot
		if _, has := before.Config[keyCommands]; has {
			key = keyCommands
		}
		want := maps.Clone(before.Config)
		want[key] = append([]any{bootCommand}, before.list(key)...)
		equal(t, name, readings[2*i+1].Config, want)
	}
}

func TestOtherDataGainsABoothookAndKeepsItsParts(t *testing.T) {
	need(t, "cloud-init")
	const script = "#!/bin/sh\necho é\n"
	const message = "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/x-shellscript\n\n#!/bin/sh\ntrue\n--b--\n"
	packed := func(text string) string {
		data, err := base64.StdEncoding.DecodeString(gzipBase64(t, []byte(text)))
		must(t, err)
		return string(data)
	}
	var all [][]byte
	for _, data := range []string{script, message, packed(plain + "runcmd: [a]\n"), packed(message), plain + "runcmd: &a [b]\n", "## template: jinja\n" + script} {
		all = append(all, []byte(data), RunAtBoot([]byte(data), bootCommand))
	}
	input, err := json.Marshal(all)
	must(t, err)
	var parts [][][2]string
	must(t, json.Unmarshal([]byte(run(t, input, python, "testdata/read_parts.py")), &parts))
	equal(t, "readings", len(parts), len(all))
	for pair := range slices.Chunk(parts, 2) {
		equal(t, "the parts", pair[1], append([][2]string{{"text/cloud-boothook", "#!/bin/sh\n" + bootCommand + "\n"}}, pair[0]...))
	}
}

func TestDataThatIsNotForCloudInitGainsNoBootCommand(t *testing.T) {
	for _, data := range []string{talos, ignition3, plain + "\xff"} {
		equal(t, "the data", string(RunAtBoot([]byte(data), bootCommand)), data)
	}
}
