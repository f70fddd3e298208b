package lifecycle_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	exampleapi "github.com/nodeyard/nodeyard/internal/drivers/example/api"
	simexample "github.com/nodeyard/nodeyard/internal/drivers/example/sim"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// These tests cover what the shared suite cannot know of a back end: its settings and its replies.

func onExample(t *testing.T, test func(*world.World)) {
	t.Helper()
	t.Parallel()
	world.Run(t, world.NewExample(1), test)
}

func TestExampleAnUnknownImageIsReportedWithoutTheBootstrapData(t *testing.T) {
	withImage := func(image string) func(infrav1.Machine) {
		return func(m infrav1.Machine) { m.(*exampleapi.ExampleMachine).Spec.Image = image }
	}
	onExample(t, func(w *world.World) {
		machine := w.ReadyCluster().NewMachine("worker", withImage("plan9"))
		wantText(w, machine.AwaitReason(infrav1.MisconfiguredReason), "UnknownImage", "correct the machine's image")
		want(w, "the bootstrap data is shown", strings.Contains(w.Describe(), world.JoinToken), false)
		world.Edit(w, machine.Infra(), withImage(simexample.Image))
		want(w, "attempts used", attemptsUsed(machine.AwaitRunning()), 0)
		want(w, "CPUs and MiB", fmt.Sprint(w.LastBoot().CPUs, w.LastBoot().MemoryMiB), "2 4096")
	})
}

func TestExampleOnlyTheServicesOwnWordProvesThatAVMIsGone(t *testing.T) {
	for name, reply := range map[string]http.HandlerFunc{
		"a bare 404":    http.NotFound,
		"an empty JSON": func(rw http.ResponseWriter, _ *http.Request) { fmt.Fprint(rw, "{}") },
	} {
		t.Run(name, func(t *testing.T) {
			onExample(t, func(w *world.World) {
				machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
				service, proxy := w.Handler(world.Server), http.NewServeMux()
				proxy.Handle("/", service)
				proxy.Handle("/vms/{id}", reply)
				w.AddServer(world.Server, proxy)
				machine.Delete()
				w.Pass(time.Hour)
				want(w, "the machine remains", machine.Infra() != nil, true)
				w.AddServer(world.Server, service)
				machine.AwaitGone()
			})
		})
	}
}

func TestExampleBadCredentialsNameTheirKeyAndNotTheirValue(t *testing.T) {
	for _, c := range []struct{ key, value, says string }{
		{"token", "", "token is missing"},
		{"token", "not-the-api-token", "BadToken; check url and token"},
		{"url", simexample.Token, "url is not an http:// or https:// URL"},
		{"ca", "no-certificate", "ca holds no certificate"},
	} {
		t.Run(c.says, func(t *testing.T) {
			onExample(t, func(w *world.World) {
				cluster, secret := w.ReadyCluster(), w.Rig.Credentials(world.Server)
				secret[c.key] = c.value
				w.SetSecret(cluster.Key, secret)
				machine := cluster.NewMachine("worker")
				w.Await(c.says, func() bool { return strings.Contains(machine.Ready().Message, c.says) })
				want(w, "a token is shown", strings.Contains(w.Describe(), secret["token"]) && secret["token"] != "", false)
			})
		})
	}
}

func TestExampleAClusterMustBringItsEndpoint(t *testing.T) {
	onExample(t, func(w *world.World) {
		cluster := w.NewCluster("default", "test", at("", 0))
		wantText(w, awaitRefusal(w, cluster), "set spec.controlPlaneEndpoint")
		world.Edit(w, cluster.Infra(), at(virtualIP, 6443))
		cluster.AwaitProvisioned()
	})
}

func TestExampleATemplateTellsItsSize(t *testing.T) {
	onExample(t, func(w *world.World) {
		template := &exampleapi.ExampleMachineTemplate{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "workers"}}
		template.Spec.Template.Spec = exampleapi.ExampleMachineSettings{Image: simexample.Image, CPUs: 4, MemoryMiB: 8192}
		w.Must(w.Kube.Create(w.T.Context(), template))
		w.Await("the capacity", func() bool {
			w.Must(w.Kube.Get(w.T.Context(), client.ObjectKeyFromObject(template), template))
			return len(template.Status.Capacity) > 0
		})
		want(w, "cpu and memory", fmt.Sprint(template.Status.Capacity.Cpu(), template.Status.Capacity.Memory()), "4 8Gi")
	})
}
