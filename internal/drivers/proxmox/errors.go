package proxmox

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// statusNotForwarded says that the answering host could not connect to the one in the path.
// Higher statuses say that it did connect, and then got no answer.
const statusNotForwarded = 595

// refusal is an answer other than success. Its text may be empty: older servers put it only in the
// reason phrase, which a proxy drops. So no decision about an instance rests on the text.
type refusal struct {
	status int
	text   string
	// fields holds the complaints about single parameters.
	fields map[string]string
	// fromProxmox is false for the page of a proxy.
	fromProxmox bool
	retryAfter  time.Duration
	message     string
}

func (r *refusal) Error() string { return r.message }

// refusedWith returns Proxmox's own answer if it has one of the statuses.
func refusedWith(err error, statuses ...int) (*refusal, bool) {
	r, ok := errors.AsType[*refusal](err)
	return r, ok && r.fromProxmox && slices.Contains(statuses, r.status)
}

func (c *client) readRefusal(response *http.Response) *refusal {
	var body struct {
		Data    json.RawMessage   `json:"data"`
		Message string            `json:"message"`
		Errors  map[string]string `json:"errors"`
	}
	raw := bytes.TrimSpace(httpkit.ErrorBody(response))
	// pveproxy's own errors are plain text, and a proxy's are mostly a page that is not worth quoting.
	if json.Unmarshal(raw, &body) != nil && !bytes.HasPrefix(raw, []byte("<")) {
		body.Message = string(raw)
	}

	r := &refusal{status: response.StatusCode, fields: body.Errors, retryAfter: httpkit.AskedWait(response)}
	// Proxmox sends no body with a 401, nor when it forbids an upload.
	r.fromProxmox = body.Data != nil || r.status == http.StatusUnauthorized || r.status >= statusNotForwarded || (r.status == http.StatusForbidden && len(raw) == 0)

	_, phrase, _ := strings.Cut(response.Status, " ")
	if phrase == http.StatusText(r.status) || strings.HasPrefix(phrase, "status code") {
		phrase = ""
	}
	parts := []string{cmp.Or(body.Message, phrase)}
	for _, field := range slices.Sorted(maps.Keys(body.Errors)) {
		parts = append(parts, field+": "+body.Errors[field])
	}
	r.text = httpkit.Redact(strings.Join(parts, " "), c.secret)
	return r
}

// collision matches the texts of failures that come from running into someone else's work, and so
// say nothing against the request or the VM.
var collision = regexp.MustCompile(`(?i)can't lock file|cfs-lock|locked command timed out|is locked|no quorum|got no worker|checksum mismatch|` +
	`configuration file|config file already exists|failed: File exists|already running|is running|hostname lookup`)

func (c *client) classify(server string, sent request, r *refusal) error {
	operation := sent.method + " " + sent.path
	r.message = fmt.Sprintf("Proxmox answered %s with %d: %s", operation, r.status, cmp.Or(r.text, "(no text; a proxy on the way may have dropped it)"))
	class := driver.Misconfigured
	switch status := r.status; {
	case status == statusNotForwarded:
		class, r.message = driver.Transient, r.message+"; the host in that path cannot be reached"
	case status > statusNotForwarded:
		class, r.message = driver.OutcomeUnknown, r.message+"; the host in that path does not answer"
	// After any other status of a proxy's the request may have arrived, whatever wait it asks for.
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable && !r.fromProxmox && r.retryAfter > 0:
		class, r.message = driver.Transient, fmt.Sprintf("%s answered %d, and asks for fewer requests", server, status)
	case status == http.StatusInternalServerError && !r.fromProxmox && r.text != "":
		class, r.message = driver.OutcomeUnknown, fmt.Sprintf("%s answered %s with %d (%s): check that host, and any proxy in front of it", server, operation, status, r.text)
	case status >= 500 && !r.fromProxmox:
		class, r.message = driver.OutcomeUnknown, fmt.Sprintf("%s answered %d %s: check that Proxmox is up behind its proxy", server, status, http.StatusText(status))
	case status < 400:
		r.message = fmt.Sprintf("%s redirects to another address, and redirects are not followed: set %s to the final URL, which usually starts with https://", server, urlKey)
	case !r.fromProxmox:
		r.message = fmt.Sprintf("%s answered %d, and not as Proxmox does: check that %s leads to Proxmox VE, usually on port 8006", server, status, urlKey)
	case status == http.StatusUnauthorized:
		r.message = fmt.Sprintf("Proxmox rejected the token %s: check %s and %s, and that neither the token nor its user has expired", c.tokenID, tokenKey, secretKey)
	case status == http.StatusForbidden:
		r.message += fmt.Sprintf("; grant the missing privilege to the token %s, and to its user", c.tokenID)
	// A change that could not be applied is a 400.
	case status == http.StatusInternalServerError && r.text == "", collision.MatchString(r.text):
		class = driver.Transient
	}
	return &driver.Error{Class: class, RetryAfter: r.retryAfter, Throttled: r.status == http.StatusTooManyRequests, Err: r}
}
