package network

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

// Behind returns an empty network that asks another sandbox's gateway, at host:port, for every
// address that it does not have. It dials nothing else.
func Behind(gateway string) *Network {
	n := New(false)
	n.upstream = gateway
	return n
}

func (n *Network) dialUpstream(ctx context.Context, destination string) (net.Conn, error) {
	connection, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", n.upstream)
	if err != nil {
		return nil, fmt.Errorf("the sandbox that simulates the site does not answer: %w", err)
	}
	_ = connection.SetDeadline(time.Now().Add(2 * dialTimeout)) // A TCP connection has deadlines.
	request := &http.Request{Method: http.MethodConnect}
	reader := bufio.NewReader(connection)
	var response *http.Response
	if _, err = fmt.Fprintf(connection, "CONNECT %[1]s HTTP/1.1\r\nHost: %[1]s\r\n\r\n", destination); err == nil {
		response, err = http.ReadResponse(reader, request) //nolint:bodyclose // The body is the connection.
	}
	if err == nil && response.StatusCode != http.StatusOK {
		_, reason, _ := strings.Cut(response.Status, " ")
		err = errors.New(reason)
	}
	if err != nil {
		connection.Close()
		return nil, err
	}
	return tunneled{connection, reader}, connection.SetDeadline(time.Time{})
}

// tunneled keeps what was read along with the gateway's answer.
type tunneled struct {
	net.Conn
	reader io.Reader
}

func (t tunneled) Read(p []byte) (int, error) { return t.reader.Read(p) }
