package hivelocity_test

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim/hivelocity"
)

// The devices of a test's site.
const (
	one = "10001"
	two = "10002"
)

// client talks to a simulator, as Nodeyard unless its agent is changed.
type client struct {
	*hivelocity.Simulator
	t          *testing.T
	key, agent string
	hardware   *hardware
}

// hardware knows what runs.
type hardware struct {
	mu      sync.Mutex
	running map[string]sim.Boot
	wipes   int
}

func (h *hardware) PowerOn(boot sim.Boot) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.running[boot.ID] = boot
}

func (h *hardware) PowerOff(id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.running, id)
}

func (h *hardware) Wipe(id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.running, id)
	h.wipes++
}

func start(t *testing.T, site *hivelocity.Site, options sim.Options) client {
	t.Helper()
	c := client{t: t, key: hivelocity.APIKey, agent: "nodeyard", hardware: &hardware{running: map[string]sim.Boot{}}}
	options.Hardware = c.hardware
	c.Simulator = hivelocity.Start(site, options)
	t.Cleanup(c.Close)
	return c
}

// run gives a test two devices, in simulated time.
func run(t *testing.T, name string, quirks hivelocity.Quirks, test func(client)) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			site := hivelocity.NewSite(2)
			site.Quirks = quirks
			test(start(t, site, sim.Options{}))
		})
	})
}

func wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (c client) with(key string) client {
	c.key = key
	return c
}

// send takes "METHOD path body".
func (c client) send(line string) *httptest.ResponseRecorder {
	parts := append(strings.SplitN(line, " ", 3), "")
	request := httptest.NewRequestWithContext(c.t.Context(), parts[0], hivelocity.Path+parts[1], strings.NewReader(parts[2]))
	request.Header.Set("X-API-KEY", c.key)
	request.Header.Set("User-Agent", c.agent)
	request.Header.Set("Content-Type", "application/json")
	reply := httptest.NewRecorder()
	c.ServeHTTP(reply, request)
	return reply
}

// expect wants each of the texts in the reply.
func (c client) expect(line string, status int, texts ...string) {
	c.t.Helper()
	reply := c.send(line)
	if reply.Code != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(reply.Body.String(), text) }) {
		c.t.Errorf("%s: got %d %s, want %d with %q", line, reply.Code, reply.Body, status, texts)
	}
}

func (c client) expectState(id, power string, isReload bool, status string) {
	c.t.Helper()
	c.expect("GET /device/"+id, 200, `"powerStatus":"`+power+`"`, fmt.Sprintf(`"isReload":%t,"spsStatus":%q`, isReload, status))
}

func (c client) booted(id string) (sim.Boot, bool) {
	c.hardware.mu.Lock()
	defer c.hardware.mu.Unlock()
	boot, running := c.hardware.running[id]
	return boot, running
}

func (c client) expectRunning(id string, want bool) {
	c.t.Helper()
	if _, running := c.booted(id); running != want {
		c.t.Errorf("%s runs: %t, want %t", id, running, want)
	}
}

func (c client) edit(id string, edit func(*hivelocity.Device)) {
	c.Edit(func(site *hivelocity.Site) { edit(site.Device(id)) })
}

func (c client) setFaults(id string, faults hivelocity.Faults) {
	c.edit(id, func(d *hivelocity.Device) { d.Faults = faults })
}

// retag adds tags, and removes those that start with what follows a minus sign.
func (c client) retag(id string, changes ...string) {
	c.t.Helper()
	var tags []string
	c.edit(id, func(d *hivelocity.Device) { tags = slices.Clone(d.Tags) })
	for _, change := range changes {
		if prefix, removes := strings.CutPrefix(change, "-"); removes {
			tags = slices.DeleteFunc(tags, func(tag string) bool { return strings.HasPrefix(tag, prefix) })
		} else {
			tags = append(tags, change)
		}
	}
	list, _ := json.Marshal(tags)
	c.expect(fmt.Sprintf(`PUT /device/%s/tags {"tags":%s}`, id, list), 200)
}

func script(purpose, mark string) string {
	return "#cloud-config\n# nodeyard " + purpose + " " + mark + " 2000-01-01T00:00:00Z\n"
}

func reloadLine(id, script string) string {
	return fmt.Sprintf(`PUT /bare-metal-devices/%s {"hostname":"web.example.com","osName":"Ubuntu 24.04","forceReload":true,"script":%q}`, id, script)
}

func (c client) startReload(id, script string) {
	c.t.Helper()
	c.SetPower(id, false)
	c.expect(reloadLine(id, script), 200)
}

func (c client) reload(id, script string) {
	c.t.Helper()
	c.startReload(id, script)
	wait(hivelocity.ReloadTime)
}
