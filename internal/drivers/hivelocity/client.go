package hivelocity

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

const (
	requestTimeout = 2 * time.Minute
	// maxReplyMiB fits a list of some 5,000 devices with their scripts.
	maxReplyMiB = 256
	// The documented limit, until a reply names one.
	usualLimit, unknownReset = 3600, time.Minute
)

// client speaks Hivelocity's API v2. It never retries: only the lifecycle knows when that is safe.
type client struct {
	server, key string
	http        *http.Client
	quotas      *driver.Quotas
	// limit is the one that the last reply named.
	limit atomic.Int64
}

func newClient(c credentials, environment driver.Environment) *client {
	return &client{server: c.server, key: c.key, quotas: environment.Quotas, http: httpkit.NewClient(environment, c.tls, requestTimeout)}
}

type request struct {
	method string
	// path is relative to /api/v2, and may have a query.
	path string
	body []byte
	// script is the secret part of the body.
	script  string
	urgency driver.Urgency
}

func get[Reply any](ctx context.Context, c *client, path string) (Reply, error) {
	return send[Reply](ctx, c, request{method: http.MethodGet, path: path})
}

// poll is a get that may go on when little of the rate limit is left.
func poll[Reply any](ctx context.Context, c *client, path string) (Reply, error) {
	return send[Reply](ctx, c, request{method: http.MethodGet, path: path, urgency: driver.Poll})
}

func put[Reply, Body any](ctx context.Context, c *client, path string, body Body, script string) (Reply, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		var none Reply
		return none, driver.Errorf(driver.Misconfigured, "cannot make a request for %s: %w", c.server, err)
	}
	return send[Reply](ctx, c, request{method: http.MethodPut, path: path, body: encoded, script: script})
}

func send[Reply any](ctx context.Context, c *client, r request) (Reply, error) {
	var reply Reply
	var contentType string
	if r.body != nil {
		contentType = "application/json"
	}
	built, err := httpkit.NewRequest(ctx, r.method, c.server, r.path, contentType, r.body)
	if err != nil {
		return reply, err
	}
	built.Header.Set("X-API-KEY", c.key)

	if err := c.spend(cmp.Or(r.urgency, driver.Work)); err != nil {
		return reply, err
	}
	response, err := c.http.Do(built)
	if err != nil {
		return reply, remote.Unanswered(c.server, err)
	}
	defer response.Body.Close()
	c.report(response)
	switch status := response.StatusCode; {
	case status == http.StatusTooManyRequests:
		return reply, cmp.Or(c.spend(driver.Poll), driver.Errorf(driver.Transient, "%s is limiting requests", c.server))
	case status >= http.StatusMultipleChoices:
		return reply, c.replyError(r, response)
	}
	err = remote.Decode(c.server, response, maxReplyMiB, &reply)
	return reply, err
}

func (c *client) spend(urgency driver.Urgency) error {
	return c.quotas.Spend(c.server, c.lastLimit(), urgency)
}

func (c *client) lastLimit() int { return cmp.Or(int(c.limit.Load()), usualLimit) }

// report feeds the limiter that all keys share, since Hivelocity counts by source address.
func (c *client) report(response *http.Response) {
	limit, limitErr := strconv.Atoi(response.Header.Get("X-RateLimit-Limit"))
	remaining, remainingErr := strconv.Atoi(response.Header.Get("X-RateLimit-Remaining"))
	seconds, resetErr := strconv.Atoi(response.Header.Get("X-RateLimit-Reset"))
	allowance := driver.Allowance{Limit: limit, Remaining: remaining, ResetIn: time.Duration(min(seconds, int(time.Hour/time.Second))) * time.Second}
	refused := response.StatusCode == http.StatusTooManyRequests
	switch complete := errors.Join(limitErr, remainingErr, resetErr) == nil && limit > 0; {
	case !complete && !refused:
		return
	case !complete:
		allowance = driver.Allowance{Limit: c.lastLimit(), ResetIn: unknownReset}
	case refused:
		allowance.Remaining = 0
	}
	c.limit.Store(int64(allowance.Limit))
	c.quotas.Report(c.server, allowance)
}
