package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/sandbox/kube"
	"github.com/nodeyard/nodeyard/internal/sandbox/process"
)

// deployer does for Nodeyard's Deployments what a cluster with nodes would: it runs the program in
// each one's image, with its arguments and under its account, and runs it again if it ends.
type deployer struct {
	user
	dir string
	// roots are the folders that hold each image's program, by image.
	roots     map[string]string
	args, env []string
	ports     process.Ports

	mu   sync.Mutex
	pods map[types.UID]*pod
}

type pod struct {
	name            string
	command         *exec.Cmd
	ended           chan struct{}
	health, metrics int
}

func (u user) startDeployer(all ...release) *deployer {
	d := &deployer{
		user: u, dir: u.TempDir(), roots: map[string]string{}, pods: map[types.UID]*pod{},
		args: strings.Fields(u.sh("echo $NODEYARD_MANAGER_ARGS")), env: []string{"HTTPS_PROXY=" + u.sh("echo $NODEYARD_SANDBOX_PROXY")},
	}
	for _, r := range all {
		const program = "nodeyard-manager"
		root := u.TempDir()
		u.must(os.WriteFile(filepath.Join(root, program), r.images(u.T, "nodeyard", program)[runtime.GOARCH][program], 0o700))
		d.roots["nodeyard.invalid/nodeyard:"+r.version] = root
	}
	var loop sync.WaitGroup
	loop.Go(func() {
		for ctx := u.Context(); ctx.Err() == nil; time.Sleep(300 * time.Millisecond) {
			if err := d.sync(ctx); err != nil && ctx.Err() == nil {
				u.Log("the deployer tries again:", err)
			}
		}
		for uid := range d.pods {
			d.stop(uid)
		}
	})
	u.Cleanup(loop.Wait)
	return d
}

func (d *deployer) sync(ctx context.Context) error {
	var list appsv1.DeploymentList
	if err := d.kube.List(ctx, &list, client.MatchingLabels{"app.kubernetes.io/name": "nodeyard"}); err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for uid, p := range d.pods {
		select {
		case <-p.ended:
			delete(d.pods, uid)
		default:
			if !slices.ContainsFunc(list.Items, func(wanted appsv1.Deployment) bool { return wanted.UID == uid && *wanted.Spec.Replicas > 0 }) {
				d.stop(uid)
			}
		}
	}
	var err error
	for _, deployment := range list.Items {
		if d.pods[deployment.UID] == nil && *deployment.Spec.Replicas > 0 {
			err = errors.Join(err, d.start(ctx, &deployment))
		}
		err = errors.Join(err, d.report(ctx, &deployment))
	}
	return err
}

func (d *deployer) start(ctx context.Context, deployment *appsv1.Deployment) error {
	spec, token := deployment.Spec.Template.Spec, &authenticationv1.TokenRequest{}
	p := &pod{name: deployment.Name, ended: make(chan struct{})}
	admin, err := clientcmd.BuildConfigFromFlags("", d.folder.Kubeconfig())
	if err := errors.Join(err, d.ports.Assign(&p.health, &p.metrics),
		d.kube.SubResource("token").Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: deployment.Namespace, Name: spec.ServiceAccountName}}, token)); err != nil {
		return err
	}
	config, kubeconfig := rest.AnonymousClientConfig(admin), filepath.Join(d.dir, p.name+".conf")
	config.BearerToken = token.Status.Token
	log, err := os.OpenFile(d.logOf(p.name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err := errors.Join(err, kube.WriteKubeconfig(kubeconfig, p.name, config)); err != nil {
		return err
	}
	defer log.Close()
	container := spec.Containers[0]
	p.command = exec.CommandContext(context.WithoutCancel(ctx), filepath.Join(d.roots[container.Image], container.Command[0]), slices.Concat(container.Command[1:], container.Args, d.args,
		[]string{"--health-addr=" + process.Loopback(p.health), "--diagnostics-address=" + process.Loopback(p.metrics)})...)
	p.command.Env, p.command.Stdout, p.command.Stderr = append([]string{"KUBECONFIG=" + kubeconfig, "POD_NAMESPACE=" + deployment.Namespace}, d.env...), log, log
	if err := p.command.Start(); err != nil {
		return fmt.Errorf("running %s: %w", container.Image, err)
	}
	d.pods[deployment.UID] = p
	go func() {
		defer close(p.ended)
		_ = p.command.Wait() // Its log says why.
	}()
	return nil
}

func (d *deployer) logOf(deployment string) string {
	return filepath.Join(d.folder.Logs(), "released-"+deployment+".log")
}

func (d *deployer) stop(uid types.UID) {
	_ = d.pods[uid].command.Process.Signal(syscall.SIGTERM) // It may have ended.
	<-d.pods[uid].ended
	delete(d.pods, uid)
}

// report writes as much of the status as clusterctl waits for.
func (d *deployer) report(ctx context.Context, deployment *appsv1.Deployment) error {
	status := appsv1.DeploymentStatus{ObservedGeneration: deployment.Generation}
	if p := d.pods[deployment.UID]; p != nil {
		status.Replicas, status.UpdatedReplicas = 1, 1
		if response, err := http.Get("http://" + process.Loopback(p.health) + "/readyz"); err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
			status.ReadyReplicas, status.AvailableReplicas = 1, 1
			status.Conditions = []appsv1.DeploymentCondition{{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue}}
		}
	}
	if status.Replicas == deployment.Status.Replicas && status.AvailableReplicas == deployment.Status.AvailableReplicas {
		return nil
	}
	deployment.Status = status
	return d.kube.Status().Update(ctx, deployment)
}

// metricsURL is empty while that Deployment has no process.
func (d *deployer) metricsURL(deployment string) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, p := range d.pods {
		if p.name == deployment {
			return "https://" + process.Loopback(p.metrics) + "/metrics"
		}
	}
	return ""
}
