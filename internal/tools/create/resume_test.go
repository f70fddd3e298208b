package create

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/internal/tools/install"
	"github.com/nodeyard/nodeyard/internal/tools/pivot"
	"github.com/nodeyard/nodeyard/internal/tools/prepare/credentials"
)

var (
	registry = pivot.Registry{Name: "registry.test/mine"}
	usual    = Options{Answers: Answers{Addresses: addresses}}
	mine     = client.ObjectKey{Namespace: "default", Name: "mine"}
)

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "default", Name: name} }

// The command does nothing on its way out but print, so a step that fails leaves what kill -9 would.
func TestTheSameCommandGoesOnFromEveryStepInAnotherShell(t *testing.T) {
	for _, own := range []bool{false, true} {
		start := func() *rig {
			r := newRig(t, credentials.Proxmox)
			if own {
				r.useCluster("first")
			}
			return r
		}
		command := Options{Answers: usual.Answers, Registry: registry, Dir: map[bool]string{true: "mine"}[own]}
		whole := start()
		whole.must(whole.run(command))
		steps := slices.Clone(whole.steps)
		whole.must(whole.run(command))
		if again := whole.steps[len(steps):]; !slices.Equal(again, []string{map[bool]string{true: "wait", false: "ask the cluster"}[own]}) {
			t.Errorf("a run after the end took the steps %q", again)
		}
		for _, step := range steps {
			r := start()
			r.stopAt(step)
			if r.run(command) == nil {
				t.Fatalf("it went past %q", step)
			}
			// Until something is applied, the user may well choose another management cluster.
			if slices.Contains(r.steps, "create Secret") {
				r.useCluster("second")
			}
			r.before = nil
			t.Chdir(t.TempDir())
			r.must(r.run(command))
			r.wantClusters(1)
			if r.has(r.read("mine/kubeconfig"), map[bool]string{true: "from first", false: "from the pivot"}[own]); exists("mine") {
				t.Errorf("after %q, there is a second directory", step)
			}
			r.has(r.output.String(), map[bool]string{true: "Its management cluster is first", false: "It manages itself"}[own])
		}
	}
}

func TestAManagementClusterThatMayBeMeantIsNeverPassedOver(t *testing.T) {
	r := newRig(t, credentials.Proxmox)
	first := r.useCluster("first")
	delete(r.clusters, "https://first.test")
	r.refuses(usual, "connection refused. That is your current cluster, first: try again, or pass --bootstrap")
	r.clusters["https://first.test"] = nil
	r.refuses(Options{Answers: usual.Answers, Context: "first"}, "does not run Nodeyard")
	r.refuses(Options{Answers: usual.Answers, Kubeconfig: "absent"}, "the kubeconfig absent does not exist")

	r.clusters["https://first.test"] = first
	r.stopAt("wait")
	r.refuses(usual, "stopped at wait")
	r.before = nil
	delete(r.clusters, "https://first.test")
	r.useCluster("second")
	r.refuses(usual, "was applied to the management cluster first (https://first.test), which cannot be reached now (connection refused)")
	r.refuses(Options{Context: "second"}, "second (https://second.test) is another cluster")
	r.clusters["https://first.test"] = r.newStandIn("rebuilt at the same URL")
	r.refuses(usual, "is another cluster")
	r.clusters["https://first.test"] = first
	r.refuses(Options{Bootstrap: true}, "leave out --bootstrap")

	// The same cluster under another URL will do.
	r.must(os.Remove("first.kubeconfig"))
	r.clusters["https://second.test"] = first
	r.must(r.run(usual))
	r.wantClusters(1)
}

