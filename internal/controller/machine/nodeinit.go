package machine

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/machine/cloudcontroller"
)

const (
	// ownAddressesAnnotation is on a Node that Nodeyard initialized. It lists the addresses that Nodeyard keeps current.
	ownAddressesAnnotation = "nodeyard.io/addresses"

	// nodeGrace is how long a cloud controller that leaves no trace has to initialize a Node.
	nodeGrace = 30 * time.Second
	// clusterGrace is how long after a cluster's first Node its add-ons may take to be installed.
	clusterGrace = 2 * time.Minute
	// longestPause is between two looks for a controller that keeps a Node waiting.
	longestPause = 5 * time.Minute
)

// Uninitialized reports whether a Node still waits for a cloud controller manager.
func Uninitialized(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, isUninitialized)
}

func isUninitialized(taint corev1.Taint) bool { return taint.Key == cloudcontroller.Taint }

// initializeNode takes the taint off a Node for which no cloud controller will, and returns why. Otherwise
// it reports what the Node waits for. It writes nothing.
func (s *machineScope) initializeNode(ctx context.Context, workload client.Reader, node *corev1.Node) (because string) {
	awaited, because := s.awaitCloudController(ctx, workload, node)
	if awaited != "" {
		s.node.set(infrav1.NodeUninitializedReason, fmt.Sprintf("Node %s has the taint %s, so Pods avoid it. %s", node.Name, cloudcontroller.Taint, awaited))
		return ""
	}
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, isUninitialized)
	if !metav1.HasAnnotation(node.ObjectMeta, ownAddressesAnnotation) {
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, ownAddressesAnnotation, "")
	}
	return because
}

// awaitCloudController returns either what the Node waits for, or why it need not.
func (s *machineScope) awaitCloudController(ctx context.Context, workload client.Reader, node *corev1.Node) (awaited, because string) {
	const annotation = infrav1.CloudControllerAnnotation
	switch value := s.Cluster.Annotations[annotation]; {
	case s.intercepted != nil:
		return "Nodeyard did not make this Node, so it leaves the taint to a cloud controller manager", ""
	case value == "none":
		return "", "the Cluster has the annotation " + annotation + "=none"
	case value == "external":
		return "The Cluster's annotation " + annotation + " leaves it to a cloud controller manager: install one, or remove the annotation", ""
	case value != "":
		return fmt.Sprintf("The Cluster's annotation %s is %.40q: set it to external or none, or remove it", annotation, value), ""
	}

	const (
		inGrace  = "Its kubelet runs with --cloud-provider=external. If no cloud controller manager appears, Nodeyard removes the taint within 2 minutes"
		override = "or annotate the Cluster with " + annotation + "=none to have Nodeyard remove the taint"
	)
	cluster := client.ObjectKeyFromObject(s.Cluster)
	waited := s.reconciler.cloudControllers.Waited(cluster, node.UID)
	if waited < nodeGrace {
		s.RequeueWithin(nodeGrace - waited)
		return inGrace, ""
	}
	pause := min(max(waited/2, nodeGrace), longestPause)
	survey, fresh := s.reconciler.cloudControllers.Survey(ctx, cluster, pause, workload, func() (client.Reader, error) {
		return s.reconciler.Workloads.GetUncachedClient(ctx, cluster)
	})
	// The workload cluster's clock may be ahead of ours.
	graceLeft := min(clusterGrace-time.Since(survey.FirstNode), clusterGrace-waited)
	switch {
	case survey.Err != nil:
		s.RequeueWithin(pause)
		return fmt.Sprintf("Nodeyard cannot tell whether a cloud controller manager runs (%s): check that the Cluster's kubeconfig may read that, %s", survey.Err, override), ""
	case survey.Controller != nil:
		s.RequeueWithin(pause)
		return fmt.Sprintf("It waits for the cloud controller manager %s. If this lasts, %s, %s", survey.Controller, remedyFor(survey.Controller), override), ""
	case !fresh, graceLeft > 0:
		s.RequeueWithin(max(graceLeft, time.Second))
		return inGrace, ""
	case survey.StaleLease != "":
		return "", "the cloud controller manager that held " + survey.StaleLease + " is gone"
	default:
		return "", "the cluster has no cloud controller manager"
	}
}

func remedyFor(controller *cloudcontroller.Controller) string {
	if controller.Intolerant {
		return "give its Pods a toleration for the taint, without which they cannot start on this Node"
	}
	return "check that it runs and read its log"
}

// addressNode gives addresses to a Node that Nodeyard initialized. Its kubelet leaves that to the
// cloud controller, and without one `kubectl logs` and the Pods in the host's network fail.
func addressNode(node *corev1.Node, addresses []clusterv1.MachineAddress) {
	record, initialized := node.Annotations[ownAddressesAnnotation]
	wanted := firstOfEachFamily(addresses)
	if !initialized || len(wanted) == 0 {
		return
	}
	var shown []string
	var others []corev1.NodeAddress
	for _, address := range node.Status.Addresses {
		if address.Type == corev1.NodeInternalIP {
			shown = append(shown, address.Address)
		} else {
			others = append(others, address)
		}
	}
	switch {
	case slices.Equal(shown, wanted):
	case len(shown) > 0 && strings.Join(shown, ",") != record:
		return
	default:
		node.Status.Addresses = nil
		for _, address := range wanted {
			node.Status.Addresses = append(node.Status.Addresses, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: address})
		}
		node.Status.Addresses = append(node.Status.Addresses, others...)
	}
	node.Annotations[ownAddressesAnnotation] = strings.Join(wanted, ",")
}

func firstOfEachFamily(addresses []clusterv1.MachineAddress) (first []string) {
	seen := map[bool]bool{}
	for _, address := range addresses {
		if ip, err := netip.ParseAddr(address.Address); err == nil && isInternalIP(address) && !seen[ip.Is4()] {
			first, seen[ip.Is4()] = append(first, address.Address), true
		}
	}
	return first
}
