package lifecycle_test

import (
	"context"
	"net/netip"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// virtualIP is in the subnet of Proxmox's rig, and outside its range.
const virtualIP = "198.18.70.9"

func at(host string, port int32) func(infrav1.Cluster) {
	return func(c infrav1.Cluster) { *c.Endpoint() = infrav1.APIEndpoint{Host: host, Port: port} }
}

func awaitRefusal(w *world.World, c world.Cluster) string {
	w.T.Helper()
	message := clusterCondition(w, c, infrav1.ReadyCondition, c.Infra().KnownReason(infrav1.EndpointFailedReason))
	w.Pass(time.Hour)
	want(w, "provisioned", c.Infra().SharedStatus().Initialization.Provisioned, nil)
	return message
}

func TestOfTwoClustersThatNameOneAddressTheSecondIsRefused(t *testing.T) {
	onEachBackend(t, 2, func(w *world.World) {
		first := w.NewCluster("z", "first", at(virtualIP, 6443)).AwaitProvisioned()
		second := w.NewCluster("a", "second", at(virtualIP, 8443))
		wantText(w, awaitRefusal(w, second), virtualIP, "z/first")

		// A restore makes them anew in any order, and without a status.
		first.NewMachine("cp").AwaitLinked()
		w.RestoreFrom(w.Objects())
		w.Restart()
		wantText(w, awaitRefusal(w, second), "z/first")
		first.AwaitProvisioned()

		world.Edit(w, second.Infra(), at("198.18.70.10", 6443))
		second.AwaitProvisioned()
	}, hasAClusterKind)
}

func TestOfClustersThatNameOneAddressAtOnceExactlyOneGetsIt(t *testing.T) {
	onEachBackend(t, 2, func(w *world.World) {
		var all []world.Cluster
		for _, name := range []string{"c", "b", "a"} {
			all = append(all, w.NewCluster("default", name, at(virtualIP, 6443)))
			w.Pass(100 * time.Millisecond)
		}
		w.Pass(time.Hour)
		ready := 0
		for _, cluster := range all {
			if world.Condition(cluster.Infra(), infrav1.ReadyCondition).Status == metav1.ConditionTrue {
				ready++
			}
		}
		want(w, "clusters that are Ready", ready, 1)
	}, hasAClusterKind)
}

func TestAnAddressOfAnotherProvidersClusterIsRefusedUntilThatIsGone(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		other := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "other", Name: "docker"}}
		other.Spec.ControlPlaneEndpoint.Host, other.Status.Initialization.InfrastructureProvisioned = "2001:db8::9", new(true)
		w.Must(w.Kube.Create(w.T.Context(), other))
		cluster := w.NewCluster("default", "test", at("2001:DB8:0::9", 6443))
		wantText(w, awaitRefusal(w, cluster), "other/docker")
		w.Must(w.Kube.Delete(w.T.Context(), other))
		cluster.AwaitProvisioned()
	})
}

func TestClustersShareALoadBalancersNameByPort(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		w.NewCluster("default", "first", at("balancer.example", 6443)).AwaitProvisioned()
		w.NewCluster("default", "second", at("balancer.example", 6444)).AwaitProvisioned()
		wantText(w, awaitRefusal(w, w.NewCluster("default", "third", at("Balancer.example.", 6443))), "default/first")
	})
}

func TestClustersThatAlreadyRunAtOneAddressGoOn(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		first, second := w.NewCluster("default", "first", at(virtualIP, 6443)).AwaitProvisioned(), w.NewCluster("default", "second", at("198.18.70.10", 6444)).AwaitProvisioned()
		second.NewMachine("cp").AwaitLinked()
		second.EditCluster(func(c *clusterv1.Cluster) {
			c.Spec.ControlPlaneEndpoint.Host, c.Status = virtualIP, clusterv1.ClusterStatus{}
		})
		w.Pass(time.Hour)
		for _, cluster := range []world.Cluster{first, second} {
			want(w, "Ready", world.Condition(cluster.Infra(), infrav1.ReadyCondition).Status, metav1.ConditionTrue)
		}
	})
}

func TestTheDoctorFindsEndpointsThatCannotWork(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		d := newDraft(w, 1)
		d.resolve = func(_ context.Context, name string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr(map[string]string{"inside.example": "198.18.64.200", "beside.example": virtualIP}[name])}, nil
		}
		told := func(host string) string {
			at(host, 6443)(d.cluster)
			return d.told(doctor.Fault) + "|" + d.told(doctor.Warning)
		}
		want(w, "with a good address", told(virtualIP), "|")
		want(w, "with a good name", told("beside.example"), "|")
		wantText(w, told("inside.example"), "resolves to 198.18.64.200", "remove that address from the range\n|")
		wantText(w, told("192.0.2.7"), "|[ProxmoxCluster default/test]: the endpoint 192.0.2.7 is outside the subnet")

		cluster := func(name, rest string) string {
			return "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata: {name: " + name + "}\nspec: {" + rest + "}\n"
		}
		d.more = []string{cluster("twin", "controlPlaneEndpoint: {host: "+virtualIP+"}, infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: ProxmoxCluster, name: twin}")}
		for _, document := range d.documents() {
			if strings.Contains(document, "kind: ProxmoxCluster\nmetadata") {
				d.more = append(d.more, strings.Replace(document, "metadata:\n  name: test", "metadata:\n  name: twin", 1))
			}
		}
		wantText(w, told(virtualIP), "is also the endpoint of Cluster default/t")

		d.more = nil
		at("192.0.2.7", 6443)(d.cluster)
		report, err := d.examineText(strings.Replace(d.text(), "kind: Cluster\nmetadata:\n  name: test\nspec:\n",
			"kind: Cluster\nmetadata:\n  name: test\nspec:\n  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: test}\n", 1) +
			"---\napiVersion: controlplane.cluster.x-k8s.io/v1beta2\nkind: KubeadmControlPlane\nmetadata: {name: test}\nspec: {kubeadmConfigSpec: {files: [{content: 'name: vip_arp'}]}}\n")
		w.Must(err)
		want(w, "faults with kube-vip", report.Findings.Count(doctor.Fault), 1)
		wantText(w, report.Findings[0].Problem, "kube-vip")
	})
}
