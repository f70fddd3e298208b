package proxmox

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

// The statuses with which a host reports that it could not forward a request.
const (
	statusUnreachable = 595
	statusTimedOut    = 596
)

const jsonType = "application/json;charset=UTF-8"

// apiError fails a request, or gives a task its exit status.
type apiError struct {
	status  int
	message string
	// fields has the problem with each parameter.
	fields map[string]string
	delay  time.Duration
	form   bodyForm
	// unterminated is true for the few messages that do not end in a newline.
	unterminated bool
}

// bodyForm is how the body of an error is written, which depends on the layer that refused.
type bodyForm int

const (
	jsonBody bodyForm = iota
	// plainBody is the bare message, from pveproxy itself.
	plainBody
	// emptyBody is for what is refused along with the credentials.
	emptyBody
)

func (e *apiError) Error() string {
	var text strings.Builder
	text.WriteString(e.message)
	for _, name := range slices.Sorted(maps.Keys(e.fields)) {
		fmt.Fprintf(&text, " %s: %s", name, strings.TrimSpace(e.fields[name]))
	}
	return text.String()
}

func refusal(status int, format string, args ...any) error {
	return &apiError{status: status, message: fmt.Sprintf(format, args...)}
}

// plainRefusal is pveproxy's own. Its message is sent as it is.
func plainRefusal(status int, format string, args ...any) error {
	return &apiError{status: status, message: fmt.Sprintf(format, args...), form: plainBody, unterminated: true}
}

func failure(format string, args ...any) error {
	return refusal(http.StatusInternalServerError, format, args...)
}

func forbidden(format string, args ...any) error {
	return refusal(http.StatusForbidden, "Permission check failed ("+format+")", args...)
}

func invalidFields(fields map[string]string) error {
	return &apiError{status: http.StatusBadRequest, message: "Parameter verification failed.", fields: fields}
}

func invalid(field, format string, args ...any) error {
	return invalidFields(map[string]string{field: fmt.Sprintf(format, args...)})
}

type reply struct {
	status              int
	reason, contentType string
	body                []byte
	// delay is the server's own time. If a reply comes from sooner within it, that is sent instead.
	delay  time.Duration
	sooner <-chan reply
	// dropped closes the connection instead of answering.
	dropped bool
}

type envelope[Data any] struct {
	Data    Data              `json:"data"`
	Total   int               `json:"total,omitempty"`
	Errors  map[string]string `json:"errors,omitempty"`
	Message string            `json:"message,omitempty"`
}

func (e envelope[Data]) reply(status int) reply {
	body, _ := json.Marshal(e) // The views hold nothing that cannot be encoded.
	return reply{status: status, contentType: jsonType, body: body}
}

func ok[Data any](data Data) reply { return envelope[Data]{Data: data}.reply(http.StatusOK) }

func null() reply { return ok[*struct{}](nil) }

// paged returns the part of a list that the start and limit parameters ask for.
func paged[Row any](rows []Row, p Params) reply {
	part := rows[min(atoi(p["start"]), len(rows)):]
	if limit := p.number("limit", 50); limit > 0 {
		part = part[:min(limit, len(part))]
	}
	return envelope[[]Row]{Data: append([]Row{}, part...), Total: len(rows)}.reply(http.StatusOK)
}

// unavailable is the page of a proxy that gets no answer from Proxmox.
func unavailable() reply {
	return reply{
		status: http.StatusServiceUnavailable, contentType: "text/html",
		body: []byte("<html><head><title>503 Service Unavailable</title></head></html>"),
	}
}

func (s *Simulator) errorReply(err error) reply {
	e, known := errors.AsType[*apiError](err)
	if !known {
		e = &apiError{status: http.StatusInternalServerError, message: err.Error()}
	}
	var message string
	if s.site.ErrorText == PhraseAndMessage {
		message = e.message + strings.Repeat("\n", bit(!e.unterminated))
	}
	answer := reply{status: e.status}
	switch {
	case e.status >= statusUnreachable:
	case e.form == plainBody:
		answer.body = []byte(message)
	case e.form == jsonBody:
		answer = envelope[*struct{}]{Errors: e.fields, Message: message}.reply(e.status)
	}
	if s.site.ErrorText != NoText {
		answer.reason, _, _ = strings.Cut(strings.ReplaceAll(e.message, "\r", "\n"), "\n")
	}
	answer.delay = s.scaled(e.delay)
	return answer
}

func (a reply) send(w http.ResponseWriter) {
	header := w.Header()
	if a.status != http.StatusServiceUnavailable {
		header.Set("Server", "pve-api-daemon/3.0")
		header.Set("Cache-Control", "max-age=0")
		header.Set("Pragma", "no-cache")
	}
	if a.contentType != "" {
		header.Set("Content-Type", a.contentType)
	}
	if a.status >= http.StatusBadRequest {
		header.Set("Connection", "close")
	}
	header.Set("Content-Length", fmt.Sprint(len(a.body)))
	if a.reason != "" {
		if writer, can := w.(sim.ReasonWriter); can {
			writer.SetReason(a.reason)
		} else if a.sendRaw(w) {
			return
		}
	}
	w.WriteHeader(a.status)
	_, _ = w.Write(a.body)
}

// sendRaw writes the status line itself. It reports false where it cannot, as with HTTP/2, which
// has no reason phrases.
func (a reply) sendRaw(w http.ResponseWriter) bool {
	header := w.Header().Clone()
	conn, buffer, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return false
	}
	defer conn.Close()
	fmt.Fprintf(buffer, "HTTP/1.1 %d %s\r\n", a.status, a.reason)
	_ = header.Write(buffer)
	fmt.Fprintf(buffer, "\r\n%s", a.body)
	_ = buffer.Flush()
	return true
}
