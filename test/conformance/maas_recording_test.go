package conformance_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/test/support/maasuser"
	"github.com/nodeyard/nodeyard/test/support/reference"
)

// maasDifferences are all the ways in which the simulator's replies differ from the recording, by
// their reasons.
var maasDifferences = map[string][]string{
	"Nodeyard changes no host's network or storage": {
		"POST machines/ID/ set_storage_layout is not simulated", "POST nodes/ID/interfaces/ create_bond is not simulated", "POST nodes/ID/interfaces/ID/ link_subnet is not simulated",
	},
	"The simulator has no bonds and no static links, whose address a release keeps": {
		"params is a string, not a map[string]interface {}", "links adds subnet", "links adds ip_address", "links lacks ip_address",
	},
	"The simulator takes an upload without its content, so a new image is complete at once": {
		"sets entry lacks progress", "files entry lacks progress", "files entry lacks upload_uri",
	},
	"The host had been freed, or its BMC repaired, and no recorded reply showed that": {
		"line 40: POST machines/ allocate has the status 409, not 200",
		"line 42: POST machines/ allocate has the status 409, not 200",
		"line 44: POST machines/ allocate has the status 409, not 200",
		"line 46: POST machines/ allocate has the status 409, not 200",
		"line 173: POST machines/ allocate has the status 409, not 200",
		"line 554: POST machines/ allocate has the status 409, not 200",
		"line 556: POST machines/ allocate has the status 409, not 200",
		"line 560: POST machines/ allocate has the status 409, not 200",
		"line 1093: POST machines/ allocate has the status 409, not 200",
		"line 230: POST machines/ID/ deploy has the status 409, not 200",
		"line 1208: POST machines/ID/ deploy has the status 403, not 200",
		"line 1750: POST machines/ID/ release has the status 500, not 200",
	},
	"The power changed after the last recorded reply": {
		"line 219: POST machines/ID/ release leaves another power_state",
		"line 817: POST machines/ID/ release leaves another power_state",
		"line 1145: POST machines/ID/ release leaves another power_state",
		"line 1699: POST machines/ID/ release leaves another power_state",
		"line 311: POST machines/ID/ mark_fixed leaves another power_state",
		"line 1218: POST machines/ID/ mark_fixed leaves another power_state",
		"line 558: POST machines/ allocate leaves another power_state",
	},
	"The recording's stand-in for the host had finished erasing before MAAS built the reply": {
		"line 557: POST machines/ID/ release leaves another owner",
		"line 561: POST machines/ID/ release leaves another owner",
		"line 557: POST machines/ID/ release leaves another power_state",
		"line 561: POST machines/ID/ release leaves another power_state",
		"line 557: POST machines/ID/ release leaves another status_name",
		"line 561: POST machines/ID/ release leaves another status_name",
	},
	"Another client's read, recorded just before, caught the host in the middle of a request": {
		"line 731: POST machines/ID/ deploy has the status 409, not 200",
		"line 1628: POST machines/ID/ deploy has the status 409, not 200",
		"line 975: POST machines/ID/ release has the status 200, not 500",
		"line 976: POST machines/ID/ mark_broken has the status 200, not 500",
	},
}

// maasExchange is one line of the recording.
type maasExchange struct {
	Version                      string `json:"maas"`
	Scenario, User, Method, Path string
	Query, Form                  url.Values
	Status                       int
	// Body is decoded JSON, or else text.
	Body any
}

func readMaasRecording(t *testing.T) (exchanges []maasExchange) {
	t.Helper()
	lines, err := gzip.NewReader(bytes.NewReader(reference.Read(t, "maas/recorded-3.3-to-3.6.jsonl.gz")))
	if err != nil {
		t.Fatal(err)
	}
	for decoder := json.NewDecoder(lines); decoder.More(); {
		var e maasExchange
		if err := decoder.Decode(&e); err != nil {
			t.Fatal(err)
		}
		e.Path = strings.TrimPrefix(e.Path, "/MAAS/api/2.0/")
		exchanges = append(exchanges, e)
	}
	return exchanges
}

// Each request goes to a simulator in the state that the recording last showed. So the test
// follows no clock, and one difference does not lead to more.
func TestMaasSimulatorAnswersAsTheRecordedServersDid(t *testing.T) {
	t.Parallel()
	sites, lines := map[string]*recordedSite{}, map[string][]int{}
	var equal, sameStatus int
	exchanges := readMaasRecording(t)
	for i, e := range exchanges {
		if sites[e.Version] == nil {
			sites[e.Version] = newRecordedSite()
		}
		site := sites[e.Version]
		// What a read shows may have come about in the background.
		if e.Method == http.MethodGet {
			site.learn(t, e)
		}
		status, body := e.replay(site.before(t, e))
		site.learn(t, e)

		found := e.differences(i+1, status, body)
		for _, difference := range found {
			lines[difference] = append(lines[difference], i+1)
		}
		if len(found) == 0 {
			equal++
		}
		if status == e.Status {
			sameStatus++
		}
	}
	t.Logf("Of %d exchanges, %d have the same status, and %d differ in nothing that is compared.", len(exchanges), sameStatus, equal)

	listed := slices.Concat(slices.Collect(maps.Values(maasDifferences))...)
	for _, difference := range slices.Sorted(maps.Keys(lines)) {
		if !slices.Contains(listed, difference) {
			t.Errorf("%q, in %d exchanges from line %d on: fix the simulator, or list it with its reason", difference, len(lines[difference]), lines[difference][0])
		}
	}
	for _, difference := range listed {
		if lines[difference] == nil {
			t.Errorf("%q no longer occurs: take it off the list", difference)
		}
	}
}