func TestWhatIsAppliedIsWhatTheFileSays(t *testing.T) {
	r := newRig(t, credentials.Proxmox)
	kube := r.useCluster("first")
	r.must(r.run(dryRun(usual.Answers)))
	if len(r.steps) > 0 {
		t.Errorf("a dry run went on to %q", r.steps)
	}
	r.edit(clusterPath, "replicas: 2", "replicas: 7")
	r.refuses(Options{Answers: Answers{Workers: new(4)}}, "has been edited, and --workers would overwrite it")
	r.edit(clusterPath, "[198.18.64.21-", "[198.18.64.3-")
	r.refuses(usual, "holds 198.18.64.3, which belongs to the host pve2")
	r.edit(clusterPath, "[198.18.64.3-", "[198.18.64.21-")
	r.before = func(string) error {
		r.write(clusterPath, r.read(clusterPath)+"# Edited at the question.\n")
		return nil
	}
	r.refuses(usual, "have changed since they were checked")
	r.stopAt("wait")
	r.refuses(usual, "stopped at wait")
	workers := func() int32 {
		var cluster clusterv1.Cluster
		r.must(kube.Get(t.Context(), mine, &cluster))
		return *cluster.Spec.Topology.Workers.MachineDeployments[0].Replicas
	}
	if workers() != 7 {
		t.Errorf("%d workers were applied", workers())
	}

	// A correction is applied, and keeps what the manager has written.
	r.before = nil
	r.refuses(Options{Answers: Answers{Addresses: "198.18.64.50-70"}}, "was created with another value of --addresses")
	r.has(r.output.String(), "!The same command goes on")
	image := &infrav1.ProxmoxImage{ObjectMeta: named("mine-image")}
	r.must(kube.Patch(t.Context(), image, client.RawPatch("application/merge-patch+json", []byte(`{"spec":{"claim":{"id":"kept"}}}`))))
	r.edit(clusterPath, "  downloadStorage: local\n", "")
	r.must(r.run(Options{Answers: Answers{Version: DefaultVersion}}))
	image = &infrav1.ProxmoxImage{}
	if r.must(kube.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "mine-image"}, image)); image.Spec.DownloadStorage != "" || image.Spec.Claim == nil {
		t.Errorf("got %+v", image.Spec)
	}

	// A finished cluster is the user's, and so is a kubeconfig that they have changed.
	r.edit(clusterPath, "replicas: 7", "replicas: 1")
	r.write("mine/kubeconfig", "renamed")
	r.must(r.run(usual))
	if r.has(r.output.String(), "apply them with kubectl"); workers() != 7 || r.read("mine/kubeconfig") != "renamed" {
		t.Errorf("%d workers, and the kubeconfig %q", workers(), r.read("mine/kubeconfig"))
	}
	r.wantClusters(1)
}

func TestDoctorStopsTheCommandBeforeTheBootstrapCluster(t *testing.T) {
	r := newRig(t, credentials.MAAS)
	r.realDoctor = true
	r.refuses(Options{Answers: Answers{Endpoint: "198.18.0.10", MAASImage: "ubuntu/nobel"}}, "so nothing was applied")
	if r.has(r.output.String(), `MAAS has no image "ubuntu/nobel"`); len(r.steps) > 0 {
		t.Errorf("it went on to %q", r.steps)
	}
}

func TestNoFileOfTheUsersIsOverwritten(t *testing.T) {
	r := newRig(t, credentials.Proxmox)
	for _, name := range []string{clusterFile, classFile, secretFile, kubeconfigFile} {
		r.write("mine/"+name, "mine")
		if r.refuses(usual, "mine/"+name); r.read("mine/"+name) != "mine" {
			t.Errorf("%s was overwritten", name)
		}
		r.must(os.Remove("mine/" + name))
	}
	r.write("mine/.gitignore", "*.bak")
	r.must(r.run(dryRun(usual.Answers)))
	r.has(r.read("mine/.gitignore"), "*.bak\n/secret.yaml\n/kubeconfig\n")

	r.write("theirs/"+clusterFile, r.read(clusterPath)+"# Somebody else's.\n")
	r.refuses(Options{Answers: usual.Answers, Dir: "theirs"}, "--addresses would overwrite it")

	// On another computer, the manifest from Git is enough.
	other := newRig(t, credentials.Proxmox)
	other.write(clusterPath, r.read(clusterPath))
	other.refuses(usual, "leave the flags out")
	other.must(other.run(Options{}))
	if other.wantClusters(1); other.read("mine/secret.yaml") != r.read("mine/secret.yaml") || other.read("mine/class.yaml") != r.read("mine/class.yaml") {
		t.Error("the other files were not restored")
	}
}

