package network_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nodeyard/nodeyard/internal/sandbox/network"
)

func serve(t *testing.T, name string) (address string, requests *atomic.Int32) {
	t.Helper()
	requests = &atomic.Int32{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, name)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String(), requests
}

// through fetches a URL by way of the network's gateway, and returns the body or the error.
func through(t *testing.T, n *network.Network, target string) string {
	t.Helper()
	gateway := httptest.NewServer(n.Gateway())
	defer gateway.Close()
	proxy, _ := url.Parse(gateway.URL)
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, target, http.NoBody)
	response, err := (&http.Transport{Proxy: http.ProxyURL(proxy), DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func TestASealedNetworkReachesOnlyWhatIsBound(t *testing.T) {
	address, requests := serve(t, "outside")
	sealed := network.New(false)
	for _, target := range []string{"http://" + address, "https://" + address, "http://" + strings.Replace(address, "127.0.0.1", "localhost", 1)} {
		if got := through(t, sealed, target); !strings.Contains(got, "isolated from the network") {
			t.Errorf("%s: got %q", target, got)
		}
	}
	if _, err := sealed.Dial(t.Context(), "tcp", address); !errors.Is(err, network.ErrSealed) || requests.Load() != 0 {
		t.Errorf("got %v and %d requests", err, requests.Load())
	}
	if got := through(t, network.New(true), "http://"+address); got != "outside" {
		t.Errorf("an open network got %q", got)
	}
}

func TestAVirtualAddressPassesToTheNextMachine(t *testing.T) {
	n, virtual := network.New(false), netip.MustParseAddrPort("198.18.0.10:80")
	n.AddResolver(func(name string) ([]netip.Addr, bool) {
		return []netip.Addr{netip.MustParseAddr("198.18.0.11"), virtual.Addr()}, name == "api.test"
	})
	first, _ := serve(t, "first")
	second, _ := serve(t, "second")
	unbindFirst, unbindSecond := n.Bind(virtual, first), n.Bind(virtual, second)
	for _, step := range []struct {
		want string
		then func()
	}{{"first", unbindFirst}, {"second", unbindSecond}, {"nothing in the sandbox listens", func() {}}} {
		if got := through(t, n, "http://api.test"); !strings.Contains(got, step.want) {
			t.Errorf("got %q, want %q", got, step.want)
		}
		step.then()
	}
}

func TestADialersRefusalReachesTheClient(t *testing.T) {
	n, address := network.New(false), netip.MustParseAddrPort("198.19.0.64:6443")
	n.AddNames(address.Addr(), "api.sandbox.invalid")
	n.BindDialer(address, func(context.Context) (net.Conn, error) { return nil, errors.New("it cannot start:\nthe disk is full") })
	if got := through(t, n, "https://API.sandbox.invalid:6443"); !strings.Contains(got, "it cannot start: the disk is full") {
		t.Errorf("got %q", got)
	}
}
