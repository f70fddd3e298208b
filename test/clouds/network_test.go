package clouds_test

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// patience is only used up by a test that fails.
const patience = time.Minute

// network leads to a test's own listeners, and fails the test at any other address.
type network struct {
	t *testing.T
	// listeners has the addresses that may be dialled.
	listeners sync.Map
	// vendors has a handler for each real host name that a test expects. It is called in memory.
	vendors     map[string]http.Handler
	dials, open atomic.Int32
}

func newNetwork(t *testing.T) *network {
	t.Helper()
	return &network{t: t, vendors: map[string]http.Handler{}}
}

func (n *network) allow(address net.Addr) { n.listeners.Store(address.String(), true) }

// transport never drops an idle connection by itself, so that a forgotten one shows.
func (n *network) transport(config *tls.Config) http.RoundTripper {
	return router{&http.Transport{TLSClientConfig: config, DialContext: n.dial}, n.vendors}
}

func (n *network) dial(ctx context.Context, kind, address string) (net.Conn, error) {
	n.dials.Add(1)
	if _, own := n.listeners.Load(address); !own {
		n.t.Errorf("%s is none of the test's listeners", address)
		return nil, errors.New("not dialled")
	}
	conn, err := new(net.Dialer).DialContext(ctx, kind, address)
	if err != nil {
		return nil, err
	}
	n.open.Add(1)
	return countedConn{conn, sync.OnceFunc(func() { n.open.Add(-1) })}, nil
}

type countedConn struct {
	net.Conn
	closed func()
}

func (c countedConn) Close() error {
	c.closed()
	return c.Conn.Close()
}

type router struct {
	*http.Transport
	vendors map[string]http.Handler
}

func (r router) RoundTrip(request *http.Request) (*http.Response, error) {
	handler := r.vendors[request.URL.Scheme+"://"+request.URL.Host]
	if handler == nil {
		return r.Transport.RoundTrip(request)
	}
	recorder := httptest.NewRecorder()
	handler.ServeHTTP(recorder, request)
	response := recorder.Result()
	response.Request = request
	return response, nil
}

// listen accepts nothing by itself.
func (n *network) listen() net.Listener {
	n.t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(n.t, err)
	n.t.Cleanup(func() { listener.Close() })
	n.allow(listener.Addr())
	return listener
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	if wait.PollUntilContextTimeout(t.Context(), 5*time.Millisecond, patience, true, func(context.Context) (bool, error) { return holds(), nil }) != nil {
		t.Fatalf("waited in vain for %s", what)
	}
}
