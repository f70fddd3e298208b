package bench_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/nodeyard/nodeyard/internal/sandbox/guest"
	"github.com/nodeyard/nodeyard/internal/sandbox/network"
	"github.com/nodeyard/nodeyard/internal/sandbox/process"
	"github.com/nodeyard/nodeyard/test/bench/null"
)

// helperVariable holds a helper in JSON, and makes this test binary that helper.
const helperVariable = "NODEYARD_BENCH_HELPER"

// helper is a process of its own, so that it is measured as the manager is. It is the null provider,
// or if it has no management cluster, only so many hollow nodes.
type helper struct {
	Dir, Management string
	Nodes           int
	// Workload is set for hollow nodes.
	Workload *null.Workload
	// Endpoint is the simulated address that guests join, and Listener the real one.
	Endpoint netip.AddrPort
	Listener string
}

func (h helper) startedFile() string { return filepath.Join(h.Dir, "started") }

func (h helper) start(b *testing.B, env ...string) int {
	b.Helper()
	encoded, err := json.Marshal(h)
	self, selfErr := os.Executable()
	must(b, errors.Join(err, selfErr))
	return startProcess(b, process.Spec{Name: "helper", Path: self, LogDir: h.Dir, Env: append(env, helperVariable+"="+string(encoded))})
}

// runAsHelper returns nil only in a process that is none.
func runAsHelper() error {
	encoded := os.Getenv(helperVariable)
	if encoded == "" {
		return nil
	}
	var h helper
	if err := json.Unmarshal([]byte(encoded), &h); err != nil {
		return err
	}
	ctx := context.Background()
	ctrl.SetLogger(klog.Background())
	if h.Management == "" {
		for i := range h.Nodes {
			go h.Workload.RunNode(ctx, fmt.Sprint("node-", i), "")
		}
		select {}
	}
	config, err := clientcmd.BuildConfigFromFlags("", h.Management)
	if err == nil {
		err = null.Run(ctx, config, h.starter(ctx), func() { _ = os.WriteFile(h.startedFile(), nil, 0o600) })
	}
	return fmt.Errorf("the null provider has ended: %w", err)
}

func (h helper) starter(ctx context.Context) null.Starter {
	if h.Workload != nil {
		return null.HollowNodes(ctx, *h.Workload)
	}
	fleet := &guest.Fleet{Network: network.New(false), DiskDir: filepath.Join(h.Dir, "disks"), LogDir: filepath.Join(h.Dir, "consoles")}
	fleet.Network.Bind(h.Endpoint, h.Listener)
	return null.Guests(fleet)
}
