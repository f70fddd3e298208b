package hivelocity

import (
	"crypto/tls"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/internal/driver"
)

const testKey = "the-api-key"

type answer struct {
	status int
	body   string
	sent   *int
}

func (a answer) RoundTrip(*http.Request) (*http.Response, error) {
	if a.sent != nil {
		*a.sent++
	}
	return &http.Response{StatusCode: a.status, Header: http.Header{"Location": {"https://elsewhere.test"}}, Body: io.NopCloser(strings.NewReader(a.body))}, nil
}

func clientOf(a answer) *client {
	return newClient(credentials{server: "https://api.test/api/v2", key: testKey}, driver.Environment{
		Quotas: &driver.Quotas{}, Transport: func(*tls.Config) http.RoundTripper { return a },
	})
}

func TestErrorsOfEveryShapeAreClassifiedAndHoldNoSecret(t *testing.T) {
	const script = "#cloud-config\nkey: MIIEvQIBADANBgkqhkiG9w0BAQEFAASC\ntoken: abcdef.0123456789abcdef\n"
	for _, c := range []struct {
		answer
		class driver.Class
		says  string
	}{
		{answer{status: 400, body: `{"code": 400, "message": "Bad\nhostname"}`}, driver.Misconfigured, ": Bad hostname"},
		{answer{status: 400, body: `{"description": ["one", "two"]}`}, driver.Misconfigured, ": one; two"},
		{answer{status: 400, body: `{"schema_errors": {"b": ["two"], "a": ["one"]}}`}, driver.Misconfigured, ": a: one; b: two"},
		{answer{status: 400, body: `{"errors": {"a": "one"}, "message": null}`}, driver.Misconfigured, ": a: one"},
		{answer{status: 400, body: `{"errors": [1], "message": "kept"}`}, driver.Misconfigured, ": kept"},
		{answer{status: 400, body: `{"message": "cannot parse ...0123456789abcdef abcdef.0123456789"}`}, driver.Misconfigured, "quotes the bootstrap data"},
		{answer{status: 400, body: `{"message": "near 'EvQIBADANBgkqhkiG9w0BAQE'"}`}, driver.Misconfigured, "quotes the bootstrap data"},
		{answer{status: 401, body: `{"message": "` + testKey + ` is unknown"}`}, driver.Misconfigured, "*** is unknown"},
		{answer{status: 307}, driver.Misconfigured, "redirects are not followed"},
		{answer{status: 500, body: `{"message": "oops"}`}, driver.OutcomeUnknown, "oops"},
		{answer{status: 502, body: "<html>" + script}, driver.OutcomeUnknown, "502 Bad Gateway"},
		{answer{status: 200, body: `{"deviceId": 1`}, driver.OutcomeUnknown, "cut off"},
		{answer{status: 429}, driver.Transient, "rate limit"},
	} {
		_, err := put[hardware](t.Context(), clientOf(c.answer), "/x", reloadRequest{}, script)
		if !driver.Is(err, c.class) || !strings.Contains(err.Error(), c.says) || strings.Contains(err.Error(), "0123456789") || strings.Contains(err.Error(), testKey) {
			t.Errorf("%d %s gives %v, of class %d", c.status, c.body, err, driver.ClassOf(err))
		}
	}
}

func TestA429WithoutHeadersStillStopsRequests(t *testing.T) {
	sent := 0
	c := clientOf(answer{status: http.StatusTooManyRequests, sent: &sent})
	for range 3 {
		if _, err := poll[[]device](t.Context(), c, devicesPath); !driver.IsRateLimit(err) || driver.RetryAfter(err) == 0 {
			t.Errorf("got %v", err)
		}
	}
	if sent != 1 {
		t.Errorf("%d requests were sent", sent)
	}
}

func TestADeviceDecodesWithNullsAndWithThePowerStatusOfTheSpec(t *testing.T) {
	devices, err := get[[]device](t.Context(), clientOf(answer{status: 200, body: `[{"deviceId": 7, "powerStatus": {}, "spsStatus": null, "tags": null, "primaryIp": null}]`}), devicesPath)
	if err != nil || devices[0].id() != "7" || devices[0].power() != driver.PowerUnknown || devices[0].reloading() {
		t.Errorf("got %+v, %v", devices, err)
	}
}

func TestEverySpellingOfAURLNamesOneServer(t *testing.T) {
	for _, text := range []string{"https://api.test", "https://API.test:443/", "https://api.test/api/v2/"} {
		if got, ok := parseURL(text); !ok || got != "https://api.test/api/v2" {
			t.Errorf("%s gives %q", text, got)
		}
	}
	for _, text := range []string{"", "api.test", "ftp://api.test", "https://user:key@api.test", "https://api.test/?key=1"} {
		if _, ok := parseURL(text); ok {
			t.Errorf("%q is accepted", text)
		}
	}
}
