package cloud

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"maps"
	"net/http"
)

// requestID is the same in all replies, so that runs can be compared.
const requestID = "5d1c0a52-7e3b-4f60-9a84-0c2f6b1e7d39"

type reply struct {
	status int
	header http.Header
	body   []byte
}

func (r reply) write(w http.ResponseWriter) {
	maps.Copy(w.Header(), r.header)
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body)
}

func (r reply) with(header, value string) reply {
	r.header.Set(header, value)
	return r
}

func newReply(status int, contentType string, body []byte) reply {
	return reply{status: status, header: http.Header{"Content-Type": {contentType}}, body: body}
}

func jsonReply[Body any](status int, body Body) reply {
	return newReply(status, "application/json; charset=utf-8", encode(body))
}

func xmlReply[Body any](status int, body Body) reply {
	data, _ := xml.Marshal(body) // The views hold nothing that cannot be encoded.
	return newReply(status, "text/xml;charset=UTF-8", append([]byte(xml.Header), data...))
}

func htmlReply(status int) reply {
	return newReply(status, "text/html", fmt.Appendf(nil, "<html><head><title>%d %s</title></head></html>", status, http.StatusText(status)))
}

func encode[View any](view View) []byte {
	data, _ := json.Marshal(view) // The views hold nothing that cannot be encoded.
	return data
}

// refusal is an error that has yet to be put in a cloud's format.
type refusal struct {
	status  int
	code    string
	message string
}

func refuse(status int, code, format string, args ...any) *refusal {
	return &refusal{status: status, code: code, message: fmt.Sprintf(format, args...)}
}

func badRequest(code, format string, args ...any) *refusal {
	return refuse(http.StatusBadRequest, code, format, args...)
}
