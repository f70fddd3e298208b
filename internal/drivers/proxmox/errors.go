package proxmox

import (
	"bytes"
	"cmp"
	"encoding/json"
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

// readRefusal marks the page of a proxy as inconclusive. The text may be empty: older servers put it only
// in the reason phrase, which a proxy drops. So no decision about an instance rests on the text.
func (c *client) readRefusal(response *http.Response) *httpkit.Refusal {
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

	r := &httpkit.Refusal{Status: response.StatusCode, Fields: body.Errors}
	// Proxmox sends no body with a 401, nor when it forbids an upload.
	fromProxmox := body.Data != nil || r.Status == http.StatusUnauthorized || r.Status >= statusNotForwarded || (r.Status == http.StatusForbidden && len(raw) == 0)
	r.Inconclusive = !fromProxmox

	_, phrase, _ := strings.Cut(response.Status, " ")
	if phrase == http.StatusText(r.Status) || strings.HasPrefix(phrase, "status code") {
		phrase = ""
	}
	parts := []string{cmp.Or(body.Message, phrase)}
	for _, field := range slices.Sorted(maps.Keys(body.Errors)) {
		parts = append(parts, field+": "+body.Errors[field])
	}
	r.Text = httpkit.Redact(strings.Join(parts, " "), c.secret)
	return r
}

// collision matches the texts of failures that come from running into someone else's work, and so
// say nothing against the request or the VM.
var collision = regexp.MustCompile(`(?i)can't lock file|cfs-lock|locked command timed out|is locked|no quorum|got no worker|checksum mismatch|` +
	`configuration file|config file already exists|failed: File exists|already running|is running|hostname lookup`)

func (c *client) classify(server string, sent request, r *httpkit.Refusal, retryAfter time.Duration) error {
	fromProxmox := !r.Inconclusive
	operation := sent.method + " " + sent.path
	r.Message = fmt.Sprintf("Proxmox answered %s with %d: %s", operation, r.Status, cmp.Or(r.Text, "(no text; a proxy on the way may have dropped it)"))
	class := driver.Misconfigured
	switch status := r.Status; {
	case status == statusNotForwarded:
		class, r.Message = driver.Transient, r.Message+"; the host in that path cannot be reached"
	case status > statusNotForwarded:
		class, r.Message = driver.OutcomeUnknown, r.Message+"; the host in that path does not answer"
	// After any other status of a proxy's the request may have arrived, whatever wait it asks for.
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable && !fromProxmox && retryAfter > 0:
		class, r.Message = driver.Transient, fmt.Sprintf("%s answered %d, and asks for fewer requests", server, status)
	case status == http.StatusInternalServerError && !fromProxmox && r.Text != "":
		class, r.Message = driver.OutcomeUnknown, fmt.Sprintf("%s answered %s with %d (%s): check that host, and any proxy in front of it", server, operation, status, r.Text)
	case status >= 500 && !fromProxmox:
		class, r.Message = driver.OutcomeUnknown, fmt.Sprintf("%s answered %d %s: check that Proxmox is up behind its proxy", server, status, http.StatusText(status))
	case status < 400:
		r.Message = remote.Redirected(server) + ", which usually starts with https://"
	case !fromProxmox:
		r.Message = fmt.Sprintf("%s answered %d, and the reply does not look like Proxmox's: check that %s points to Proxmox VE, usually on port 8006", server, status, urlKey)
	case status == http.StatusUnauthorized:
		r.Message = fmt.Sprintf("Proxmox rejected the token %s: check %s and %s, and that neither the token nor its user has expired", c.tokenID, tokenKey, secretKey)
	case status == http.StatusForbidden:
		r.Message += fmt.Sprintf("; grant the missing privilege to the token %s, and to its user", c.tokenID)
	// A change that could not be applied is a 400.
	case status == http.StatusInternalServerError && r.Text == "", collision.MatchString(r.Text):
		class = driver.Transient
	}
	return &driver.Error{Class: class, RetryAfter: retryAfter, Throttled: r.Status == http.StatusTooManyRequests, Err: r}
}
