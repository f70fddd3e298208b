package metrics_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/nodeyard/nodeyard/internal/controller/metrics"
	"github.com/nodeyard/nodeyard/internal/controller/overview"
)

var must, read = metrics.Must, metrics.Read

func TestAlertsAndTheManualKnowTheMetricsThatExist(t *testing.T) {
	descriptions := make(chan *prometheus.Desc, 100)
	for _, collector := range append(metrics.Collectors, &overview.Collector{}) {
		collector.Describe(descriptions)
	}
	close(descriptions)
	name, exists := regexp.MustCompile(`nodeyard_[a-z_]+`), map[string]bool{}
	alerts, cases := read(t, "../../../config/monitoring/alerts.yaml"), read(t, "testdata/alerts.yaml")
	guide, reference := read(t, "../../../docs/guides/monitoring.md"), read(t, "../../../docs/reference/metrics.md")
	for description := range descriptions {
		metric := name.FindString(description.String())
		if exists[metric] = true; !strings.Contains(reference, "`"+metric+"`") {
			t.Errorf("the reference lacks %s", metric)
		}
	}
	for _, metric := range name.FindAllString(alerts+guide+reference, -1) {
		if !exists[metric] {
			t.Errorf("there is no metric %s", metric)
		}
	}
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(alerts, -1) {
		if !strings.Contains(cases, "alertname: "+alert[1]+"\n") || !strings.Contains(guide, "`"+alert[1]+"`") {
			t.Errorf("%s lacks a case, or its row in the guide", alert[1])
		}
	}
}

type dashboardQuery struct{ Expr, LegendFormat string }

// dashboardQueries has a variable's query as the expression that it amounts to.
func dashboardQueries(t *testing.T) (queries []dashboardQuery) {
	t.Helper()
	var dashboard struct {
		Panels     []struct{ Targets []dashboardQuery }
		Templating struct {
			List []struct{ Type, Query string }
		}
	}
	must(t, json.Unmarshal([]byte(read(t, "../../../config/monitoring/dashboard.json")), &dashboard))
	for _, panel := range dashboard.Panels {
		queries = append(queries, panel.Targets...)
	}
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			queries = append(queries, dashboardQuery{Expr: regexp.MustCompile(`label_values\((\w+), (\w+)\)`).ReplaceAllString(variable.Query, "count by ($2) ($1)")})
		}
	}
	if len(queries) == 0 {
		t.Fatal("the dashboard has no queries")
	}
	return queries
}

func TestTheDashboardNamesOnlyMetricsAndLabelsThatExist(t *testing.T) {
	labelsOf := map[string][]string{}
	for _, d := range metrics.Definitions() {
		if labelsOf[d.Name] = d.Labels; d.Type == "histogram" {
			labelsOf[d.Name+"_bucket"] = append(slices.Clone(d.Labels), "le")
		}
	}
	metric, label := regexp.MustCompile(`nodeyard_\w+`), regexp.MustCompile(`by \(([^)]+)\)|\{\{(\w+)\}\}|(\w+)=~?"`)
	for _, query := range dashboardQueries(t) {
		var named []string
		for _, match := range label.FindAllStringSubmatch(query.Expr+query.LegendFormat, -1) {
			named = append(named, strings.Split(match[1]+match[2]+match[3], ", ")...)
		}
		for _, name := range metric.FindAllString(query.Expr, -1) {
			labels, exists := labelsOf[name]
			if !exists || slices.ContainsFunc(named, func(label string) bool { return !slices.Contains(labels, label) }) {
				t.Errorf("%s: %s does not exist, or lacks one of the labels %v", query.Expr, name, named)
			}
		}
	}
}

// someOfEverything has a figure for each metric.
func someOfEverything() *overview.Report {
	half, yes := &overview.Usage{Used: 1, Total: 2}, overview.Verdict{Answer: overview.Yes}
	return &overview.Report{
		Sites: []overview.Site{
			{Backend: "proxmox", Server: "https://a", Hosts: []overview.Host{{
				Name: "pve1", Hypervisor: true, Up: new(true), Maintenance: "Cordon", Machines: 1, MemoryBytes: half, Cores: half,
				Storages: []overview.Storage{{Name: "ceph", Shared: true, Bytes: half}}, Devices: []overview.Device{{Name: "gpu", Count: half}},
			}}},
			{Backend: "maas", Server: "https://b", Stock: []overview.Stock{{Pool: "default", Zone: "a", Free: 1, InUse: 1, FreeByTag: map[string]int{"ssd": 1}}}},
		},
		Addresses: []overview.AddressRange{{Name: "192.0.2.0/24", Count: half}},
		Clusters:  []overview.Cluster{{Namespace: "team", Name: "c", KeepsQuorum: yes, RoomAfterHostLoss: yes, RoomForUpgrade: yes, Machines: []overview.Machine{{MovingTo: "pve2"}}}},
	}
}