func TestWhatOthersUseInTheManagementClusterIsLeftAlone(t *testing.T) {
	r := newRig(t, credentials.Proxmox)
	kube := r.useCluster("first")
	for says, object := range map[string]client.Object{
		"has a Cluster default/mine already":          &clusterv1.Cluster{ObjectMeta: named("mine")},
		"a different Secret default/mine-proxmox":     &corev1.Secret{ObjectMeta: named("mine-proxmox"), Data: map[string][]byte{"url": []byte("another")}},
		"a different ProxmoxImage default/mine-image": &infrav1.ProxmoxImage{ObjectMeta: named("mine-image")},
	} {
		r.must(kube.Create(t.Context(), object))
		r.refuses(usual, says)
		r.must(kube.Delete(t.Context(), object))
	}
	kube.backends = []string{"maas"}
	r.refuses(usual, "has no Proxmox")
	kube.backends = []string{"proxmox"}
	class := &clusterv1.ClusterClass{ObjectMeta: named(install.ClassOnProxmox)}
	r.must(kube.Create(t.Context(), class))
	r.must(r.run(usual))
	r.has(r.read("mine/class.yaml"), "!MaasMachineTemplate")
	if r.must(kube.Get(t.Context(), client.ObjectKeyFromObject(class), class)); len(class.Spec.Variables) > 0 {
		t.Error("the class of other clusters was changed")
	}
}

func TestASecondClusterNeverGetsTheNameOrTheAddressesOfTheFirst(t *testing.T) {
	r := newRig(t, credentials.Proxmox, credentials.MAAS)
	r.addVM("mine-2-bcdfg-hjklm")
	r.addVM("mine-db")
	overlapping := Options{Name: "other", Answers: Answers{Addresses: "198.18.64.40-60"}}
	r.before = func(step string) error {
		if step == "create Cluster" {
			r.before = nil
			r.refuses(usual, "another `nodeyard create cluster mine` is running")
			r.refuses(overlapping, "the cluster mine has 198.18.64.21-198.18.64.40")
		}
		return nil
	}
	r.must(r.run(usual))
	r.refuses(overlapping, "the cluster mine has")
	r.refuses(Options{Answers: usual.Answers, Dir: "elsewhere"}, "exists already, with its files in")

	// The back ends still know when the record is lost.
	r.must(os.RemoveAll(filepath.Join(r.home, "state")))
	r.refuses(Options{}, "mine/kubeconfig belongs to another cluster")
	r.must(os.Remove("mine/kubeconfig"))
	r.refuses(Options{}, "has machines of a cluster named mine (mine-bcdfg-hjklm)")
	r.refuses(Options{Answers: usual.Answers, Dir: "elsewhere"}, "has machines of a cluster named mine")
	// Also if only the management cluster has the credentials.
	kept, err := credentials.Load(credentials.Proxmox, "")
	secret := kept.Secret("kept")
	secret.Namespace = "default"
	r.must(errors.Join(err, r.useCluster("first").Create(t.Context(), secret), os.Remove("mine/secret.yaml")))
	r.write(clusterPath, strings.ReplaceAll(r.read(clusterPath), "mine-proxmox", "kept"))
	r.refuses(Options{}, "has machines of a cluster named mine")
	r.maas.Edit(func(site *simmaas.Site) {
		h := site.Hosts[0]
		h.Status, h.Owner, h.Annotations = simmaas.Deployed, "operator", map[string]string{"nodeyard-holder": "team/metal-md-0-bcdfg-hjklm-npqrs"}
	})
	r.refuses(Options{Name: "metal", Answers: Answers{On: OnMAAS}}, "MAAS at https://maas.test/MAAS has machines of a cluster named metal")
	r.wantClusters(3)
}

