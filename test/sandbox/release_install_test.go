package sandbox_test

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox"
	"github.com/nodeyard/nodeyard/test/support/reference"
	"github.com/nodeyard/nodeyard/test/support/talosproviders"
)

var (
	allParts    = []string{"shared", "maas", "proxmox", "hivelocity", "kubemark", "pools"}
	machineList = "maasmachines,proxmoxmachines,hivelocitymachines,kubemarkmachines"
)

// operator installs releases into a sandbox whose own Nodeyard has been removed.
type operator struct {
	first, next release
	// home has the release as dist, and a clusterctl that needs no network.
	home     string
	deployer *deployer
}

func TestReleaseInstallsUpgradesAndUninstalls(t *testing.T) {
	o := &operator{home: t.TempDir()}
	o.first, o.next = releases(t)
	u := userOfNewSandbox(t, "operated")
	if os.Getenv(reference.Variable) != "" {
		u.installOldCRDs(ionos)
	}
	u.sh("nodeyard sandbox fault stop-manager; clusterctl delete --infrastructure nodeyard --include-crd --include-namespace; kubectl wait --for delete namespace/nodeyard-system --timeout %s", patience)
	o.use(u, o.first)
	o.run(u, commandsIn(t, "install/uninstall.md", "kubectl delete clusterroles"))
	o.deployer = u.startDeployer(o.first, o.next)
	u.live([]step{
		{"MAAS alone leaves IONOS's CRDs untouched, and makes a cluster", o.installMaas},
		{"the other back ends are added later, and share a cluster", o.addTheOthers},
		{"an endpoint leads to a machine of another manager", o.mixEndpoint},
		{"metrics need a token, and tell of the machines", o.scrape},
		{"an upgrade writes nothing to a back end", o.upgrade},
		{"nor do a delete and a reinstall as one provider", o.reinstall},
		{"the server and the doctor accept every flavor", o.generateAll},
		{"the Kustomize bases take over, and delete the clusters", o.useBases},
		{"a hub needs nothing else", o.useHub},
	})
}

// wantNoRightMissed returns the managers' logs.
func (o *operator) wantNoRightMissed(u user) []string {
	logs, err := filepath.Glob(o.deployer.logOf("*"))
	if len(logs) == 0 {
		u.Errorf("no manager has a log: %v", err)
	}
	for _, name := range logs {
		// While clusterctl deletes a provider, its manager loses its namespace's Role first.
		log, _ := os.ReadFile(name)
		for _, denied := range regexp.MustCompile(`cannot \w+ resource \S+ in API group \S+ at the cluster scope|cannot \w+ resource \S+ in API group \S+ in the namespace \S*(default|dns|bare)`).FindAll(log, 1) {
			u.Errorf("%s: %s", filepath.Base(name), denied)
		}
	}
	return logs
}

// use makes a release the folder dist. Its configuration lacks only where Cluster API and cert-manager come from.
func (o *operator) use(u user, r release) {
	u.Helper()
	var own, released struct {
		Providers []struct {
			Name string `json:"name"`
			Type string `json:"type"`
			URL  string `json:"url"`
		} `json:"providers"`
		CertManager json.RawMessage `json:"cert-manager"`
	}
	ownText, ownErr := os.ReadFile(filepath.Join(string(u.folder), "clusterctl", "clusterctl.yaml"))
	releasedText, releasedErr := os.ReadFile(filepath.Join(r.dir, "clusterctl.yaml"))
	u.must(errors.Join(ownErr, releasedErr, yaml.Unmarshal(ownText, &own), yaml.Unmarshal(releasedText, &released)))
	released.Providers, released.CertManager = append(released.Providers, own.Providers[:3]...), own.CertManager
	config, err := yaml.Marshal(released)
	dist, bin := filepath.Join(o.home, "dist"), filepath.Join(o.home, "bin")
	u.must(errors.Join(err, os.RemoveAll(dist), os.MkdirAll(dist, 0o700), os.MkdirAll(bin, 0o700), os.WriteFile(filepath.Join(dist, "clusterctl.yaml"), config, 0o600),
		os.Symlink(filepath.Join(r.dir, "clusterctl"), filepath.Join(dist, "clusterctl")), os.Symlink(filepath.Join(r.dir, "kustomize"), filepath.Join(dist, "kustomize"))))
	u.sh(`ln -sf "$(nodeyard sandbox assets)/clusterctl" %s`, sandbox.ShellQuote(bin))
}

