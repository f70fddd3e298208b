package hvschema_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/test/support/hvschema"
)

func request(t *testing.T, line string) *http.Request {
	t.Helper()
	method, path, _ := strings.Cut(line, " ")
	r := httptest.NewRequestWithContext(t.Context(), method, "/api/v2"+path, http.NoBody)
	r.Header.Set("X-API-KEY", "key")
	r.Header.Set("Content-Type", "application/json")
	return r
}

// expect takes an empty problem for none.
func expect(t *testing.T, subject string, err error, problem string) {
	t.Helper()
	if (err == nil) != (problem == "") || (err != nil && !strings.Contains(err.Error(), problem)) {
		t.Errorf("%s: got %v, want %q", subject, err, problem)
	}
}

func TestRequests(t *testing.T) {
	spec := hvschema.Load(t)
	const reload = "PUT /bare-metal-devices/1"
	for _, c := range []struct{ line, body, problem string }{
		{"GET /device/", "", ""},
		{"GET /device/tags", "", ""},
		{"POST /device/1/power?action=boot", "", ""},
		{reload + "?skipPowerCheck=true", `{"hostname":"a.b","osName":"x","tags":[],"publicSshKeyId":7,"forceReload":true}`, ""},

		{"GET /device", "", "has no GET"},
		{"GET /device/1/", "", "has no GET"},
		{"DELETE /device/1", "", "has no DELETE"},
		{"GET /device/one", "", "want an integer"},
		{"GET /device/?page=2", "", "page is unknown"},
		{"POST /device/1/power", "", "given 0 times"},
		{"POST /device/1/power?action=boot&action=boot", "", "given 2 times"},
		{"POST /device/1/power?action=off", "", "want one of"},
		{"POST /device/1/power?action=boot", "{}", "takes no body"},
		{reload + "?skipPowerCheck=yes", `{"hostname":"a.b","osName":"x"}`, "want one of"},
		{reload, "", "not JSON"},
		{reload, `{"hostname":"a.b"}`, "osName in body is required"},
		{reload, `{"hostname":"a.b","osName":"x","Script":""}`, "forbidden property"},
		{reload, `{"hostname":"a.b","osName":"x","script":null}`, "must be of type string"},
		{reload, `{"hostname":"a.b","osName":"x","publicSshKeyId":1.5}`, "publicSshKeyId"},
		{"PUT /device/1/tags", `{"tags":null}`, "must be of type array"},
		{"PUT /device/1/tags", `{"tags":[1]}`, "must be of type string"},
	} {
		expect(t, c.line+" "+c.body, spec.CheckRequest(request(t, c.line), []byte(c.body)), c.problem)
	}
	for _, header := range []string{"X-API-KEY", "Content-Type"} {
		r := request(t, "PUT /device/1/tags")
		r.Header.Del(header)
		expect(t, "no "+header, spec.CheckRequest(r, []byte(`{"tags":[]}`)), header)
	}
}

func TestReplies(t *testing.T) {
	spec := hvschema.Load(t)
	for _, c := range []struct {
		line          string
		status        int
		body, problem string
	}{
		{"GET /device/", 200, `[{"name":"a","powerStatus":"ON","spsStatus":null,"location":{"any":1}}]`, ""},
		{"GET /device/1", 429, `{"code":429,"description":"x"}`, ""},
		{"GET /device/1", 400, `{"code":400,"message":["x"]}`, ""},
		{"GET /device/1", 400, `{"schema_errors":{"a":["x"]}}`, ""},
		{"GET /device/1", 400, `{"errors":{"a":"x","b":["y"]}}`, ""},
		{"GET /device/1", 503, `<html>`, ""},

		{"GET /device/", 200, `[{"name":"a","productId":1}]`, "forbidden property"},
		{"GET /device/", 200, `[{"name":"a","isReload":null}]`, "must be of type boolean"},
		{"GET /device/", 200, `{"name":"a"}`, "must be of type array"},
		{"GET /inventory/locations", 200, `[{"location":{"town":"a"}}]`, "forbidden property"},
		{"GET /device/1", 400, `{"error":"x"}`, "oneOf"},
		{"POST /device/1/power", 200, `{"powerStatus":"ON"}`, "no status 200"},
	} {
		expect(t, c.line+" "+c.body, spec.CheckReply(request(t, c.line), c.status, []byte(c.body)), c.problem)
	}
}
