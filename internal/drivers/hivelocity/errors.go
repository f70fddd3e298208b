package hivelocity

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// declined returns a refusal that may be about the device. The vendor does not say which status that has.
func declined(err error) (*httpkit.Refusal, bool) {
	r, ok := httpkit.RefusalOf(err)
	return r, ok && r.Text != "" && r.Status >= http.StatusBadRequest && r.Status != http.StatusUnauthorized && r.Status != http.StatusNotFound
}

func (c *client) replyError(sent request, response *http.Response) error {
	r := httpkit.NewRefusal(c.server, response.StatusCode, c.errorText(sent, httpkit.ErrorBody(response)))

	class := driver.Misconfigured
	switch status := r.Status; {
	case status >= http.StatusInternalServerError:
		// Nothing says that a reload which ends so has not begun.
		class = driver.OutcomeUnknown
	case status == http.StatusConflict:
		class = driver.Transient
	case status < http.StatusBadRequest:
		r.Message = remote.Redirected(c.server)
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		r.Message += "; the API key is wrong, has been replaced by a newer one, or lacks a permission: check it in Hivelocity's portal"
	case status == http.StatusNotFound:
		r.Message += fmt.Sprintf("; check that %s is the URL of Hivelocity's API", urlKey)
	}
	return &driver.Error{Class: class, Err: r}
}

// texts is a string or a list of them.
type texts []string

func (t *texts) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) == nil {
		*t = texts{one}
	} else if json.Unmarshal(data, (*[]string)(t)) != nil {
		*t = nil
	}
	return nil
}

// errorText makes one short line of an error's body, in whichever of its four shapes.
func (c *client) errorText(sent request, body []byte) string {
	var reply struct {
		Message      texts            `json:"message"`
		Description  texts            `json:"description"`
		SchemaErrors map[string]texts `json:"schema_errors"`
		Errors       map[string]texts `json:"errors"`
	}
	// Whatever part has another shape is left out.
	_ = json.Unmarshal(body, &reply)
	parts := slices.Concat([]string(reply.Message), []string(reply.Description), httpkit.FieldErrors(reply.SchemaErrors), httpkit.FieldErrors(reply.Errors))
	text := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
	if quotes(text, sent.script) {
		return httpkit.QuotesBootstrapData
	}
	return httpkit.Redact(text, c.key)
}

// quotes reports whether the text has a piece of the script that is long enough to be a secret.
func quotes(text, script string) bool {
	const piece = 16
	for word := range strings.FieldsSeq(script) {
		for i := 0; i+piece <= len(word); i += piece / 2 {
			if strings.Contains(text, word[i:i+piece]) {
				return true
			}
		}
	}
	return false
}
