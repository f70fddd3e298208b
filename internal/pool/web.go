package pool

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// Whoever writes a Secret chooses the server, so what one question may take is bounded. The longest
// real answer is Azure's list of a region's sizes, with some megabytes.
const (
	mostRequests = 500
	mostBytes    = 64 << 20
)

var errEndless = errors.New("the answer does not end")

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
		err = CheckEndpoint("a URL that "+w.cloud+" returned", request.URL.String())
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
		return BadCredentials("cannot ask %s (%s): put its CA in %s", w.cloud, httpkit.Cause(err), CAKey)
	}
	// What net/http quotes is the server's, and can be anything.
	cause, _, _ := strings.Cut(httpkit.Cause(err), ` "`)
	// Which of these a hang-up gives is a matter of timing.
	if slices.ContainsFunc([]error{io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.EPIPE}, func(end error) bool { return errors.Is(err, end) }) ||
		strings.HasSuffix(cause, "server closed idle connection") {
		cause = "it closed the connection"
	}
	return Problemf(poolv1.CloudUnreachableReason, "cannot ask %s (%s): check that the manager can reach it, and any URL in the credentials", w.cloud, cause)
}

// metadataHosts are those of AWS and GCP that are not link-local.
var metadataHosts = []string{"metadata", "metadata.google.internal", "metadata.goog", "fd00:ec2::254", "fd00:ec2::23", "fd20:ce::254"}

// CheckEndpoint refuses a URL that would show credentials to the network, or could be a metadata
// service. Those speak plain HTTP, on addresses that are not loopback.
func CheckEndpoint(field, endpoint string) error {
	location, err := url.Parse(endpoint)
	if err != nil || location.Hostname() == "" || location.User != nil {
		return BadCredentials("%s is not a plain URL: give one such as https://api.example.com", field)
	}
	host := strings.ToLower(strings.TrimSuffix(location.Hostname(), "."))
	address, err := netip.ParseAddr(host)
	if err == nil {
		address = address.Unmap().WithZone("")
		host = address.String()
	}
	switch {
	case address.IsLinkLocalUnicast(), slices.Contains(metadataHosts, host):
		return BadCredentials("%s is a metadata address, which the manager contacts only for its own identity, with the flag %s: correct it", field, AmbientFlag)
	case location.Scheme == "https", location.Scheme == "http" && (address.IsLoopback() || location.Hostname() == "localhost"):
		return nil
	default:
		return BadCredentials("%s must start with https://", field)
	}
}
