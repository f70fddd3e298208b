package network

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"
	"time"
)

// Gateway returns an HTTP proxy into the network, for programs that cannot be given Dial.
func (n *Network) Gateway() http.Handler {
	forward := &httputil.ReverseProxy{
		Rewrite: func(*httputil.ProxyRequest) {},
		Transport: &http.Transport{IdleConnTimeout: time.Minute, DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			connection, err := n.Dial(ctx, network, address)
			if err != nil {
				return nil, &dialError{err}
			}
			return connection, nil
		}},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			// 502 says that the request may have arrived, which it cannot without a connection.
			status := http.StatusBadGateway
			if _, unsent := errors.AsType[*dialError](err); unsent {
				status = http.StatusServiceUnavailable
			}
			http.Error(w, err.Error(), status)
		},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodConnect:
			n.tunnel(w, r)
		case r.URL.IsAbs():
			forward.ServeHTTP(w, r)
		default:
			http.Error(w, "this is the sandbox's proxy, not a web server", http.StatusBadRequest)
		}
	})
}

type dialError struct{ error }

func (n *Network) tunnel(w http.ResponseWriter, r *http.Request) {
	server, dialErr := n.Dial(r.Context(), "tcp", r.URL.Host)
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		if dialErr == nil {
			server.Close()
		}
		return
	}
	defer client.Close()
	if dialErr != nil {
		// Go's clients show the reason phrase and drop the body.
		_, _ = io.WriteString(client, "HTTP/1.1 503 "+strings.Join(strings.Fields(dialErr.Error()), " ")+"\r\nContent-Length: 0\r\n\r\n")
		return
	}
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	Splice(struct {
		io.Reader
		io.WriteCloser
	}{buffered, client}, server)
}

// Splice copies both ways until either side ends, and then closes both.
func Splice(a, b io.ReadWriteCloser) {
	done := make(chan struct{}, 2)
	copyTo := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from)
		done <- struct{}{}
	}
	go copyTo(a, b)
	go copyTo(b, a)
	<-done
	a.Close()
	b.Close()
}

// Forward leads every connection on a listener to an address, until the listener is closed.
func Forward(listener net.Listener, address string) {
	ForwardWith(listener, func() (net.Conn, error) { return net.DialTimeout("tcp", address, dialTimeout) })
}

// ForwardWith is Forward to wherever dial leads.
func ForwardWith(listener net.Listener, dial func() (net.Conn, error)) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			server, err := dial()
			if err != nil {
				client.Close()
				return
			}
			Splice(client, server)
		}()
	}
}
