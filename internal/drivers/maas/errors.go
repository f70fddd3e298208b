package maas

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// refusal is an answer other than success.
type refusal struct {
	status int
	// text is MAAS's own, without secrets. It is empty for a page from a proxy.
	text string
	// retry is true if MAAS asked for the request to be made again.
	retry   bool
	message string
}

func (r *refusal) Error() string { return r.message }

// refusedWith returns MAAS's answer if it has one of the statuses and is not a request to retry.
func refusedWith(err error, statuses ...int) (*refusal, bool) {
	r, ok := errors.AsType[*refusal](err)
	return r, ok && !r.retry && slices.Contains(statuses, r.status)
}

func (c *client) replyError(sent request, response *http.Response) error {
	wait := httpkit.AskedWait(response)
	r := &refusal{status: response.StatusCode, text: c.errorText(sent, response), retry: wait > 0}
	r.message = strings.TrimSuffix(fmt.Sprintf("%s answered %d %s: %s", c.server, r.status, http.StatusText(r.status), r.text), ": ")

	class := driver.Misconfigured
	switch status := r.status; {
	case status == http.StatusBadGateway, status == http.StatusGatewayTimeout, status >= 500 && r.text == "" && !r.retry:
		// A proxy gave up, and MAAS may still be at work.
		class = driver.OutcomeUnknown
		r.message += "; check that MAAS is up behind its proxy"
	case r.retry, status >= 500, status == http.StatusConflict, status == http.StatusTooManyRequests:
		class = driver.Transient
	case status < 400:
		r.message = fmt.Sprintf("%s redirects to another address, and redirects are not followed: set %s to the final URL, which usually starts with https:// and has port 5443", c.server, endpointKey)
	case status == http.StatusUnauthorized && strings.Contains(r.text, "Expired timestamp"):
		r.message = fmt.Sprintf("MAAS at %s finds the manager's clock more than 5 minutes behind its own: synchronize the clocks", c.server)
	case status == http.StatusUnauthorized && strings.Contains(r.text, "Nonce already used"):
		class, r.message = driver.Transient, fmt.Sprintf("MAAS at %s saw one request twice", c.server)
	case status == http.StatusUnauthorized:
		r.message = fmt.Sprintf("MAAS at %s rejected the API key: set %s to a current key from the API keys page of your MAAS profile", c.server, apiKeyKey)
	case status == http.StatusNotFound:
		r.message += fmt.Sprintf("; check that %s is the URL of a MAAS region", endpointKey)
	}
	return &driver.Error{Class: class, RetryAfter: wait, Throttled: r.status == http.StatusTooManyRequests, Err: r}
}

// errorText makes one short line of an error's body, which may be text, JSON or a proxy's page.
func (c *client) errorText(sent request, response *http.Response) string {
	body := httpkit.ErrorBody(response)
	text := strings.TrimSpace(string(body))
	var byField map[string][]string
	var list []string
	switch {
	case strings.HasPrefix(text, "<"):
		return ""
	case json.Unmarshal(body, &byField) == nil:
		for _, field := range slices.Sorted(maps.Keys(byField)) {
			list = append(list, field+": "+strings.Join(byField[field], " "))
		}
		text = strings.Join(list, "; ")
	case json.Unmarshal(body, &list) == nil:
		text = strings.Join(list, "; ")
	}
	// A server that echoes the request may cut it short, so look for the start of the data.
	if data := sent.params.Get("user_data"); data != "" && strings.Contains(text, data[:min(len(data), 16)]) {
		return "(a reply that quotes the bootstrap data)"
	}
	return httpkit.Redact(text, c.key.consumer, c.key.token, c.key.secret)
}
