package sandbox_test

import (
	"bytes"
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

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/nodeyard/nodeyard/internal/sandbox"
	"github.com/nodeyard/nodeyard/internal/tools/manifest"
	"github.com/nodeyard/nodeyard/internal/tools/takeover"
	"github.com/nodeyard/nodeyard/test/support/reference"
)

var errInterrupted = errors.New("interrupted")

// interrupter lets writes through up to the first that stops refuses.
type interrupter struct {
	next    http.RoundTripper
	stops   func(write string) bool
	stopped *bool
}

func (i interrupter) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet && request.Body != nil {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return nil, err
		}
		request.Body = io.NopCloser(bytes.NewReader(body))
		if *i.stopped = *i.stopped || i.stops(request.URL.Path+" "+string(body)); *i.stopped {
			return nil, errInterrupted
		}
	}
	return i.next.RoundTrip(request)
}

func (u user) restConfig() *rest.Config {
	u.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", u.folder.Kubeconfig())
	u.must(err)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	return config
}

// interrupt runs a switch or a revert of Proxmox, and reports whether it was stopped before its end.
func (u user) interrupt(verb, backup string, stops func(write string) bool) (stopped bool) {
	u.Helper()
	config := u.restConfig()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return interrupter{next, stops, &stopped} })
	t, err := takeover.New("proxmox", func() (*rest.Config, error) { return config, nil })
	u.must(err)
	t.CredentialsNamespace = "nodeyard-system"
	if verb == "switch" {
		err = t.Switch(u.Context(), backup, false)
	} else {
		var content []byte
		content, err = os.ReadFile(backup)
		u.must(err)
		err = t.Revert(u.Context(), manifest.File{Name: backup, Content: content}, false)
	}
	if refused, is := errors.AsType[*takeover.RefusedError](err); is {
		u.Fatalf("the %s was refused: %+v", verb, refused.Report.Findings)
	}
	if stopped != (err != nil) {
		u.Fatalf("the %s ended in %v, and was interrupted: %t", verb, err, stopped)
	}
	return stopped
}

// interruptAtSecondMachine stops when one ProxmoxMachine has been written with a marker, and another has not.
func (u user) interruptAtSecondMachine(verb, backup, marker string) {
	u.Helper()
	written := map[string]bool{}
	if !u.interrupt(verb, backup, func(write string) bool {
		if path, body, _ := strings.Cut(write, " "); strings.Contains(path, "/proxmoxmachines/") && strings.Contains(body, `"`+marker+`":true`) {
			written[path] = true
		}
		return len(written) == 2
	}) {
		u.Fatalf("the %s was not interrupted", verb)
	}
}

// proxmoxSpecs reads them at whichever version is served. A kind whose CRD has just changed may be missing.
func (u user) proxmoxSpecs() map[string]string {
	kube, specs := dynamic.NewForConfigOrDie(u.restConfig()), map[string]string{}
	for _, plural := range []string{"proxmoxclusters", "proxmoxclustertemplates", "proxmoxmachinetemplates"} {
		for _, version := range []string{"v1alpha1", "v1beta1"} {
			list, err := kube.Resource(schema.GroupVersionResource{Group: infraGroup, Version: version, Resource: plural}).List(u.Context(), metav1.ListOptions{})
			if err != nil {
				continue
			}
			for _, object := range list.Items {
				specs[plural+"/"+object.GetName()] = fmt.Sprint(object.Object["spec"])
			}
			break
		}
	}
	return specs
}

// volatile is what differs between two attempts at one write.
var volatile = regexp.MustCompile(`"(resourceVersion|generation|time|lastTransitionTime|[^"]*restartedAt)":("[^"]*"|\d+)`)

// stumbleThrough interrupts a command after every few writes, until it ends. Before each write, every object
// must be as it was at the start, or as it is at the end.
func (u user) stumbleThrough(verb, backup string) {
	u.Helper()
	const writesPerRun, mostRuns = 8, 40
	before, made, seen := u.proxmoxSpecs(), map[string]bool{}, map[[2]string]bool{}
	runs := 0
	for stopped := true; stopped; runs++ {
		if runs == mostRuns {
			u.Fatalf("the %s makes no progress", verb)
		}
		left := writesPerRun
		stopped = u.interrupt(verb, backup, func(write string) bool {
			if write = volatile.ReplaceAllString(write, ""); made[write] {
				return false
			}
			for name, spec := range u.proxmoxSpecs() {
				seen[[2]string{name, spec}] = true
			}
			left--
			made[write] = left >= 0
			return left < 0
		})
	}
	u.Logf("the %s took %d runs", verb, runs)
	var after map[string]string
	u.await("every object to be served", func() bool { after = u.proxmoxSpecs(); return len(after) == len(before) })
	if maps.Equal(before, after) {
		u.Errorf("the %s converted nothing", verb)
	}
	for state := range seen {
		if name, spec := state[0], state[1]; spec != before[name] && spec != after[name] {
			u.Errorf("%s went from\n%s\nto\n%s\nby way of\n%s", name, before[name], after[name], spec)
		}
	}
	u.forgetDiscovery()
}