func (o *operator) run(u user, script string) string {
	u.Helper()
	// clusterctl probes cert-manager in this namespace, and hangs if that of its last run is still being deleted.
	u.await("clusterctl's namespace to go", func() bool { return u.sh("kubectl get namespace cert-manager-test --ignore-not-found -o name") == "" })
	return u.sh("cd %s; export PATH=\"$PWD/bin:$PATH\" CLUSTERCTL_DISABLE_VERSIONCHECK=true\n%s", sandbox.ShellQuote(o.home), script)
}

func (o *operator) installMaas(u user) {
	const theirs = "kubectl get crds -l cluster.x-k8s.io/provider=infrastructure-proxmox -o jsonpath='{.items[*].metadata.resourceVersion}'"
	before := u.sh(theirs)
	o.run(u, commandsIn(u.T, "install/clusterctl.md", "nodeyard-shared,nodeyard-maas --wait"))
	if after := u.sh(theirs); after != before || (os.Getenv(reference.Variable) != "" && len(strings.Fields(before)) != 4) {
		u.Errorf("IONOS's CRDs had the versions %q, and have %q", before, after)
	}
	if policies := u.sh("kubectl get validatingadmissionpolicies -o jsonpath={..resources}"); policies != `["clusters"] ["maasclustertemplates","maasmachinetemplates"]` {
		u.Errorf("the policies are for %s", policies)
	}
	u.forgetDiscovery()
	own := newUser(u.T, u.folder, "dns")
	o.run(own, "clusterctl generate cluster dns -n $NS --config dist/clusterctl.yaml --infrastructure nodeyard-maas | kubectl apply -f -")
	own.awaitAvailable("dns", 2)
	own.doctor("", "-n $NS", true)

	// The Pod would be admitted under the strictest standard.
	u.sh(`kubectl label namespace nodeyard-system pod-security.kubernetes.io/enforce=restricted
		spec=$(kubectl get deployment -n nodeyard-system nodeyard-maas-manager -o jsonpath={.spec.template.spec})
		printf '{"apiVersion":"v1","kind":"Pod","metadata":{"name":"trial"},"spec":%%s}' "$spec" | kubectl create -n nodeyard-system --dry-run=server -f -`)
}

func (o *operator) addTheOthers(u user) {
	u.sh("kubectl delete crds -l cluster.x-k8s.io/provider=infrastructure-proxmox")
	o.run(u, commandsIn(u.T, "install/clusterctl.md", "--infrastructure nodeyard-proxmox"))
	o.run(u, "clusterctl init --config dist/clusterctl.yaml --infrastructure nodeyard-hivelocity,nodeyard-kubemark,nodeyard-pools --wait-providers")
	u.forgetDiscovery()
	u.sh("clusterctl generate yaml --from ../../examples/mixed.yaml | kubectl apply -f -")
	u.awaitNodes("mixed", mixedMachines)
	u.wantText(u.doctor("", "-A", true), "nodeyard-maas-manager: a manager runs maas", "nodeyard-pools-manager: a manager runs pools")
}

func (o *operator) mixEndpoint(u user) {
	u = newUser(u.T, u.folder, "bare")
	manifest := bareCluster("bare", `cluster.x-k8s.io/control-plane: ""`, "credentialsRef: {name: maas}", "")
	manifest = strings.NewReplacer("MaasMachine", "ProxmoxMachine", "{minCPU: 1, minMemory: 1, }", "{templateID: 9000, credentialsRef: {name: proxmox}}").Replace(manifest)
	u.apply(secret("maas", "${MAAS_ENDPOINT}", "${MAAS_API_KEY}") + `---
apiVersion: v1
kind: Secret
metadata: {name: proxmox}
stringData: {url: "${PROXMOX_URL}", token: "${PROXMOX_TOKEN}", secret: "${PROXMOX_SECRET}"}
data: {root_ca: "${PROXMOX_ROOT_CA_BASE64}"}
---` + manifest)
	u.awaitCondition(&infrav1.ProxmoxMachine{}, "bare", infrav1.EndpointAttachedCondition, infrav1.AttachedReason)
	u.deleteAll()
}