// scraped returns the series of the real collectors, each rising by one a minute if it is no gauge.
func scraped(t *testing.T) (series []map[string]string) {
	t.Helper()
	figures := &overview.Collector{}
	figures.Serve(someOfEverything())
	synctest.Test(t, func(t *testing.T) {
		response, err := metrics.Measured("maas", metrics.SlowServer).RoundTrip(&http.Request{Method: http.MethodGet})
		must(t, err)
		response.Body.Close()
	})
	registry := prometheus.NewRegistry()
	registry.MustRegister(figures, prometheus.CollectorFunc(metrics.TroubledMachine))
	families, err := prometheus.Gatherers{registry, ctrlmetrics.Registry}.Gather()
	must(t, err)
	for _, family := range families {
		var text strings.Builder
		_, err := expfmt.MetricFamilyToText(&text, family)
		must(t, err)
		for _, sample := range regexp.MustCompile(`(?m)^(nodeyard.*) (\S+)$`).FindAllStringSubmatch(text.String(), -1) {
			values := sample[2] + "x10"
			if family.GetType().String() != "GAUGE" {
				values = "0+" + values
			}
			series = append(series, map[string]string{"series": sample[1], "values": values})
		}
	}
	return series
}

func TestEveryQueryOfTheDashboardFindsSomething(t *testing.T) {
	if _, err := exec.LookPath("promtool"); err != nil && os.Getenv("NODEYARD_REQUIRE_TOOLS") == "" {
		t.Skip("promtool is not on PATH: .ci/run shows how to get it")
	}
	type object = map[string]any
	var checks []object
	variables := strings.NewReplacer("$namespace", ".*", "$server", ".*", "$__rate_interval", "5m")
	for _, query := range dashboardQueries(t) {
		checks = append(checks, object{"expr": fmt.Sprintf("count((%s) >= 0) > bool 0", variables.Replace(query.Expr)), "eval_time": "9m", "exp_samples": []object{{"labels": "{}", "value": 1}}})
	}
	file := filepath.Join(t.TempDir(), "queries.yaml")
	content, err := json.Marshal(object{"tests": []object{{"interval": "1m", "input_series": scraped(t), "promql_expr_test": checks}}})
	must(t, err)
	must(t, os.WriteFile(file, content, 0o600))
	if output, err := exec.CommandContext(t.Context(), "promtool", "test", "rules", file).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestWhatIsNotKnownHasNoSeries(t *testing.T) {
	figures, unknown := &overview.Collector{}, overview.Verdict{Answer: overview.Unknown}
	figures.Serve(&overview.Report{
		Sites: []overview.Site{
			{Backend: "maas", Server: "b", Error: "refused"},
			{Backend: "proxmox", Server: "a", Hosts: []overview.Host{
				{Name: "pve\xff", Hypervisor: true, Up: new(false), Machines: 2, Storages: []overview.Storage{{Name: "local"}}, Devices: []overview.Device{{Name: "gpu"}}},
			}},
		},
		Addresses: []overview.AddressRange{{Name: "OtherPool default/p"}},
		Clusters:  []overview.Cluster{{Namespace: "team", Name: "c", KeepsQuorum: overview.Verdict{Answer: overview.No}, RoomAfterHostLoss: unknown, RoomForUpgrade: unknown}},
	})
	metrics.WantSeries(t, figures, "cluster_control_plane_members c team = 0", "cluster_kept_hosts c team = 0", "cluster_most_members_on_one_host c team = 0",
		"cluster_moving_machines c team = 0", "cluster_survives_host_loss quorum c team = 0", "host_machines proxmox pve? a = 2", "host_up proxmox pve? a = 0", "site_up maas b = 0", "site_up proxmox a = 1")
}
