package hivelocity_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim/hivelocity"
)

func TestItIsStrict(t *testing.T) {
	run(t, "requests", hivelocity.Quirks{}, func(c client) {
		const put, valid = "PUT /bare-metal-devices/" + one + " ", `{"hostname":"a.example.com","osName":"Ubuntu 24.04"`
		c.expect("GET /device", 404, "<html>")
		c.expect("GET /device/10001/", 404, "<html>")
		c.expect("GET /device/one", 404, "<html>")
		c.expect("DELETE /device/10001", 405)
		c.expect("GET /bare-metal-devices/1", 404, `"message":"Device not found"`)
		c.expect(put+`[]`, 400, `"description":"Failed to decode`)
		c.expect(put+`{"hostname":"a.example.com"}`, 400, `{"schema_errors":{"osName":["Missing`)
		c.expect(put+valid+`,"Script":""}`, 400, `"Script":["Unknown field."]`)
		c.expect(put+valid+`,"publicSshKeyId":"701"}`, 400, `"publicSshKeyId":["Not a valid`)
		c.expect(put+valid+`,"publicSshKeyId":0}`, 400, `"message":["Public ssh key 0 not found."]`)
		c.expect(put+`{"hostname":"a","osName":"ubuntu 24.04"}`, 400, "not a valid FQDN", "not available")
		c.expect(put+`{"hostname":"`+strings.Repeat("a", 64)+`.example.com","osName":"Ubuntu 24.04"}`, 400, "not a valid FQDN")
		c.expect(put+valid+`}`, 400, "Power Off device")
		c.expect(`PUT /device/10001/tags {"tags":null}`, 400, "schema_errors")
		c.expect(`PUT /device/10001/tags {"tags":[null]}`, 400, "schema_errors")
		c.expect("POST /device/10001/power?action=off", 400, `{"errors":{"action":"`)
		c.expect(`POST /device/10001/reload {"operatingSystemId":1104}`, 400, "Power Off device")
		c.expect(`POST /ssh_key/ {"name":"a","publicKey":"ssh-dss AAAA"}`, 400, "publicKey")
		c.edit(one, func(d *hivelocity.Device) { d.ProductID = hivelocity.OlderProductID })
		c.expect(put+valid+`}`, 400, "not available")
		if got := c.Reloads(one); got != 0 {
			c.t.Errorf("got %d reloads", got)
		}
	})
	run(t, "keys", hivelocity.Quirks{}, func(c client) {
		c.with("").expect("GET /device/", 401)
		c.with(hivelocity.SecondKey).expect("GET /device/", 200, one, two, `"clientId":4100`)
		c.with(hivelocity.StrangerKey).expect("GET /bare-metal-devices/"+one, 401)
		c.with(hivelocity.StrangerKey).expect("GET /device/", 200, "[]\n")
		c.with(hivelocity.StrangerKey).expect("GET /ssh_key/", 200, "[]\n")
		c.with(hivelocity.ReadOnlyKey).expect("POST /device/10001/power?action=shutdown", 403)
	})
	run(t, "absence", hivelocity.Quirks{UnknownDeviceStatus: 403, WrongKeyStatus: 403, MissingSlashRedirects: true}, func(c client) {
		c.setFaults(two, hivelocity.Faults{Hidden: true})
		c.Cancel(one)
		c.expect("GET /device/"+two, 401)
		c.expect("GET /device/"+one, 403)
		c.expect("GET /bare-metal-devices/"+one, 404)
		c.expect("GET /bare-metal-devices/", 200, "[]\n")
		c.expect("GET /device", 308)
		c.with("wrong").expect("GET /device/", 403)
		c.SetDown(true)
		c.expect("GET /device/", 503, "<html>")
	})
	run(t, "limits", hivelocity.Quirks{MaxTags: 2, MaxTagLength: 3, OnlyKnownTagCharacters: true, TagsSorted: true, MaxScriptBytes: 3}, func(c client) {
		c.expect(`PUT /device/10001/tags {"tags":["long","a.b","c"]}`, 400, "No more than 2", "maximum length 3", "invalid characters")
		c.expect(`PUT /device/10001/tags {"tags":["b","a"]}`, 200, `["a","b"]`)
		c.expect(reloadLine(one, "#!/bin/sh"), 400, "longer than 3")
	})
}

func TestTheRateLimitIsAFixedWindowForAllKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := start(t, hivelocity.NewSite(1), sim.Options{Speed: 10})
		expect := func(key, want string) {
			t.Helper()
			reply := c.with(key).send("GET /ssh_key/")
			header := reply.Header()
			if got := fmt.Sprintf("%d, %s of %s left, %s s", reply.Code,
				header.Get("X-RateLimit-Remaining"), header.Get("X-RateLimit-Limit"), header.Get("X-RateLimit-Reset")); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
		wait(time.Minute)
		expect(hivelocity.APIKey, "200, 3599 of 3600 left, 360 s")
		wait(time.Minute)
		for range 3598 {
			c.expect("GET /ssh_key/", http.StatusOK)
		}
		expect(hivelocity.StrangerKey, "200, 0 of 3600 left, 300 s")
		expect(hivelocity.SecondKey, "429, 0 of 3600 left, 300 s")
		for range 199 {
			c.with("wrong").send("GET /ssh_key/")
		}
		expect("wrong", "401, 0 of 200 left, 360 s")
		expect("", "429, 0 of 200 left, 360 s")
		wait(5 * time.Minute)
		expect(hivelocity.APIKey, "200, 3599 of 3600 left, 360 s")
		c.UseUpRateLimit()
		expect(hivelocity.APIKey, "429, 0 of 3600 left, 360 s")
		if c.RateLimited() != 3 || c.Calls() != 3804 {
			t.Errorf("counted %d of %d calls as limited", c.RateLimited(), c.Calls())
		}
	})
}

func TestStaleReads(t *testing.T) {
	run(t, "ReadLag", hivelocity.Quirks{ReadLag: time.Minute}, func(c client) {
		c.expect(`PUT /device/10001/tags {"tags":["new"]}`, 200, `["new"]`)
		c.startReload(one, "#!new")
		wait(59 * time.Second)
		c.expect("GET /device/10001/tags", 200, `"team=platform"`)
		c.expect("GET /bare-metal-devices/10001", 200, `"script":null`, "web.example.com")
		wait(time.Second)
		c.expect("GET /bare-metal-devices/", 200, `["new"]`, "#!new")
		c.edit(one, func(d *hivelocity.Device) { d.Tags = []string{"console"} })
		c.expect("GET /device/10001/tags", 200, `["console"]`)
	})
	run(t, "ListLag", hivelocity.Quirks{ListLag: time.Minute}, func(c client) {
		c.expect(`PUT /device/10001/tags {"tags":["first"]}`, 200)
		wait(30 * time.Second)
		c.expect(`PUT /device/10001/tags {"tags":["second"]}`, 200)
		c.Cancel(two)
		c.expect("GET /device/10001", 200, "second")
		wait(30 * time.Second)
		c.expect("GET /device/", 200, "first", two)
		wait(30 * time.Second)
		if list := c.send("GET /device/").Body.String(); !strings.Contains(list, "second") || strings.Contains(list, two) {
			c.t.Errorf("the list is still stale: %s", list)
		}
	})
	run(t, "ListOmitsState", hivelocity.Quirks{ListOmitsState: true}, func(c client) {
		c.expect("GET /device/", 200, `"powerStatus":null`, `"spsStatus":null`)
		c.expectState(two, "ON", false, "IN_USE")
	})
}
