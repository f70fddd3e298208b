package lifecycle_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	simkubemark "github.com/nodeyard/nodeyard/internal/sandbox/sim/kubemark"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// wantRefused checks that a machine names its trouble, has taken nothing, and can be deleted.
func wantRefused(w *world.World, machine world.Machine, says ...string) {
	w.T.Helper()
	wantText(w, machineCondition(w, machine, infrav1.MachineCreationCondition, infrav1.MachineCreationFailedReason), says...)
	want(w, machine.Key.Name+" has a claim", machine.ID(), "")
	want(w, "writes", w.CallsLike(""), 0)
	machine.Delete().AwaitGone()
}

func TestKubemarkANodeThatCouldNeverRegisterIsRefused(t *testing.T) {
	resources := func(name corev1.ResourceName, quantity string) func(*hollowSettings) {
		return func(s *hollowSettings) {
			s.NumCores, s.KubemarkOptions.ExtendedResources = 2, map[corev1.ResourceName]resource.Quantity{name: resource.MustParse(quantity)}
		}
	}
	labelled := func(key, value string) func(*hollowSettings) {
		return func(s *hollowSettings) { s.KubemarkOptions.NodeLabels = map[string]string{key: value} }
	}
	onKubemark(t, func(w *world.World, _ *world.Kubemark) {
		cluster := w.ReadyCluster()
		for name, c := range map[string]struct {
			edit func(*hollowSettings)
			says string
		}{
			"negative":     {resources("memory", "-1Gi"), "memory is -1Gi"},
			"fraction":     {resources("example.com/gpu", "500m"), "whole numbers"},
			"twice":        {resources("cpu", "4"), "remove one"},
			"second-flag":  {resources("a=1,cpu", "4"), "invalid name"},
			"role":         {labelled("node-role.kubernetes.io/worker", ""), "may not give itself"},
			"second-label": {labelled("a", "b,c=d"), "invalid label"},
			"taint": {func(s *hollowSettings) {
				s.KubemarkOptions.RegisterWithTaints = []corev1.Taint{{Key: "a", Effect: "Never"}}
			}, "invalid taint"},
		} {
			wantRefused(w, cluster.NewMachine(name, hollow(c.edit)), c.says)
		}

		addNode(w, "taken", "aws:///a/i-1")
		wantRefused(w, cluster.NewMachine("taken"), "already has a Node named taken")
		wantRefused(w, cluster.NewMachine("theirs", boundTo("kubemark://theirs", "")), "replace the Machine")
		world.Edit(w, w.Secret(client.ObjectKey{Namespace: "default", Name: "test-ca"}), func(s *corev1.Secret) { delete(s.Data, "tls.key") })
		wantRefused(w, cluster.NewMachine("unsigned"), "default/test-ca", "tls.key")
	})
}

func TestKubemarkHostMountsAndOtherImagesNeedTheManagersFlags(t *testing.T) {
	onKubemark(t, func(w *world.World, k *world.Kubemark) {
		cluster, repository := w.ReadyCluster(), w.KubemarkOptions().Repository
		image := func(name string) func(infrav1.Machine) { return hollow(func(s *hollowSettings) { s.Image = name }) }
		mount := hollow(func(s *hollowSettings) {
			s.ExtraMounts = []infrav1.KubemarkMount{{Name: "socket", HostPath: "/run/containerd/containerd.sock", ContainerPath: "/socket"}}
		})
		wantRefused(w, cluster.NewMachine("mount", mount), "/run/containerd/containerd.sock", "--kubemark-allow-host-mounts")
		for name, other := range map[string]string{"other": "example.test/miner:v1", "longer": repository + "-x:v1", "below": repository + "/x", "port": repository + ":1/x"} {
			wantRefused(w, cluster.NewMachine(name, image(other)), other, "--kubemark-allow-any-image")
		}
		unversioned := cluster.NewMachine("unversioned")
		unversioned.EditOwner(func(m *clusterv1.Machine) { m.Spec.Version = "" })
		wantRefused(w, unversioned, "spec.version")
		cluster.NewMachine("pinned", image(repository+":v1.35.0@sha256:00")).AwaitRunning()

		// A spec that changes after the pick is checked again before the next Pod.
		edited := cluster.NewMachine("edited").AwaitRunning()
		world.Edit(w, edited.Infra(), mount)
		id := edited.ID()
		k.Edit(func(c *simkubemark.Cluster) { delete(c.Pods, id) })
		wantText(w, machineCondition(w, edited, infrav1.BackendAvailableCondition, infrav1.MisconfiguredReason), "--kubemark-allow-host-mounts")
		want(w, "a Pod", k.Pod(edited) != nil, false)

		w.KubemarkOptions().AllowAnyImage, w.KubemarkOptions().AllowHostMounts = true, true
		w.Restart()
		pod := k.Pod(cluster.NewMachine("allowed", mount, image("example.test/mine:v1")).AwaitRunning())
		want(w, "the Pod", pod.Spec.Containers[0].Image+" "+pod.Spec.Volumes[2].HostPath.Path, "example.test/mine:v1 /run/containerd/containerd.sock")
	}, inPods)
}

