package world

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/drivers/kubemark/hollow"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	simkubemark "github.com/nodeyard/nodeyard/internal/sandbox/sim/kubemark"
)

// BackingNamespace is the one in the Kubemark rig's credentials.
const BackingNamespace = "hollow"

// foreignEndpoint is that of a cluster whose infrastructure is another provider's.
var foreignEndpoint = infrav1.APIEndpoint{Host: "workload.test", Port: 6443}

// Kubemark is the rig for Kubemark. Its simulator is the backing cluster of Pods, and stands in for
// the management cluster where a machine names none.
type Kubemark struct {
	*simkubemark.Simulator
	runtime infrav1.KubemarkRuntime
	world   *World
}

// NewKubemark returns a rig whose machines have that runtime.
func NewKubemark(runtime infrav1.KubemarkRuntime) *Kubemark { return &Kubemark{runtime: runtime} }

func (k *Kubemark) join(w *World) { k.world = w }

// Backend implements Rig.
func (*Kubemark) Backend() manager.Backend { return backendNamed(simkubemark.Name) }

// Traits implements Rig.
func (k *Kubemark) Traits() Traits {
	inProcess := k.runtime == infrav1.KubemarkInProcess
	return Traits{OwnEndpoint: true, Unlimited: true, Instant: inProcess, Builtin: inProcess}
}

// Start implements Rig.
func (k *Kubemark) Start(sim.Hardware) (http.Handler, func()) {
	k.Simulator = simkubemark.Start(func(pod *corev1.Pod, secret *corev1.Secret) {
		args := pod.Spec.Containers[0].Args
		name := strings.TrimPrefix(args[slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--name=") })], "--name=")
		pair := secret.Data["cert.pem"]
		_ = k.world.registerNode(hollow.Identity{Certificate: pair, Key: pair}, hollow.Config{Name: name, ProviderID: "kubemark://" + name})
	})
	return k.Simulator, k.Close
}

// Credentials implements Rig.
func (*Kubemark) Credentials(host string) map[string]string {
	return map[string]string{"namespace": BackingNamespace, "kubeconfig": kubeconfig("https://"+host, "token: "+simkubemark.Token)}
}

func kubeconfig(server, user string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}],
  clusters: [{name: c, cluster: {server: %q}}], users: [{name: u, user: {%s}}]}`, server, user)
}

// NewMachine implements Rig.
func (k *Kubemark) NewMachine() infrav1.Machine {
	machine := &infrav1.KubemarkMachine{}
	machine.Spec.Runtime = k.runtime
	return machine
}

// NewCluster implements Rig.
func (*Kubemark) NewCluster(string) infrav1.Cluster { return nil }

// Held implements Rig. A node that runs in the manager without its identity is held too.
func (k *Kubemark) Held() []sim.Instance {
	held := k.Inventory()
	if k.world != nil && len(held) == 0 {
		for _, name := range k.world.NodesInProcess() {
			held = append(held, sim.Instance{ID: name, State: "running in the manager"})
		}
	}
	return held
}

// Describe implements Rig: "POST secrets", "DELETE pods".
func (*Kubemark) Describe(request *http.Request) string {
	if request.Method == http.MethodPost {
		return "POST " + path.Base(request.URL.Path)
	}
	return request.Method + " " + path.Base(path.Dir(request.URL.Path))
}

// FailNext implements Rig.
func (k *Kubemark) FailNext(instances int, reason string) {
	k.Edit(func(c *simkubemark.Cluster) { c.Evictions = slices.Repeat([]string{reason}, instances) })
}

// ReleaseAsAdmin implements Rig.
func (k *Kubemark) ReleaseAsAdmin(id string) {
	k.Edit(func(c *simkubemark.Cluster) {
		delete(c.Secrets, id)
		delete(c.Pods, id)
	})
}

// RunAsStranger implements Rig.
func (k *Kubemark) RunAsStranger(id string) { k.RunUnmarked(id) }

// RunUnmarked implements Rig.
func (k *Kubemark) RunUnmarked(id string) string {
	namespace, name := path.Split(id)
	meta := metav1.ObjectMeta{Namespace: path.Clean(namespace), Name: name, UID: "theirs"}
	k.Edit(func(c *simkubemark.Cluster) {
		c.Secrets[id], c.Pods[id] = &corev1.Secret{ObjectMeta: meta}, &corev1.Pod{ObjectMeta: meta, Status: corev1.PodStatus{Phase: corev1.PodRunning}}
	})
	return "kubemark://" + name
}

// IDs implements Rig. No machine gets these, but a stranger can have them.
func (*Kubemark) IDs() []string { return []string{BackingNamespace + "/theirs"} }

// Pod returns a copy of a machine's Pod, or nil.
func (k *Kubemark) Pod(machine Machine) (pod *corev1.Pod) {
	id := machine.ID()
	k.Edit(func(c *simkubemark.Cluster) { pod = c.Pods[id].DeepCopy() })
	return pod
}

// Identity returns a copy of a machine's Secret, or nil.
func (k *Kubemark) Identity(machine Machine) (secret *corev1.Secret) {
	id := machine.ID()
	k.Edit(func(c *simkubemark.Cluster) { secret = c.Secrets[id].DeepCopy() })
	return secret
}
