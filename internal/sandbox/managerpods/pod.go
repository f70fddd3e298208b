package managerpods

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/utils/ptr"

	"github.com/nodeyard/nodeyard/internal/sandbox/kube"
	"github.com/nodeyard/nodeyard/internal/sandbox/process"
)

// patientElection outlasts the stalls of an overloaded machine.
var patientElection = []string{"--leader-elect-lease-duration=45s", "--leader-elect-renew-deadline=40s", "--leader-elect-retry-period=3s"}

// pod is one Pod during one boot of its Node.
type pod struct {
	*Runtime
	node Node
	spec *corev1.Pod

	cleanups []func()
	// program is nil for cert-manager's stand-in, and until the Pod has started.
	program *process.Process
	health  int
	// result is set once a Pod that is never restarted has run.
	result *status
}

// waiting is why a Pod has not started, in the kubelet's words.
type waiting struct {
	reason string
	error
}

// live runs the Pod while it is wanted, and then confirms its deletion, unless the machine has been switched off.
func (p *pod) live(powered, wanted context.Context) {
	var started bool
	var shown *status
	var shownAt time.Time
	wait.UntilWithContext(wanted, func(ctx context.Context) {
		var now status
		if !started {
			now = statusOf(p.start(ctx))
			if started = now.reason == ""; !started {
				p.stop()
			}
		}
		if now.ready = started && p.isReady(ctx); p.result != nil {
			now = *p.result
		}
		// The control plane marks the Pods of a Node unready that has been silent for a while.
		const recheck = 30 * time.Second
		if (shown == nil || *shown != now || time.Since(shownAt) > recheck) && p.report(ctx, now) == nil {
			shown, shownAt = &now, time.Now()
		}
	}, retryInterval)

	if p.program != nil && powered.Err() != nil {
		p.program.Kill()
	}
	p.stop()
	_ = wait.PollUntilContextCancel(powered, retryInterval, true, func(ctx context.Context) (bool, error) { // It ends with the power at the latest.
		err := p.node.Kubelet.CoreV1().Pods(p.spec.Namespace).Delete(ctx, p.spec.Name, metav1.DeleteOptions{
			GracePeriodSeconds: ptr.To[int64](0), Preconditions: metav1.NewUIDPreconditions(string(p.spec.UID)),
		})
		return err == nil || apierrors.IsNotFound(err) || apierrors.IsConflict(err), nil
	})
}

func (p *pod) stop() {
	for _, cleanup := range slices.Backward(p.cleanups) {
		cleanup()
	}
	p.cleanups, p.program = nil, nil
}

func (p *pod) dir() string { return filepath.Join(p.node.Dir, string(p.spec.UID)) }

func (p *pod) start(ctx context.Context) error {
	container := p.spec.Spec.Containers[0]
	if container.Image == certManagerImage {
		return p.startCertManager(ctx)
	}
	path, err := p.pull(ctx, container)
	if err != nil {
		return waiting{"ErrImagePull", err}
	}
	access, err := p.access(ctx)
	if err != nil {
		return err
	}
	kubeconfig := filepath.Join(p.dir(), "kubeconfig")
	p.cleanups = append(p.cleanups, func() { _ = os.RemoveAll(p.dir()) }) // What stays goes with the guest's disk.
	if err := errors.Join(os.MkdirAll(p.dir(), 0o700), os.MkdirAll(p.node.LogDir, 0o700),
		p.writeKubeconfig(kubeconfig, access), p.Ports.Assign(&p.health)); err != nil {
		return err
	}
	spec := process.Spec{
		Name: p.spec.Name, Path: path, Dir: p.dir(), LogDir: p.node.LogDir, Grace: time.Duration(ptr.Deref(p.spec.Spec.TerminationGracePeriodSeconds, 0)) * time.Second,
		Args: slices.Concat(container.Args, []string{"--health-addr=" + process.Loopback(p.health), "--diagnostics-address=0"}),
		Env:  slices.Concat(p.env(container), process.SpareCPU(), []string{"HOME=" + p.dir(), "KUBECONFIG=" + kubeconfig, "HTTPS_PROXY=" + p.Proxy, "HTTP_PROXY=" + p.Proxy}),
	}
	if isNodeyard(container) {
		err = p.prepareNodeyard(&spec, access)
	} else {
		err = p.prepareWebhooks(ctx, &spec)
	}
	switch {
	case err != nil:
	case p.spec.Spec.RestartPolicy == corev1.RestartPolicyNever:
		p.result = runOnce(ctx, spec)
	default:
		p.program = process.Start(spec)
		p.cleanups = append(p.cleanups, p.program.Stop)
	}
	return err
}

