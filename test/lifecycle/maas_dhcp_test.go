package lifecycle_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func leasing(h *simmaas.Host) { h.NICs[0].DHCP = true }

func TestMaasAHostOnDHCPIsKeptOutOfTheDNSRecord(t *testing.T) {
	for name, c := range map[string]struct {
		machine, endpoint, domain string
		subnets                   []string
		fits                      bool
	}{
		"a control-plane machine":       {machine: "cp"},
		"a worker":                      {machine: "worker", fits: true},
		"an endpoint of the user's":     {machine: "cp", endpoint: "198.18.0.10", fits: true},
		"a record for a load balancer":  {machine: "cp", endpoint: "api.maas", fits: true},
		"a record in another domain":    {machine: "cp", domain: "k8s", fits: true},
		"an address on another subnet":  {machine: "cp", subnets: []string{simmaas.DataSubnet.String()}, fits: true},
		"the leased subnet comes first": {machine: "cp", subnets: []string{simmaas.PXESubnet.String(), simmaas.DataSubnet.String()}},
	} {
		t.Run(name, func(t *testing.T) {
			onMaas(t, 1, func(m *world.Maas) {
				leasing(m.Site.Hosts[0])
				m.Site.Domains = append(m.Site.Domains, "k8s")
			}, func(w *world.World, maas *world.Maas) {
				createRecord(maas, "198.18.0.10")
				cluster := w.ReadyCluster(func(infra infrav1.Cluster) {
					if infra.Endpoint().Host = c.endpoint; c.domain != "" {
						infra.(*infrav1.MaasCluster).Spec.DNSDomain = c.domain
					}
				})
				machine := cluster.NewMachine(c.machine, settings(func(s *infrav1.MaasMachineSettings) { s.Subnets = c.subnets }))
				if !c.fits {
					wantText(w, machine.AwaitReason(infrav1.NoCapacityReason), "metal-01 (its address comes from DHCP")
					return
				}
				machine.AwaitRunning()
				w.Pass(time.Minute)
				check := untouched(w)
				w.Pass(20 * time.Minute)
				check()
			})
		})
	}
}

func TestMaasAMemberThatAlreadyRunsOnDHCPIsPutBackAtOnceAndNamed(t *testing.T) {
	onMaas(t, 2, nil, func(w *world.World, maas *world.Maas) {
		cluster := w.ReadyCluster()
		old := cluster.NewMachine("cp-1").AwaitRunning()
		maas.EditHost(old.ID(), leasing)
		maas.SetPower(old.ID(), true)
		message := func() string { return world.Condition(cluster.Infra(), infrav1.EndpointReadyCondition).Message }
		w.Await("the warning", func() bool { return strings.Contains(message(), "replace these control-plane machines") })

		var gap, longest time.Duration
		for range 11 * 60 {
			w.Pass(time.Second)
			gap += time.Second
			if addresses, _ := maas.Resolve(cluster.Infra().Endpoint().Host); len(addresses) > 0 {
				gap = 0
			}
			longest = max(longest, gap)
		}
		want(w, "the record was made again", w.CallsLike("POST /MAAS/api/2.0/dnsresources/"), 3)
		want(w, fmt.Sprint("the longest gap, ", longest, ", is at most 3 s"), longest <= 3*time.Second, true)

		cluster.NewMachine("cp-2").AwaitRunning()
		old.Delete().AwaitGone()
		w.Await("the warning to end", func() bool { return message() == "" })
	})
}
