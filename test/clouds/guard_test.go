//nolint:thelper // What each is given is the body of a test.
package clouds_test

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
)

// Nothing in this file dials.

const (
	metadata  = "is a metadata address"
	needsTLS  = "must start with https://"
	malformed = "is not a plain URL"
)

// endpoints has the refusal of each, if any.
var endpoints = map[string]string{
	"https://api.example.com":            "",
	"HTTPS://api.example.com:8443/a?b=c": "",
	"https://10.0.0.1":                   "",
	"https://metadata.example.com":       "",
	"http://127.0.0.1:5000":              "",
	"http://[::1]:5000":                  "",
	"http://localhost:5000":              "",

	"http://api.example.com":       needsTLS,
	"http://10.0.0.1":              needsTLS,
	"http://localhost.example.com": needsTLS,
	"http://127.0.0.1.example.com": needsTLS,
	"http://2852039166":            needsTLS,
	"ftp://127.0.0.1":              needsTLS,

	"http://169.254.169.254/latest":     metadata,
	"https://169.254.170.2":             metadata,
	"https://169.254.169.254.":          metadata,
	"https://[::ffff:169.254.169.254]":  metadata,
	"https://[fe80::1%25eth0]":          metadata,
	"https://[FD00:ec2:0::254]":         metadata,
	"https://Metadata.Google.Internal.": metadata,
	"https://metadata:443":              metadata,

	"":                                  malformed,
	"api.example.com":                   malformed,
	"https://":                          malformed,
	"file:///token":                     malformed,
	"https://user:password@example.com": malformed,
	"https://example.com/\npassword":    malformed,
}

func TestCheckEndpoint(t *testing.T) {
	t.Parallel()
	for endpoint, refusal := range endpoints {
		err := pool.CheckEndpoint("the field", endpoint)
		problem, _ := errors.AsType[*pool.Problem](err)
		switch {
		case refusal == "" && err == nil:
		case refusal == "" || problem == nil || problem.Reason != invalid || !strings.HasPrefix(problem.Message, "the field "+refusal) || strings.Contains(problem.Message, "password"):
			t.Errorf("%q: got %v, want %q", endpoint, err, refusal)
		}
	}
}

// counter is a transport that answers by itself.
type counter int

func (c *counter) RoundTrip(*http.Request) (*http.Response, error) {
	*c++
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}

func TestOnlyAmbientAccessPassesTheGuard(t *testing.T) {
	t.Parallel()
	for endpoint, refusal := range endpoints {
		if refusal == malformed {
			continue
		}
		for _, ambient := range []bool{false, true} {
			var sent counter
			access := pool.Access{Ambient: ambient, Transport: func(*tls.Config) http.RoundTripper { return &sent }}
			_, err := access.Ask(t.Context(), "AWS", func(error) *pool.Problem { return nil }, func(web *pool.Web) (*poolv1.CloudAnswer, error) {
				response, err := web.Get(endpoint)
				if err != nil {
					// The SDKs' sign-ins keep only the text, too.
					return nil, errors.New(err.Error())
				}
				return &poolv1.CloudAnswer{}, response.Body.Close()
			})
			passed := err == nil && sent == 1
			refused := sent == 0 && strings.HasPrefix(fmt.Sprint(err), "a URL that AWS returned "+refusal)
			if open := ambient || refusal == ""; open && !passed || !open && !refused {
				t.Errorf("%q, ambient %t: %d requests were sent, and the error is %v", endpoint, ambient, sent, err)
			}
		}
	}
}

func TestURLsInSecretsAndRepliesAreGuarded(t *testing.T) {
	t.Parallel()
	const plain = "http://cloud.invalid"
	type lead struct {
		cloud, field string
		edit         func(*account)
	}
	each(t, map[string]lead{
		"AWS":           {"AWS", "endpoint_url", func(a *account) { a.secret[pool.EndpointKey] = plain }},
		"AWS profile":   {"AWS", "endpoint_url", func(a *account) { a.change(config("[default]\nKEYS\nendpoint_url = " + plain)) }},
		"GCP":           {"GCP", "endpoint_url", func(a *account) { a.secret[pool.EndpointKey] = plain }},
		"GCP's sign-in": {"GCP", "token_uri", func(a *account) { a.setField(gcpKey, "token_uri", plain) }},
		"Azure's discovery": {"Azure", "a URL that Azure returned", func(a *account) {
			a.intercept("openid", replyWith(http.StatusOK, fmt.Sprintf(`{"issuer": %q, "authorization_endpoint": %[1]q, "token_endpoint": %q}`, a.server.URL, plain)))
		}},
	}, func(t *testing.T, c lead) {
		a := accounts[c.cloud](t)
		a.vendors[plain] = http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("credentials were sent without TLS") })
		c.edit(a)
		a.wantProblem(invalid, c.field+" "+needsTLS)
	})
}