func runOnce(ctx context.Context, spec process.Spec) *status {
	command := exec.CommandContext(ctx, spec.Path, spec.Args...)
	command.Dir, command.Env = spec.Dir, spec.Env
	if output, err := command.CombinedOutput(); err != nil {
		return &status{ended: corev1.PodFailed, message: cmp.Or(string(output), err.Error())}
	}
	return &status{ended: corev1.PodSucceeded}
}

// access is that of the Pod's service account, from inside the sandbox's process.
func (p *pod) access(ctx context.Context) (*rest.Config, error) {
	const tokenSeconds = 365 * 24 * 60 * 60
	token, err := p.node.Kubelet.CoreV1().ServiceAccounts(p.spec.Namespace).CreateToken(ctx, p.spec.Spec.ServiceAccountName, &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{
			ExpirationSeconds: ptr.To[int64](tokenSeconds),
			BoundObjectRef:    &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: p.spec.Name, UID: p.spec.UID},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	return &rest.Config{
		Host: "https://" + p.node.Endpoint, BearerToken: token.Status.Token, TLSClientConfig: rest.TLSClientConfig{CAData: p.node.CA}, QPS: -1,
		Dial: p.Network.Dial, Proxy: func(*http.Request) (*url.URL, error) { return nil, nil },
	}, nil
}

// writeKubeconfig puts the CA into a file, as it is in a container. A manager that finds itself in
// its own workload cluster looks for it nowhere else.
func (p *pod) writeKubeconfig(path string, access *rest.Config) error {
	config, ca := kube.Kubeconfig(p.spec.Name, access), filepath.Join(p.dir(), caKey)
	config.Clusters[p.spec.Name] = &clientcmdapi.Cluster{Server: access.Host, CertificateAuthority: ca}
	return errors.Join(os.WriteFile(ca, p.node.CA, 0o600), clientcmd.WriteToFile(config, path))
}

func (p *pod) env(container corev1.Container) (env []string) {
	fields := map[string]string{"metadata.namespace": p.spec.Namespace, "metadata.name": p.spec.Name, "metadata.uid": string(p.spec.UID)}
	for _, variable := range container.Env {
		if from := variable.ValueFrom; from != nil && from.FieldRef != nil {
			variable.Value = fields[from.FieldRef.FieldPath]
		}
		env = append(env, variable.Name+"="+variable.Value)
	}
	return env
}

func (p *pod) prepareNodeyard(spec *process.Spec, access *rest.Config) error {
	spec.Args, spec.Env = slices.Concat(spec.Args, patientElection, p.NodeyardArgs), append(spec.Env, p.NodeyardEnv...)
	stop, err := p.Observe(access)
	if err == nil {
		p.cleanups = append(p.cleanups, stop)
	}
	return err
}

// prepareWebhooks mounts a provider's certificate, and leads its Services to it.
func (p *pod) prepareWebhooks(ctx context.Context, spec *process.Spec) error {
	for _, volume := range p.spec.Spec.Volumes {
		if volume.Secret == nil {
			continue
		}
		secret, err := p.node.Kubelet.CoreV1().Secrets(p.spec.Namespace).Get(ctx, volume.Secret.SecretName, metav1.GetOptions{})
		if err != nil {
			return fmt.Errorf("mounting the volume %s: %w", volume.Name, err)
		}
		for _, key := range []string{corev1.TLSCertKey, corev1.TLSPrivateKeyKey} {
			if err := os.WriteFile(filepath.Join(p.dir(), key), secret.Data[key], 0o600); err != nil {
				return err
			}
		}
	}
	var port int
	services, err := p.node.Kubelet.CoreV1().Services(p.spec.Namespace).List(ctx, metav1.ListOptions{})
	if err := errors.Join(err, p.Ports.Assign(&port)); err != nil {
		return err
	}
	for _, service := range services.Items {
		address, err := netip.ParseAddr(service.Spec.ClusterIP)
		if err != nil || len(service.Spec.Selector) == 0 || !labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(p.spec.Labels)) {
			continue
		}
		for _, served := range service.Spec.Ports {
			p.cleanups = append(p.cleanups, p.Network.Bind(netip.AddrPortFrom(address, uint16(served.Port)), process.Loopback(port)))
		}
	}
	// Outside a container, they cannot tell in which namespace their Lease is.
	spec.Args = append(spec.Args, "--leader-elect=false", "--webhook-port="+strconv.Itoa(port), "--webhook-cert-dir="+p.dir())
	return nil
}

func (p *pod) isReady(ctx context.Context) bool {
	if p.program == nil {
		return true
	}
	const probeTimeout = 20 * time.Second
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return process.Probe(ctx, p.health) == nil
}
