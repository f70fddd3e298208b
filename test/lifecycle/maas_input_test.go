package lifecycle_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/test/support/world"
)

const maasURL = "http://" + world.Server + ":5240/MAAS"

func maasSecret(endpoint, key string) map[string]string {
	return map[string]string{"MAAS_ENDPOINT": endpoint, "MAAS_API_KEY": key}
}

// wantNoSecrets checks all that a user can read of the objects and their events.
func wantNoSecrets(w *world.World, objects ...infrav1.Object) {
	w.T.Helper()
	shown, err := json.Marshal(objects)
	w.Must(err)
	text := string(shown) + strings.Join(w.Events(), "\n")
	for _, secret := range append(strings.Split(simmaas.AdminKey, ":"), "wrongPart", "top-secret", base64.StdEncoding.EncodeToString([]byte(world.BootstrapData))[:24]) {
		if strings.Contains(text, secret) {
			w.T.Errorf("%q shows in %s", secret, text)
		}
	}
}

func TestMaasBadCredentialsAreNamedTakeNoHostAndMend(t *testing.T) {
	const invalid, unreachable = infrav1.CredentialsInvalidReason, infrav1.BackendUnreachableReason
	for name, c := range map[string]struct {
		secret map[string]string
		reason string
		says   []string
	}{
		"missing Secret":     {nil, invalid, []string{"default/own does not exist", "create it"}},
		"wrong consumer":     {maasSecret(maasURL, "wrongPart:simAdminToken:simAdminSecret"), invalid, []string{"rejected the API key", "MAAS_API_KEY"}},
		"wrong token":        {maasSecret(maasURL, "simAdminConsumer:wrongPart:simAdminSecret"), invalid, []string{"rejected the API key"}},
		"wrong secret":       {maasSecret(maasURL, "simAdminConsumer:simAdminToken:wrongPart"), invalid, []string{"rejected the API key"}},
		"malformed key":      {maasSecret(maasURL, "wrongPart"), invalid, []string{"default/own", "three parts"}},
		"no key":             {maasSecret(maasURL, ""), invalid, []string{"MAAS_API_KEY is missing"}},
		"fields swapped":     {maasSecret(simmaas.AdminKey, maasURL), invalid, []string{"MAAS_ENDPOINT is not an http"}},
		"unreachable URL":    {maasSecret("http://nowhere.test/MAAS", simmaas.AdminKey), unreachable, []string{"nowhere.test", "connection refused", "check MAAS_ENDPOINT"}},
		"wrong path":         {maasSecret("http://"+world.Server+"/other", simmaas.AdminKey), invalid, []string{"404", "MAAS_ENDPOINT"}},
		"redirect to HTTPS":  {maasSecret("http://redirect.test", simmaas.AdminKey), invalid, []string{"redirects", "https://"}},
		"another web server": {maasSecret("http://web.test", simmaas.AdminKey), unreachable, []string{"does not come from MAAS"}},
	} {
		t.Run(name, func(t *testing.T) {
			onMaas(t, 1, nil, func(w *world.World, _ *world.Maas) {
				w.AddServer("redirect.test", http.RedirectHandler(maasURL, http.StatusMovedPermanently))
				w.AddServer("web.test", http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) { fmt.Fprint(rw, "<html></html>") }))
				own := client.ObjectKey{Namespace: "default", Name: "own"}
				if c.secret != nil {
					w.SetSecret(own, c.secret)
				}
				machine := w.ReadyCluster().NewMachine("worker", func(m infrav1.Machine) { world.SetCredentialsRef(m, own.Name) })
				cluster := w.NewCluster("default", "second", func(c infrav1.Cluster) { world.SetCredentialsRef(c, own.Name) })
				wantText(w, machine.AwaitReason(c.reason), c.says...)
				wantText(w, clusterCondition(w, cluster, infrav1.ReadyCondition, c.reason), c.says...)
				want(w, "LoadBalancerReady", world.Condition(cluster.Infra(), infrav1.LoadBalancerReadyCondition).Reason, "WaitForDNSName")
				writes := len(w.Writes())
				w.Pass(time.Hour)
				want(w, "writes while it is wrong", len(w.Writes())-writes, 0)
				wantInstances(w)
				wantNoSecrets(w, machine.Infra(), cluster.Infra())

				w.SetSecret(own, maasSecret(maasURL, simmaas.AdminKey))
				w.Pass(5 * time.Second)
				wantInstances(w, "h00001")
				cluster.AwaitProvisioned()
			})
		})
	}
}

