package pools_test

import (
	"context"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"

	"k8s.io/client-go/rest"

	"github.com/nodeyard/nodeyard/internal/sandbox/openshift"
)

// front is one test's way to a shared cluster. It counts, and can break.
type front struct {
	*httptest.Server
	kubeconfig string
	// writes counts those that were sent on.
	writes atomic.Int64

	mu sync.Mutex
	// intercept, if set, gets each request in place of the cluster, and a handler that sends it on.
	intercept func(w http.ResponseWriter, r *http.Request, cluster http.Handler)
	// thawed is open while the watches are frozen.
	thawed chan struct{}
}

func serveTLS(o *operator, handler http.Handler) (server *httptest.Server, ca []byte) {
	server = httptest.NewUnstartedServer(handler)
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.StartTLS()
	o.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}

func (o *operator) newFront(cluster *openshift.Cluster) *front {
	o.Helper()
	config := cluster.PoolConfig()
	target, err := url.Parse(config.Host)
	o.must(err)
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(config))
	o.must(err)
	f := &front{thawed: make(chan struct{})}
	close(f.thawed)
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, Transport: transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		ModifyResponse: func(response *http.Response) error {
			if response.Request.URL.Query().Has("watch") {
				response.Body = freezable{response.Body, response.Request.Context(), f}
			}
			return nil
		},
	}
	forward := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			f.writes.Add(1)
		}
		proxy.ServeHTTP(w, r)
	})
	f.Server, config.CAData = serveTLS(o, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		intercept := f.intercept
		f.mu.Unlock()
		if intercept == nil {
			forward(w, r)
		} else {
			intercept(w, r, forward)
		}
	}))
	config.Host = f.URL
	kubeconfig, err := openshift.Kubeconfig(config)
	o.must(err)
	f.kubeconfig = string(kubeconfig)
	return f
}

func (f *front) set(intercept func(w http.ResponseWriter, r *http.Request, cluster http.Handler)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.intercept = intercept
}

// cut breaks every connection, now and from now on.
func (f *front) cut() {
	f.set(func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) })
	f.CloseClientConnections()
}

// freeze holds back what the watches would tell, and lets other requests through.
func (f *front) freeze() (thaw func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.thawed = make(chan struct{})
	return sync.OnceFunc(func() { close(f.thawed) })
}

type freezable struct {
	io.ReadCloser
	ctx   context.Context
	front *front
}

func (b freezable) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	b.front.mu.Lock()
	thawed := b.front.thawed
	b.front.mu.Unlock()
	select {
	case <-thawed:
	case <-b.ctx.Done():
	}
	return n, err
}

// hang answers nothing for as long as the client waits.
func hang(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	// The server notices that the client has left only once the body is read.
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}
