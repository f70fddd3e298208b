package world

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/netip"

	"k8s.io/client-go/rest"

	simkubemark "github.com/nodeyard/nodeyard/internal/sandbox/sim/kubemark"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
)

// ManagerEnv is what a command has in place of the manager. Its requests are counted, and struck by
// faults, as the manager's are.
func (w *World) ManagerEnv(environment map[string]string) *managerenv.Manager {
	command := &managerRun{world: w, kill: func() {}}
	return &managerenv.Manager{
		Reader: w.Kube, Args: []string{"--hivelocity-url=https://" + Server},
		Management:  &rest.Config{Host: "https://" + Server, BearerToken: simkubemark.Token, Transport: command, QPS: -1},
		Resolve:     func(context.Context, string) ([]netip.Addr, error) { return nil, errors.New("no such host") },
		Environment: func(name string) string { return environment[name] },
		Transport:   func(*tls.Config) http.RoundTripper { return command },
	}
}
