package pool

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/backend"
)

// Keys of a credentials Secret beyond Hive's.
const (
	// EndpointKey replaces the cloud's own URL, on AWS and GCP.
	EndpointKey = "endpoint_url"
	// CAKey replaces the system's authorities.
	CAKey = "ca.crt"
)

// AmbientFlag is the manager's flag that lends its own identity to pools.
const AmbientFlag = "--pool-ambient-credentials"

// Access is how a pool may call its cloud.
type Access struct {
	// Secret is the data of the pool's credentials Secret. It is nil only with Ambient.
	Secret map[string][]byte
	// Ambient has the SDK find the process's own identity.
	Ambient bool
	// RoleARN and ExternalID name a role to assume from the ambient identity, on AWS.
	RoleARN, ExternalID string
	Transport           func(*tls.Config) http.RoundTripper `json:"-"`
}

// Value returns what the Secret has under a key, without white space around it.
func (a Access) Value(key string) string { return strings.TrimSpace(string(a.Secret[key])) }

// BadCredentials makes the Problem of a Secret that cannot be used.
func BadCredentials(format string, args ...any) *Problem {
	return Problemf(poolv1.CredentialsInvalidReason, format, args...)
}

// Web carries an SDK's requests, those for signing in too.
type Web struct {
	*http.Client
	cloud     string
	transport http.RoundTripper
	guarded   bool
	// unanswered is why the last request got no answer. The SDKs turn that into text if it was a sign-in.
	unanswered atomic.Pointer[error]
}

// Web returns the client for one question to a cloud.
func (a Access) Web(cloud string) (*Web, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if ca := a.Secret[CAKey]; len(ca) > 0 {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(ca) {
			return nil, BadCredentials("%s holds no certificate: give the CA in PEM form, or remove the key", CAKey)
		}
	}
	web := &Web{cloud: cloud, transport: a.Transport(config), guarded: !a.Ambient}
	web.Client = &http.Client{Transport: web, CheckRedirect: backend.NoRedirect, Timeout: time.Minute}
	return web, nil
}

// RoundTrip holds every request to CheckEndpoint, also one to a URL that a server has named.
func (w *Web) RoundTrip(request *http.Request) (response *http.Response, err error) {
	if w.guarded {
		err = CheckEndpoint("a URL that "+w.cloud+" led to", request.URL.String())
	}
	if err == nil {
		response, err = w.transport.RoundTrip(request)
	}
	w.unanswered.Store(&err)
	return response, err
}

func (w *Web) silence() *Problem {
	err := *cmp.Or(w.unanswered.Load(), new(error))
	if problem, refused := errors.AsType[*Problem](err); refused || err == nil {
		return problem
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return BadCredentials("cannot ask %s (%s): put its CA in %s", w.cloud, backend.Cause(err), CAKey)
	}
	return Problemf(poolv1.CloudUnreachableReason, "cannot ask %s (%s): check that the manager can reach it", w.cloud, backend.Cause(err))
}

// Explain makes a Problem of an SDK's error. Its text is never shown, since it has a request ID in
// it and can repeat the request. The function explains an answer that is a refusal, and else returns nil.
func (w *Web) Explain(err error, refusal func(error) *Problem) error {
	problem, _ := errors.AsType[*Problem](err)
	return cmp.Or(problem, w.silence(), refusal(err),
		Problemf(poolv1.CloudUnreachableReason, "%s gave no usable answer in time: check the credentials, and any URL in them", w.cloud))
}

// CheckEndpoint refuses a URL that would show credentials to the network, or could be a metadata
// service. Those speak plain HTTP, on addresses that are not loopback.
func CheckEndpoint(field, endpoint string) error {
	location, err := url.Parse(endpoint)
	if err != nil || location.Hostname() == "" || location.User != nil {
		return BadCredentials("%s is no plain URL: give one such as https://api.example.com", field)
	}
	address, _ := netip.ParseAddr(location.Hostname())
	switch address = address.Unmap(); {
	case address.IsLinkLocalUnicast(), strings.EqualFold(strings.TrimSuffix(location.Hostname(), "."), "metadata.google.internal"):
		return BadCredentials("%s is a metadata address, which only the manager's flag %s can lead to: correct it", field, AmbientFlag)
	case location.Scheme == "https", location.Scheme == "http" && (address.IsLoopback() || location.Hostname() == "localhost"):
		return nil
	default:
		return BadCredentials("%s must start with https://", field)
	}
}

// Refused makes the Problem of an answer that is an error.
func Refused(cloud string, status int, code, remedy string) *Problem {
	answer := backend.OneLine(strings.TrimSpace(http.StatusText(status) + " " + code))
	if status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout {
		return Problemf(poolv1.CloudUnreachableReason, "%s answers %d %s. It is asked again until it is back", cloud, status, answer)
	}
	return BadCredentials("%s answers %d %s: %s", cloud, status, answer, remedy)
}
