package conformance_test

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nodeyard/nodeyard"
	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/test/support/hvschema"
	"github.com/nodeyard/nodeyard/test/support/reference"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// useAllOfHivelocity has the driver send every kind of request.
func useAllOfHivelocity(w *world.World, h *world.Hivelocity) {
	h.FailNext(1, "no disk")
	cluster := w.ReadyCluster(func(c infrav1.Cluster) { c.(*infrav1.HivelocityCluster).Spec.FailureDomains = []string{"DAL1"} })
	kept := cluster.NewMachine("kept").AwaitRunning()
	kept.AwaitLinked().Reboot()
	h.FailNext(0, "")
	cancelled := cluster.NewMachine("cancelled").AwaitRunning()
	h.Cancel(cancelled.ID())
	w.Pass(2 * time.Minute)
	kept.Delete().AwaitGone()
	cancelled.Delete().AwaitGone()
}

func TestEveryHivelocityRequestAndItsReplyPassTheVendorsSpec(t *testing.T) {
	spec, rig := hvschema.Load(t), world.NewHivelocity(2)
	world.Run(t, rig, func(w *world.World) {
		var mu sync.Mutex
		operations, simulator := map[string]bool{}, w.Handler(world.Server)
		w.AddServer(world.Server, http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			reply := httptest.NewRecorder()
			simulator.ServeHTTP(reply, r)
			maps.Copy(rw.Header(), reply.Header())
			rw.WriteHeader(reply.Code)
			_, _ = rw.Write(reply.Body.Bytes())

			mu.Lock()
			defer mu.Unlock()
			operations[rig.Describe(r)] = true
			if err := spec.CheckRequest(r, body); err != nil {
				w.T.Errorf("%s: %v", rig.Describe(r), err)
			}
			// The spec has no schema for errors.
			if err := spec.CheckReply(r, reply.Code, reply.Body.Bytes()); err != nil && reply.Code < http.StatusBadRequest {
				w.T.Errorf("the reply to %s: %v", rig.Describe(r), err)
			}
		}))
		useAllOfHivelocity(w, rig)

		mu.Lock()
		defer mu.Unlock()
		// The check is worth only as much as the driver was made to send. None of these buys or cancels.
		if got, want := strings.Join(slices.Sorted(maps.Keys(operations)), "\n"), `GET bare-metal-devices
GET bare-metal-devices/
GET device
GET device/
GET device/events
GET inventory/locations
GET product/operating-systems
GET ssh_key/
POST device/power?action=boot
POST device/power?action=shutdown
PUT bare-metal-devices
PUT device/tags`; got != want {
			w.T.Errorf("the driver sent\n%s", got)
		}
	})
}

func TestHivelocityKindsHaveEverySpecFieldOfTheOldProvidersAPI(t *testing.T) {
	const version = "v1alpha1"
	for _, plural := range []string{"hivelocityclusters", "hivelocityclustertemplates", "hivelocitymachines", "hivelocitymachinetemplates", "hivelocityremediations", "hivelocityremediationtemplates"} {
		t.Run(plural, func(t *testing.T) {
			file := "infrastructure.cluster.x-k8s.io_" + plural + ".yaml"
			manifest, err := nodeyard.Files.ReadFile(path.Join("config/crd", file))
			if err != nil {
				t.Fatal(err)
			}
			theirs := schemaOf(t, reference.Read(t, path.Join("hivelocity/crds", file)), version).Properties["spec"]
			if len(theirs.Properties) == 0 {
				t.Fatal("their CRD has no spec to compare")
			}
			compareSchemas(t, ".spec", theirs, schemaOf(t, manifest, version).Properties["spec"])
		})
	}
}
