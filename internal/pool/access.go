package pool

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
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

// ErrUnusable stands for a reply that an SDK takes, though it lacks what was asked for.
var ErrUnusable = errors.New("the reply does not come from the cloud's API")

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
	web.Client = &http.Client{Transport: web, CheckRedirect: httpkit.NoRedirect}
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

// errorCode matches a word such as InvalidSubnetID.NotFound, invalid_grant or AADSTS7000215.
var errorCode = regexp.MustCompile(`^[A-Za-z][A-Za-z_.]{0,63}[0-9]{0,8}$`)

// throttled are the codes that AWS and GCP send with 400 or 403, where others send 429.
var throttled = []string{"Throttling", "ThrottlingException", "RequestLimitExceeded", "rateLimitExceeded", "userRateLimitExceeded"}

// Refused makes the Problem of an answer that is an error. It is nil for a status that is none.
func Refused(cloud string, status int, code, remedy string) *Problem {
	if !errorCode.MatchString(code) {
		code = ""
	}
	answer := driver.OneLine(fmt.Sprintf("%s answers %d %s %s", cloud, status, http.StatusText(status), code))
	switch {
	case status < http.StatusMultipleChoices:
		return nil
	case status < http.StatusBadRequest:
		return BadCredentials("%s: redirects are not followed, so correct any URL in the credentials", answer)
	case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout, slices.Contains(throttled, code):
		return Problemf(poolv1.CloudUnreachableReason, "%s. Nodeyard keeps trying until it is back", answer)
	default:
		return BadCredentials("%s: %s", answer, remedy)
	}
}
