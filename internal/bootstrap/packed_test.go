package bootstrap

import (
	"encoding/base64"
	"strings"
	"testing"
)

func gzipText(t *testing.T, text string) string {
	t.Helper()
	packed, err := base64.StdEncoding.DecodeString(gzipBase64(t, []byte(text)))
	must(t, err)
	return string(packed)
}

func replacing(compression, source string) string {
	return `{"ignition": {"version": "3.3.0", "config": {"replace": {"compression": "` + compression + `", "source": "` + source + `"}}}}`
}

func TestAPackedConfigIsUnpacked(t *testing.T) {
	for packed, want := range map[string]string{
		gzipText(t, plain): plain,
		gzipText(t, jinja): jinja,
		replacing("gzip", "data:text/plain;base64,"+gzipBase64(t, []byte(ignition3))):       ignition3,
		replacing("", "data:;base64,"+base64.StdEncoding.EncodeToString([]byte(ignition3))): ignition3,
	} {
		equal(t, "unpacked", string(unpack([]byte(packed))), want)
	}
}

func TestOtherDataIsNotUnpacked(t *testing.T) {
	whole := gzipText(t, plain)
	for name, data := range map[string]string{
		"a script":         gzipText(t, "#!/bin/sh\n"),
		"cut short":        whole[:len(whole)-4],
		"too large":        gzipText(t, plain+strings.Repeat("#", MaxDataBytes)),
		"a download":       replacing("", "https://config.invalid/a;base64,e30="),
		"not base64":       replacing("", "data:;base64,%"),
		"not gzip":         replacing("gzip", "data:;base64,"+base64.StdEncoding.EncodeToString([]byte(ignition3))),
		"no config within": replacing("gzip", "data:;base64,"+gzipBase64(t, []byte(plain))),
	} {
		equal(t, name+" is unchanged", string(unpack([]byte(data))) == data, true)
	}
}

func TestAGzippedTemplateIsRendered(t *testing.T) {
	got, err := Render([]byte(gzipText(t, jinja+"name: {{ ds.meta_data.local_hostname }}\n")), Guest{InstanceID: "1", Hostname: "node-1"})
	must(t, err)
	equal(t, "rendered", string(got), plain+"name: node-1\n")
}
