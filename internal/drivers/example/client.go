package example

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

const maxReplyMiB = 16

// client never retries: only the core knows when that is safe.
type client struct {
	server, token string
	http          *http.Client
}

// send makes one request, with a JSON body unless body is nil.
func send[Reply any](ctx context.Context, c client, method, path string, body any) (reply Reply, err error) {
	var encoded []byte
	if body != nil {
		if encoded, err = json.Marshal(body); err != nil {
			return reply, driver.Errorf(driver.Misconfigured, "cannot make a request for %s: %w", c.server, err)
		}
	}
	request, err := httpkit.NewRequest(ctx, method, c.server, path, "application/json", encoded)
	if err != nil {
		return reply, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	response, err := c.http.Do(request)
	if err != nil {
		return reply, remote.Unanswered(c.server, err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return reply, c.classify(response)
	}
	err = remote.Decode(c.server, response, maxReplyMiB, &reply)
	return reply, err
}

// classify gives a refusal the class that tells the core what to do about it.
func (c client) classify(response *http.Response) error {
	// Only the code is shown. The message beside it may quote the request, and so the bootstrap data.
	var body struct{ Code string }
	_ = json.Unmarshal(httpkit.ErrorBody(response), &body) // A proxy's page has no code.
	refusal := httpkit.NewRefusal(c.server, response.StatusCode, httpkit.Redact(body.Code, c.token))

	err := &driver.Error{Class: driver.Misconfigured, Err: refusal}
	switch status := response.StatusCode; {
	case status >= http.StatusInternalServerError: // A proxy may have passed the request on.
		err.Class = driver.OutcomeUnknown
	case status == http.StatusTooManyRequests:
		err.Class, err.Throttled, err.RetryAfter = driver.Transient, true, httpkit.AskedWait(response)
	case body.Code == codeTaken:
		err.Class = driver.NotOurs
	case body.Code == codeNoSuchVM, body.Code == codeWrongState: // The VM has changed since it was read.
		err.Class = driver.Transient
	case status == http.StatusUnprocessableEntity:
		refusal.Message += "; correct the machine's image, cpus or memoryMiB"
	default:
		refusal.Message += "; check " + remote.URLKey + " and " + tokenKey + " in the credentials"
	}
	return err
}
