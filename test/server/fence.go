// Package server lets the drivers be tested against a real server. A fence stands between them, and
// passes a write only once its own read has shown that it stays within one pool.
package server

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

// fence is the part of a target that the back ends share.
type fence struct {
	origin *url.URL
	// others are further hosts of the same server, by the port under which the driver knows them.
	others map[string]*url.URL
	client *http.Client
	// judge returns why a write may not pass, and else may return what to do once the server has
	// accepted it. It is called for one write at a time.
	judge func(request *http.Request, body []byte) (accepted func(), err error)

	mu         sync.Mutex
	violations []string
	// answers are the replies to the writes that passed.
	answers []string
}

// Environment looks up a variable.
type Environment func(string) string

func (env Environment) require(names ...string) error {
	if missing := slices.DeleteFunc(names, func(name string) bool { return env(name) != "" }); len(missing) > 0 {
		return fmt.Errorf("export %s, as for a cluster template", strings.Join(missing, " and "))
	}
	return nil
}

func parseLocation(location string) (*url.URL, error) {
	parsed, err := url.Parse(strings.TrimSpace(location))
	if err != nil || parsed.Host == "" {
		return nil, errors.New("the server's URL is not valid: give it as in a credentials Secret")
	}
	return parsed, nil
}

func newFence(location, caBase64, insecure string) (*fence, error) {
	origin, err := parseLocation(location)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{InsecureSkipVerify: insecure == "true"}
	if caBase64 != "" {
		ca, err := base64.StdEncoding.DecodeString(caBase64)
		if config.RootCAs = x509.NewCertPool(); err != nil || !config.RootCAs.AppendCertsFromPEM(ca) {
			return nil, errors.New("the server's CA is no certificate in base64: give the output of `base64 -w0 FILE`")
		}
	}
	return &fence{origin: origin, client: &http.Client{
		Timeout: 5 * time.Minute, Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Start implements world.Target.
func (f *fence) Start(sim.Hardware) (http.Handler, func()) { return f, func() {} }

// Violations returns the writes that were stopped since it was last called.
func (f *fence) Violations() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	stopped := f.violations
	f.violations = nil
	return stopped
}

func (f *fence) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body) // It is in memory.
	isWrite, accepted := request.Method != http.MethodGet, func() {}
	if isWrite {
		f.mu.Lock()
		defer f.mu.Unlock()
		if then, err := f.judge(request, body); then != nil {
			accepted = then
		} else if err != nil {
			f.violations = append(f.violations, fmt.Sprintf("%s %s was stopped: %v", request.Method, request.URL.RequestURI(), err))
			http.Error(w, "stopped by the test's fence", http.StatusForbidden)
			return
		}
	}
	outgoing, to := request.Clone(request.Context()), cmp.Or(f.others[request.URL.Port()], f.origin)
	outgoing.URL.Scheme, outgoing.URL.Host, outgoing.Host, outgoing.RequestURI = to.Scheme, to.Host, "", ""
	outgoing.Body, outgoing.ContentLength = http.NoBody, int64(len(body))
	if len(body) > 0 {
		outgoing.Body = io.NopCloser(bytes.NewReader(body))
	}
	response, reply, err := f.send(outgoing)
	// Without an answer it may have been accepted.
	if err != nil || response.status < http.StatusMultipleChoices {
		accepted()
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	if isWrite {
		f.answers = append(f.answers, string(reply))
	}
	maps.Copy(w.Header(), response.header)
	// Proxmox may say what is wrong only here.
	if reasoned, ok := w.(sim.ReasonWriter); ok {
		reasoned.SetReason(response.reason)
	}
	w.WriteHeader(response.status)
	_, _ = w.Write(reply)
}

type head struct {
	status int
	reason string
	header http.Header
}

func (f *fence) send(request *http.Request) (head, []byte, error) {
	response, err := f.client.Do(request)
	if err != nil {
		return head{}, nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	_, reason, _ := strings.Cut(response.Status, " ")
	return head{response.StatusCode, reason, response.Header}, body, err
}

// read makes a request of the fence's own.
func read[Reply any](f *fence, request *http.Request) (reply Reply, err error) {
	response, body, err := f.send(request)
	if err != nil {
		return reply, err
	}
	if response.status != http.StatusOK {
		return reply, fmt.Errorf("%s answers %d %s: check the credentials", request.URL.Path, response.status, response.reason)
	}
	return reply, json.Unmarshal(body, &reply)
}

// unknown stands in a list of what is held, so that a failed read passes for no clean server.
func unknown(err error) []sim.Instance { return []sim.Instance{{ID: "unknown", State: err.Error()}} }
