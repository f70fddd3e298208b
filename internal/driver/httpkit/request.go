// Package httpkit is what the drivers of HTTP APIs share: TLS settings, requests, bounded replies,
// the classes of network errors, and a cache for lists that change slowly. It never retries a request.
package httpkit

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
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
	if contentType != "" && (method == http.MethodPost || method == http.MethodPut) {
		request.Header.Set("Content-Type", contentType)
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "nodeyard")
	return request, nil
}

// ErrorBody reads as much of a refusal as a message could need.
func ErrorBody(response *http.Response) []byte {
	const most = 64 << 10
	body, _ := io.ReadAll(io.LimitReader(response.Body, most))
	return body
}

// AskedWait is what the header Retry-After says, or zero.
func AskedWait(response *http.Response) time.Duration {
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	return time.Duration(seconds) * time.Second
}

// Redact makes a server's text fit for a message, without the secrets that it may echo.
func Redact(text string, secrets ...string) string {
	// No real secret is shorter, and hiding one that is would garble the text.
	const shortest = 8
	for _, secret := range secrets {
		if len(secret) >= shortest {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return driver.OneLine(text)
}