func TestKubemarkABackingClustersKubeconfigGainsNothingFromTheManager(t *testing.T) {
	onKubemark(t, func(w *world.World, k *world.Kubemark) {
		cluster, good := w.ReadyCluster(), k.Credentials(world.Server)["kubeconfig"]
		as := func(user string) string { return strings.Replace(good, "token: "+simkubemark.Token, user, 1) }
		w.AddServer("huge.test", http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) { reply.Header().Set("Content-Length", "300000000") }))
		for name, c := range map[string]struct{ kubeconfig, says string }{
			"huge-reply":  {k.Credentials("huge.test")["kubeconfig"], "larger than the 256 MiB"},
			"plugin":      {as("exec: {command: sh, apiVersion: client.authentication.k8s.io/v1}"), "plugin"},
			"token-file":  {as("tokenFile: /nonexistent/token"), "names a file"},
			"key-file":    {as("client-key: /nonexistent/key"), "names a file"},
			"wrong-token": {as("token: a-secret"), "rejected the credentials"},
			"nonsense":    {"a-secret", "is not a kubeconfig"},
			"empty":       {"", "kubeconfig is missing"},
			"unreachable": {k.Credentials("nowhere.test")["kubeconfig"], "cannot reach the backing cluster at https://nowhere.test"},
		} {
			w.SetSecret(cluster.Key, map[string]string{"kubeconfig": c.kubeconfig})
			machine := cluster.NewMachine(name)
			w.Pass(time.Minute)
			want(w, "the secret is shown", strings.Contains(machine.Ready().Message, "a-secret"), false)
			wantRefused(w, machine, c.says)
		}
		wantRefused(w, cluster.NewMachine("elsewhere", hollow(func(s *hollowSettings) { s.CredentialsRef.Namespace = "other" })), "across namespaces are not allowed")
	}, inPods)
}

func TestKubemarkAForgedClaimMakesNothingInAnotherNamespace(t *testing.T) {
	onKubemark(t, func(w *world.World, _ *world.Kubemark) {
		const token = "0123456789abcdef"
		mark := driver.NewMark(token, "default", "worker")
		machine := w.ReadyCluster().NewMachine("worker", hollow(func(s *hollowSettings) { s.CredentialsRef = nil }), func(m infrav1.Machine) {
			m.Binding().Claim = &infrav1.MachineClaim{Claim: infrav1.Claim{
				Holder: "default/worker", Token: token, Mark: string(mark), Server: "management-cluster", ID: "kube-system/worker-" + mark.Suffix(),
			}}
		})
		wantText(w, machine.AwaitRunning().ID(), "default/worker-")
		for _, request := range w.Requests() {
			want(w, request.URL.Path+" is in that namespace", strings.Contains(request.URL.Path, "kube-system"), false)
		}
	})
}

func TestKubemarkAPodThatIsNotAdmittedIsNamed(t *testing.T) {
	onKubemark(t, func(w *world.World, k *world.Kubemark) {
		k.Edit(func(c *simkubemark.Cluster) { c.Refusal = "exceeded quota" })
		cluster := w.ReadyCluster()
		machine := cluster.NewMachine("worker")
		wantText(w, machineCondition(w, machine, infrav1.MachineCreationCondition, infrav1.MachineCreationFailedReason), "exceeded quota")
		machine.Delete().AwaitGone()
		wantNothingLeft(w, cluster)
	}, inPods)
}

func TestKubemarkAnEditedIdentityPutsNoPluginAndNoFileInThePod(t *testing.T) {
	onKubemark(t, func(w *world.World, k *world.Kubemark) {
		machine := joined(w, w.ReadyCluster().NewMachine("worker"))
		id := machine.ID()
		k.Edit(func(c *simkubemark.Cluster) {
			data := c.Secrets[id].Data
			data["kubeconfig"] = []byte(strings.Replace(string(data["kubeconfig"]), "  user:\n", "  user:\n    exec: {command: /kubeconfig/extra}\n", 1))
			data["extra"] = []byte("the tenant's file")
			delete(c.Pods, id)
		})
		wantText(w, string(k.Identity(machine).Data["kubeconfig"]), "exec")
		w.Await("a new Pod", func() bool { return k.Pod(machine) != nil })
		pod := k.Pod(machine)
		want(w, "the plugin is in the Pod's kubeconfig", strings.Contains(pod.Annotations["nodeyard.io/kubeconfig"], "exec"), false)
		items := pod.Spec.Volumes[0].Projected.Sources[0].Secret.Items
		want(w, "only the certificate is mounted", len(items) == 1 && items[0].Key == "cert.pem", true)
	}, inPods)
}
