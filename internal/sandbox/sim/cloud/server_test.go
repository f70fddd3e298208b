package cloud_test

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim/cloud"
)

type simulator interface {
	http.Handler
	Calls() int
	SetDown(bool)
	Violations() []string
	SecretData(baseURL string, caPEM []byte) map[string]string
}

var clouds = map[string]struct {
	start      func() simulator
	secretKeys string
	// strays are "METHOD target", and none is a simulated call.
	strays []string
}{
	"AWS": {
		func() simulator { return cloud.NewAWS() }, "aws_access_key_id aws_secret_access_key endpoint_url",
		[]string{"POST /?Action=RunInstances", "GET /?Action=DescribeImages", "POST /", "PUT /?Action=DescribeSubnets", "GET /v1?Action=DescribeSubnets"},
	},
	"Azure": {
		func() simulator { return cloud.NewAzure() }, "osServicePrincipal.json",
		[]string{"PUT /subscriptions/s/providers/Microsoft.Compute/skus", "GET /subscriptions/s/locations", "GET /common/discovery/instance", "GET /t/oauth2/v2.0/token"},
	},
	"GCP": {
		func() simulator { return cloud.NewGCPWithKey(gcpKey()) }, "endpoint_url osServiceAccount.json",
		[]string{"POST /compute/v1/projects/p/zones", "GET /compute/v1/projects/p/regions", "GET /projects/p/zones", "GET /token"},
	},
}

func TestOtherCallsAreViolationsEvenInAnOutage(t *testing.T) {
	for name, c := range clouds {
		t.Run(name, func(t *testing.T) {
			s := c.start()
			for _, down := range []bool{false, true} {
				s.SetDown(down)
				for _, stray := range c.strays {
					method, target, _ := strings.Cut(stray, " ")
					status := send(t, s, httptest.NewRequest(method, baseURL+target, nil)).Code
					if status < 400 || (status == 503) != down {
						t.Errorf("%s, down %t: got %d", stray, down, status)
					}
				}
			}
			equal(t, "calls", s.Calls(), 2*len(c.strays))
			equal(t, "violations", len(s.Violations()), 2*len(c.strays))
		})
	}
}

func TestAViolationNamesTheCallAndNoParameter(t *testing.T) {
	a := cloud.NewAWS()
	send(t, a, postForm("/?Password=secret", "Action=CreateTags&Key=secret"))
	equal(t, "violations", strings.Join(a.Violations(), "\n"), "POST / CreateTags is not one of the read-only calls")
}

func TestUnreadableBodies(t *testing.T) {
	a := cloud.NewAWS()
	send(t, a, httptest.NewRequest(http.MethodPost, baseURL+"/", iotest.ErrReader(io.ErrUnexpectedEOF))).expect(400)
	equal(t, "violations by a client that hung up", len(a.Violations()), 0)
	send(t, a, postForm("/", strings.Repeat("a", 2<<20))).expect(413)
	equal(t, "violations", len(a.Violations()), 1)
	equal(t, "calls", a.Calls(), 2)
}

func TestSecretsOutliveTheSimulator(t *testing.T) {
	for name, c := range clouds {
		t.Run(name, func(t *testing.T) {
			first, second := c.start().SecretData(baseURL, nil), c.start().SecretData(baseURL, []byte("PEM"))
			equal(t, "keys", strings.Join(slices.Sorted(maps.Keys(first)), " "), c.secretKeys)
			first["ca.crt"] = "PEM"
			equal(t, "the same at the second start, with the CA", maps.Equal(first, second), true)
		})
	}
}
