package maas

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

func (c *client) replyError(sent request, response *http.Response) error {
	wait := httpkit.AskedWait(response)
	r := httpkit.NewRefusal(c.server, response.StatusCode, c.errorText(sent, response))
	retry := wait > 0
	r.Inconclusive = retry

	class := driver.Misconfigured
	switch status := r.Status; {
	case status == http.StatusBadGateway, status == http.StatusGatewayTimeout, status >= 500 && r.Text == "" && !retry:
		// A proxy gave up, and MAAS may still be at work.
		class = driver.OutcomeUnknown
		r.Message += "; check that MAAS is up behind its proxy"
	case retry, status >= 500, status == http.StatusConflict, status == http.StatusTooManyRequests:
		class = driver.Transient
	case status < 400:
		r.Message = remote.Redirected(c.server) + ", which usually starts with https:// and has port 5443"
	case status == http.StatusUnauthorized && strings.Contains(r.Text, "Expired timestamp"):
		r.Message = fmt.Sprintf("MAAS at %s reports that the manager's clock is more than 5 minutes behind its own: synchronize the clocks", c.server)
	case status == http.StatusUnauthorized && strings.Contains(r.Text, "Nonce already used"):
		class, r.Message = driver.Transient, fmt.Sprintf("MAAS at %s saw one request twice", c.server)
	case status == http.StatusUnauthorized:
		r.Message = fmt.Sprintf("MAAS at %s rejected the API key: set %s to a current key from the API keys page of your MAAS profile", c.server, apiKeyKey)
	case status == http.StatusNotFound:
		r.Message += fmt.Sprintf("; check that %s is the URL of a MAAS region", endpointKey)
	}
	return &driver.Error{Class: class, RetryAfter: wait, Throttled: r.Status == http.StatusTooManyRequests, Err: r}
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
		text = strings.Join(httpkit.FieldErrors(byField), "; ")
	case json.Unmarshal(body, &list) == nil:
		text = strings.Join(list, "; ")
	}
	// A server that echoes the request may cut it short, so look for the start of the data.
	if data := sent.params.Get("user_data"); data != "" && strings.Contains(text, data[:min(len(data), 16)]) {
		return httpkit.QuotesBootstrapData
	}
	return httpkit.Redact(text, c.key.consumer, c.key.token, c.key.secret)
}
