package podrunner

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// harmlessFlags can name no file, port or server.
var harmlessFlags = []string{
	"--name", "--morph", "--use-host-image-service", "--extended-resources", "--node-labels", "--register-with-taints",
	"--max-pods", "--kube-api-qps", "--kube-api-burst", "--kube-api-content-type", "--v",
}

// plan is all that is taken from a Pod's spec. Its image and environment count for nothing.
type plan struct {
	node string
	// args lack --kubeconfig.
	args []string
	// The volume is mounted at mountPath, and has the kubeconfig under the name kubeconfigKey.
	volume
	mountPath, kubeconfigKey, workingDir string
}

// admit says why a Pod cannot run in the sandbox, if it cannot.
func admit(spec corev1.PodSpec) (plan, error) {
	if len(spec.Containers) != 1 || len(spec.InitContainers) > 0 || spec.RestartPolicy != corev1.RestartPolicyAlways {
		return plan{}, errors.New("the sandbox runs only Pods with one container, no init container and restartPolicy Always")
	}
	for _, volume := range spec.Volumes {
		// Only the kubeconfig's volume is filled. A service account's is left out.
		if volume.Secret == nil && volume.EmptyDir == nil && volume.Projected == nil {
			return plan{}, fmt.Errorf("the sandbox mounts nothing from the host, such as a hostPath: remove the volume %q", volume.Name)
		}
	}
	container := spec.Containers[0]
	if len(container.Command) == 0 || container.Command[0] != "/kubemark" {
		return plan{}, errors.New("the sandbox runs no command but /kubemark")
	}
	args, values, err := filterArgs(slices.Concat(container.Command[1:], container.Args))
	if err != nil {
		return plan{}, err
	}
	p := plan{node: values["--name"], args: args, workingDir: path.Join("/", container.WorkingDir)}
	kubeconfig := p.resolve(values["--kubeconfig"])
	p.mountPath, p.kubeconfigKey = path.Dir(kubeconfig), path.Base(kubeconfig)
	if p.volume = volumeAt(spec, p.mountPath); p.secret == "" {
		return plan{}, fmt.Errorf("the sandbox reads %s only from a whole Secret, or a projection of one and of annotations, mounted at %s", kubeconfig, p.mountPath)
	}
	return p, nil
}

// filterArgs returns the arguments to pass on, and the value that each flag ends up with.
func filterArgs(given []string) (args []string, values map[string]string, err error) {
	values = map[string]string{"--name": "fake-node", "--kubeconfig": "/kubeconfig/kubeconfig"}
	for _, arg := range given {
		name, value, hasValue := strings.Cut(arg, "=")
		switch {
		case hasValue && slices.Contains(harmlessFlags, name):
			args = append(args, arg)
		case !hasValue || name != "--kubeconfig":
			return nil, nil, fmt.Errorf("the sandbox does not pass %q to kubemark: it takes only --kubeconfig, %s, each as --flag=value", name, strings.Join(harmlessFlags, ", "))
		}
		values[name] = value
	}
	switch {
	case values["--morph"] != "kubelet":
		err = errors.New("the sandbox runs kubemark only with --morph=kubelet")
	case values["--use-host-image-service"] != "false":
		err = errors.New("the sandbox runs kubemark only with --use-host-image-service=false")
	case len(validation.IsDNS1123Subdomain(values["--name"])) > 0:
		err = fmt.Errorf("--name=%q is not a valid Node name", values["--name"])
	}
	return args, values, err
}

// resolve returns the path that kubemark would open in a real container. Unlike kubectl, it takes
// a relative path in a kubeconfig from its working directory, not from the kubeconfig's.
func (p plan) resolve(file string) string {
	if path.IsAbs(file) {
		return path.Clean(file)
	}
	return path.Join(p.workingDir, file)
}
