package cloudcontroller

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Taint is the key of the taint that a kubelet with --cloud-provider=external gives its Node.
const Taint = "node.cloudprovider.kubernetes.io/uninitialized"

// defaultLease is that of a controller built on k8s.io/cloud-provider, as nearly all are.
const defaultLease = "cloud-controller-manager"

var (
	controllerName = regexp.MustCompile(`cloud-?controller|cloud-provider|cloud-node-manager|(^|[-_.])ccm($|[-_.:@])`)
	// otherProgram is named like a cloud controller or takes its flag, and initializes no Node.
	// kube-vip's cloud provider only gives out addresses to Services.
	otherProgram = regexp.MustCompile(`kube-?vip|autoscaler|kube-controller-manager|kube-apiserver`)
)

func namesController(name string) bool {
	return controllerName.MatchString(name) && !otherProgram.MatchString(name)
}

// controllerContainer is nil unless the workload is a cloud controller manager, or installs one.
func (w workload) controllerContainer() *corev1.Container {
	for i := range w.pod.Containers {
		// A registry's folders may be named after a cloud provider, and hold its CSI driver too.
		c := &w.pod.Containers[i]
		program := path.Base(c.Image)
		if otherProgram.MatchString(program) {
			return nil
		}
		provider := flagValue(c, "cloud-provider")
		if namesController(program) || (provider != "" && provider != "external" && toleratesTaint(w.pod)) {
			return c
		}
	}
	switch {
	// A static Pod's name ends with its Node's.
	case w.kind == "Pod" && !namesController(strings.TrimSuffix(w.object.GetName(), w.pod.NodeName)), !namesController(w.object.GetName()):
		return nil
	case len(w.pod.Containers) == 0:
		return &corev1.Container{}
	default:
		return &w.pod.Containers[0]
	}
}

// initializesNodes is false for a controller manager that runs only for other jobs, such as approving certificates.
func initializesNodes(c *corev1.Container) bool {
	value := flagValue(c, "controllers")
	// One that comes from a variable cannot be judged.
	if value == "" || strings.Contains(value, "$") {
		return true
	}
	names := strings.Split(value, ",")
	has := func(prefix string) bool {
		return slices.Contains(names, prefix+"cloud-node") || slices.Contains(names, prefix+"cloud-node-controller")
	}
	return has("") || (slices.Contains(names, "*") && !has("-"))
}

// flagValue joins the values of a flag that is given more than once.
func flagValue(c *corev1.Container, name string) string {
	words := strings.Fields(strings.Join(slices.Concat(c.Command, c.Args), " "))
	var values []string
	for i, word := range words {
		if value, found := strings.CutPrefix(word, "--"+name+"="); found {
			values = append(values, strings.Trim(value, `"'`))
		} else if word == "--"+name && i+1 < len(words) {
			values = append(values, strings.Trim(words[i+1], `"'`))
		}
	}
	return strings.Join(values, ",")
}

func toleratesTaint(pod *corev1.PodSpec) bool {
	return slices.ContainsFunc(pod.Tolerations, func(t corev1.Toleration) bool {
		matches := t.Key == Taint && (t.Operator == corev1.TolerationOpExists || t.Value == "true")
		return (matches || (t.Key == "" && t.Operator == corev1.TolerationOpExists)) && (t.Effect == "" || t.Effect == corev1.TaintEffectNoSchedule)
	})
}

// disabledBuiltin returns the Lease of the controller that is built into k3s or RKE2, if this Node
// has turned it off. It then still runs for their load balancer, and holds its Lease.
func disabledBuiltin(node *corev1.Node) string {
	const flag = "--disable-cloud-controller"
	for _, program := range []string{"k3s", "rke2"} {
		var args []string
		if recorded := node.Annotations[program+".io/node-args"]; !strings.Contains(recorded, flag) || json.Unmarshal([]byte(recorded), &args) != nil {
			continue
		}
		i := slices.Index(args, flag)
		if slices.Contains(args, flag+"=true") || (i >= 0 && (i+1 == len(args) || args[i+1] != "false")) {
			return program + "-" + defaultLease
		}
	}
	return ""
}
