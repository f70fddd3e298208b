package maas

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

const (
	// requestTimeout leaves room for MAAS's own 90 s of retries, and for a slow BMC.
	requestTimeout = 2 * time.Minute
	// maxReplyMiB fits 19,000 hosts of 27 kB. The time-out comes first: at 35 ms for each host, a
	// list can have some 3,400.
	maxReplyMiB = 512
)

// client speaks MAAS's REST API 2.0. It never retries: only the lifecycle knows when that is safe.
type client struct {
	server string
	key    apiKey
	http   *http.Client
	random rand.Source
}

func newClient(c credentials, environment driver.Environment) *client {
	return &client{server: c.server, key: c.key, random: environment.Random, http: httpkit.NewClient(environment, c.tls, requestTimeout)}
}

type request struct {
	method string
	// path is relative to /api/2.0/ and ends in a slash.
	path string
	op   string
	// params go in the query of a GET, and in the body of a POST or PUT.
	params url.Values
}

func get[Reply any](ctx context.Context, c *client, path string, query url.Values) (Reply, error) {
	return send[Reply](ctx, c, request{method: http.MethodGet, path: path, params: query})
}

func post[Reply any](ctx context.Context, c *client, path, op string, form url.Values) (Reply, error) {
	return send[Reply](ctx, c, request{method: http.MethodPost, path: path, op: op, params: form})
}

func send[Reply any](ctx context.Context, c *client, r request) (Reply, error) {
	var reply Reply
	httpRequest, err := c.build(ctx, r)
	if err != nil {
		return reply, err
	}
	response, err := c.http.Do(httpRequest)
	if err != nil {
		return reply, remote.Unanswered(c.server, err)
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusNoContent:
		return reply, nil
	case http.StatusOK:
		err := remote.Decode(c.server, response, maxReplyMiB, &reply)
		return reply, err
	default:
		return reply, c.replyError(r, response)
	}
}

func (c *client) build(ctx context.Context, r request) (*http.Request, error) {
	query, body := url.Values{}, ""
	if r.method == http.MethodGet && r.params != nil {
		query = r.params
	} else {
		body = r.params.Encode()
	}
	if r.op != "" {
		query.Set("op", r.op)
	}
	built, err := httpkit.NewRequest(ctx, r.method, c.server, "/api/2.0/"+r.path, httpkit.FormType, []byte(body))
	if err != nil {
		return nil, err
	}
	built.URL.RawQuery = query.Encode()
	built.Header.Set("Authorization", c.authorization())
	return built, nil
}

// authorization signs one request. MAAS takes each nonce once.
func (c *client) authorization() string {
	return fmt.Sprintf(`OAuth oauth_version="1.0", oauth_signature_method="PLAINTEXT", oauth_consumer_key="%s", `+
		`oauth_token="%s", oauth_signature="%s", oauth_nonce="%016x%016x", oauth_timestamp="%d"`,
		url.QueryEscape(c.key.consumer), url.QueryEscape(c.key.token), url.QueryEscape("&"+c.key.secret),
		c.random.Uint64(), c.random.Uint64(), time.Now().Unix())
}
