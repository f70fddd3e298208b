package prepare

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

const (
	// requestTimeout leaves room for MAAS's list of some 3,000 hosts.
	requestTimeout = 2 * time.Minute
	maxReplyBytes  = 512 << 20
)

// errUnanswered is for a request that may or may not have had its effect.
var errUnanswered = errors.New("no answer")

// server sends requests to one site. It repeats none, and follows no redirect.
type server struct {
	url    string
	client *http.Client
	// sign adds the credentials, and secrets are those that a reply must not put into a message.
	sign    func(*http.Request)
	secrets []string
	// explain finds the cause in a refusal.
	explain func(response *http.Response, body []byte) string
}

func (o Options) client(config *tls.Config) *http.Client {
	return &http.Client{Transport: o.Transport(config), Timeout: requestTimeout, CheckRedirect: httpkit.NoRedirect}
}

// as returns the same server with other credentials.
func (s server) as(sign func(*http.Request), secrets ...string) server {
	s.sign, s.secrets = sign, secrets
	return s
}

// send decodes the reply into a value, unless that is nil. A refusal is an httpkit.Refusal.
func (s server) send(ctx context.Context, method, path string, form url.Values, into any) error {
	request, err := httpkit.NewRequest(ctx, method, s.url, path, httpkit.FormType, []byte(form.Encode()))
	if err != nil {
		return err
	}
	if s.sign != nil {
		s.sign(request)
	}
	response, err := s.client.Do(request)
	if err != nil {
		return fmt.Errorf("%w from %s (%s)", errUnanswered, s.url, httpkit.Cause(err))
	}
	defer response.Body.Close()
	switch response.StatusCode / 100 {
	case 2:
	case 3:
		target, _, _ := strings.Cut(response.Header.Get("Location"), "?")
		path, _, _ = strings.Cut(path, "?")
		return fmt.Errorf("%s redirects to %s: run the command with that URL", s.url, httpkit.Redact(strings.TrimSuffix(target, path), s.secrets...))
	default:
		var text string
		if !strings.Contains(response.Header.Get("Content-Type"), "html") {
			text = httpkit.Redact(s.explain(response, httpkit.ErrorBody(response)), s.secrets...)
		}
		return httpkit.NewRefusal(s.url, response.StatusCode, text)
	}
	if into != nil && json.NewDecoder(io.LimitReader(response.Body, maxReplyBytes)).Decode(into) != nil {
		return fmt.Errorf("%w from %s that can be read: check the URL, and any proxy on the way", errUnanswered, s.url)
	}
	return nil
}

func refusedWith(err error, status int) bool {
	_, is := httpkit.RefusedWith(err, status)
	return is
}
