package hivelocity_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim/hivelocity"
)

const (
	mark        = "nodeyard-mark=m"
	holder      = "nodeyard-holder=default:web"
	machineName = "caphv-machine-name=web"
	quarantine  = "caphv-permanent-error=reloading-since-2000-01-01T00:00:00Z"
)

func (c client) claim(id string) { c.retag(id, mark, holder, machineName) }

func (c client) install(id string) {
	c.claim(id)
	c.reload(id, script("install", "m"))
}

func (c client) wipe(id string) { c.reload(id, script("wipe", "m")) }

func (c client) unmark(id string) { c.retag(id, "-nodeyard-", "-caphv-machine-name") }

func (c client) adopt(id string) {
	c.RunAsOldProvider(id, "shop", "web")
	c.retag(id, mark, holder)
}

func (c client) person() client {
	c.agent = "curl"
	return c
}

func TestTheWitnessAllows(t *testing.T) {
	for name, act := range map[string]func(client){
		"two lives under one mark": func(c client) { c.install(one); c.wipe(one); c.unmark(one); c.install(one) },
		"giving up a claim":        func(c client) { c.claim(one); c.unmark(one) },
		"an adopted life": func(c client) {
			c.adopt(two)
			c.wipe(two)
			c.retag(two, "-nodeyard-", "-caphv-machine-", "-caphv-cluster-name")
		},
		"another try after a hang": func(c client) {
			c.setFaults(one, hivelocity.Faults{HangInstall: true})
			c.install(one)
			c.retag(one, quarantine)
			c.install(two)
			c.unmark(one)
		},
		"another try after a wipe":        func(c client) { c.install(one); c.wipe(one); c.unmark(one); c.install(two) },
		"a claim after a release by hand": func(c client) { c.install(one); c.ReleaseByHand(one); c.install(one) },
		"a reload after a refused one": func(c client) {
			c.claim(one)
			c.send(reloadLine(one, script("install", "m")))
			c.reload(one, script("install", "m"))
		},
		"whatever a person does to a pool": func(c client) { c.person().retag(one, "-team"); c.person().reload(one, "") },
	} {
		run(t, name, hivelocity.Quirks{}, func(c client) {
			if act(c); len(c.Violations()) > 0 {
				c.t.Errorf("got %q", c.Violations())
			}
		})
	}
}

func TestTheWitnessCatches(t *testing.T) {
	for _, c := range []struct {
		violation string
		act       func(client)
	}{
		{"buy", func(c client) { c.person().send("POST /bare-metal-devices/ {}") }},
		{"cancel", func(c client) { c.person().send("DELETE /bare-metal-devices/" + one) }},
		{"not opted in", func(c client) { c.person().retag(one, "-caphv-use"); c.claim(one) }},
		{"another provider holds", func(c client) { c.RunAsOldProvider(one, "shop", "db"); c.claim(one) }},
		{"marked 10001, which is quarantined", func(c client) { c.person().retag(one, quarantine); c.claim(one) }},
		{"another mark", func(c client) { c.claim(one); c.retag(one, "-nodeyard-mark", "nodeyard-mark=n") }},
		{"changed the tags", func(c client) { c.RunAsOldProvider(one, "shop", "db"); c.retag(one, "-caphv-machine-name") }},
		{"sent shutdown to 10001, which has no mark", func(c client) { c.send(shutdown) }},
		{"reloaded 10001, which has no mark", func(c client) { c.wipe(one) }},
		{"reloaded 10001, which has no mark", func(c client) { c.send(`POST /device/10001/reload {"operatingSystemId":1104}`) }},
		{"does not bear its mark", func(c client) { c.claim(one); c.reload(one, script("wipe", "n")) }},
		{"twice", func(c client) { c.install(one); c.wipe(one); c.reload(one, script("install", "m")) }},
		{"had adopted", func(c client) { c.adopt(one); c.reload(one, script("install", "m")) }},
		{"was running", func(c client) {
			c.claim(one)
			c.startReload(one, script("install", "m"))
			c.send(reloadLine(one, script("wipe", "m")))
		}},
		{"reloaded 10001, which is quarantined", func(c client) { c.claim(one); c.retag(one, quarantine); c.wipe(one) }},
		{"lost the foreign", func(c client) { c.retag(one, mark, "-team") }},
		{"lost the foreign", func(c client) {
			c.claim(one)
			c.Edit(func(site *hivelocity.Site) { site.Quirks.OmittedFieldsCleared = true })
			c.wipe(one)
		}},
		{"lost the foreign", func(c client) { c.adopt(one); c.retag(one, "-caphv-cluster-name") }},
		{"lost the foreign", func(c client) { c.adopt(one); c.wipe(one); c.retag(one, "-nodeyard-", "-caphv-cluster-shop") }},
		{"added the foreign", func(c client) { c.retag(one, mark, "team=other") }},
		{"removed a quarantine", func(c client) { c.claim(one); c.retag(one, quarantine); c.retag(one, "-caphv-permanent") }},
		{"still has the machine's script", func(c client) { c.install(one); c.unmark(one) }},
		{"still has the machine's script", func(c client) { c.adopt(one); c.unmark(one) }},
		{"holds both", func(c client) { c.claim(one); c.claim(two) }},
		{"booted both 10001 and 10002", func(c client) { c.install(one); c.retag(one, quarantine); c.install(two) }},
		{"booted both 10002 and 10001", func(c client) {
			c.setFaults(one, hivelocity.Faults{HangInstall: true})
			c.install(one)
			c.retag(one, quarantine)
			c.install(two)
			c.FinishReload(one)
			wait(hivelocity.ReloadTime)
		}},
	} {
		run(t, c.violation, hivelocity.Quirks{}, func(client client) {
			c.act(client)
			if got := client.Violations(); len(got) != 1 || !strings.Contains(got[0], c.violation) {
				client.t.Errorf("got %q", got)
			}
		})
	}
}

func TestTheInventoryHasWhatIsNotFree(t *testing.T) {
	run(t, "held and quarantined", hivelocity.Quirks{}, func(c client) {
		c.claim(one)
		c.retag(one, quarantine)
		c.claim(two)
		want := []sim.Instance{{Backend: "hivelocity", ID: one, State: "Quarantined", Mark: "m"}, {Backend: "hivelocity", ID: two, State: "ON", Mark: "m"}}
		if got := c.Inventory(); !slices.Equal(got, want) {
			c.t.Errorf("got %v", got)
		}
		if id, _ := c.Find("default/web"); id != two {
			c.t.Errorf("found %q", id)
		}
		c.ReleaseByHand(one)
		c.unmark(two)
		if got := c.Inventory(); len(got) > 0 {
			c.t.Errorf("got %v", got)
		}
	})
}
