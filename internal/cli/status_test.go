package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/nodeyard/nodeyard/internal/controller/overview"
)

func gibibytes(used, total int64) *overview.Usage {
	return &overview.Usage{Used: used << 30, Total: total << 30}
}

// troubledReport has a host that is down, a token that sees only its pool, and a second back end.
func troubledReport() *overview.Report {
	yes, cores := overview.Verdict{Answer: overview.Yes}, &overview.Usage{Used: 6, Total: 16}
	storages := []overview.Storage{{Name: "ceph", Shared: true, Bytes: gibibytes(1, 4000)}, {Name: "local-lvm", Bytes: gibibytes(899, 900)}}
	noQuorum := overview.Verdict{Answer: overview.No}
	return &overview.Report{
		Problems: []overview.Problem{{Level: overview.Critical, Reason: "HostOffline", Subjects: []string{"pve2"}, Message: "It is offline, and has 1 machine."}},
		Clusters: []overview.Cluster{{
			Namespace: "default", Name: "mine", Version: "v1.34.3", ControlPlane: overview.Replicas{Ready: 1, Wanted: 1}, Workers: overview.Replicas{Ready: 1, Wanted: 2},
			SurvivesHostLoss: noQuorum, KeepsQuorum: noQuorum, RoomForUpgrade: yes,
			Machines: []overview.Machine{
				{Name: "mine-a", Host: "pve1", MovingTo: "pve3", Address: "192.0.2.2", Ready: true, State: "Ready"},
				{Name: "mine-b", Host: "pve2", Address: "192.0.2.3", State: "HostOffline"},
				{Name: "mine-cp", ControlPlane: true, Host: "pve1", Address: "192.0.2.1", Ready: true, State: "Ready"},
			},
		}},
		Sites: []overview.Site{
			{Backend: "maas", Server: "http://maas.test", Hosts: []overview.Host{{}}, Stock: []overview.Stock{{Pool: "default", Zone: "az1", Free: 2, FreeByTag: map[string]int{"gpu": 0, "ssd": 2}}}},
			{Backend: "proxmox", Server: "https://pve1.test:8006", HidesGuests: true, Hosts: []overview.Host{
				{
					Name: "pve1", Hypervisor: true, Maintenance: "Cordon", Machines: 2, MemoryBytes: gibibytes(32, 64), Cores: cores, Storages: storages,
					Devices: []overview.Device{{Name: "gpu", Count: &overview.Usage{Total: 2}}},
				},
				{Name: "pve2", Hypervisor: true, Up: new(false), Machines: 1, Storages: []overview.Storage{{Name: "ceph", Shared: true}, {Name: "local-lvm"}}},
			}},
		},
		Addresses: []overview.AddressRange{{Name: "192.0.2.1-192.0.2.4", Clusters: []string{"default/mine"}, Count: &overview.Usage{Used: 4, Total: 4}}, {Name: "OtherPool default/p"}},
	}
}

func TestStatusDrawsWhatIsKnownAndMarksWhatIsNot(t *testing.T) {
	const want = `Critical   HostOffline: pve2
           It is offline, and has 1 machine.

CLUSTER  VERSION  CONTROL  WORKERS  SURVIVES HOST LOSS  ROOM TO UPGRADE
mine     v1.34.3  1/1      1/2      NO: no quorum       yes

MACHINE  ROLE     HOST         ADDRESS    STATE
mine-b   worker   pve2         192.0.2.3  HostOffline
mine-a   worker   pve1 → pve3  192.0.2.2  Ready
mine-cp  control  pve1         192.0.2.1  Ready

maas: http://maas.test
POOL     ZONE  IN USE  FREE  FREE BY TAG
default  az1   0       2     ssd 2, gpu 0

proxmox: https://pve1.test:8006
HOST             VMS  MEMORY (GiB)      CORES            DISK (GiB)
pve1 (cordoned)  2+?  █████░░░░░ 32/64  ████░░░░░░ 6/16  █████████░ 899/900
  gpu                 ░░░░░░░░░░ 0/2
pve2 (offline)   1+?  ?                 ?                ?
ceph (shared)                                            █░░░░░░░░░ 1/4000
The token cannot see other people's VMs, so more may be allocated than is shown.

ADDRESSES            USED            FREE  CLUSTERS
192.0.2.1-192.0.2.4  ██████████ 4/4  0     mine
OtherPool default/p  ?               ?
`
	if got := (statusPage{namespace: "default", width: 80}).render(troubledReport(), usualRows); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// largeReport has long names, text that steers terminals, and one broken machine and one dead host, which come last.
func largeReport() *overview.Report {
	report, long := troubledReport(), strings.Repeat("long-", 12)
	report.Problems[0].Message = "\x1b[2J" + strings.Repeat(long+long+" ", 9)
	report.Clusters[0].Machines = nil
	for i := range 1000 {
		report.Clusters[0].Machines = append(report.Clusters[0].Machines, overview.Machine{Name: fmt.Sprint(long, i), Host: long, Ready: true, State: "Ready"})
		report.Problems[0].Subjects = append(report.Problems[0].Subjects, long)
	}
	report.Clusters[0].Machines[999].Ready, report.Clusters[0].Machines[999].State = false, "MachineLost"
	site := &report.Sites[1]
	for i := range 100 {
		site.Hosts = append(site.Hosts, overview.Host{Name: fmt.Sprint(long, i, "\r"), Hypervisor: true, MemoryBytes: gibibytes(1500, 2048)})
	}
	site.Hosts = append(site.Hosts, overview.Host{Name: "last", Hypervisor: true, Up: new(false), Unavailable: "is offline"})
	return report
}

func TestStatusKeepsToTheScreenAndToWhatIsWrong(t *testing.T) {
	for _, width := range []int{60, 80, 120} {
		page := statusPage{width: width}
		screens := map[int]string{60: page.render(largeReport(), usualRows), 40: page.fitted(largeReport(), 40), 10: page.fitted(largeReport(), 10)}
		for height, screen := range screens {
			lines := strings.Split(screen, "\n")
			if len(lines) > height || !strings.HasPrefix(screen, "Critical") || strings.ContainsAny(screen, "\x1b\r") {
				t.Errorf("%d lines for %dx%d:\n%s", len(lines), width, height, screen)
			}
			for _, line := range lines {
				if utf8.RuneCountInString(line) > width {
					t.Errorf("wider than %d: %s", width, line)
				}
			}
			if height >= 40 && (!strings.Contains(screen, "MachineLost") || !strings.Contains(screen, "(offline)") || !strings.Contains(screen, "999 more machines, all Ready")) {
				t.Errorf("what is wrong is missing from %dx%d:\n%s", width, height, screen)
			}
		}
	}
	if all := (statusPage{width: 80, full: true}).render(largeReport(), usualRows); strings.Count(all, "  Ready\n") != 999 {
		t.Error("--full does not list every machine")
	}
}

func TestWatchPrintsOnlyChangesIntoAPipeAndOutlastsAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		var out strings.Builder
		var reads int
		err := watchStatus(ctx, &out, formatTable, statusPage{}, troubledReport(), func(context.Context) (*overview.Report, error) {
			report := troubledReport()
			switch reads++; {
			case reads == 3 || reads == 4:
				return nil, errors.New("connection refused")
			case reads > 6:
				report.Problems = nil
			}
			report.Time = time.Now()
			return report, nil
		})
		var firsts []string
		for _, screen := range strings.Split(out.String(), "--- ")[1:] {
			firsts = append(firsts, strings.Split(screen, "\n")[1])
		}
		want := "Critical   HostOffline: pve2|Critical   Outdated: this screen|Critical   HostOffline: pve2|Nothing is wrong."
		if got := strings.Join(firsts, "|"); err != nil || got != want {
			t.Errorf("got %s and %v, want %s", got, err, want)
		}
	})
}