var (
	maasKeys       = map[string]string{"admin": simmaas.AdminKey, "plain": simmaas.OperatorKey, "other": simmaas.StrangerKey}
	oauthTimestamp = regexp.MustCompile(`oauth_timestamp="\d+"`)
)

func (e maasExchange) replay(site *simmaas.Site) (status int, body any) {
	simulator := simmaas.Start(site, sim.Options{})
	defer simulator.Close()
	request := maasuser.Request("http://maas.test/MAAS", cmp.Or(maasKeys[e.User], "no:such:key"), e.Method, e.Path+"?"+e.Query.Encode(), e.Form)
	// The recording has no headers, so only the reply tells of a stale or repeated signature.
	switch text := fmt.Sprint(e.Body); {
	case e.Status != http.StatusUnauthorized:
	case strings.Contains(text, "timestamp"):
		stale := fmt.Sprintf(`oauth_timestamp="%d"`, time.Now().Add(-time.Hour).Unix())
		request.Header.Set("Authorization", oauthTimestamp.ReplaceAllString(request.Header.Get("Authorization"), stale))
	case strings.Contains(text, "Nonce"):
		simulator.ServeHTTP(httptest.NewRecorder(), request)
	}
	reply := httptest.NewRecorder()
	simulator.ServeHTTP(reply, request)
	if json.Unmarshal(reply.Body.Bytes(), &body) != nil {
		body = reply.Body.String()
	}
	return reply.Code, body
}

var (
	idInPath = regexp.MustCompile(`/(\w{6}|\d+)/`)
	// signatureParts differ from one request to the next.
	signatureParts = regexp.MustCompile(`\d{10}(\.\d+)?|[A-Z2-7]{26}`)
)

func (e maasExchange) differences(line, status int, body any) []string {
	request := strings.TrimSpace(e.Method + " " + idInPath.ReplaceAllString(e.Path, "/ID/") + " " + e.Query.Get("op"))
	switch text := func(body any) string { return signatureParts.ReplaceAllString(fmt.Sprint(body), "N") }; {
	case status >= http.StatusBadRequest && (strings.HasPrefix(text(body), "Unrecognised signature") || strings.HasPrefix(text(body), "Unknown API endpoint")):
		return []string{request + " is not simulated"}
	case status != e.Status:
		return []string{fmt.Sprintf("line %d: %s has the status %d, not %d", line, request, status, e.Status)}
	case status >= http.StatusBadRequest && text(body) != text(e.Body):
		return []string{fmt.Sprintf("line %d: %s has another error text", line, request)}
	}
	found := shapeDifferences("", e.Body, body)
	recorded, _ := e.Body.(map[string]any)
	simulated, _ := body.(map[string]any)
	for _, key := range []string{"status_name", "owner", "power_state", "osystem"} {
		if recorded[key] != simulated[key] {
			found = append(found, fmt.Sprintf("line %d: %s leaves another %s", line, request, key))
		}
	}
	if recorded, isList := e.Body.([]any); isList && (e.Path == "machines/" || e.Path == "dnsresources/") {
		if simulated, _ := body.([]any); len(simulated) != len(recorded) {
			found = append(found, fmt.Sprintf("line %d: %s has %d entries, not %d", line, request, len(simulated), len(recorded)))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(found)))
}

// freeKeys are the objects whose keys are data.
var freeKeys = []string{"sets", "files", "owner_data", "workload_annotations"}

// shapeDifferences compares keys and JSON types. Null fits any type, and an empty array any array.
// A key is missing only if no element of its array has it.
func shapeDifferences(name string, recorded, simulated any) (found []string) {
	if recorded == nil || simulated == nil {
		return nil
	}
	if want, got := fmt.Sprintf("%T", recorded), fmt.Sprintf("%T", simulated); want != got {
		return []string{fmt.Sprintf("%s is a %s, not a %s", name, got, want)}
	}
	switch recorded := recorded.(type) {
	case []any:
		return shapeDifferences(name, mergedJSON(recorded), mergedJSON(simulated.([]any)))
	case map[string]any:
		simulated := simulated.(map[string]any)
		if slices.Contains(freeKeys, name) {
			return shapeDifferences(name+" entry", mergedJSON(slices.Collect(maps.Values(recorded))), mergedJSON(slices.Collect(maps.Values(simulated))))
		}
		for key, value := range recorded {
			if _, has := simulated[key]; !has {
				found = append(found, fmt.Sprintf("%s lacks %s", cmp.Or(name, "the reply"), key))
			}
			found = append(found, shapeDifferences(key, value, simulated[key])...)
		}
		for key := range simulated {
			if _, has := recorded[key]; !has {
				found = append(found, fmt.Sprintf("%s adds %s", cmp.Or(name, "the reply"), key))
			}
		}
	}
	return found
}

// mergedJSON makes one value that has the keys and elements of all.
func mergedJSON(values []any) (merged any) {
	for _, value := range values {
		switch value := value.(type) {
		case nil:
		case map[string]any:
			fields, _ := merged.(map[string]any)
			if fields == nil {
				fields = map[string]any{}
			}
			for key, child := range value {
				fields[key] = mergedJSON([]any{fields[key], child})
			}
			merged = fields
		case []any:
			elements, _ := merged.([]any)
			merged = append(elements, value...)
		default:
			merged = value
		}
	}
	return merged
}