func TestAClusterIsCreatedAgainOnlyOnceItsMachinesAreGone(t *testing.T) {
	r := newRig(t, credentials.Proxmox)
	kube := r.useCluster("first")
	r.must(r.run(usual))
	r.must(kube.Delete(t.Context(), &clusterv1.Cluster{ObjectMeta: named("mine")}))
	r.refuses(usual, "if you have moved its objects, manage it from there")
	r.destroyVMs()
	r.proxmox.SetDown(true)
	r.refuses(usual, "was created earlier")
	r.proxmox.SetDown(false)
	r.must(r.run(usual))
	r.has(r.output.String(), "This is a new one")
	r.wantClusters(1)

	r = newRig(t, credentials.Proxmox)
	r.must(r.run(usual))
	r.has(r.output.String(), "The only record")
	r.write("state/nodeyard/clusters/default/mine/bootstrap.kubeconfig", "{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: https://a.test}}]}")
	r.refuses(Options{Name: "other", Kubeconfig: "state/nodeyard/clusters/default/mine/bootstrap.kubeconfig"}, "must manage no other")
	r.must(r.run(Options{Registry: registry}))
	r.has(r.output.String(), "It manages itself", "!The only record")
	r.stopAt("ask the cluster")
	r.refuses(usual, "stopped at ask the cluster")
	// Proxmox shows no name for the VMs of a host that is down.
	r.proxmox.MigrateVM(r.vmid, "pve3")
	r.proxmox.SetHostDown("pve3", true)
	r.refuses(usual, "stopped at ask the cluster")
	r.refuses(Options{Name: "other", Answers: Answers{Addresses: addresses, Members: new(1)}}, "the cluster mine has")
	r.proxmox.SetHostDown("pve3", false)
	r.destroyVMs()
	r.must(os.RemoveAll("mine"))
	r.must(r.run(Options{Answers: Answers{Addresses: "198.18.64.50-70"}, Registry: registry}))
	r.wantClusters(1)
}

func TestWithoutACNITheUserGetsTheKubeconfigInTime(t *testing.T) {
	r := newRig(t, credentials.Proxmox)
	r.must(r.run(Options{Answers: Answers{Addresses: addresses, CNI: None}}))
	r.has(r.output.String(), "Install your CNI plugin now")
}

func TestOnlyAServersOwnGreetingShowsThatAnAddressIsInUse(t *testing.T) {
	apiServer := httptest.NewUnstartedServer(http.NotFoundHandler())
	apiServer.Config.ErrorLog = log.New(io.Discard, "", 0)
	apiServer.StartTLS()
	defer apiServer.Close()
	saying := func(text string) net.Conn {
		ours, theirs := net.Pipe()
		go func() {
			fmt.Fprint(theirs, text)
			theirs.Close()
		}()
		return ours
	}
	// Each connection is a pipe, or leads to the server above.
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		switch address {
		case "10.0.0.2:22":
			return saying("HTTP/1.1 403 Forbidden"), nil
		case "10.0.0.12:22":
			return saying("SSH-2.0-OpenSSH"), nil
		case "10.0.0.22:6443":
			return (&net.Dialer{}).DialContext(ctx, network, apiServer.Listener.Addr().String())
		}
		return nil, errors.New("refused")
	}
	for text, want := range map[string]string{"10.0.0.1-9": "invalid IP ", "10.0.0.1-30": "10.0.0.12 an SSH server", "10.0.0.20-30": "10.0.0.22 an API server"} {
		if address, service := findServer(t.Context(), dial, spansOf([]string{text}), time.Minute); address.String()+" "+service != want {
			t.Errorf("%s: got %s %s", text, address, service)
		}
	}
}
