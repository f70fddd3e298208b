package proxmox

import (
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/internal/driver"
)

const testSecret = "11111111-2222-3333-4444-555555555555"

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func reply(status int, reason, body string) *http.Response {
	return &http.Response{StatusCode: status, Status: fmt.Sprint(status, " ", reason), Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
}

func secretWith(changes map[string]string) driver.Secret {
	return func(key string) string {
		if value, changed := changes[key]; changed {
			return value
		}
		return map[string]string{urlKey: "https://a.test:8006", tokenKey: "me@pve!capi", secretKey: testSecret}[key]
	}
}

func open(t *testing.T, changes map[string]string, transport func(*tls.Config) http.RoundTripper) *Driver {
	t.Helper()
	c, err := parseCredentials(secretWith(changes))
	if err != nil {
		t.Fatal(err)
	}
	return c.Open(driver.Environment{Random: rand.NewPCG(1, 2), Transport: transport}).(*Driver)
}

func answering(f roundTripper) func(*tls.Config) http.RoundTripper {
	return func(*tls.Config) http.RoundTripper { return f }
}

func TestURLsAreSpelledOneWay(t *testing.T) {
	d := open(t, map[string]string{urlKey: "\ufeffhttps://PVE2.test:8006/api2/json/,\r\n https://pve1.test:443/#v1:0 https://pve2.test:8006\n"}, answering(nil))
	if got := d.client.identity().Server; got != "https://pve1.test https://pve2.test:8006" {
		t.Errorf("the server is %q", got)
	}
}

func TestBadCredentialsNameTheKeyAndQuoteNothing(t *testing.T) {
	for _, c := range []struct{ key, value string }{
		{urlKey, ""}, {urlKey, testSecret}, {urlKey, "https://me:" + testSecret + "@a.test"}, {urlKey, "https://a.test/" + strings.Repeat("x", maxServerBytes)},
		{tokenKey, "me@pve"}, {tokenKey, "me@pve!capi=" + testSecret}, {secretKey, ""}, {secretKey, testSecret + "\nX-Other: 1"},
		{caKey, testSecret}, {insecureKey, "perhaps"},
	} {
		_, err := parseCredentials(secretWith(map[string]string{c.key: c.value}))
		if !driver.Is(err, driver.Misconfigured) || !strings.HasPrefix(err.Error(), c.key+" ") || strings.Contains(err.Error(), testSecret) {
			t.Errorf("%s=%q gives %v", c.key, c.value, err)
		}
	}
}

func TestTLSIsVerifiedUnlessTheSecretSaysOtherwise(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"data":{"version":"9.1.1"}}`) }))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	identify := func(key, value string) error {
		d := open(t, map[string]string{urlKey: server.URL, key: value}, func(c *tls.Config) http.RoundTripper {
			return &http.Transport{TLSClientConfig: c, DisableKeepAlives: true}
		})
		_, err := d.Identify(t.Context())
		return err
	}
	if err := identify(insecureKey, ""); !driver.Is(err, driver.Misconfigured) || !strings.Contains(err.Error(), "not trusted") || !strings.Contains(err.Error(), caKey) {
		t.Errorf("an unknown CA gives %v", err)
	}
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := errors.Join(identify(caKey, string(ca)), identify(insecureKey, "true")); err != nil {
		t.Error(err)
	}
}

func TestAWriteGoesToTheNextURLOnlyIfItHadNoEffect(t *testing.T) {
	for name, c := range map[string]struct {
		first func() (*http.Response, error)
		// again is whether the write itself may go to the second host.
		again bool
	}{
		"refused connection": {func() (*http.Response, error) { return nil, &net.OpError{Op: "dial", Err: errors.New("refused")} }, true},
		"no quorum": {func() (*http.Response, error) {
			return reply(500, "cluster not ready - no quorum?", `{"data":null}`), nil
		}, true},
		"lost reply":      {func() (*http.Response, error) { return nil, io.ErrUnexpectedEOF }, false},
		"a proxy gave up": {func() (*http.Response, error) { return reply(504, "Gateway Timeout", "<html>"), nil }, false},
		"cut-off reply":   {func() (*http.Response, error) { return reply(200, "OK", `{"data":"UP`), nil }, false},
	} {
		var sent []string
		d := open(t, map[string]string{urlKey: "https://a.test https://b.test"}, answering(func(r *http.Request) (*http.Response, error) {
			if sent = append(sent, r.Method+" "+r.URL.Host); r.URL.Host == "a.test" {
				return c.first()
			}
			return reply(200, "OK", `{"data":null}`), nil
		}))
		_, err := send[scalar](t.Context(), d.client, request{method: http.MethodPost, path: "/x"})
		_, readErr := get[scalar](t.Context(), d.client, "/x", nil)
		want := map[bool]string{true: "[POST a.test POST b.test GET b.test]", false: "[POST a.test GET b.test]"}[c.again]
		if fmt.Sprint(sent) != want || readErr != nil || (err == nil) != c.again || (err != nil && !driver.Is(err, driver.OutcomeUnknown)) {
			t.Errorf("%s: sent %v, with the errors %v and %v", name, sent, err, readErr)
		}
	}
}

func TestOnlyProxmoxsOwnAnswerSaysWhetherAVMIDIsFree(t *testing.T) {
	for _, e := range []exchange{
		{Status: 200, Body: `{"data":null}`}, {Status: 200, Body: `{"data":"101"}`}, {Status: 200, Body: "<html>"}, {Status: 200, Body: "{}"},
		{Status: 400, Body: "<html>"}, {Status: 404}, {Status: 302}, {Status: 500, Body: `{"data":null}`},
	} {
		if free, err := isFree(t.Context(), replaying(t, e).client, "100"); free || err == nil {
			t.Errorf("%+v gives %t, %v", e, free, err)
		}
	}
}

func TestAnErrorNeverQuotesTheSecret(t *testing.T) {
	d := open(t, nil, answering(func(r *http.Request) (*http.Response, error) {
		return reply(500, "", fmt.Sprintf(`{"data":null,"message":"bad header %s"}`, r.Header.Get("Authorization"))), nil
	}))
	if _, err := d.Identify(t.Context()); err == nil || !strings.Contains(err.Error(), "bad header") || strings.Contains(err.Error(), testSecret) {
		t.Errorf("the error is %v", err)
	}
}
