package kubemark

import (
	"io"
	"net/http"
)

// maxReplyMiB has room for a list of some 50,000 hollow nodes' Pods.
const maxReplyMiB = 256

// guardedTransport stands between client-go and the cluster that runs the nodes.
type guardedTransport struct {
	server string
	next   http.RoundTripper
}

func (t guardedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	// client-go would send a write again. Only the lifecycle knows when that is safe: the cluster may
	// have been paused since.
	if request.Method != http.MethodGet {
		response.Header.Del("Retry-After")
	}
	body := &limitedBody{response.Body, t.server, maxReplyMiB << 20}
	if response.ContentLength > body.left {
		body.left = -1
	}
	response.Body = body
	return response, nil
}

type limitedBody struct {
	io.ReadCloser
	server string
	left   int64
}

func (b *limitedBody) Read(into []byte) (int, error) {
	if b.left < 0 {
		return 0, remote.TooLarge(b.server, maxReplyMiB)
	}
	n, err := b.ReadCloser.Read(into)
	b.left -= int64(n)
	return n, err
}
