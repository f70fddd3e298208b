package manager

import (
	"crypto/rand"
	"crypto/tls"
	"encoding/binary"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/nodeyard/nodeyard/internal/controller/metrics"
)

// proxies chooses proxy for every request or, if it is empty, the one that the environment names.
func proxies(proxy string) func(*http.Request) (*url.URL, error) {
	if proxy == "" {
		return http.ProxyFromEnvironment
	}
	return func(*http.Request) (*url.URL, error) { return url.Parse(proxy) }
}

// Transports returns a maker of HTTP transports that go through proxies(proxy).
func Transports(proxy string) func(*tls.Config) http.RoundTripper {
	return func(config *tls.Config) http.RoundTripper {
		return &http.Transport{
			Proxy: proxies(proxy), TLSClientConfig: config,
			DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
			TLSHandshakeTimeout: 10 * time.Second,
			MaxIdleConnsPerHost: 16,
			// Shorter than any server's: a write on a connection that it has just closed would have
			// an unknown outcome.
			IdleConnTimeout: 4 * time.Second,
		}
	}
}

func measured(backendName string, transports func(*tls.Config) http.RoundTripper) func(*tls.Config) http.RoundTripper {
	return func(config *tls.Config) http.RoundTripper { return metrics.Measured(backendName, transports(config)) }
}

// SecureRandom is a rand.Source on the system's generator.
type SecureRandom struct{}

// Uint64 implements rand.Source.
func (SecureRandom) Uint64() uint64 {
	var bytes [8]byte
	_, _ = rand.Read(bytes[:]) // It never fails.
	return binary.LittleEndian.Uint64(bytes[:])
}
