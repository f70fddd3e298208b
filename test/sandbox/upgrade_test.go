package sandbox_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/test/support/maasuser"
)

// The longest times for which an endpoint may give no answer. Some requests must fail: Cluster API
// removes a machine's etcd member before it deletes the machine, and until then the endpoint may lead
// to an API server without storage.
const (
	// dnsGap is the record's TTL. The record also leads to the other machines meanwhile.
	dnsGap = 10 * time.Second
	// kubeVIPGap is twice the lease of our kube-vip. All requests go to the one machine with the address,
	// which a real one keeps until its lease ends, and a simulated one until it is powered off.
	kubeVIPGap = 30 * time.Second
)

// watchEndpoint reads from etcd through the endpoint four times a second, each time on a new
// connection, until the function that it returns is called. That one judges the answers.
func (u user) watchEndpoint(cluster string, tolerated time.Duration) (judge func()) {
	u.Helper()
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(u.sh("nodeyard sandbox kubeconfig -n $NS %s", cluster)))
	u.must(err)
	tlsConfig, err := rest.TLSConfigFor(config)
	u.must(err)
	web := &http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{Proxy: config.Proxy, TLSClientConfig: tlsConfig, DisableKeepAlives: true}}

	var (
		mu       sync.Mutex
		answers  = []time.Time{time.Now()}
		failures int
		running  sync.WaitGroup
	)
	probe := func() {
		response, err := web.Get(config.Host + "/api/v1/namespaces/default")
		mu.Lock()
		defer mu.Unlock()
		if err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
			answers = append(answers, time.Now())
		} else {
			failures++
		}
	}
	ctx, stop := context.WithCancel(u.Context())
	running.Go(func() {
		for tick := time.Tick(250 * time.Millisecond); ctx.Err() == nil; <-tick {
			running.Go(probe)
		}
	})
	return func() {
		u.Helper()
		stop()
		running.Wait()
		var gap time.Duration
		for i, next := range append(answers[1:], time.Now()) {
			gap = max(gap, next.Sub(answers[i]))
		}
		u.Logf("in %s the endpoint answered %d requests and failed %d, and was silent for %s at most",
			time.Since(answers[0]).Round(time.Second), len(answers)-1, failures, gap.Round(100*time.Millisecond))
		if gap > tolerated {
			u.Errorf("that is more than %s", tolerated)
		}
	}
}

// upgradeVersions returns the minor release before the sandbox's own, and that.
func (u user) upgradeVersions() (from, to string) {
	to = u.sh("echo $KUBERNETES_VERSION")
	return fmt.Sprintf("v1.%d.0", version.MustParseSemantic(to).Minor()-1), to
}

// awaitVersion waits until so many Machines are selected, and all are Available with that kubelet.
func (u user) awaitVersion(want string, count int, selector ...client.ListOption) {
	u.Helper()
	behind := func(m clusterv1.Machine) bool {
		return m.Status.NodeInfo == nil || m.Status.NodeInfo.KubeletVersion != want || !conditions.IsTrue(&m, clusterv1.MachineAvailableCondition)
	}
	// Each machine gets the whole of our patience.
	for done := 1; done <= count; done++ {
		u.await(fmt.Sprintf("%d machines of %d to run %s", done, count, want), func() bool {
			var list clusterv1.MachineList
			u.must(u.kube.List(u.Context(), &list, append(selector, client.InNamespace(u.namespace))...))
			all := len(list.Items)
			current := len(slices.DeleteFunc(list.Items, behind))
			return current >= done && (done < count || all == count)
		})
	}
}

// wantUpgraded checks that only the new machines are left, in Kubernetes, in etcd and on the back end.
func (u user) wantUpgraded(cluster string, machines map[string]int) {
	u.Helper()
	u.awaitNodes(cluster, machines)
	// Among its checks is that etcd has a member for each machine, and no other.
	u.sh("kubectl wait -n $NS kubeadmcontrolplanes --all --for condition=EtcdClusterHealthy --timeout %s", patience)
	u.wantHeldJustWhatIsClaimed()
}