func TestMaasUnknownNamesAreNamedTakeNoHostAndMend(t *testing.T) {
	for name, c := range map[string]struct {
		ask  func(*infrav1.MaasMachineSettings)
		says []string
		mend func(*simmaas.Site)
	}{
		"zone": {
			func(s *infrav1.MaasMachineSettings) { s.FailureDomain = "new" }, []string{`no zone "new"`, "failureDomain", "az1, az2"},
			func(s *simmaas.Site) { s.Zones, s.Hosts[0].Zone = append(s.Zones, "new"), "new" },
		},
		"pool": {
			func(s *infrav1.MaasMachineSettings) { s.ResourcePool = "a&b=c" }, []string{`no resource pool "a&b=c"`, "spec.resourcePool"},
			func(s *simmaas.Site) { s.Pools, s.Hosts[0].Pool = append(s.Pools, "a&b=c"), "a&b=c" },
		},
		"tag": {
			func(s *infrav1.MaasMachineSettings) { s.Tags = []string{"new"} }, []string{`no tag "new"`, "spec.tags"},
			func(s *simmaas.Site) { s.Tags, s.Hosts[0].Tags = append(s.Tags, "new"), []string{"new"} },
		},
		"image": {
			func(s *infrav1.MaasMachineSettings) { s.Image = "new" }, []string{`no image "new"`, "upload", "custom/kubernetes"},
			func(s *simmaas.Site) {
				s.Images = append(s.Images, simmaas.Image{Name: "new", Architecture: "amd64/generic"})
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
				machine := w.ReadyCluster().NewMachine("worker", settings(c.ask))
				wantText(w, machine.AwaitReason(infrav1.MisconfiguredReason), c.says...)
				writes := len(w.Writes())
				w.Pass(time.Hour)
				want(w, "writes while it is wrong", len(w.Writes())-writes, 0)
				wantInstances(w)
				maas.Edit(c.mend)
				machine.AwaitRunning()
			})
		})
	}
}

func TestMaasAClustersUnknownDomainOrZoneIsNamedAndMends(t *testing.T) {
	onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
		unknown := func(c infrav1.Cluster) {
			spec := &c.(*infrav1.MaasCluster).Spec
			spec.DNSDomain, spec.FailureDomains = "new.test", []string{"az1", "az9"}
		}
		doomed := w.NewCluster("default", "doomed", unknown)
		clusterCondition(w, doomed, infrav1.ReadyCondition, "LoadBalancerFailed")
		doomed.Delete()

		cluster := w.NewCluster("default", "test", unknown)
		wantText(w, clusterCondition(w, cluster, infrav1.ReadyCondition, "LoadBalancerFailed"), `no DNS domain "new.test"`, "dnsDomain")
		maas.Edit(func(site *simmaas.Site) { site.Domains = append(site.Domains, "new.test") })
		wantText(w, clusterCondition(w, cluster, infrav1.ReadyCondition, infrav1.MisconfiguredReason), `no zone "az9"`, "spec.failureDomains")
		want(w, "provisioned", cluster.Infra().SharedStatus().Initialization.Provisioned == nil, true)
		maas.Edit(func(site *simmaas.Site) { site.Zones = append(site.Zones, "az9") })
		cluster.AwaitProvisioned()
	})
}

func TestMaas32IsRefused(t *testing.T) {
	onMaas(t, 1, func(m *world.Maas) { m.Site.Minor = 2 }, func(w *world.World, _ *world.Maas) {
		cluster := w.NewCluster("default", "test")
		wantText(w, clusterCondition(w, cluster, infrav1.ReadyCondition, infrav1.CredentialsInvalidReason), "3.2", "upgrade")
	})
}

func TestMaasEverySpellingOfTheCredentialsIsTheSameServer(t *testing.T) {
	onMaas(t, 1, nil, func(w *world.World, _ *world.Maas) {
		cluster := w.ReadyCluster()
		machine := cluster.NewMachine("worker").AwaitRunning()
		for _, suffix := range []string{"", "/", "/MAAS/", "/MAAS/api/2.0", "/MAAS/api/2.0/", "/api/2.0/", "/maas", "/MAAS\n", "/MAAS/\r\n"} {
			w.SetSecret(cluster.Key, maasSecret("http://"+world.Server+":5240"+suffix, simmaas.AdminKey+"\n"))
			w.Restart()
			w.Pass(time.Minute)
			want(w, "BackendAvailable with "+suffix, world.Condition(machine.Infra(), infrav1.BackendAvailableCondition).Reason, infrav1.AvailableReason)
		}
		want(w, "a claim was rebound", w.HasEvent("Rebound"), false)
	})
}

func TestMaasAServerThatEchoesTheRequestLeaksNoSecret(t *testing.T) {
	onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
		for i, echo := range []func(*http.Request) string{
			func(r *http.Request) string { return r.Header.Get("Authorization") },
			func(r *http.Request) string {
				body, _ := io.ReadAll(r.Body)
				return string(body)
			},
		} {
			w.AddServer(world.Server, http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
				if r.URL.Query().Get("op") != "deploy" {
					maas.ServeHTTP(rw, r)
					return
				}
				http.Error(rw, "cannot handle "+echo(r), http.StatusBadRequest)
			}))
			machine := w.NewCluster("default", fmt.Sprint("c", i)).AwaitProvisioned().NewMachine(fmt.Sprint("worker-", i))
			w.Pass(10 * time.Minute)
			want(w, "the reason", machine.Ready().Reason, infrav1.MachineDeployFailedReason)
			wantNoSecrets(w, machine.Infra())
		}
	})
}
