package conformance_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"slices"
	"testing"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/test/support/maasuser"
	"github.com/nodeyard/nodeyard/test/support/reference"
)

// shapes collects the JSON types that each path in a document has. Null fits any type.
func shapes(into map[string][]reflect.Kind, path string, value any) {
	if _, seen := into[path]; !seen {
		into[path] = nil
	}
	if value != nil {
		into[path] = append(into[path], reflect.TypeOf(value).Kind())
	}
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			shapes(into, path+"."+key, child)
		}
	case []any:
		for _, child := range value {
			shapes(into, path+"[]", child)
		}
	}
}

func TestMaasSimulatedRepliesHaveTheShapeOfTheSamples(t *testing.T) {
	simulator := simmaas.Start(simmaas.NewSite(1), sim.Options{})
	defer simulator.Close()
	// The samples are from MAAS 2.5, and lack what later versions added.
	recorded := map[string][]reflect.Kind{}
	for _, e := range readMaasRecording(t) {
		shapes(recorded, "", e.Body)
	}
	hosts := []string{"machine.json", "machine-allocate.json", "machine-deploy.json", "machine-release.json", "machine-set-owner-data.json"}
	for _, c := range []struct {
		method, path string
		form         url.Values
		samples      []string
	}{
		{http.MethodPost, "machines/?op=allocate", nil, hosts},
		{http.MethodPost, "machines/h00001/?op=deploy", nil, hosts},
		{http.MethodGet, "machines/h00001/", nil, hosts},
		{http.MethodGet, "machines/h00001/?op=query_power_state", nil, []string{"query-power-state.json"}},
		{http.MethodPost, "machines/h00001/?op=release", nil, hosts},
		{http.MethodGet, "events/?op=query", nil, []string{"events.json"}},
		{http.MethodGet, "version/", nil, []string{"version.json"}},
		{http.MethodGet, "boot-resources/", nil, []string{"boot-resources.json"}},
		{http.MethodGet, "resourcepools/", nil, []string{"pools.json"}},
		{http.MethodGet, "domains/", nil, []string{"domains.json"}},
		{http.MethodGet, "tags/", nil, []string{"tags.json"}},
		{http.MethodPost, "zones/", url.Values{"name": {"new"}}, []string{"zone.json"}},
		{http.MethodPost, "dnsresources/", url.Values{"fqdn": {"api.maas"}}, []string{"dnsresource.json"}},
		{http.MethodGet, "dnsresources/?all=true", nil, []string{"dnsresources-all.json"}},
	} {
		collect := func(into map[string][]reflect.Kind, data []byte) {
			var document any
			if err := json.Unmarshal(data, &document); err != nil {
				t.Fatalf("%s %s: %v in %s", c.method, c.path, err, data)
			}
			shapes(into, "", document)
		}
		published, simulated := map[string][]reflect.Kind{}, map[string][]reflect.Kind{}
		for _, sample := range c.samples {
			collect(published, reference.Read(t, "maas/responses/"+sample))
		}
		reply := httptest.NewRecorder()
		simulator.ServeHTTP(reply, maasuser.Request("http://maas.test/MAAS", simmaas.AdminKey, c.method, c.path, c.form))
		collect(simulated, reply.Body.Bytes())

		for path, kinds := range simulated {
			allowed, known := published[path]
			_, inRecording := recorded[path]
			switch {
			case !known && !inRecording:
				t.Errorf("%s %s: neither a sample nor the recording has %s", c.method, c.path, path)
			case len(allowed) > 0 && len(kinds) > 0 && !slices.Contains(allowed, kinds[0]):
				t.Errorf("%s %s: %s is a %s, and in the samples a %s", c.method, c.path, path, kinds[0], allowed[0])
			}
		}
	}
}
