package hivelocity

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
	// text is Hivelocity's own, without secrets. It is empty for a page from a proxy.
	text    string
	message string
}

func (r *refusal) Error() string { return r.message }

func (r *refusal) says(text string) bool { return strings.Contains(strings.ToLower(r.text), text) }

func refusalOf(err error) (*refusal, bool) { return errors.AsType[*refusal](err) }

func refusedWith(err error, statuses ...int) (*refusal, bool) {
	r, ok := refusalOf(err)
	return r, ok && slices.Contains(statuses, r.status)
}

// declined returns a refusal that may be about the device. The vendor does not say which status that has.
func declined(err error) (*refusal, bool) {
	r, ok := refusalOf(err)
	return r, ok && r.text != "" && r.status >= http.StatusBadRequest && r.status != http.StatusUnauthorized && r.status != http.StatusNotFound
}

func (c *client) replyError(sent request, response *http.Response) error {
	r := &refusal{status: response.StatusCode, text: c.errorText(sent, httpkit.ErrorBody(response))}
	r.message = strings.TrimSuffix(fmt.Sprintf("%s answered %d %s: %s", c.server, r.status, http.StatusText(r.status), r.text), ": ")

	class := driver.Misconfigured
	switch status := r.status; {
	case status >= http.StatusInternalServerError:
		// Nothing says that a reload which ends so has not begun.
		class = driver.OutcomeUnknown
	case status == http.StatusConflict:
		class = driver.Transient
	case status < http.StatusBadRequest:
		r.message = fmt.Sprintf("%s redirects to another address, and redirects are not followed: set %s to the final URL", c.server, urlKey)
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		r.message += "; the API key is wrong, has been replaced by a newer one, or lacks a permission: check it in Hivelocity's portal"
	case status == http.StatusNotFound:
		r.message += fmt.Sprintf("; check that %s is the URL of Hivelocity's API", urlKey)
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
	parts := slices.Concat(reply.Message, reply.Description)
	for _, byField := range []map[string]texts{reply.SchemaErrors, reply.Errors} {
		for _, field := range slices.Sorted(maps.Keys(byField)) {
			parts = append(parts, field+": "+strings.Join(byField[field], " "))
		}
	}
	text := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
	if quotes(text, sent.script) {
		return "(a reply that quotes the bootstrap data)"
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
