// Package conformance_test checks drivers and simulators against what the vendors publish.
package conformance_test

import (
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/test/support/reference"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// The vendor's file breaks the OpenAPI standard (undeclared path parameters, for one), so a
// validating library refuses it whole. These types read what it does say.
type openAPI struct {
	Paths map[string]struct {
		Get, Post, Put, Delete *operation
	} `json:"paths"`
}

type operation struct {
	Parameters []struct {
		Name   string `json:"name"`
		In     string `json:"in"`
		Schema schema `json:"schema"`
	} `json:"parameters"`
	RequestBody struct {
		Content map[string]struct {
			Schema schema `json:"schema"`
		} `json:"content"`
	} `json:"requestBody"`
}

type schema struct {
	Type       string            `json:"type"`
	Required   []string          `json:"required"`
	Properties map[string]schema `json:"properties"`
}

// wrongInOpenAPI are the parameters on which the file disagrees with the server's code, and why.
// The file also shows only op-NAME paths and multipart bodies; the server takes ?op=NAME and
// URL-encoded bodies alike.
var wrongInOpenAPI = map[string]string{
	"GET /machines/ owner": "the filter exists from 3.3, and is not documented",
	"GET /machines/ tags":  "a list takes the constraints of allocate, and only some are documented",

	"POST /machines/{system_id}/op-set_workload_annotations key":                 "it stands for any key",
	"POST /machines/{system_id}/op-set_workload_annotations nodeyard-mark":       "any key is taken",
	"POST /machines/{system_id}/op-set_workload_annotations nodeyard-erase":      "any key is taken",
	"POST /machines/{system_id}/op-set_workload_annotations nodeyard-holder":     "any key is taken",
	"POST /machines/{system_id}/op-set_workload_annotations nodeyard-user":       "any key is taken",
	"POST /machines/{system_id}/op-set_workload_annotations nodeyard-quarantine": "any key is taken",
	"POST /machines/{system_id}/op-set_workload_annotations nodeyard-outage":     "any key is taken",
}

// notInOpenAPI are the operations that were cut from the reference copy of the file.
var notInOpenAPI = []string{"GET /boot-resources/{id}/", "GET /maas/op-get_config"}

// everyRequest has the driver use all that it can, and returns what it sent.
func everyRequest(t *testing.T) []world.Request {
	t.Helper()
	maas := world.NewMaas(6)
	var requests []world.Request
	world.Run(t, maas, func(w *world.World) {
		cluster := w.ReadyCluster(func(c infrav1.Cluster) { c.(*infrav1.MaasCluster).Spec.FailureDomains = []string{"az1"} })
		maas.Edit(func(site *simmaas.Site) { site.Minor, site.Hosts[0].Faults.Deploy = 4, "broken" })
		w.InjectOnce("allocate", world.Fault{LoseReply: true})
		plain := cluster.NewMachine("cp").AwaitRunning()
		maas.Edit(func(site *simmaas.Site) { site.Minor, site.Tags = 7, append(site.Tags, "gpu") })
		full := cluster.NewMachine("worker", func(m infrav1.Machine) {
			s := &m.(*infrav1.MaasMachine).Spec
			s.FailureDomain, s.ResourcePool, s.Tags = "az1", simmaas.DefaultPool, []string{"kubernetes", "large"}
			s.Architecture, s.Kernel, s.NotTags = infrav1.ArchitectureAmd64, "ga-24.04", []string{"gpu"}
			s.DeployInMemory, s.DiskErase = true, infrav1.MaasDiskEraseSecureOrQuick
		}).AwaitRunning()
		plain.AwaitLinked().Reboot()
		plain.Delete().AwaitGone()
		full.Delete().AwaitGone()
		aborted := cluster.NewMachine("aborted", func(m infrav1.Machine) { m.(*infrav1.MaasMachine).Spec.DiskErase = infrav1.MaasDiskEraseQuick })
		aborted.AwaitReason(infrav1.ProvisioningReason)
		aborted.Delete().AwaitGone()
		cluster.Delete()

		orphan := w.NewCluster("default", "orphan").AwaitProvisioned()
		maas.Edit(func(site *simmaas.Site) { site.Domains, site.Records = []string{"other"}, nil })
		w.Pass(time.Second)
		orphan.Delete()
		requests = w.Requests()
	})
	return requests
}

var (
	hostInPath   = regexp.MustCompile(`^/machines/\w+/`)
	recordInPath = regexp.MustCompile(`^/(dnsresources|boot-resources)/\d+/`)
)

func TestMaasRequestsAgreeWithTheOpenAPIFile(t *testing.T) {
	var spec openAPI
	if err := yaml.Unmarshal(reference.Read(t, "maas/openapi-trimmed.yaml"), &spec); err != nil {
		t.Fatal(err)
	}
	operations, excused := map[string]bool{}, map[string]bool{}
	for _, request := range everyRequest(t) {
		path := strings.TrimPrefix(request.URL.Path, "/MAAS/api/2.0")
		path = recordInPath.ReplaceAllString(hostInPath.ReplaceAllString(path, "/machines/{system_id}/"), "/$1/{id}/")
		query := request.URL.Query()
		if query.Has("op") {
			path += "op-" + query.Get("op")
			query.Del("op")
		}
		name, item := request.Method+" "+path, spec.Paths[path]
		op := map[string]*operation{http.MethodGet: item.Get, http.MethodPost: item.Post, http.MethodPut: item.Put, http.MethodDelete: item.Delete}[request.Method]
		operations[name] = true
		if slices.Contains(notInOpenAPI, name) {
			continue
		}
		if op == nil {
			t.Fatalf("the file has no %s", name)
		}

		inQuery := schema{Properties: map[string]schema{}}
		for _, parameter := range op.Parameters {
			if parameter.In == "query" {
				inQuery.Properties[parameter.Name] = parameter.Schema
			}
		}
		form, err := url.ParseQuery(string(request.Body))
		if err != nil {
			t.Fatal(err)
		}
		for _, parameter := range append(inQuery.mismatches(query), op.RequestBody.Content["multipart/form-data"].Schema.mismatches(form)...) {
			excused[name+" "+parameter] = true
		}
	}
	if got, want := slices.Sorted(maps.Keys(excused)), slices.Sorted(maps.Keys(wrongInOpenAPI)); !slices.Equal(got, want) {
		t.Errorf("these parameters disagree with the file:\n%s\nwant only:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	const driverOperations = 25
	if len(operations) != driverOperations {
		t.Errorf("checked %d operations, want all %d of the driver's: %v", len(operations), driverOperations, slices.Sorted(maps.Keys(operations)))
	}
}

// mismatches returns the parameters that are unknown, of a wrong type, or missing.
func (s schema) mismatches(values url.Values) []string {
	wrong := slices.DeleteFunc(slices.Clone(s.Required), values.Has)
	for name := range values {
		property, known := s.Properties[name]
		_, notInteger := strconv.Atoi(values.Get(name))
		if !known || (property.Type == "integer" && notInteger != nil) || (property.Type == "boolean" && values.Get(name) != "true" && values.Get(name) != "false") {
			wrong = append(wrong, name)
		}
	}
	return wrong
}
