package cloud

import (
	"mime"
	"net/http"
	"net/url"
	"strings"
)

// request is one whose body has been read. It came from a listener, or straight from a client's transport.
type request struct {
	*http.Request
	host string
	body []byte
}

// form returns the body's parameters. A body that is not declared to be a form, or is none, has no parameters.
func (r request) form() url.Values {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	values, err := url.ParseQuery(string(r.body))
	if err != nil || mediaType != "application/x-www-form-urlencoded" {
		return url.Values{}
	}
	return values
}

// bearer returns the access token, or "".
func (r request) bearer() string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return token
}

// origin is the scheme and host that the client used.
func (r request) origin() string {
	if r.TLS != nil || r.URL.Scheme == "https" {
		return "https://" + r.host
	}
	return "http://" + r.host
}

// isOwn reports whether address is path on this host. Either scheme will do, as a proxy may have ended TLS.
func (r request) isOwn(address, path string) bool {
	return strings.EqualFold(address, "https://"+r.host+path) || strings.EqualFold(address, "http://"+r.host+path)
}