const classyCluster = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: classy}
spec:
  topology:
    classRef: {name: proxmox-clusterclass-v0.1.0}
    version: ${KUBERNETES_VERSION}
    controlPlane: {replicas: 1}
    workers: {machineDeployments: [{class: proxmox-worker, name: workers, replicas: 0}]}
    variables:
      - {name: controlPlaneEndpoint, value: {host: 198.18.64.10, port: 6443}}
      - {name: dnsServers, value: [198.18.64.1]}
      - {name: allowedNodes, value: [pve1, pve2]}
      - {name: ipv4Config, value: {addresses: [198.18.64.11-198.18.64.40], prefix: 20, gateway: 198.18.64.1}}
      - name: cloneSpec
        value:
          sshAuthorizedKeys: [ssh-ed25519 AAAA]
          machineSpec:
            controlPlane: {sourceNode: pve1, templateID: 9000, network: {default: {bridge: vmbr0}}}
            workerNode: {sourceNode: pve2, templateID: 9000, numCores: 4, network: {default: {bridge: vmbr1}}}
`

// resumeClassy returns, once Cluster API has compared the cluster with its class, the templates that are in use.
func (u user) resumeClassy() string {
	u.Helper()
	u.setClusterPaused("classy", false)
	u.awaitClassRollout("classy")
	return u.sh(`kubectl get kubeadmcontrolplanes,machinedeployments,machinesets -o jsonpath='{..infrastructureRef.name}'`)
}

// wantNewMachineNoticed plays the provider of a new Machine, whose readiness only a watch can bring to Cluster API.
func (u user) wantNewMachineNoticed(version, spec, readyStatus string) {
	u.Helper()
	u.apply(fmt.Sprintf(`
apiVersion: %[1]s/%[2]s
kind: ProxmoxMachine
metadata: {name: new}
spec: {%[3]s}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: new}
spec:
  clusterName: classy
  bootstrap: {dataSecretName: none}
  infrastructureRef: {apiGroup: %[1]s, kind: ProxmoxMachine, name: new}
`, infraGroup, version, spec))
	machine := &clusterv1.Machine{}
	u.await("the Machine to wait for its infrastructure", func() bool {
		return u.get("new", machine) && conditions.IsFalse(machine, clusterv1.MachineInfrastructureReadyCondition)
	})
	u.sh(`kubectl patch proxmoxmachine new --type merge -p '{"spec":{"providerID":"proxmox://0a1b2c3d-0000-4000-8000-000000000001"}}'