func completions(t *testing.T, line string) (names, stderr string) {
	t.Helper()
	var out, problems strings.Builder
	Run(t.Context(), append([]string{cobra.ShellCompNoDescRequestCmd}, strings.Split(line, " ")...), &out, &problems)
	// Shells drop cobra's own last line.
	stderr, _, _ = strings.Cut(problems.String(), "Completion ended with directive")
	return strings.Join(strings.Fields(out.String()), " "), stderr
}

func kubeconfigFor(t *testing.T, server string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "kubeconfig")
	content := "{current-context: a, contexts: [{name: a, context: {cluster: a, namespace: home}}], clusters: [{name: a, cluster: {server: '" + server + "'}}]}"
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestCompletionOffersNamespacesAndClusters(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		const clusters = "/apis/cluster.x-k8s.io/v1beta2/"
		var items []string
		for name := range strings.FieldsSeq(map[string]string{
			"/api/v1/namespaces": "home team $(x)", clusters + "namespaces/home/clusters": "mine", clusters + "namespaces/team/clusters": "ours", clusters + "clusters": "mine ours",
		}[r.URL.Path]) {
			items = append(items, fmt.Sprintf(`{"metadata": {"name": %q}}`, name))
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadataList", "items": [%s]}`, strings.Join(items, ","))
	}))
	defer server.Close()
	t.Setenv("KUBECONFIG", kubeconfigFor(t, server.URL))
	for line, want := range map[string]string{
		"status ": "mine :4", "status -n team ": "ours :4", "status -A o": "ours :4", "status mine ": ":4",
		"status -n ": "home team :4", "orphans release -n t": "team :4", "create cluster x -n t": "team :4", "doctor --namespace h": "home :4",
	} {
		if got, stderr := completions(t, line); got != want || stderr != "" {
			t.Errorf("%q: got %q and %q, want %q", line, got, stderr, want)
		}
	}
}

func TestCompletionIsSilentWithoutACluster(t *testing.T) {
	gone := httptest.NewServer(nil)
	gone.Close()
	t.Setenv("NODEYARD_SANDBOX", t.TempDir())
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	for _, kubeconfig := range []string{filepath.Join(t.TempDir(), "none"), kubeconfigFor(t, gone.URL)} {
		t.Setenv("KUBECONFIG", kubeconfig)
		for _, line := range []string{"status ", "status -n ", "sandbox kubeconfig ", "sandbox fault host-down "} {
			if got, stderr := completions(t, line); got != ":4" || stderr != "" {
				t.Errorf("%q: got %q and %q", line, got, stderr)
			}
		}
	}
}

func TestCompletionGivesUpOnAClusterThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		command, hung := overviewCommand(), make(chan struct{})
		defer close(hung)
		command.SetContext(t.Context())
		start := time.Now()
		names, _ := completeWith(func(_ context.Context, c *completion) {
			c.offer("pve1")
			<-hung
		})(command, nil, "")
		if time.Since(start) > 2*time.Second || len(names) != 1 {
			t.Errorf("got %v after %s", names, time.Since(start))
		}
	})
}
