package sandbox

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/network"
	"github.com/nodeyard/nodeyard/internal/sandbox/pki"
	"github.com/nodeyard/nodeyard/internal/sandbox/podrunner"
	"github.com/nodeyard/nodeyard/internal/sandbox/process"
	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

// startTimeout is generous because a machine that is compiling at the same time is very slow.
const startTimeout = 10 * time.Minute

var errNotForUsers = errors.New("this command is started by `nodeyard sandbox up`")

// server is the sandbox process.
type server struct {
	launch
	settings settings
	programs programs.Set
	reports  *json.Encoder
	cleanups

	ports   process.Ports
	network *network.Network
	// proxy and gatewaySocket lead the sandbox's own programs into the network.
	proxy         string
	gatewaySocket string

	simulatorsCA pki.Pair
	simulators   []simulator
	clouds       []cloud
	remotes      []remote
	custody      sim.Custody

	management *managementCluster
	pods       *podrunner.Runner

	// second is nil until a second management cluster is asked for. secondMu is held while it starts.
	second   atomic.Pointer[secondCluster]
	secondMu sync.Mutex
}

// Serve runs a sandbox until ctx ends. Only Up starts it.
func Serve(ctx context.Context, input io.Reader) error {
	s := &server{}
	if err := json.NewDecoder(input).Decode(&s.launch); err != nil {
		return errNotForUsers
	}
	// A program that inherited the lock or a listener would keep it after a crash of this process.
	for fd := lockFD; fd <= plainFD; fd++ {
		syscall.CloseOnExec(fd)
	}
	reports := os.NewFile(reportFD, "reports")
	s.reports = json.NewEncoder(reports)

	starting, cancel := context.WithTimeout(ctx, startTimeout)
	err := s.start(starting)
	cancel()
	if err != nil {
		s.report(report{Error: err.Error()})
	} else {
		s.report(report{Ready: true})
		reports.Close()
		<-ctx.Done()
	}
	s.stop()
	return err
}

// cleanups undo the steps of a start, the last one first.
type cleanups []func()

func (c *cleanups) onStop(cleanup func()) { *c = append(*c, cleanup) }

func (c *cleanups) stop() {
	for _, cleanup := range slices.Backward(*c) {
		cleanup()
	}
}

func (s *server) start(ctx context.Context) error {
	var err error
	if s.Isolated {
		err = RaiseLoopback()
	} else if !s.Options.AllowNetwork {
		s.progress("Note: this system allows no network namespace, so the sandbox's network isolation does not cover an API server or webhook on 127.0.0.1, or a kubeconfig with a proxy-url. Kubemark Pods do not run: use the runtime InProcess")
	}
	if err != nil {
		return err
	}
	if s.settings, err = s.Folder.loadSettings(); err != nil {
		return err
	}
	if s.programs, err = programs.Open(s.Programs); err != nil {
		return err
	}
	// This process has no HOME by which to find it.
	s.programs.Cache = s.Kubemark.Cache
	if err := os.WriteFile(s.Folder.path("pid"), []byte(strconv.Itoa(os.Getpid())), 0o600); err != nil {
		return err
	}
	s.onStop(func() { _ = os.Remove(s.Folder.path("pid")) })
	return inOrder(ctx, s.startNetwork, s.openSimulatorsCA, s.ifSimulating(s.startClouds), s.ifSimulating(s.openRemotes),
		s.writeTools, s.openManagementCluster, s.reopenSecond, s.refuseToSealRealClaims,
		s.ifSimulating(s.startRegistry), s.ifSimulating(s.startSimulators), s.startPods, s.runManagementClusters, s.serveControl)
}

func (s *server) runManagementClusters(ctx context.Context) error {
	// Again, so that its manager stops while the simulators still answer.
	s.onStop(s.stopSecond)
	if err := s.management.startManagers(ctx); err != nil {
		return err
	}
	if second := s.second.Load(); second != nil {
		return second.run(ctx)
	}
	return nil
}

func inOrder(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *server) report(r report) {
	if err := s.reports.Encode(r); err != nil {
		log.Printf("nobody is waiting for the sandbox any more: %v", err)
	}
}

func (s *server) progress(format string, args ...any) {
	log.Printf(format, args...)
	s.report(report{Progress: fmt.Sprintf(format, args...)})
}

// serve serves HTTP on the listeners until the sandbox stops.
func (s *server) serve(handler http.Handler, listeners ...net.Listener) {
	web := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	for _, listener := range listeners {
		go func() { _ = web.Serve(listener) }()
	}
	s.onStop(func() { web.Close() })
}

// outerListener returns one of the listeners that Up opened for the user's tools.
func outerListener(fd uintptr) (net.Listener, error) {
	file := os.NewFile(fd, "listener")
	defer file.Close()
	return net.FileListener(file)
}

func (s *server) startNetwork(context.Context) error {
	if s.network = network.New(s.Options.AllowNetwork); s.Options.Upstream != "" {
		s.network = network.Behind(s.Options.Upstream)
	}
	// A name in the abstract namespace needs no file, and so no short path.
	s.gatewaySocket = "@nodeyard-" + rand.Text()
	socket, socketErr := net.Listen("unix", s.gatewaySocket)
	inner, innerErr := net.Listen("tcp", process.Loopback(0))
	outer, outerErr := outerListener(gatewayFD)
	if err := errors.Join(socketErr, innerErr, outerErr); err != nil {
		return err
	}
	s.proxy = "http://" + inner.Addr().String()
	s.serve(s.network.Gateway(), socket, inner, outer)
	return s.ports.Assign(&s.settings.APIPort, &s.settings.GatewayPort, &s.settings.PlainPort)
}
