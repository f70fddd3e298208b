package pool

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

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

// Whoever writes a Secret chooses the server, so what one question may take is bounded. The longest
// real answer is Azure's list of a region's sizes, with some megabytes.
const (
	mostRequests = 500
	mostBytes    = 64 << 20
)

// ErrUnusable stands for a reply that an SDK takes, though it lacks what was asked for.
var ErrUnusable = errors.New("the reply is not the cloud's")

var errEndless = errors.New("the answer does not end")

// Ask lends a client to a function that asks one question, and makes a Problem of any failure. An
// SDK's own text is never shown, since it has a request ID in it and can repeat the request. So
// refusal explains an error that is the cloud's answer, and returns nil for any other.
func (a Access) Ask(ctx context.Context, cloud string, refusal func(error) *Problem, ask func(*Web) (*poolv1.CloudAnswer, error)) (answer *poolv1.CloudAnswer, err error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if ca := a.Secret[CAKey]; len(ca) > 0 {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(ca) {
			return nil, BadCredentials("%s holds no certificate: give the CA in PEM form, or remove the key", CAKey)
		}
	}
	web := &Web{ctx: ctx, cloud: cloud, transport: a.Transport(config), guarded: !a.Ambient}
	web.Client = &http.Client{Transport: web, CheckRedirect: backend.NoRedirect}
	defer (&http.Client{Transport: web.transport}).CloseIdleConnections()

	// Microsoft's library panics at a token that is JSON's null, and one pool must not end the manager.
	defer func() {
		if failure := recover(); failure != nil {
			utilruntime.HandleErrorWithContext(ctx, fmt.Errorf("%v", failure), "Panic while asking a cloud", "cloud", cloud, "stack", string(debug.Stack()))
			answer, err = nil, Problemf(poolv1.CloudUnreachableReason, "%s gave no usable answer, and reading it failed: check any URL in the credentials, and the manager's log", cloud)
		}
	}()
	if answer, err = ask(web); err == nil {
		return answer, nil
	}
	problem, _ := errors.AsType[*Problem](err)
	return nil, cmp.Or(web.silence(), problem, refusal(err),
		Problemf(poolv1.CloudUnreachableReason, "%s gave no usable answer: check any URL in the credentials, and any proxy on the way", cloud))
}

// Web carries an SDK's requests for one question, those for signing in too.
type Web struct {
	*http.Client
	// ctx is the question's. Google's library signs in without one.
	ctx       context.Context
	cloud     string
	transport http.RoundTripper
	guarded   bool

	requests, bytes atomic.Int64
	// unanswered is why the last request got no answer. The SDKs turn that into text if it was a sign-in.
	unanswered atomic.Pointer[error]
}

// RoundTrip holds every request to CheckEndpoint, also one to a URL that a server has named.
func (w *Web) RoundTrip(request *http.Request) (response *http.Response, err error) {
	if w.requests.Add(1) > mostRequests {
		err = errEndless
	} else if w.guarded {
		err = CheckEndpoint("a URL that "+w.cloud+" led to", request.URL.String())
	}
	if err == nil {
		response, err = w.fetch(request.Clone(w.ctx))
	} else if request.Body != nil {
		request.Body.Close()
	}
	w.unanswered.Store(&err)
	return response, err
}

// fetch reads the whole reply, so that one which breaks off is not taken for one that is malformed.
func (w *Web) fetch(request *http.Request) (*http.Response, error) {
	// The transport then unpacks the reply, and the limit is on what comes out.
	if request.Header.Get("Accept-Encoding") == "gzip" {
		request.Header.Del("Accept-Encoding")
	}
	response, err := w.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, mostBytes+1-w.bytes.Load()))
	if err != nil {
		return nil, err
	}
	if w.bytes.Add(int64(len(body))) > mostBytes {
		return nil, errEndless
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// silence explains why there was no reply, and is nil if there was one.
func (w *Web) silence() *Problem {
	err := *cmp.Or(w.unanswered.Load(), new(error))
	if w.ctx.Err() != nil {
		err = context.DeadlineExceeded
	}
	if problem, refused := errors.AsType[*Problem](err); refused || err == nil {
		return problem
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return BadCredentials("cannot ask %s (%s): put its CA in %s", w.cloud, backend.Cause(err), CAKey)
	}
	// What net/http quotes is the server's, and can be anything.
	cause, _, _ := strings.Cut(backend.Cause(err), ` "`)
	// Which of these a hang-up gives is a matter of timing.
	if slices.ContainsFunc([]error{io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.EPIPE}, func(end error) bool { return errors.Is(err, end) }) ||
		strings.HasSuffix(cause, "server closed idle connection") {
		cause = "it hung up"
	}
	return Problemf(poolv1.CloudUnreachableReason, "cannot ask %s (%s): check that the manager can reach it, and any URL in the credentials", w.cloud, cause)
}

// SortedZones sorts zones in place, and drops those that a reply has repeated or left without a name.
func SortedZones(zones []string) []string {
	slices.Sort(zones)
	return slices.DeleteFunc(slices.Compact(zones), func(zone string) bool { return zone == "" })
}

// metadataHosts are those of AWS and GCP that are not link-local.
var metadataHosts = []string{"metadata", "metadata.google.internal", "metadata.goog", "fd00:ec2::254", "fd00:ec2::23", "fd20:ce::254"}

// CheckEndpoint refuses a URL that would show credentials to the network, or could be a metadata
// service. Those speak plain HTTP, on addresses that are not loopback.
func CheckEndpoint(field, endpoint string) error {
	location, err := url.Parse(endpoint)
	if err != nil || location.Hostname() == "" || location.User != nil {
		return BadCredentials("%s is no plain URL: give one such as https://api.example.com", field)
	}
	host := strings.ToLower(strings.TrimSuffix(location.Hostname(), "."))
	address, err := netip.ParseAddr(host)
	if err == nil {
		address = address.Unmap().WithZone("")
		host = address.String()
	}
	switch {
	case address.IsLinkLocalUnicast(), slices.Contains(metadataHosts, host):
		return BadCredentials("%s is a metadata address, which only the manager's flag %s can lead to: correct it", field, AmbientFlag)
	case location.Scheme == "https", location.Scheme == "http" && (address.IsLoopback() || location.Hostname() == "localhost"):
		return nil
	default:
		return BadCredentials("%s must start with https://", field)
	}
}

// errorCode matches a word such as InvalidSubnetID.NotFound, invalid_grant or AADSTS7000215.
var errorCode = regexp.MustCompile(`^[A-Za-z][A-Za-z_.]{0,63}[0-9]{0,8}$`)

// throttled are the codes that AWS and GCP send with 400 or 403, where others send 429.
var throttled = []string{"Throttling", "ThrottlingException", "RequestLimitExceeded", "rateLimitExceeded", "userRateLimitExceeded"}

// Refused makes the Problem of an answer that is an error. It is nil for a status that is none.
func Refused(cloud string, status int, code, remedy string) *Problem {
	if !errorCode.MatchString(code) {
		code = ""
	}
	answer := backend.OneLine(fmt.Sprintf("%s answers %d %s %s", cloud, status, http.StatusText(status), code))
	switch {
	case status < http.StatusMultipleChoices:
		return nil
	case status < http.StatusBadRequest:
		return BadCredentials("%s: redirects are not followed, so correct any URL in the credentials", answer)
	case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout, slices.Contains(throttled, code):
		return Problemf(poolv1.CloudUnreachableReason, "%s. It is asked again until it is back", answer)
	default:
		return BadCredentials("%s: %s", answer, remedy)
	}
}
