package httpkit

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// Refusal is an answer other than success. A driver wraps it in a driver.Error, which gives it a class.
type Refusal struct { //nolint:errname // Callers read it as an answer, not as a failure.
	Status int
	// Text is the server's own, without secrets. It may be empty, as for the page of a proxy.
	Text string
	// Fields holds the complaints about single parameters, if the driver needs them apart.
	Fields map[string]string
	// Inconclusive is true if the answer is no verdict on the request: it comes from a proxy, or asks
	// for the request to be made again.
	Inconclusive bool
	// Message is what users are shown.
	Message string
}

// NewRefusal returns a refusal whose message quotes the status and the text.
func NewRefusal(server string, status int, text string) *Refusal {
	message := fmt.Sprintf("%s answered %d %s: %s", server, status, http.StatusText(status), text)
	return &Refusal{Status: status, Text: text, Message: strings.TrimSuffix(message, ": ")}
}

func (r *Refusal) Error() string { return r.Message }

// Says reports whether the text, in lower case, has the phrase.
func (r *Refusal) Says(phrase string) bool { return strings.Contains(strings.ToLower(r.Text), phrase) }

// RefusalOf returns the answer behind an error, if the server gave one.
func RefusalOf(err error) (*Refusal, bool) { return errors.AsType[*Refusal](err) }

// RefusedWith returns the answer behind an error if it is conclusive and has one of the statuses.
func RefusedWith(err error, statuses ...int) (*Refusal, bool) {
	r, ok := RefusalOf(err)
	return r, ok && !r.Inconclusive && slices.Contains(statuses, r.Status)
}

// Redirected is the message for a redirect.
func (r Remote) Redirected(server string) string {
	return fmt.Sprintf("%s redirects to another address, and redirects are not followed: set %s to the final URL", server, r.URLKey)
}

// QuotesBootstrapData takes the place of a text that echoes a request's bootstrap data.
const QuotesBootstrapData = "(a reply that quotes the bootstrap data)"

// FieldErrors lists complaints as "field: text", sorted so that a message stays the same.
func FieldErrors[Texts ~[]string](byField map[string]Texts) []string {
	var list []string
	for _, field := range slices.Sorted(maps.Keys(byField)) {
		list = append(list, field+": "+strings.Join(byField[field], " "))
	}
	return list
}

// ErrorBody reads as much of a refusal as a message could need.
func ErrorBody(response *http.Response) []byte {
	const most = 64 << 10
	body, _ := io.ReadAll(io.LimitReader(response.Body, most))
	return body
}

// AskedWait is what the header Retry-After says, or zero.
func AskedWait(response *http.Response) time.Duration {
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	return time.Duration(seconds) * time.Second
}

// Redact makes a server's text fit for a message, without the secrets that it may echo.
func Redact(text string, secrets ...string) string {
	// No real secret is shorter, and hiding one that is would garble the text.
	const shortest = 8
	for _, secret := range secrets {
		if len(secret) >= shortest {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return driver.OneLine(text)
}
