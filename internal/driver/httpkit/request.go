// Package httpkit is what the drivers of HTTP APIs share: TLS settings, requests, bounded replies,
// the classes of network errors, and a cache for lists that change slowly. It never retries a request.
package httpkit

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// The errors of ServerURL. Neither quotes the text, into which a key is sometimes pasted.
var (
	ErrNoURL    = errors.New("is not an http:// or https:// URL")
	ErrNotPlain = errors.New("has a user name, query or fragment")
)

// ServerURL spells a URL one way however the user wrote it, and takes apiPath off its end. Claims
// store the result, so it must not change.
func ServerURL(text string, apiPath *regexp.Regexp) (string, error) {
	parsed, err := url.Parse(text)
	if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Hostname() == "" {
		return "", ErrNoURL
	}
	if parsed.User != nil || parsed.RawQuery != "" || parsed.Fragment != "" {
		return "", ErrNotPlain
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme]
	return parsed.Scheme + "://" + strings.TrimSuffix(strings.ToLower(parsed.Host), defaultPort) + apiPath.ReplaceAllString(parsed.EscapedPath(), ""), nil
}

// NewClient returns a client for a single server.
func NewClient(e driver.Environment, config *tls.Config, timeout time.Duration) *http.Client {
	return &http.Client{Transport: e.Transport(config), Timeout: timeout, CheckRedirect: NoRedirect}
}

// FormType is the content type of url.Values.
const FormType = "application/x-www-form-urlencoded"

// NewRequest makes one that asks for JSON. contentType is that of the body of a POST or PUT. The
// error is Misconfigured.
func NewRequest(ctx context.Context, method, server, path, contentType string, body []byte) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, method, server+path, bytes.NewReader(body))
	if err != nil {
		return nil, driver.Errorf(driver.Misconfigured, "cannot make a request for %s: %w", server, err)
	}
	if contentType != "" && HasBody(method) {
		request.Header.Set("Content-Type", contentType)
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "nodeyard")
	return request, nil
}

// HasBody reports whether a request's parameters go into its body.
func HasBody(method string) bool { return method == http.MethodPost || method == http.MethodPut }
