package process

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// Ports come from below the kernel's ephemeral range, so that no outgoing connection takes one
// between its choice and the start of the program that listens on it.
const (
	firstPort = 20000
	portCount = 12000
)

// Ports hands out free loopback ports. The zero value is ready for use.
type Ports struct {
	mu    sync.Mutex
	given map[int]bool
}

// Loopback returns the address of a port on the loopback interface.
func Loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

// Assign gives each zero port a free one, and keeps the others from being given out.
func (p *Ports) Assign(ports ...*int) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.given == nil {
		p.given = map[int]bool{}
	}
	for _, port := range ports {
		for tries := 0; *port == 0; tries++ {
			if tries == portCount {
				return errors.New("found no free port on 127.0.0.1: is the loopback interface up?")
			}
			if candidate := firstPort + rand.IntN(portCount); !p.given[candidate] && free(candidate) {
				*port = candidate
			}
		}
		p.given[*port] = true
	}
	return nil
}

func free(port int) bool {
	listener, err := net.Listen("tcp", Loopback(port))
	return err == nil && listener.Close() == nil
}