func (o *operator) scrape(u user) {
	// The operator's own two kinds are not served here.
	_, _ = u.try("", "kubectl apply -k "+sandbox.ShellQuote(filepath.Join(o.first.dir, "kustomize", "monitoring")))
	get := func(token string) (int, string) {
		request, err := http.NewRequestWithContext(u.Context(), http.MethodGet, o.deployer.metricsURL("nodeyard-proxmox-manager"), http.NoBody)
		u.must(err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := (&http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}).RoundTrip(request)
		u.must(err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		u.must(err)
		return response.StatusCode, string(body)
	}
	if status, _ := get(u.sh("kubectl create token default")); status != http.StatusForbidden {
		u.Errorf("any account gets %d", status)
	}
	_, metrics := get(u.sh("kubectl create token -n nodeyard-system nodeyard-metrics-reader"))
	u.wantText(metrics, `nodeyard_build_info{version="v0.1.0"} 1`, `nodeyard_machines{backend="proxmox",cluster_name="mixed",object_namespace="default",phase="Running"} 2`,
		`nodeyard_backend_calls_total{backend="proxmox",call="clone",result="ok"}`, `nodeyard_backend_requests_total{backend="proxmox",code="200",method="GET"}`,
		`nodeyard_machine_step_duration_seconds_count{backend="proxmox",step="joining"}`, `nodeyard_backend_rate_limit_headroom_ratio{backend="proxmox",limit="manager"}`,
		`leader_election_master_status{name="nodeyard-proxmox-manager"} 1`)
	if strings.Contains(metrics, `backend="maas"`) {
		u.Error("it counts another manager's machines")
	}
}

// withoutWrites also shows that managers are at work after the change: they fill a wiped status in again.
func withoutWrites(u user, change func()) {
	u.Helper()
	u.await("all calls to end", func() bool {
		return u.sh("kubectl get -A %s -o jsonpath='{..bootstrapMedium}{..callInFlight}'", machineList) == ""
	})
	const identities = "kubectl get secrets -A -l nodeyard.io/mark -o jsonpath={..resourceVersion}"
	before, hollow := u.inventory(), u.sh(identities)
	change()
	u.sh(`kubectl get -A %s -o jsonpath='{range .items[*]}{.metadata.namespace} {.kind}/{.metadata.name}{"\n"}{end}' |
		while read -r namespace machine; do kubectl patch -n "$namespace" "$machine" --subresource status --type merge -p '{"status":null}'; done`, machineList)
	u.await("every machine to be seen running", func() bool {
		return u.sh("kubectl get -A %s -o jsonpath='{.items[*].status.instance.power}'", machineList) == strings.TrimSpace(strings.Repeat("On ", 7))
	})
	u.awaitAvailable("mixed", 5)
	if after := u.inventory(); !maps.Equal(after.Writes, before.Writes) || !slices.Equal(after.Instances, before.Instances) || u.sh(identities) != hollow {
		u.Errorf("the back ends went from %+v to %+v", before, after)
	}
	u.Logf("the writes stay at %v", before.Writes)
}

func providers(suffix string) string {
	return "nodeyard-" + strings.Join(allParts, suffix+",nodeyard-") + suffix
}

func (o *operator) upgrade(u user) {
	withoutWrites(u, func() {
		o.use(u, o.next)
		o.run(u, strings.Replace(commandsIn(u.T, "install/upgrade.md", "upgrade apply"), "nodeyard:v0.1.1", providers(":v0.1.1"), 1))
	})
	log, err := os.ReadFile(o.deployer.logOf("nodeyard-maas-manager"))
	u.must(err)
	u.wantText(string(log), `version="v0.1.0"`, `version="v0.1.1"`, "CRDs were installed or removed")
}

func (o *operator) uninstall(u user, names string) {
	u.Helper()
	o.run(u, "clusterctl delete --config dist/clusterctl.yaml --infrastructure "+names)
	u.await("the managers to stop", func() bool {
		return !slices.ContainsFunc(allParts, func(part string) bool { return o.deployer.metricsURL("nodeyard-"+part+"-manager") != "" }) && o.deployer.metricsURL("nodeyard-manager") == ""
	})
	o.run(u, commandsIn(u.T, "install/uninstall.md", "kubectl delete clusterroles"))
}

func (o *operator) reinstall(u user) {
	withoutWrites(u, func() {
		o.uninstall(u, providers(""))
		u.wantText(u.doctor("", "-A", true), "no Deployment runs it")
		o.run(u, commandsIn(u.T, "install/clusterctl.md", "--infrastructure nodeyard --wait"))
	})
}

func (o *operator) generateAll(u user) {
	u = newUser(u.T, u.folder, "flavors")
	// One flavor needs Talos's providers.
	_, err := u.try(talosproviders.CRDs(), "kubectl apply -f -; kubectl wait crds --all --for condition=Established")
	u.must(err)
	templates, err := filepath.Glob(filepath.Join(o.next.dir, "clusterctl", "*", "*", "cluster-template*.yaml"))
	u.must(err)
	for _, template := range templates {
		provider := strings.TrimPrefix(filepath.Base(filepath.Dir(filepath.Dir(template))), "infrastructure-")
		flavor := strings.TrimPrefix(strings.TrimSuffix(strings.TrimPrefix(filepath.Base(template), "cluster-template"), ".yaml"), "-")
		endpoint := behindBalancer
		if strings.Contains(provider+"-"+flavor, "maas-kube-vip") || flavor == "on-maas" {
			// The sandbox's own value is in the subnet of its Proxmox.
			endpoint = "CONTROL_PLANE_ENDPOINT_IP=198.18.0.10"
		}
		manifest := o.run(u, fmt.Sprintf(endpoint+" clusterctl generate cluster trial -n $NS --config dist/clusterctl.yaml --infrastructure %s:%s --flavor '%s'", provider, o.next.version, flavor))
		if _, err := u.try(manifest, "kubectl apply --dry-run=server --validate=strict -f -"); err != nil {
			u.Errorf("%s of %s: %v", flavor, provider, err)
		}
		if provider == "nodeyard" {
			// Hollow nodes join a Cluster, and there is none.
			u.wantText(u.doctor(manifest, "-f -", flavor != "kubemark"), "there is room for")
		}
	}
	if u.Logf("%d templates", len(templates)); len(templates) < 14 {
		u.Error("some are missing")
	}
}

func (o *operator) useBases(u user) {
	withoutWrites(u, func() {
		o.uninstall(u, "nodeyard")
		o.run(u, "echo 'resources: [dist/kustomize/"+strings.Join(allParts, ", dist/kustomize/")+"]' >kustomization.yaml; kubectl apply --server-side --force-conflicts -k .")
	})
	user{u.T, u.folder, "dns", u.kube}.deleteAll()
	u.deleteAndWantNothingLeft("mixed")
	// The managers are about to lose their rights.
	for _, log := range o.wantNoRightMissed(u) {
		u.must(os.Remove(log))
	}
	// The namespace goes first, and may take the Deployments with it before kubectl gets to them.
	o.run(u, "kubectl delete -k . --ignore-not-found --timeout "+patience.String())
}

func (o *operator) useHub(u user) {
	o.run(u, "kubectl apply --server-side -k dist/kustomize/hub; kubectl wait --for condition=Established crd/remotemachinepools.nodeyard.io")
	u.forgetDiscovery()
	u.sh("clusterctl generate yaml --from ../../examples/pool-aws.yaml | kubectl apply -f -; kubectl wait remotemachinepool/pool-aws --for condition=Ready --timeout %s", patience)
	u.wantText(u.doctor("", "", true), "OK RemoteMachinePool default/pool-aws: the manager reports Ready")
	o.wantNoRightMissed(u)
}
