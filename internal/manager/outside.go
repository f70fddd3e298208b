package manager

import (
	"crypto/rand"
	"crypto/tls"
	"encoding/binary"
	"net"
	"net/http"
	"net/url"
	"time"
)

// transports returns a maker of HTTP transports that go through proxy or, if it is empty, through
// the proxy that the environment names.
func transports(proxy string) func(*tls.Config) http.RoundTripper {
	choose := http.ProxyFromEnvironment
	if proxy != "" {
		choose = func(*http.Request) (*url.URL, error) { return url.Parse(proxy) }
	}
	return func(config *tls.Config) http.RoundTripper {
		return &http.Transport{
			Proxy: choose, TLSClientConfig: config,
			DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
			TLSHandshakeTimeout: 10 * time.Second,
			MaxIdleConnsPerHost: 16,
			// Shorter than any server's: a write on a connection that it has just closed would have
			// an unknown outcome.
			IdleConnTimeout: 4 * time.Second,
		}
	}
}

// secureRandom is a rand.Source on the system's generator.
type secureRandom struct{}

func (secureRandom) Uint64() uint64 {
	var bytes [8]byte
	_, _ = rand.Read(bytes[:]) // It never fails.
	return binary.LittleEndian.Uint64(bytes[:])
}
