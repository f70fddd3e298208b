package pveschema_test

import (
	"bytes"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/test/support/pveschema"
)

func request(method, path, contentType, body string) (*http.Request, []byte) {
	r := httptest.NewRequest(method, "/api2/json/"+path, strings.NewReader(body))
	r.Header.Set("Content-Type", contentType)
	return r, []byte(body)
}

// expect takes an empty problem to mean none.
func expect(t *testing.T, name string, err error, problem string) {
	t.Helper()
	if (err == nil) != (problem == "") || !strings.Contains(fmt.Sprint(err), problem) {
		t.Errorf("%s: got %v, want %q", name, err, problem)
	}
}

func TestOnlyRightRequestsPass(t *testing.T) {
	const vm, config = "nodes/pve1/qemu/100", "PUT nodes/pve1/qemu/100/config "
	for _, release := range []string{"8.4", "9.1"} {
		schema := pveschema.Load(t, release)
		for line, problem := range map[string]string{
			"GET cluster/resources?type=vm":                              "",
			"DELETE nodes/pve1/storage/local/content/local:iso%2Fa.iso":  "",
			"POST " + vm + "/clone newid=101&full=0&name=a.b&pool=k/a":   "",
			"PUT " + vm + "/resize disk=scsi0&size=%2B1G":                "",
			config + "net0=virtio=BC:24:11:00:00:01,bridge=vmbr0,tag=10": "",
			config + "scsi1=lvm:5,vendor=a&ide2=none,media=cdrom":        "",
			config + "agent=1&memory=2048&tags=a%3Bb&boot=order=scsi0":   "",
			config + `{"cores":2,"onboot":true}`:                         "",

			"GET nowhere":                                       "the schema has no",
			"POST version":                                      "the schema has no",
			"GET nodes/pve1/qemu/99/config":                     "vmid: 99 is below the minimum",
			"GET cluster/resources?type=lxc":                    "not in the enumeration",
			"DELETE " + vm + " purge=1":                         "a body is not allowed",
			"DELETE " + vm + "?purge=true":                      "is not 0 or 1",
			"POST " + vm + "/clone name=a":                      "newid: missing",
			"POST " + vm + "/clone newid=101&tags=a":            "tags: unknown",
			"POST " + vm + "/clone newid=101&name=a_b":          "not a dns-name",
			"PUT " + vm + "/resize disk=scsi0&size=1Gi":         "does not match the pattern",
			config + "cores=two":                                "not of type integer",
			config + "cores=1&cores=2":                          "given twice",
			config + "force=1":                                  "requires delete",
			config + "background_delay=5":                       "background_delay: unknown",
			config + "tags=a;b":                                 "semicolon",
			config + "tags=a/b":                                 "not a pve-tag",
			config + "ide4=none":                                "ide4: unknown",
			config + "ide0=lvm:5,iothread=1":                    "iothread: unknown",
			config + "net0=bridge=vmbr0":                        "model: missing",
			config + "net0=virtio,tag=4095":                     "above the maximum",
			config + "net0=virtio=01:00:00:00:00:01":            "not a mac-addr",
			config + "smbios1=uuid=1":                           "does not match the pattern",
			config + `{"cores":[2]}`:                            "not a scalar",
			config + "description=" + strings.Repeat("a", 8193): "longer than 8192",
		} {
			fields, contentType := append(strings.Fields(line), ""), "application/x-www-form-urlencoded"
			if strings.HasPrefix(fields[2], "{") {
				contentType = "application/json"
			}
			expect(t, release+" "+line, schema.Check(request(fields[0], fields[1], contentType, fields[2])), problem)
		}
	}
}

func TestUploadsNeedTheirPartsInOrder(t *testing.T) {
	schema := pveschema.Load(t, "9.1")
	values := map[string]string{"content": "iso", "checksum-algorithm": "sha256", "checksum": "00"}
	for parts, problem := range map[string]string{
		"content filename": "", "content checksum-algorithm checksum filename": "",
		"filename content": "out of order", "content file": "unknown part", "content": "filename: missing",
		"content checksum filename": "requires checksum-algorithm",
	} {
		var body bytes.Buffer
		writer := multipart.NewWriter(&body)
		for name := range strings.FieldsSeq(parts) {
			if value, isField := values[name]; isField {
				_ = writer.WriteField(name, value)
			} else {
				_, _ = writer.CreateFormFile(name, "a.iso")
			}
		}
		_ = writer.Close()
		expect(t, parts, schema.Check(request(http.MethodPost, "nodes/pve1/storage/local/upload", writer.FormDataContentType(), body.String())), problem)
	}
}

func TestDeviationsOfAReplyAreListed(t *testing.T) {
	r, _ := request(http.MethodGet, "cluster/resources", "", "")
	got, err := pveschema.Load(t, "9.1").Deviations(r, []byte(`{"data":[{"type":"qemu","vmid":"100","template":true,"colour":1}]}`))
	want := []string{"[].colour: undeclared", "[].id: missing", "[].template: JSON boolean for boolean", "[].vmid: string for integer"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}
