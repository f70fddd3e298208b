package kubemark

import (
	"cmp"
	"maps"
	"net/netip"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/nodeyard/nodeyard/internal/driver"
)

const (
	identityDir          = "/kubeconfig"
	kubeconfigAnnotation = "nodeyard.io/kubeconfig"
	nobody               = 65532
	// A hollow kubelet has nothing to save.
	graceSeconds = 5
)

// newPod passes the Pod Security level restricted, unless host mounts are asked for.
func (d *Driver) newPod(m machine, secret *corev1.Secret) (*corev1.Pod, error) {
	args, err := arguments(m)
	if err != nil {
		return nil, err
	}
	identity, err := identityIn(secret)
	if err != nil {
		return nil, err
	}
	kubeconfig, err := kubeconfigFor(identity)
	if err != nil {
		return nil, err
	}
	container := corev1.Container{
		Name: entry, Image: d.options.image(m), Command: []string{"/kubemark"}, Args: args,
		Resources:                corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("40m"), corev1.ResourceMemory: resource.MustParse("32Mi")}},
		VolumeMounts:             []corev1.VolumeMount{{Name: "identity", MountPath: identityDir, ReadOnly: true}, {Name: "tmp", MountPath: "/tmp"}},
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}
	volumes := []corev1.Volume{
		{Name: "identity", VolumeSource: identityVolume(secret.Name)},
		{Name: "tmp", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
	}
	for _, mount := range m.Settings.ExtraMounts {
		name := "host-" + mount.Name
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: mount.ContainerPath})
		volumes = append(volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: mount.HostPath, Type: mount.Type}}})
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: secret.Namespace, Name: secret.Name, Labels: map[string]string{"app": entry, markLabel: string(m.Claim.Mark)},
			Annotations:     map[string]string{kubeconfigAnnotation: string(kubeconfig)},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Secret", Name: secret.Name, UID: secret.UID}},
		},
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{container}, Volumes: volumes,
			AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false), TerminationGracePeriodSeconds: ptr.To[int64](graceSeconds),
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot: new(true), RunAsUser: ptr.To[int64](nobody), RunAsGroup: ptr.To[int64](nobody),
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
		},
	}, nil
}

// identityVolume takes only the certificate from the Secret. A tenant can edit that, and a plugin
// in a kubeconfig would run in the Pod.
func identityVolume(secret string) corev1.VolumeSource {
	return corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
		{Secret: &corev1.SecretProjection{
			LocalObjectReference: corev1.LocalObjectReference{Name: secret}, Items: []corev1.KeyToPath{{Key: certificateFile, Path: certificateFile}},
		}},
		{DownwardAPI: &corev1.DownwardAPIProjection{Items: []corev1.DownwardAPIVolumeFile{
			{Path: kubeconfigFile, FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['" + kubeconfigAnnotation + "']"}},
		}}},
	}}}
}

func arguments(m machine) ([]string, error) {
	capacity, err := capacityOf(m.Settings)
	if err != nil {
		return nil, err
	}
	var resources, taints []string
	for _, name := range slices.Sorted(maps.Keys(capacity)) {
		quantity := capacity[name]
		resources = append(resources, string(name)+"="+quantity.String())
	}
	for _, taint := range m.Settings.KubemarkOptions.RegisterWithTaints {
		taints = append(taints, taint.ToString())
	}
	args := []string{
		"--morph=kubelet", "--name=" + m.Hostname, "--kubeconfig=" + path.Join(identityDir, kubeconfigFile),
		// By default it would pull images through the backing node's containerd.
		"--use-host-image-service=false",
		"--extended-resources=" + strings.Join(resources, ","),
	}
	if own := labels.Set(m.Settings.KubemarkOptions.NodeLabels); len(own) > 0 {
		args = append(args, "--node-labels="+own.String())
	}
	if len(taints) > 0 {
		args = append(args, "--register-with-taints="+strings.Join(taints, ","))
	}
	return args, nil
}

// showPod fills in what a Pod says of its instance.
func showPod(instance *driver.Instance, pod *corev1.Pod) {
	instance.Power, instance.Host = driver.PowerUnknown, pod.Spec.NodeName
	if address, err := netip.ParseAddr(pod.Status.PodIP); err == nil {
		instance.Addresses = []netip.Addr{address}
	}
	ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
	reason, message := trouble(pod)
	switch phase := cmp.Or(pod.Status.Phase, corev1.PodPending); {
	case pod.DeletionTimestamp != nil:
		instance.Phase, instance.State = driver.Held, "Terminating"
	case phase == corev1.PodFailed, phase == corev1.PodSucceeded:
		instance.Phase, instance.State = driver.Failed, string(phase)
		instance.Detail = driver.OneLine(strings.TrimSuffix("its Pod ended: "+cmp.Or(pod.Status.Message, message, pod.Status.Reason), ": "))
	case phase == corev1.PodRunning && ready:
		instance.Power, instance.State = driver.PowerOn, string(phase)
	case slices.Contains(faults, reason):
		instance.Phase, instance.State, instance.Detail = driver.OutOfService, "in "+reason, driver.OneLine(message)
	default:
		instance.Phase, instance.State, instance.AwaitsAddresses = driver.Provisioning, "Pending", true
		instance.Detail = driver.OneLine(strings.Trim(reason+": "+message, ": "))
	}
}

// faults are the reasons for a container's wait that time alone seldom mends.
var faults = []string{"CrashLoopBackOff", "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "CreateContainerConfigError", "CreateContainerError", "RunContainerError"}

// trouble says why a Pod is not ready.
func trouble(pod *corev1.Pod) (reason, message string) {
	for _, container := range pod.Status.ContainerStatuses {
		switch state := container.State; {
		case state.Waiting != nil:
			return state.Waiting.Reason, state.Waiting.Message
		case state.Terminated != nil:
			return state.Terminated.Reason, state.Terminated.Message
		}
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Status == corev1.ConditionFalse {
			return condition.Reason, condition.Message
		}
	}
	return "", ""
}
