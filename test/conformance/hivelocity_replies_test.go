package conformance_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	simhivelocity "github.com/nodeyard/nodeyard/internal/sandbox/sim/hivelocity"
	"github.com/nodeyard/nodeyard/test/support/hvschema"
	"github.com/nodeyard/nodeyard/test/support/reference"
)

const hivelocityReloadBody = `{"hostname":"a.example.com","osName":"Ubuntu 24.04","script":"#cloud-config\n","publicSshKeyId":701,"forceReload":true}`

// hivelocityExchange sends "METHOD path" to the simulator.
func hivelocityExchange(t *testing.T, simulator http.Handler, key, line, body string) (*http.Request, *httptest.ResponseRecorder) {
	t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request := httptest.NewRequestWithContext(t.Context(), method, simhivelocity.Path+path, strings.NewReader(body))
	request.Header.Set("X-API-KEY", key)
	request.Header.Set("Content-Type", "application/json")
	reply := httptest.NewRecorder()
	simulator.ServeHTTP(reply, request)
	return request, reply
}

func TestHivelocitySimulatedRepliesFitTheSpecification(t *testing.T) {
	spec := hvschema.Load(t)
	const key = simhivelocity.APIKey
	for _, quirks := range []simhivelocity.Quirks{{}, {ListOmitsState: true, ScriptShownLate: true, EventTimesInMilliseconds: true}} {
		site := simhivelocity.NewSite(3)
		site.Quirks = quirks
		site.Devices[1].Power, site.Devices[1].VLANID = simhivelocity.Off, 12
		site.Devices[2].Faults.NullStatus = true
		simulator := simhivelocity.Start(site, sim.Options{})
		t.Cleanup(simulator.Close)
		for _, c := range []struct {
			key, line, body string
			status          int
		}{
			{key, "PUT /bare-metal-devices/10001?skipPowerCheck=true", hivelocityReloadBody, 200},
			{key, "POST /device/10002/reload", `{"operatingSystemId":1104,"publicSshKeyIds":[701]}`, 200},
			{key, "GET /bare-metal-devices/", "", 200},
			{key, "GET /bare-metal-devices/10001", "", 200},
			{key, "GET /device/", "", 200},
			{key, "GET /device/10001", "", 200},
			{key, "GET /device/10003", "", 200},
			{key, "GET /device/10003/tags", "", 200},
			{key, "PUT /device/10003/tags", `{"tags":[]}`, 200},
			{key, "GET /device/10003/power", "", 200},
			{key, "POST /device/10003/power?action=shutdown", "", 202},
			{key, "GET /device/10001/events", "", 200},
			{key, "GET /product/525/operating-systems", "", 200},
			{key, "POST /ssh_key/", `{"name":"new","publicKey":"ssh-ed25519 AAAAC3Nz"}`, 201},
			{key, "GET /ssh_key/", "", 200},
			{key, "GET /inventory/locations", "", 200},
			{key, "DELETE /bare-metal-devices/10003", "", 204},
			{simhivelocity.StrangerKey, "GET /device/", "", 200},

			{key, "POST /bare-metal-devices/", `{}`, 400},
			{key, "PUT /bare-metal-devices/10001", `{}`, 400},
			{key, "PUT /bare-metal-devices/10001", `{"hostname":"a","osName":"b"}`, 400},
			{key, "PUT /device/10001/tags", `[`, 400},
			{key, "POST /device/10001/power?action=off", "", 400},
			{key, "POST /device/10002/reload", `{"operatingSystemId":1}`, 400},
			{key, "GET /bare-metal-devices/1", "", 404},
			{"wrong", "GET /device/", "", 401},
			{simhivelocity.StrangerKey, "GET /bare-metal-devices/10001", "", 401},
			{simhivelocity.ReadOnlyKey, "PUT /device/10001/tags", `{"tags":[]}`, 403},
		} {
			request, reply := hivelocityExchange(t, simulator, c.key, c.line, c.body)
			if reply.Code != c.status {
				t.Errorf("%s: got %d %s, want %d", c.line, reply.Code, reply.Body, c.status)
			}
			if err := spec.CheckReply(request, reply.Code, reply.Body.Bytes()); err != nil {
				t.Error(err)
			}
			if err := spec.CheckRequest(request, []byte(c.body)); err != nil && c.status < http.StatusBadRequest {
				t.Errorf("the simulator accepted %v", err)
			}
		}
	}
}

func TestHivelocitySimulatedRateLimitHasTheRecordedBody(t *testing.T) {
	var recorded bytes.Buffer
	if err := json.Compact(&recorded, reference.Read(t, "hivelocity/response-429.json")); err != nil {
		t.Fatal(err)
	}
	simulator := simhivelocity.Start(simhivelocity.NewSite(1), sim.Options{})
	defer simulator.Close()
	simulator.UseUpRateLimit()
	_, reply := hivelocityExchange(t, simulator, simhivelocity.APIKey, "GET /device/", "")
	if reply.Code != http.StatusTooManyRequests || strings.TrimSpace(reply.Body.String()) != recorded.String() {
		t.Errorf("got %d %s, want 429 %s", reply.Code, reply.Body, &recorded)
	}
}

// hivelocityBoots has a value for each time that a system starts.
type hivelocityBoots struct {
	sim.NoHardware
	boots chan sim.Boot
}

func (h hivelocityBoots) PowerOn(boot sim.Boot) { h.boots <- boot }

func TestHivelocitySimulatedReloadFollowsTheRecordedOne(t *testing.T) {
	rows, err := csv.NewReader(bytes.NewReader(reference.Read(t, "hivelocity/reload-trace.csv"))).ReadAll()
	if err != nil || len(rows) < 2 {
		t.Fatalf("got %d rows: %v", len(rows), err)
	}
	synctest.Test(t, func(t *testing.T) {
		site, hardware := simhivelocity.NewSite(1), hivelocityBoots{boots: make(chan sim.Boot, len(rows))}
		site.Devices[0].Power = simhivelocity.Off
		simulator := simhivelocity.Start(site, sim.Options{Hardware: hardware})
		defer simulator.Close()
		start := time.Now()
		hivelocityExchange(t, simulator, simhivelocity.APIKey, "PUT /bare-metal-devices/10001", hivelocityReloadBody)
		for _, row := range rows[1:] {
			seconds, err := strconv.Atoi(row[0])
			if err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Until(start.Add(time.Duration(seconds) * time.Second)))
			_, reply := hivelocityExchange(t, simulator, simhivelocity.APIKey, "GET /device/10001", "")
			var device struct{ SPSStatus string }
			if err := json.Unmarshal(reply.Body.Bytes(), &device); err != nil || device.SPSStatus != row[1] {
				t.Errorf("after %d s: got %q (%v), want %s", seconds, device.SPSStatus, err, row[1])
			}
			if booted := len(hardware.boots) > 0; (row[2] == "true" && !booted) || (row[1] != "IN_USE" && booted) {
				t.Errorf("after %d s: the system runs: %t", seconds, booted)
			}
		}
	})
}
