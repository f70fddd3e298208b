package maas_test

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/test/support/maasuser"
)

// exchange is "METHOD path form", by the admin unless another key is given, and what it must bring.
type exchange struct {
	key, request string
	status       int
	has          string
}

// play returns the violations that the exchanges would be if Nodeyard made those of the admin.
func play(t *testing.T, prepare func(*maas.Site), exchanges ...exchange) string {
	t.Helper()
	site := maas.NewSite(2)
	prepare(site)
	simulator := maas.Start(site, sim.Options{})
	defer simulator.Close()
	for _, e := range exchanges {
		parts := append(strings.Fields(e.request), "")
		form, _ := url.ParseQuery(parts[2])
		request := maasuser.Request("http://maas.test/MAAS", cmp.Or(e.key, maas.AdminKey), parts[0], parts[1], form)
		if e.key == "" {
			request.Header.Set("User-Agent", "nodeyard")
		}
		reply := httptest.NewRecorder()
		simulator.ServeHTTP(reply, request)
		if reply.Code != e.status || !strings.Contains(reply.Body.String(), e.has) {
			t.Errorf("%s: got %d %.200s, want %d with %q", e.request, reply.Code, reply.Body, e.status, e.has)
		}
	}
	return strings.Join(simulator.Violations(), "\n")
}

func TestItIsAsStrictAsMAAS(t *testing.T) {
	const operator, stranger, host = maas.OperatorKey, maas.StrangerKey, "POST machines/h00001/?op="
	play(t, func(s *maas.Site) {
		s.Images = append(s.Images, maas.Image{Name: "k8s-1.30.10", Architecture: "amd64/generic"})
	},
		exchange{"", "GET machines/h00001", 404, "Unknown API endpoint"},
		exchange{"", "GET machines/nohost/", 404, "No Machine matches"},
		exchange{"", "GET machines/?colour=red", 400, "No such constraint"},
		exchange{"", "POST machines/?op=nope", 400, "Unrecognised signature: method=POST op=nope"},
		exchange{"", "POST machines/op-allocate zone=nowhere", 400, "No such zone(s): nowhere."},
		exchange{"", "POST machines/?op=allocate id=h00001", 400, "No such constraint"},
		exchange{"", "POST machines/?op=allocate cpu_count=99", 409, "No available machine matches"},
		exchange{"a:b:c", "GET machines/", 401, "Invalid API key."},
		exchange{operator, host + "set_workload_annotations a=b", 409, "hasn't been acquired"},
		exchange{operator, "POST machines/?op=allocate system_id=h00001", 200, `"status": 10`},
		exchange{operator, host + "set_workload_annotations a/b=c", 500, "Invalid character"},
		exchange{stranger, "GET machines/h00001/", 403, ""},
		exchange{operator, "PUT machines/h00001/ swap_size=0", 403, ""},
		exchange{operator, "POST dnsresources/ fqdn=api.maas", 403, ""},
		exchange{operator, host + "deploy distro_series=custom/k8s-1.30.1", 200, `"distro_series": "k8s-1.30.10"`},
		exchange{operator, host + "deploy", 409, "'Deploying' state"},
		exchange{operator, host + "lock", 200, ""},
		exchange{maas.AdminKey, host + "release force=true", 403, ""},
		exchange{operator, host + "unlock", 200, ""},
		exchange{"", "POST dnsresources/ fqdn=api.maas&ip_addresses=198.18.0.1&ip_addresses=198.18.8.1", 200, `"ip": "198.18.8.1"`},
		exchange{"", "POST dnsresources/ fqdn=api.maas", 400, "must be unique"},
		exchange{"", "GET dnsresources/?fqdn=api.nowhere", 404, ""},
		exchange{operator, host + "power_off", 200, ""},
		exchange{operator, host + "release", 200, `"status": 4`},
		exchange{"", "GET dnsresources/?fqdn=api.maas", 200, `"ip": null`},
		exchange{operator, host + "deploy", 200, `"owner": "operator"`},
		exchange{operator, host + "release erase=true", 200, "Disk erasing"},
		exchange{operator, host + "release", 409, "('Disk erasing')"},
	)
}

func TestARequestCannotBeReplayed(t *testing.T) {
	simulator := maas.Start(maas.NewSite(0), sim.Options{})
	defer simulator.Close()
	request := maasuser.Request("http://maas.test/MAAS", maas.AdminKey, http.MethodGet, "zones/", nil)
	for _, want := range []int{http.StatusOK, http.StatusUnauthorized} {
		reply := httptest.NewRecorder()
		if simulator.ServeHTTP(reply, request); reply.Code != want {
			t.Errorf("got %d, want %d", reply.Code, want)
		}
	}
}

// A witness that sees nothing would pass every driver.
func TestTheWitnessSeesEachKindOfHarm(t *testing.T) {
	const host = "POST machines/h00001/?op="
	take := func(id string) exchange {
		return exchange{"", "POST machines/?op=allocate agent_name=nodeyard-a&system_id=" + id, 200, ""}
	}
	deploy := exchange{"", host + "deploy agent_name=nodeyard-a", 200, ""}
	for harm, exchanges := range map[string][]exchange{
		"":                       {take("h00001"), deploy, {"", host + "release", 200, ""}},
		"without a mark":         {{"", "POST machines/?op=allocate", 200, ""}},
		"holds both":             {take("h00001"), take("h00002")},
		"which has no mark":      {{maas.StrangerKey, host + "deploy", 200, ""}, {"", host + "release", 200, ""}},
		"another machine's mark": {take("h00001"), {"", host + "deploy agent_name=nodeyard-b", 200, ""}},
		"while a DNS record":     {take("h00001"), deploy, {"", "POST dnsresources/ fqdn=a.maas&ip_addresses=198.18.8.1", 200, ""}, {"", host + "release", 200, ""}},
		"rebooted":               {take("h00001"), deploy, {"", host + "power_on", 200, ""}},
		"compose the VM":         {{"", "POST machines/?op=allocate agent_name=nodeyard-a&cpu_count=99", 200, ""}},
		"from the inventory":     {take("h00001"), {"", "DELETE machines/h00001/", 204, ""}},
		"overwrote the mark":     {take("h00001"), {"", host + "set_workload_annotations nodeyard-mark=nodeyard-a", 200, ""}, {"", host + "set_workload_annotations nodeyard-mark=nodeyard-b", 200, ""}},
		"can run its bootstrap":  {take("h00001"), deploy, {"", host + "set_workload_annotations nodeyard-quarantine=dead", 200, ""}},
		"released the Broken":    {take("h00001"), deploy, {"", host + "set_workload_annotations nodeyard-mark=nodeyard-a", 200, ""}, {"", host + "mark_broken", 200, ""}, {"", host + "release", 200, ""}},
	} {
		if got := play(t, func(s *maas.Site) { s.VMHost = "lxd" }, exchanges...); !strings.Contains(got, harm) || (harm == "" && got != "") {
			t.Errorf("got the violations %q, want %q", got, harm)
		}
	}
}
