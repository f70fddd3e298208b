package proxmox

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

const (
	// requestTimeout leaves room for the 30 s that a host allows another to which it forwards.
	requestTimeout = time.Minute
	// maxReplyMiB fits a list of some 100,000 guests.
	maxReplyMiB = 64
)

// client speaks Proxmox VE's API. Any host answers for the whole cluster, so it moves on to the
// next URL when one fails. It never sends a write twice: only the lifecycle knows when that is safe.
type client struct {
	credentials
	http *http.Client
	// current is the index of the URL to try first.
	current atomic.Int32
}

func newClient(c credentials, environment driver.Environment) *client {
	return &client{credentials: c, http: httpkit.NewClient(environment, c.tls, requestTimeout)}
}

type request struct {
	method string
	// path is relative to /api2/json, and escaped.
	path string
	// params go in the body of a POST or PUT, and else in the query.
	params url.Values
	// body, if not nil, is sent in place of params.
	body        []byte
	contentType string
}

func get[Reply any](ctx context.Context, c *client, path string, query url.Values) (Reply, error) {
	reply, err := send[Reply](ctx, c, request{method: http.MethodGet, path: path, params: query})
	return reply, driver.Settled(err)
}

func send[Reply any](ctx context.Context, c *client, r request) (Reply, error) {
	var (
		reply Reply
		first error
	)
	start := int(c.current.Load())
	for i := range c.urls {
		index := (start + i) % len(c.urls)
		answered, err := c.sendTo(ctx, c.urls[index], r, func(data json.RawMessage) error { return json.Unmarshal(data, &reply) })
		if answered || ctx.Err() != nil {
			return reply, err
		}
		c.current.CompareAndSwap(int32(index), int32((index+1)%len(c.urls)))
		if r.method != http.MethodGet && driver.Is(err, driver.OutcomeUnknown) {
			return reply, err
		}
		// The error of the first URL in the Secret, so that the message is the same each time.
		if index == 0 {
			first = err
		}
	}
	return reply, first
}

// through returns a client that asks only one of the URLs.
func (c *client) through(server string) *client {
	single := &client{credentials: c.credentials, http: c.http}
	single.urls = []string{server}
	return single
}

func (c *client) currentURL() string { return c.urls[c.current.Load()] }

// sendTo reports whether a working Proxmox answered, whatever it said.
func (c *client) sendTo(ctx context.Context, server string, r request, decode func(json.RawMessage) error) (bool, error) {
	built, err := c.build(ctx, server, r)
	if err != nil {
		return false, err
	}
	response, err := c.http.Do(built)
	if err != nil {
		return false, remote.Unanswered(server, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		refused := c.readRefusal(response)
		return !refused.Inconclusive && !strings.Contains(refused.Text, "no quorum"), c.classify(server, r, refused, httpkit.AskedWait(response))
	}
	var envelope struct {
		Data json.RawMessage `json:"data"`
	}
	if err := remote.Decode(server, response, maxReplyMiB, &envelope); err != nil {
		return false, err
	}
	if decode(envelope.Data) != nil {
		return false, remote.Garbled(server)
	}
	return true, nil
}

func (c *client) build(ctx context.Context, server string, r request) (*http.Request, error) {
	hasBody := httpkit.HasBody(r.method)
	if hasBody && r.body == nil {
		r.body = []byte(r.params.Encode())
	}
	built, err := httpkit.NewRequest(ctx, r.method, server, "/api2/json"+r.path, cmp.Or(r.contentType, httpkit.FormType), r.body)
	if err != nil {
		return nil, err
	}
	if !hasBody {
		built.URL.RawQuery = r.params.Encode()
	}
	built.Header.Set("Authorization", "PVEAPIToken="+c.tokenID+"="+c.secret)
	return built, nil
}

func hostPath(host string) string { return "/nodes/" + url.PathEscape(host) }

func vmPath(host, id string) string { return hostPath(host) + "/qemu/" + url.PathEscape(id) }