kubectl patch proxmoxmachine new --subresource status --type merge -p '{"status":%s}'`, readyStatus)
	u.await("Cluster API to notice that the machine is ready", func() bool {
		return u.get("new", machine) && ptr.Deref(machine.Status.Initialization.InfrastructureProvisioned, false)
	})
	u.sh("kubectl delete machine new --timeout 2m")
}

// storingV1alpha1 is IONOS's CRD just before an upgrade to 0.8. No webhook can run here, so fields stay as they are.
func storingV1alpha1(crd *apiextensionsv1.CustomResourceDefinition) {
	crd.Spec.Conversion = nil
	for i := range crd.Spec.Versions {
		crd.Spec.Versions[i].Storage = crd.Spec.Versions[i].Name == "v1alpha1"
	}
}

// onlyV1alpha1 makes it that of 0.7.
func onlyV1alpha1(crd *apiextensionsv1.CustomResourceDefinition) {
	storingV1alpha1(crd)
	crd.Spec.Versions = slices.DeleteFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return !v.Storage })
}

// Nodeyard's manager does not run here, so no machine boots.
func TestLongAClassOfIONOS07IsConvertedAndRestoredThroughInterruptions(t *testing.T) {
	long(t)
	t.Parallel()
	class := sandbox.ShellQuote(reference.Path(t, "proxmox/capmox/v0.7.7/cluster-class.yaml"))
	backup := filepath.Join(t.TempDir(), "backup")
	const classSpec = "kubectl get clusterclasses -o jsonpath='{.items[*].spec}'"
	var templates, classBefore string
	var specs map[string]string
	wantNoRollout := func(u user) {
		if now := u.resumeClassy(); now != templates {
			u.Errorf("the templates in use went from %s to %s", templates, now)
		}
	}
	newOldMachine := func(u user) { u.wantNewMachineNoticed("v1alpha1", ionos07VM, `{"ready":true}`) }

	userOfNewSandbox(t, "class from 0.7").live([]step{
		{"the old provider has a cluster of its published class", func(u user) {
			u.sh("nodeyard sandbox fault stop-manager; kubectl scale -n nodeyard-system deployment nodeyard-manager --replicas 0")
			u.installOldCRDs(ionos07)
			u.sh("kubectl create -f %s", class)
			u.await("the class to take clusters", func() bool {
				_, err := u.try(classyCluster, "clusterctl generate yaml | kubectl apply -f -")
				return err == nil
			})
			u.await("its MachineSet", func() bool { return len(strings.Fields(u.resumeClassy())) == 3 })
			templates = u.resumeClassy()
			newOldMachine(u)
			u.setClusterPaused("classy", true)
			specs, classBefore = u.proxmoxSpecs(), u.sh(classSpec)
			u.Log(u.sh("nodeyard takeover check proxmox || true"))
		}},
		{"an interrupted switch can be reverted", func(u user) {
			early := backup + "-early"
			if !u.interrupt("switch", early, func(write string) bool {
				return strings.Contains(write, "workertemplate") && strings.Contains(write, `"nodeyardConverted":true`)
			}) {
				u.Fatal("the switch was not interrupted")
			}
			u.Log(u.sh("nodeyard takeover revert proxmox --backup %s", sandbox.ShellQuote(early)))
			u.await("the objects to be as they were", func() bool { return maps.Equal(u.proxmoxSpecs(), specs) })
			wantNoRollout(u)
			newOldMachine(u)
			u.setClusterPaused("classy", true)
		}},
		{"the switch converts each object in one write", func(u user) { u.stumbleThrough("switch", backup) }},
		{"nothing rolls out, and Cluster API notices a new machine", func(u user) {
			wantNoRollout(u)
			u.wantText(u.sh("kubectl get proxmoxmachinetemplates -o jsonpath='{..networkDevices[*].bridge}'"), "vmbr0", "vmbr1")
			u.wantNewMachineNoticed("v1beta1", "templateID: 9000", `{"initialization":{"provisioned":true}}`)
			u.setClusterPaused("classy", true)
		}},
		{"the revert restores each object in one write", func(u user) {
			u.stumbleThrough("revert", backup)
			if now := u.proxmoxSpecs(); !maps.Equal(now, specs) {
				u.Errorf("the objects were\n%s\nand are\n%s", specs, now)
			}
			if now := u.sh(classSpec); now != classBefore {
				u.Errorf("the class was\n%s\nand is\n%s", classBefore, now)
			}
		}},
		{"again nothing rolls out, and Cluster API notices a new machine", func(u user) { wantNoRollout(u); newOldMachine(u) }},
		{"after an upgrade to 0.9, what is still stored as v1alpha1 is prepared", prepareStoredVersions},
	})
}

func prepareStoredVersions(u user) {
	u.sh("kubectl delete cluster classy --timeout 2m; kubectl delete clusterclasses --all")
	u.installOldCRDs(ionos, storingV1alpha1)
	u.apply(`
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: ProxmoxMachineTemplate
metadata: {name: early}
spec: {template: {spec: {sourceNode: pve1, templateID: 9000}}}
`)
	u.sh(`for crd in $(kubectl get crds -o name | grep -E '/proxmox(cluster|machine)'); do
  kubectl patch $crd --type json -p '[{"op":"replace","path":"/spec/versions/0/storage","value":false},{"op":"replace","path":"/spec/versions/1/storage","value":true}]'; done`)
	u.wantFindings(u.check(ionos), "Blocker", "nodeyard takeover prepare proxmox")
	u.Log(u.sh("nodeyard takeover prepare proxmox"))
	u.Log(u.sh("nodeyard takeover switch proxmox --backup %s/backup", sandbox.ShellQuote(u.TempDir())))
	u.forgetDiscovery()
	// This fails on an object that is still stored in a version that is gone.
	u.wantText(u.sh("kubectl get proxmoxmachinetemplates -o jsonpath='{..templateID}'"), "9000")
}