// Three control planes load the machine, so the upgrades have the sandbox to themselves.
func TestLongAnUpgradeOnMaasNeedsNoSpareHost(t *testing.T) {
	long(t)
	u := userOfShared(t, "upgrade-maas")
	from, to := u.upgradeVersions()
	setUp := u.poolForUpgrade("h00013", "h00014", "h00015", "h00017", "h00018") + " CONTROL_PLANE_MACHINE_COUNT=3 WORKER_MACHINE_COUNT=2 KUBERNETES_VERSION="
	u.applyFlavor("maas", "ours", setUp+from)
	u.awaitVersion(from, 5)
	judge := u.watchEndpoint("ours", dnsGap)

	// By default the control plane asks for a fourth host, and waits. The manual says how to go on.
	u.forceApply(without(u.renderFlavor("maas", "ours", setUp+to), "MachineDeployment"))
	var waiting string
	u.await("a machine to wait for a host", func() bool {
		for _, machine := range u.maasMachines() {
			if conditions.GetReason(&machine, infrav1.ReadyCondition) == infrav1.NoCapacityReason {
				waiting = machine.Name
			}
		}
		return waiting != ""
	})
	manifest := u.renderFlavor("maas", "ours", setUp+to+" CONTROL_PLANE_MAX_SURGE=0")
	u.forceApply(without(manifest, "MachineDeployment"))
	u.sh("kubectl delete -n $NS machine %s --timeout %s", waiting, patience)
	u.awaitVersion(to, 3, client.HasLabels{clusterv1.MachineControlPlaneLabel})
	u.forceApply(manifest)
	u.awaitVersion(to, 5)
	judge()

	u.wantUpgraded("ours", map[string]int{"maas": 5})
	u.wantRecordOfControlPlane("ours")
	u.deleteAll()
}

// poolForUpgrade puts hosts into a pool of their own for the test, and returns the variables that choose it.
func (u user) poolForUpgrade(hosts ...string) string {
	u.Helper()
	endpoint := strings.Fields(u.sh("echo $MAAS_ENDPOINT $MAAS_API_KEY $WORKER_MACHINE_RESOURCEPOOL"))
	u.maas(http.MethodPost, "resourcepools/", url.Values{"name": {u.namespace}})
	for _, id := range hosts {
		u.maas(http.MethodPut, "machines/"+id+"/", url.Values{"pool": {u.namespace}})
		// By then the test's context has ended, and no shell can be started.
		u.Cleanup(func() {
			response, err := http.DefaultClient.Do(maasuser.Request(endpoint[0], endpoint[1], http.MethodPut, "machines/"+id+"/", url.Values{"pool": {endpoint[2]}}))
			u.must(err)
			u.must(response.Body.Close())
		})
	}
	return "CONTROL_PLANE_MACHINE_RESOURCEPOOL=$NS WORKER_MACHINE_RESOURCEPOOL=$NS"
}

func (u user) wantRecordOfControlPlane(name string) {
	u.Helper()
	cluster := &infrav1.MaasCluster{}
	u.get(name, cluster)
	response, err := http.DefaultClient.Do(maasuser.Request(u.sh("echo $MAAS_ENDPOINT"), u.sh("echo $MAAS_API_KEY"), http.MethodGet, "dnsresources/", nil))
	u.must(err)
	defer response.Body.Close()
	var records []struct {
		FQDN      string
		Addresses []struct{ IP string } `json:"ip_addresses"`
	}
	u.must(json.NewDecoder(response.Body).Decode(&records))
	var got, want []string
	for _, record := range records {
		for _, address := range record.Addresses {
			got = append(got, record.FQDN+" "+address.IP)
		}
	}
	for _, machine := range u.maasMachines() {
		if _, controlPlane := machine.Labels[clusterv1.MachineControlPlaneLabel]; controlPlane {
			first := slices.IndexFunc(machine.Status.Addresses, func(a clusterv1.MachineAddress) bool { return a.Type == clusterv1.MachineInternalIP })
			want = append(want, cluster.Spec.ControlPlaneEndpoint.Host+" "+machine.Status.Addresses[first].Address)
		}
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		u.Errorf("MAAS has the records %v, want %v", got, want)
	}
}

func TestLongAnUpgradeOfTheProxmoxClass(t *testing.T) {
	long(t)
	u := userOfShared(t, "upgrade-proxmox")
	from, to := u.upgradeVersions()
	const setUp = "CONTROL_PLANE_ENDPOINT_IP=198.18.64.8 VM_SSH_KEYS='ssh-ed25519 AAAA one' CONTROL_PLANE_MACHINE_COUNT=3 WORKER_MACHINE_COUNT=2 KUBERNETES_VERSION="
	manifest := u.applyFlavor("proxmox-class", "ours", setUp+from)
	u.awaitVersion(from, 5)
	u.wantFitToLast(manifest)

	judge := u.watchEndpoint("ours", kubeVIPGap)
	u.applyFlavor("proxmox-class", "ours", setUp+to)
	u.awaitVersion(to, 5)
	judge()

	u.wantUpgraded("ours", map[string]int{"proxmox": 5})
	var used []string
	for _, machine := range u.proxmoxMachines() {
		used = append(used, addressesOf(machine)...)
	}
	if slices.Sort(used); len(used) != 5 || !slices.Equal(used, u.reserved()) {
		t.Errorf("the VMs have %v, and reserved are %v", used, u.reserved())
	}
	if keys := u.sh("kubectl get -n $NS kubeadmconfigs -o jsonpath={.items[*].spec.users[*].sshAuthorizedKeys[*]}"); strings.Count(keys, "ssh-ed25519 AAAA one") != 5 {
		t.Errorf("the five machines have the keys %q", keys)
	}
	u.deleteAndWantNothingLeft("ours")
}
