package maas

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// call posts once with credentials that have these further keys.
func call(t *testing.T, endpoint string, more map[string]string) error {
	t.Helper()
	secret := map[string]string{endpointKey: endpoint, apiKeyKey: "consumer:token:secret"}
	parsed, err := parseCredentials(func(key string) string { return secret[key] + more[key] })
	if err != nil {
		return err
	}
	c := newClient(parsed.(credentials), driver.Environment{
		Random: rand.NewPCG(1, 2),
		Transport: func(config *tls.Config) http.RoundTripper {
			return &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}
		},
	})
	_, err = post[named](t.Context(), c, "machines/", "allocate", nil)
	return err
}

func TestTLSIsVerifiedUnlessTheSecretSaysOtherwise(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") }))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	for _, c := range []struct{ key, value, refusal string }{
		{"", "", "put its CA in MAAS_CA_CERT"},
		{caKey, ca, ""},
		{caKey, "not PEM", "holds no certificate"},
		{insecureKey, "true\n", ""},
		{insecureKey, "false", "not trusted"},
		{insecureKey, "maybe", "neither true nor false"},
	} {
		err := call(t, server.URL, map[string]string{c.key: c.value})
		if (c.refusal == "") != (err == nil) || (err != nil && (!strings.Contains(err.Error(), c.refusal) || !driver.Is(err, driver.Misconfigured))) {
			t.Errorf("%s=%.10q: got %v, want %q", c.key, c.value, err, c.refusal)
		}
	}
}

func TestAnAnswerSaysWhetherTheCallIsOver(t *testing.T) {
	answer := func(status int, retryAfter, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", retryAfter)
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		}
	}
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		class   driver.Class
		wait    time.Duration
		says    string
	}{
		"database conflict": {answer(409, "5", "<html>Conflict</html>"), driver.Transient, 5 * time.Second, "409"},
		"no rack":           {answer(503, "10", "No rack"), driver.Transient, 10 * time.Second, "No rack"},
		"bad field":         {answer(400, "", `{"zone": ["No such zone(s): z."]}`), driver.Misconfigured, 0, "zone: No such zone(s): z."},
		"clock behind":      {answer(401, "", "Authorization Error: 'Expired timestamp: given 1'"), driver.Misconfigured, 0, "synchronize"},
		"proxy gave up":     {answer(504, "", "<html></html>"), driver.OutcomeUnknown, 0, "504"},
		"proxy's 503":       {answer(503, "", "<html></html>"), driver.OutcomeUnknown, 0, "503"},
		"cut off":           {answer(200, "", `{"name": "x`), driver.OutcomeUnknown, 0, "cut off"},
		"hung up":           {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, driver.OutcomeUnknown, 0, "EOF"},
	} {
		server := httptest.NewServer(c.handler)
		err := call(t, server.URL, nil)
		server.Close()
		if !driver.Is(err, c.class) || driver.RetryAfter(err) != c.wait || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %v (class %d, wait %s)", name, err, driver.ClassOf(err), driver.RetryAfter(err))
		}
	}
}

func TestARequestThatNeverLeftNeedNotSettle(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	if err := call(t, strings.Replace(server.URL, "http:", "https:", 1), nil); !driver.Is(err, driver.Misconfigured) {
		t.Errorf("https to a plain port: got %v", err)
	}
	server.Close()
	if err := call(t, server.URL, nil); !driver.Is(err, driver.Transient) || !strings.Contains(err.Error(), "connection refused") {
		t.Errorf("a closed port: got %v", err)
	}
}

func TestEndpointsAreSpelledOneWay(t *testing.T) {
	for written, want := range map[string]string{
		"http://maas:5240":                  "http://maas:5240/MAAS",
		"HTTP://MAAS:80//MAAS//":            "http://maas/MAAS",
		"https://maas:443/MAAS/api/2.0/":    "https://maas/MAAS",
		"https://proxy/site-1/MAAS":         "https://proxy/site-1/MAAS",
		"http://[2001:db8::1]:5240/api/2.0": "http://[2001:db8::1]:5240/MAAS",
		"maas:5240/MAAS":                    "",
		"http://user:password@maas/MAAS":    "",
		"http://maas/MAAS/#/machines":       "",
	} {
		if got, err := parseEndpoint(written); got != want || (err != nil && strings.Contains(err.Error(), "password")) {
			t.Errorf("%s: got %q, %v; want %q", written, got, err, want)
		}
	}
}
