package sandbox

import (
	"context"
	"encoding/json"
	"io"
	"net/netip"

	"k8s.io/client-go/kubernetes"

	"github.com/nodeyard/nodeyard/internal/sandbox/podrunner"
)

// PodCommand is the hidden command, below `nodeyard sandbox`, that calls EnterPod.
const PodCommand = "pod"

// podRange holds the addresses of the management cluster's Pods.
var podRange = netip.MustParsePrefix("198.19.64.0/18")

// startPods runs the management cluster's kubemark Pods.
func (s *server) startPods(ctx context.Context) error {
	builder, err := connectBuilder(s.Kubemark)
	if err != nil {
		return err
	}
	s.onStop(builder.close)
	config, err := s.management.AdminConfig()
	if err != nil {
		return err
	}
	clientset, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	s.pods, err = podrunner.Start(ctx, podrunner.Config{
		Client: clientset, Program: builder.program, HostIP: managementAddress, PodRange: podRange,
		Dir: s.Folder.path("management", "pods"), LogDir: s.Folder.path("logs", "pods"),
		Gateway: s.network.Gateway(),
		// The file that this process was started from may have been replaced since.
		Launcher: []string{"/proc/self/exe", "sandbox", PodCommand}, Isolation: *Isolation(),
	})
	if err == nil {
		s.onStop(s.pods.Stop)
	}
	return err
}

// EnterPod turns this process into a Pod's kubemark. Only the sandbox process starts it.
func EnterPod(input io.Reader) error {
	var cell podrunner.Cell
	if err := json.NewDecoder(input).Decode(&cell); err != nil {
		return errNotForUsers
	}
	if err := RaiseLoopback(); err != nil {
		return err
	}
	return cell.Enter()
}
