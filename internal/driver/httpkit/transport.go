package httpkit

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// Remote names a server, and the keys of the Secret that say how to reach it.
type Remote struct {
	Product                    string
	URLKey, CAKey, InsecureKey string
}

// Trust says which certificates of a server to accept.
type Trust struct {
	TLS *tls.Config
	ca  string
}

// Fingerprint is that of credentials which have this trust and the given other parts.
func (t Trust) Fingerprint(parts ...string) string {
	return driver.Fingerprint(append(slices.Clip(parts), t.ca, strconv.FormatBool(t.TLS.InsecureSkipVerify))...)
}

// Trust reads the values under CAKey and InsecureKey.
func (r Remote) Trust(value func(key string) string) (Trust, error) {
	ca, insecure := value(r.CAKey), value(r.InsecureKey)
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if ca != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(ca)) {
			return Trust{}, driver.Errorf(driver.Misconfigured, "%s holds no certificate: give the CA in PEM form, or remove the key", r.CAKey)
		}
	}
	if insecure != "" {
		skip, err := strconv.ParseBool(insecure)
		if err != nil {
			return Trust{}, driver.Errorf(driver.Misconfigured, "%s is neither true nor false: set one of these, or remove the key", r.InsecureKey)
		}
		config.InsecureSkipVerify = skip
	}
	return Trust{config, ca}, nil
}

// NoRedirect is for every driver's http.Client. Following a redirect would turn a write into a GET,
// and hand the credentials to another host.
func NoRedirect(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// Unanswered classifies the error of an http.Client. Only OutcomeUnknown means that the request
// may have left.
func (r Remote) Unanswered(server string, err error) error {
	if classified, ok := errors.AsType[*driver.Error](err); ok {
		return classified
	}
	if invalid, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return driver.Errorf(driver.Misconfigured, "the TLS certificate of %s is not trusted (%s): put its CA in %s, and use a host name that the certificate lists", server, distrust(invalid), r.CAKey)
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return driver.Errorf(driver.Misconfigured, "%s does not speak TLS: start %s with http://, or use %s's TLS port", server, r.URLKey, r.Product)
	}

	class := driver.OutcomeUnknown
	sent, cause := innermost(err)
	if !sent {
		class = driver.Transient
	}
	return driver.Errorf(class, "cannot reach %s at %s (%w): check %s, and that %s is up and can be reached from the manager", r.Product, server, cause, r.URLKey, r.Product)
}

// Cause says why a request got no answer, in words that stay the same from one try to the next.
func Cause(err error) string {
	if invalid, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "its TLS certificate is not trusted: " + distrust(invalid)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "no answer in time"
	}
	_, cause := innermost(err)
	return driver.OneLine(cause.Error())
}

func distrust(invalid *tls.CertificateVerificationError) string {
	// What follows the colon can hold the present time.
	cause, _, _ := strings.Cut(strings.TrimPrefix(invalid.Err.Error(), "x509: "), ":")
	return cause
}

// innermost drops the local port, which differs each time. It reports false if the request cannot have left.
func innermost(err error) (sent bool, cause error) {
	cause, sent = err, true
	if wrapped, ok := errors.AsType[*url.Error](cause); ok {
		cause = wrapped.Err
	}
	for {
		failed, ok := errors.AsType[*net.OpError](cause)
		if !ok {
			break
		}
		if failed.Op == "dial" || failed.Op == "proxyconnect" {
			sent = false
		}
		cause = failed.Err
	}
	if lookup, ok := errors.AsType[*net.DNSError](cause); ok {
		cause = fmt.Errorf("cannot resolve %s", lookup.Name)
	}
	return sent, cause
}
